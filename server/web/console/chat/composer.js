// The field that messages are typed in, with completion of commands.

/** @import { Conversation } from "./conversation.js" */

import { icon } from "../../card/icons.js";
import { singleClick } from "../controls.js";
import { home } from "../home.js";
import { html, live, nothing } from "../lit.js";
import { drawNow } from "../page.js";

/** @typedef {{ name: string, description: string }} Command */

const MAX_MATCHES = 50;

export const field = () =>
  /** @type {HTMLTextAreaElement | null} */ (document.getElementById("message"));

/**
 * Those of enabled plugins, with their aliases.
 * @returns {Command[]}
 */
export function commands() {
  const found = new Map(
    home.tools.filter((it) => it.isCommand).map((it) => [it.name, it.description || it.title]),
  );
  for (const { enabled, commands, description, name } of home.plugins ?? []) {
    for (const command of enabled ? commands : []) {
      if (!found.has(command)) found.set(command, description || name);
    }
  }
  return [...found].map(([name, description]) => ({ name, description }));
}

export class Composer {
  #conversation;
  #selected = 0;
  #isDismissed = false;

  /** @param {Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
  }

  /** @param {string} draft */
  type(draft) {
    [this.#conversation.saved.draft, this.#selected, this.#isDismissed] = [draft, 0, false];
    drawNow();
    field()?.focus();
  }

  template() {
    const { saved, isBusy } = this.#conversation;
    const matches = this.#matches();
    const submit = (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#send();
    };
    return html`<form class="composer" @submit=${submit}>
      ${matches.length > 0 ? this.#list(matches) : nothing}
      <textarea
        id="message"
        rows="1"
        dir="auto"
        aria-label="Message"
        aria-autocomplete="list"
        enterkeyhint="send"
        aria-controls=${matches.length > 0 ? "commands" : nothing}
        aria-activedescendant=${matches.length > 0 ? `command-${this.#selected}` : nothing}
        placeholder=${home.login.hasModel ? "Message, or / for a command" : "Type / for a command"}
        .value=${live(saved.draft)}
        @input=${(/** @type {Event} */ it) => this.type(/** @type {HTMLTextAreaElement} */ (it.target).value)}
        @keydown=${(/** @type {KeyboardEvent} */ it) => this.#onKey(it)}
      ></textarea>
      <button
        type="button"
        class="button"
        data-tone="primary"
        aria-label=${isBusy ? "Stop" : "Send"}
        @click=${singleClick(() => (isBusy ? this.#conversation.stop() : this.#send()))}
      >
        ${icon(isBusy ? "stop" : "send")}
      </button>
    </form>`;
  }

  /** @param {Command[]} matches */
  #list(matches) {
    const option = (/** @type {Command} */ { name, description }, /** @type {number} */ at) =>
      html`<li
        id="command-${at}"
        role="option"
        aria-selected=${at === this.#selected}
        @click=${() => this.type(`/${name} `)}
      >
        <code>/${name}</code><span class="muted">${description}</span>
      </li>`;
    return html`<ul id="commands" class="panel" role="listbox" aria-label="Commands" tabindex="0">
      ${matches.map(option)}
    </ul>`;
  }

  /** The commands that have what is typed in their name. The earlier it is there, the earlier they come. */
  #matches() {
    const typed = /^\/(\S*)$/.exec(this.#conversation.saved.draft)?.[1].toLowerCase();
    if (typed === undefined || this.#isDismissed) return [];
    const matches = commands().filter(({ name }) => name.includes(typed));
    matches.sort(
      (a, b) => a.name.indexOf(typed) - b.name.indexOf(typed) || a.name.localeCompare(b.name),
    );
    return matches.slice(0, MAX_MATCHES);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.isComposing || event.shiftKey) return;
    const [{ key }, { saved }, matches] = [event, this.#conversation, this.#matches()];
    const match = matches.at(this.#selected);
    if (match && (key === "ArrowDown" || key === "ArrowUp")) {
      const step = key === "ArrowDown" ? 1 : matches.length - 1;
      this.#selected = (this.#selected + step) % matches.length;
    } else if (match && key === "Escape") {
      this.#isDismissed = true;
    } else if (match && (key === "Tab" || (key === "Enter" && saved.draft !== `/${match.name}`))) {
      this.type(`/${match.name} `);
    } else if (key === "Enter") {
      this.#send();
    } else if (key === "ArrowUp" && !saved.draft) {
      this.type(saved.entries.filter((it) => it.kind === "user").at(-1)?.text ?? "");
    } else {
      return;
    }
    event.preventDefault();
    drawNow();
    document.getElementById(`command-${this.#selected}`)?.scrollIntoView({ block: "nearest" });
  }

  async #send() {
    const { saved, isBusy } = this.#conversation;
    const line = saved.draft;
    if (isBusy || !line.trim()) return;
    if (line.trim() === "/help" && !commands().some((it) => it.name === "help"))
      return this.type("/");
    this.type("");
    document.querySelector(".transcript")?.scrollTo({ top: 0 });
    const isAnswered = await this.#conversation.send(line);
    if (isAnswered || saved.draft) return;
    [saved.draft, this.#isDismissed] = [line, true];
    drawNow();
    // Selected, it can be sent again, corrected, or typed over.
    field()?.setSelectionRange(0, line.length);
  }
}
