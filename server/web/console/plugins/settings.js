// A plugin's settings, or the variables of one without a manifest. Each is saved by itself.

/** @import { Plugin, Setting } from "../../schemas.js" */

import { list, path, request } from "../api.js";
import { NOT_BLANK, badge, errorNote, nameField, section, submitButton } from "../controls.js";
import { spelled } from "../format.js";
import { html, nothing, repeat } from "../lit.js";
import { Work, drawNow, redraw } from "../page.js";

const YES_OR_NO = [
  { value: true, label: "Yes" },
  { value: false, label: "No" },
];

export class Settings {
  #id;
  /** @type {Setting[]} */
  #settings = [];
  /** @type {Plugin | undefined} */
  #loadedFor;
  /** @type {Map<string, { work: Work, badge: unknown }>} */
  #rows = new Map();
  #loading = new Work();
  #adding = new Work();

  /** @param {string} id */
  constructor(id) {
    this.#id = id;
  }

  /** @param {Plugin} plugin */
  template(plugin) {
    if (plugin !== this.#loadedFor) this.#loading.run(() => this.#load());
    this.#loadedFor = plugin;
    const hasVariables = ["library", "command"].includes(plugin.kind);
    if (this.#settings.length === 0 && !hasVariables) return errorNote(this.#loading.error);
    return section(
      hasVariables ? "Variables" : "Settings",
      html`<ul class="panel rows">
          ${repeat(
            this.#settings,
            (it) => it.key,
            (it) => this.#row(it),
          )}
          ${hasVariables ? this.#newVariable() : nothing}
        </ul>
        ${errorNote(this.#loading.error)}`,
    );
  }

  async #load() {
    this.#settings = await list(path`/plugins/${this.#id}/settings`);
  }

  /** @param {Setting} setting */
  #stateOf({ key }) {
    const state = this.#rows.get(key) ?? { work: new Work(), badge: nothing };
    this.#rows.set(key, state);
    return state;
  }

  /**
   * @param {string} key
   * @param {{ value: unknown, isSecret?: boolean }} [body] Without one, it goes back to its default.
   */
  async #store(key, body) {
    await request(body ? "PUT" : "DELETE", path`/plugins/${this.#id}/settings/${key}`, { body });
    await this.#load();
  }

  /** @param {Setting} setting */
  #row(setting) {
    const { key, description, isSet } = setting;
    const [state, label] = [this.#stateOf(setting), setting.label || key];
    const choices = setting.type === "boolean" ? YES_OR_NO : setting.options;
    /** @type {(form: HTMLFormElement, body?: { value: unknown }) => Promise<void>} */
    const change = async (form, body) => {
      await this.#store(key, body);
      state.badge = badge("success", "Saved");
      // The stored value becomes the field's default, and then replaces what was typed.
      drawNow();
      form.reset();
    };
    const save = state.work.onSubmit((fields, form) => {
      if (fields.has("restore")) return change(form);
      const text = String(fields.get("value"));
      return change(form, { value: choices.length > 0 ? choices[Number(text)].value : text });
    });
    const edit = () => {
      state.badge = badge("warning", "Not saved");
      redraw();
    };
    const restore = html`<button
      class="button"
      name="restore"
      formnovalidate
      aria-label="Reset ${label}"
    >
      Reset
    </button>`;
    return html`<li>
      <form class="setting" @submit=${save} @input=${edit}>
        <label class="field">
          <span dir="auto">${label}</span>
          ${description ? html`<span class="hint" dir="auto">${description}</span>` : nothing}
          ${choices.length > 0 ? select(setting, choices) : input(setting)}
        </label>
        <span class="row">
          <span role="status">${state.badge}</span>
          ${submitButton("Save", state.work, "secondary")} ${isSet ? restore : nothing}
        </span>
        ${errorNote(state.work.error)}
      </form>
    </li>`;
  }

  #newVariable() {
    const add = this.#adding.onSubmit(async (fields, form) => {
      await this.#store(String(fields.get("key")).trim(), {
        value: fields.get("value"),
        isSecret: fields.has("isSecret"),
      });
      form.reset();
    });
    return html`<li class="stack">
      <form class="row" @submit=${add}>
        ${nameField("key", "Name", "NAME", NOT_BLANK)}
        <input
          class="grows"
          name="value"
          aria-label="Value"
          placeholder="Value"
          autocomplete="off"
        />
        <label class="check"><input type="checkbox" name="isSecret" />Secret</label>
        ${submitButton("Add variable", this.#adding, "secondary")}
      </form>
      ${errorNote(this.#adding.error)}
    </li>`;
  }
}

/**
 * @param {Setting} setting
 * @param {Setting["options"]} choices
 */
function select({ value }, choices) {
  return html`<select name="value" required>
    <option value="" hidden>Choose…</option>
    ${choices.map((it, at) => html`<option value=${at} ?selected=${spelled(it.value) === spelled(value)}>${it.label ?? spelled(it.value)}</option>`)}
  </select>`;
}

/** @param {Setting} setting */
function input({ type, value, isSecret, isSet }) {
  if (isSecret) {
    const state = isSet ? "Set, and never shown" : "Not set";
    return html`<input
      name="value"
      type="password"
      autocomplete="new-password"
      placeholder=${state}
      required
    />`;
  }
  const text = spelled(value ?? "");
  // A field of one line would drop the line breaks at the next save.
  if (text.includes("\n")) return html`<textarea name="value" .defaultValue=${text}></textarea>`;
  return html`<input
    name="value"
    type=${type === "number" ? "number" : "text"}
    step="any"
    value=${text}
  />`;
}
