// The dialog that installs or updates a plugin: where it comes from, and then what it asks for.

/** @import { Plugin, Review } from "../../schemas.js" */

import { path, request } from "../api.js";
import { button, dialog, errorNote, note, submitButton, waiting } from "../controls.js";
import { loadPlugins, pluginWith } from "../home.js";
import { html, nothing } from "../lit.js";
import { Work, redraw } from "../page.js";
import { reviewText } from "./review.js";

/**
 * Where a package comes from, in the terms of `/v1/reviews`.
 * @typedef {{ query: { name?: string, source?: string, plugin?: string }, body?: File }} Origin
 */

/**
 * @typedef {object} Attempt
 * @property {Work} work
 * @property {AbortController} cancellation
 * @property {Plugin} [updated] The plugin whose "Update" was pressed.
 * @property {{ origin: Origin, review: Review }} [reviewed]
 */

const NO_MANIFEST =
  "This file is installed without a manifest. If it came with a plugin.json, install a package of their folder instead.";

export class Installer {
  /** @type {Attempt | undefined} */
  #attempt;

  /** @param {Plugin} [updated] */
  open(updated) {
    const attempt = { work: new Work(), cancellation: new AbortController(), updated };
    this.#attempt = attempt;
    redraw();
    // One that was uploaded cannot be fetched again, so the user is asked for its new file.
    if (updated?.source)
      attempt.work.run(() => fetchReview(attempt, { query: { plugin: updated.id } }));
  }

  template() {
    const attempt = this.#attempt;
    if (!attempt) return nothing;
    const { reviewed, updated, work } = attempt;
    const close = () => {
      attempt.cancellation.abort();
      this.#attempt = undefined;
      redraw();
    };
    const isUpdate = updated || reviewed?.review.previousVersion;
    let content;
    if (reviewed) {
      content = consentForm(attempt, reviewed, close);
    } else if (!updated?.source) {
      content = originForm(attempt, close);
    } else {
      content = html`${work.isBusy ? waiting("Looking for a new version…") : errorNote(work.error)}
        <div class="actions">${button("Close", close)}</div>`;
    }
    return dialog(isUpdate ? "Update a plugin" : "Install a plugin", close, content);
  }
}

/**
 * @param {Attempt} attempt
 * @param {Origin} origin
 */
async function fetchReview(attempt, origin) {
  const options = { ...origin, signal: attempt.cancellation.signal };
  /** @type {Review} */
  const review = await request("POST", "/reviews", options);
  const wanted = attempt.updated?.id ?? review.id;
  if (review.id !== wanted) throw new Error(`this is ${review.id}; choose a package of ${wanted}`);
  attempt.reviewed = { origin, review };
}

/**
 * @param {Attempt} attempt
 * @param {() => void} close
 */
function originForm(attempt, close) {
  const { work } = attempt;
  const submit = work.onSubmit(async (fields) => {
    const file = /** @type {File} */ (fields.get("file"));
    const source = String(fields.get("source")).trim();
    if (!file.name && !source) throw new Error("choose a file, or enter an address");
    if (source) return fetchReview(attempt, { query: { source } });
    // This copy is what gets installed, even if the file changes meanwhile.
    const body = new File([await file.arrayBuffer()], file.name);
    await fetchReview(attempt, {
      query: { name: /\.wasm$/i.test(file.name) ? file.name : undefined },
      body,
    });
  });
  // The one that was filled in last counts.
  const clearOther = (/** @type {Event} */ { target, currentTarget }) => {
    for (const input of /** @type {HTMLElement} */ (currentTarget).querySelectorAll("input")) {
      if (input !== target) input.value = "";
    }
  };
  return html`<form class="stack" @submit=${submit} @input=${clearOther}>
    <label class="field"
      >A package or a WebAssembly file
      <span class="hint"
        >To make a package of a plugin’s folder, run <code>chattree package FOLDER</code>.</span
      >
      <input type="file" name="file" accept=".chattree-plugin,.zip,.wasm" />
    </label>
    <label class="field"
      >Or an address
      <input
        name="source"
        inputmode="url"
        autocapitalize="off"
        spellcheck="false"
        placeholder="https://… or oci://…"
      />
    </label>
    ${work.isBusy ? waiting("Checking it. A large plugin can take a minute to compile.") : errorNote(work.error)}
    <div class="actions">${button("Cancel", close)}${submitButton("Continue", work)}</div>
  </form>`;
}

/**
 * @param {Attempt} attempt
 * @param {NonNullable<Attempt["reviewed"]>} reviewed
 * @param {() => void} close
 */
function consentForm({ work, cancellation }, { origin, review }, close) {
  const { plugin, ...from } = origin.query;
  if (review.isUnchanged && plugin) {
    return html`<p>
        <strong dir="auto">${review.name}</strong> is up to date, at version ${review.version}.
      </p>
      <div class="actions">${button("Close", close)}</div>`;
  }
  const submit = work.onSubmit(async (fields) => {
    const query = {
      ...from,
      digest: review.digest,
      grant: fields.getAll("grant").join(),
      keepGrants: fields.get("grants") === "keep",
      dropGrants: fields.get("grants") === "drop",
      shared: plugin ? undefined : fields.has("shared"),
      trustNewKey: fields.has("trustNewKey"),
      force: fields.has("force"),
    };
    const route = plugin ? path`/plugins/${plugin}/update` : "/plugins";
    await request("POST", route, { query, body: origin.body, signal: cancellation.signal });
    await loadPlugins();
    close();
    location.hash = `#/plugins/${review.id}`;
  });
  const sharing = html`<label class="check"
    ><input type="checkbox" name="shared" ?checked=${pluginWith(review.id)?.shared} />Give it to
    every user of this server. Each is asked for their own consent.</label
  >`;
  return html`<form class="stack" @submit=${submit}>
    ${reviewText(review)} ${from.name ? note("info", NO_MANIFEST) : nothing}
    ${plugin ? nothing : sharing} ${errorNote(work.error)}
    <div class="actions">
      ${button("Cancel", close)}${submitButton(review.previousVersion === null ? "Install" : "Update", work)}
    </div>
  </form>`;
}
