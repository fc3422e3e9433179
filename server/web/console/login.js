// Signing in, by the code of a one-time link or by a token.

/** @import { Login } from "../schemas.js" */

import { ApiError, request } from "./api.js";
import { errorNote, submitButton } from "./controls.js";
import { html } from "./lit.js";
import { Work, messageOf, show } from "./page.js";

const root = "v1";

/** @returns {Promise<Login | undefined>} */
export function currentLogin() {
  return request("GET", "/login", { root }).catch(unlessRefused);
}

export function signOut() {
  return request("DELETE", "/login", { root }).catch(unlessRefused);
}

/** @param {unknown} error */
function unlessRefused(error) {
  if (!(error instanceof ApiError && error.status === 401)) throw error;
  return undefined;
}

/**
 * @param {string} secret
 * @returns {Promise<Login | undefined>}
 */
async function signIn(secret) {
  // No token has other characters, and a header cannot carry them.
  if (!/^[!-~]+$/.test(secret)) return undefined;
  const headers = { Authorization: `Bearer ${secret}` };
  if (!(await request("POST", "/login", { root, headers }).catch(unlessRefused))) return undefined;
  const login = await currentLogin();
  if (!login) throw new Error("the browser did not keep the cookie; allow cookies for this site");
  return login;
}

/**
 * Shows the form for a token, unless the address or a cookie signs the browser in.
 * @returns {Promise<Login>}
 */
export async function requireLogin() {
  const code = /^#code=(.*)/.exec(location.hash)?.[1];
  if (code) history.replaceState(null, "", location.pathname);
  try {
    const login = (code && (await signIn(code))) || (await currentLogin());
    return (
      login ?? askForToken(code ? "this link has been used, or is too old; enter a token" : "")
    );
  } catch (error) {
    return askForToken(messageOf(error));
  }
}

/**
 * @param {string} reason
 * @returns {Promise<Login>}
 */
export function askForToken(reason) {
  const work = Object.assign(new Work(), { error: reason });
  document.title = "Sign in · Chattree";
  return new Promise((resolve) => {
    const submit = work.onSubmit(async (fields) => {
      const login = await signIn(String(fields.get("token")).trim());
      if (!login)
        throw new Error("this token is wrong, revoked or expired; check that you have all of it");
      resolve(login);
    });
    show(
      () =>
        html`<main class="sign-in">
          <form class="panel padded stack" @submit=${submit}>
            <img src="web/console/logo.svg" alt="" width="40" height="40" />
            <h1>Sign in to Chattree</h1>
            <label class="field"
              >Token
              <input
                type="password"
                name="token"
                autocomplete="current-password"
                required
                autofocus
              />
            </label>
            ${errorNote(work.error)} ${submitButton("Sign in", work)}
            <p class="muted small">
              If this is your server, the token is in <code>api.token</code> in its home, and
              <code>chattree serve --open</code> signs you in without it. Otherwise, ask its
              operator for one.
            </p>
          </form>
        </main>`,
    );
  });
}
