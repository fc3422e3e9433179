// Trying one of a plugin's tools, with the arguments that a model would send.

/** @import { Failure, Output, Plugin, Tool } from "../../schemas.js" */

import { failureOf, list, path, request } from "../api.js";
import { button, errorNote, keyed, plain, section, submitButton } from "../controls.js";
import { home } from "../home.js";
import { html, live, nothing } from "../lit.js";
import { result } from "../output.js";
import { Work, redraw } from "../page.js";
import { currentSession } from "../session.js";
import { formFor } from "./schema-form.js";

export class ToolTrial {
  #id;
  /** @type {Tool[]} */
  #tools = [];
  /** @type {Tool[] | undefined} The home's list at the time, which is replaced at each change. */
  #loadedFor;
  #chosen = "";
  /** @type {Output | Failure | undefined} */
  #result;
  #loading = new Work();
  #calling = new Work();
  #cancellation = new AbortController();

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
  }

  stop() {
    this.#cancellation.abort();
  }

  /** @param {Plugin} plugin */
  template(plugin) {
    if (home.tools !== this.#loadedFor) this.#loading.run(() => this.#load());
    this.#loadedFor = home.tools;
    const tool = this.#tools.find((it) => it.name === this.#chosen) ?? this.#tools.at(0);
    const reason = plugin.enabled ? "It has no tools." : "Enable it to try its tools.";
    return section(
      "Try a tool",
      html`<div class="panel padded stack">
        ${errorNote(this.#loading.error)}
        ${tool ? [this.#picker(tool), keyed(tool.name, this.#form(tool))] : html`<p class="muted">${this.#loading.isBusy ? "Loading…" : reason}</p>`}
        <div class="stack" aria-live="polite">${this.#result ? result(this.#result) : nothing}</div>
      </div>`,
    );
  }

  async #load() {
    this.#tools = (await list("/tools", { for: "model" })).filter((it) => it.plugin === this.#id);
  }

  /** @param {Tool} tool */
  #picker(tool) {
    const choose = (/** @type {Event} */ { target }) => {
      [this.#chosen, this.#result] = [/** @type {HTMLSelectElement} */ (target).value, undefined];
      this.stop();
      redraw();
    };
    return html`<label class="field"
      >Tool
      <select @change=${choose}>
        ${this.#tools.map((it) => html`<option value=${it.name} .selected=${it === tool}>${it.name}</option>`)}
      </select>
    </label>`;
  }

  /** @param {Tool} tool */
  #form(tool) {
    const { template, read } = formFor(tool.inputSchema);
    const run = this.#calling.onSubmit(async (values) => {
      const session = currentSession();
      const body = { for: "model", target: tool.name, arguments: read(values), ask: true, session };
      const { signal } = (this.#cancellation = new AbortController());
      this.#result = undefined;
      this.#result = await request("POST", "/invoke", { body, signal }).catch((error) =>
        signal.aborted ? undefined : failureOf(error),
      );
    });
    return html`<form class="stack" @submit=${run}>
      <div class="muted">${plain(tool.description)}</div>
      ${template} ${errorNote(this.#calling.error)}
      <div class="row">
        ${submitButton("Run", this.#calling)}
        ${this.#calling.isBusy ? button("Stop", () => this.stop()) : nothing}
        <span class="grows"></span>
        ${home.login.hasModel && (tool.needsApproval || tool.isAllowed) ? this.#allowance(tool) : nothing}
      </div>
    </form>`;
  }

  /**
   * Shows, and takes back, the "always" of a question in the chat.
   * @param {Tool} tool
   */
  #allowance(tool) {
    const toggle = () =>
      this.#loading.run(async () => {
        tool.isAllowed = !tool.isAllowed;
        await request(tool.isAllowed ? "PUT" : "DELETE", path`/tools/${tool.name}/allowed`).finally(
          () => this.#load(),
        );
      });
    return html`<label class="check">
      <input type="checkbox" .checked=${live(Boolean(tool.isAllowed))} @change=${toggle} />The
      assistant may call it without asking
    </label>`;
  }
}
