// What a plugin may do: its capabilities, folders and added hosts.

/** @import { DeclaredCapability, Plugin } from "../../schemas.js" */
/** @import { Options } from "../api.js" */

import { path, request } from "../api.js";
import {
  NOT_BLANK,
  badge,
  button,
  capabilityText,
  errorNote,
  nameField,
  section,
  submitButton,
} from "../controls.js";
import { isOperator, loadPlugins } from "../home.js";
import { html, nothing } from "../lit.js";
import { Work } from "../page.js";

const STATES = new Map([
  ["granted", badge("success", "Allowed")],
  ["revoked", badge("error", "Blocked")],
  ["undecided", badge("neutral", "Asks first")],
]);

export class Permissions {
  #id;
  #work = { grants: new Work(), folders: new Work(), hosts: new Work() };

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
  }

  /** @param {Plugin} plugin */
  template(plugin) {
    const { capabilities } = plugin;
    const grants =
      capabilities.length === 0
        ? html`<p class="panel padded muted">It asks for none.</p>`
        : html`<ul class="panel rows">
            ${capabilities.map((it) => this.#capability(it))}
          </ul>`;
    const connects = capabilities.some((it) => it.name.startsWith("network."));
    return [
      section("Permissions", [grants, errorNote(this.#work.grants.error)]),
      // A Chattree module cannot open files.
      plugin.kind === "legacy" ? nothing : this.#folders(plugin),
      connects ? this.#hosts(plugin) : nothing,
    ];
  }

  /** @param {DeclaredCapability} capability */
  #capability(capability) {
    const { name, state } = capability;
    const choice = (/** @type {string} */ label, /** @type {string} */ method) =>
      button(
        label,
        () => this.#work.grants.run(() => this.#change(method, path`/grants/${name}`)),
        { about: name },
      );
    return html`<li class="row">
      ${capabilityText(capability)}
      <span class="row">
        ${STATES.get(state)}
        ${state === "granted" ? choice("Block", "DELETE") : choice("Allow", "PUT")}
        ${state === "undecided" ? choice("Block", "DELETE") : nothing}
      </span>
    </li>`;
  }

  /** @param {Plugin} plugin */
  #folders({ folders }) {
    const work = this.#work.folders;
    const rows = folders.map(({ path: folder, writable }) => {
      const revoke = () =>
        work.run(() => this.#change("DELETE", "/folders", { query: { path: folder } }));
      return html`<code class="grows">${folder}</code>
        <span class="row"
          >${writable ? badge("warning", "Read and write") : badge("neutral", "Read only")}${button("Remove", revoke, { about: folder })}</span
        >`;
    });
    const add = work.onSubmit(async (fields, form) => {
      const body = { path: String(fields.get("path")).trim(), writable: fields.has("writable") };
      await this.#change("POST", "/folders", { body });
      form.reset();
    });
    const form = html`<form class="row grows" @submit=${add}>
      ${nameField("path", "Folder", "A whole path on the server")}
      <label class="check"><input type="checkbox" name="writable" />May write</label>
      ${submitButton("Add folder", work, "secondary")}
    </form>`;
    return editableList(
      "Folders",
      "It can open only the folders that are added here.",
      rows,
      form,
      work,
    );
  }

  /** @param {Plugin} plugin */
  #hosts({ domains }) {
    const work = this.#work.hosts;
    const rows = domains.map((host) => {
      const revoke = () => work.run(() => this.#change("DELETE", path`/domains/${host}`));
      return html`<code class="grows">${host}</code>${button("Remove", revoke, { about: host })}`;
    });
    const add = work.onSubmit(async (fields, form) => {
      await this.#change("PUT", path`/domains/${String(fields.get("host")).trim()}`);
      form.reset();
    });
    const form = html`<form class="row grows" @submit=${add}>
      ${nameField("host", "Host", "api.example.com", NOT_BLANK)}
      ${submitButton("Add host", work, "secondary")}
    </form>`;
    return editableList(
      "Added hosts",
      "It may reach the hosts of its manifest, and those that are added here.",
      rows,
      form,
      work,
    );
  }

  /**
   * @param {string} method
   * @param {string} route Under the plugin's.
   * @param {Options} [options]
   */
  async #change(method, route, options) {
    await request(method, path`/plugins/${this.#id}` + route, options);
    await loadPlugins();
  }
}

/**
 * A user can take away what the operator has added, but add nothing.
 * @param {string} title
 * @param {string} hint
 * @param {unknown[]} rows
 * @param {unknown} form
 * @param {Work} work
 */
function editableList(title, hint, rows, form, work) {
  if (rows.length === 0 && !isOperator()) return nothing;
  const item = (/** @type {unknown} */ content) => html`<li class="row">${content}</li>`;
  return section(
    title,
    html`<p class="hint">${hint}</p>
      <ul class="panel rows">
        ${rows.map(item)}${isOperator() ? item(form) : nothing}
      </ul>
      ${errorNote(work.error)}`,
  );
}
