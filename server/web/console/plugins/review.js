// What a package is and asks for, with a checkbox for each thing that the user decides.

/** @import { Review, RequestedCapability } from "../../schemas.js" */

import { revealed } from "../../card/text.js";
import { capabilityText, facts, note, plain } from "../controls.js";
import { sentence } from "../format.js";
import { html, nothing } from "../lit.js";

/** @param {Review} review */
export function reviewText(review) {
  const { name, id, version, previousVersion, description, signer, capabilities } = review;
  const asked = capabilities.filter((it) => it.needsConsent);
  const harmless = capabilities.filter((it) => it.level === "normal").map((it) => it.description);
  const nothingNew =
    previousVersion === null
      ? "It asks for nothing that needs your consent."
      : "It asks for nothing new.";
  return html`<div>
      <strong dir="auto">${revealed(name)}</strong>
      <div class="muted clamped" dir="auto">${description}</div>
    </div>
    ${facts([
      ["Id", html`<code>${id}</code>`],
      ["Version", previousVersion === null ? version : `${previousVersion} → ${version}`],
      ["Signed by", signer ? html`<code>${signer}</code>` : "Nobody"],
    ])}
    ${cautions(review)}
    ${
      asked.length === 0
        ? html`<p>${nothingNew}</p>`
        : html`<fieldset class="stack">
            <legend>It asks to</legend>
            ${asked.map(choice)}
            <p class="muted small">
              What you leave out is asked for when the plugin first needs it.
            </p>
          </fieldset>`
    }
    ${harmless.length > 0 ? html`<p class="muted small">Without asking, it may ${harmless.join("; ")}.</p>` : nothing}
    ${review.warnings.map((it) => note("info", plain(sentence(it))))}`;
}

/** @param {RequestedCapability} capability */
function choice(capability) {
  return html`<label class="check">
    <input
      type="checkbox"
      name="grant"
      value=${capability.name}
      checked
    />${capabilityText(capability)}
  </label>`;
}

/** @param {Review} review */
function cautions({ hasNewKey, isDowngrade, dropsGrants, inheritsUnverified }) {
  /** @type {(text: string, name: string, label: string) => unknown} */
  const caution = (text, name, label) =>
    note(
      "warning",
      html`${text}<label class="check"
          ><input type="checkbox" name=${name} required />${label}</label
        >`,
    );
  const shown = [];
  if (hasNewKey) {
    const text =
      "It lacks the key that signed this plugin before, so it may be someone else’s. It would get the plugin’s data, but no grant or secret.";
    shown.push(caution(text, "trustNewKey", "I trust this package"));
  } else if (dropsGrants || inheritsUnverified) {
    const option = (/** @type {string} */ value, /** @type {string} */ label) =>
      html`<label class="check"
        ><input type="radio" name="grants" value=${value} required />${label}</label
      >`;
    shown.push(
      note(
        "warning",
        html`<fieldset>
          <legend>
            Nothing shows that it has the same author as the plugin that it replaces. That one’s
            grants, folders and secrets should:
          </legend>
          ${option("keep", "Stay, since I trust this package")} ${option("drop", "Be removed")}
        </fieldset>`,
      ),
    );
  }
  if (isDowngrade) {
    shown.push(caution("It is older than the installed version.", "force", "Go back to it"));
  }
  return shown;
}
