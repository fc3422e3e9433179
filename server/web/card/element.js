// <chattree-card>: draws a plugin's card, and reports the presses of its buttons.

/** @import { Button, Card } from "../schemas.js" */

import { html, nothing, render } from "../vendor/lit-html/lit-html.js";
import { icon } from "./icons.js";
import { body, header } from "./parts.js";
import { cardStyles, sharedStyles } from "./styles.js";
import { revealed, webAddress } from "./text.js";

/** @typedef {CustomEvent<Pick<Button, "action" | "label" | "payload">>} PressEvent */

const ACTIONS = {
  command: { verb: "Send", question: "Send this to the chat?", icon: "" },
  url: { verb: "Open", question: "Open this address?", icon: "open" },
  copy: { verb: "Copy", question: "Copy this text?", icon: "copy" },
};

class ChattreeCard extends HTMLElement {
  static observedAttributes = ["card", "disabled"];

  #root = this.attachShadow({ mode: "open" });
  /** @type {Card | null} */
  #card = null;
  /** @type {{ button: Button, control: HTMLElement } | undefined} */
  #awaitingConsent;
  /** @type {unknown} */
  #status = nothing;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [sharedStyles, cardStyles];
    // What a page has set before this script ran would hide the accessors.
    for (const name of ChattreeCard.observedAttributes.filter((it) => Object.hasOwn(this, it))) {
      const value = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
  }

  /** The `card` of a result or an event. */
  get card() {
    return this.#card;
  }

  set card(card) {
    if (card === this.#card) return;
    [this.#card, this.#awaitingConsent, this.#status] = [card, undefined, nothing];
    this.#draw();
  }

  /** Whether the buttons that send a command are off, as while another is running. */
  get disabled() {
    return this.hasAttribute("disabled");
  }

  set disabled(isDisabled) {
    this.toggleAttribute("disabled", Boolean(isDisabled));
  }

  /**
   * @param {string} name
   * @param {string | null} _old
   * @param {string | null} value
   */
  attributeChangedCallback(name, _old, value) {
    if (name !== "card") return this.#draw();
    // React writes this for an object while the element is not yet defined.
    if (value === "[object Object]")
      throw new Error("load chattree-card.js before you render a card");
    this.card = JSON.parse(value || "null");
  }

  #draw() {
    const card = this.#card;
    const template =
      card &&
      html`<div class="card" part="card" role="group" aria-label=${card.title || "Card"}>
        ${header(card)} ${body(card.elements ?? [], (buttons) => this.#buttons(buttons))}
        <div class="status caption" role="status">${this.#status}</div>
      </div>`;
    render(template, this.#root);
  }

  /** @param {Button[]} buttons */
  #buttons(buttons) {
    const draw = (/** @type {Button} */ button) =>
      html`<button
        type="button"
        class="button"
        part="button"
        data-tone=${button.variant}
        title=${`${ACTIONS[button.action].verb}: ${revealed(button.payload)}`}
        aria-disabled=${this.#isOff(button)}
        @click=${(/** @type {Event} */ click) => this.#press(button, click)}
      >
        ${icon(ACTIONS[button.action].icon)}${button.label}
      </button>`;
    const waiting = buttons.find((it) => it === this.#awaitingConsent?.button);
    return html`<div class="row">${buttons.filter(isUsable).map(draw)}</div>
      ${waiting ? this.#question(waiting) : nothing}`;
  }

  /**
   * It is part of the card, because a sandboxed frame may open no dialog. The payload always shows, since
   * the plugin's label and question could say anything.
   * @param {Button} button
   */
  #question(button) {
    const { verb, question } = ACTIONS[button.action];
    const onKey = (/** @type {KeyboardEvent} */ it) => it.key === "Escape" && this.#answer(false);
    return html`<div
      class="confirm"
      role="alertdialog"
      tabindex="-1"
      aria-labelledby="question"
      aria-describedby="payload"
      @keydown=${onKey}
    >
      <p class="strong" id="question">
        ${typeof button.confirm === "string" ? button.confirm : question}
      </p>
      <pre id="payload">${revealed(button.payload)}</pre>
      <div class="row">
        <button
          type="button"
          class="button"
          data-tone="primary"
          aria-disabled=${this.#isOff(button)}
          @click=${() => this.#isOff(button) || this.#answer(true)}
        >
          ${verb}
        </button>
        <button type="button" class="button" @click=${() => this.#answer(false)}>Cancel</button>
      </div>
    </div>`;
  }

  /** @param {Button} button */
  #isOff(button) {
    return this.disabled && button.action === "command";
  }

  /**
   * @param {Button} button
   * @param {Event} click
   */
  #press(button, click) {
    if (this.#isOff(button)) return;
    const asks = button.action === "command" || Boolean(button.confirm);
    const control = /** @type {HTMLElement} */ (click.currentTarget);
    [this.#awaitingConsent, this.#status] = [asks ? { button, control } : undefined, nothing];
    this.#draw();
    if (asks) /** @type {HTMLElement} */ (this.#root.querySelector(".confirm")).focus();
    else this.#act(button);
  }

  /** @param {boolean} isAgreed */
  #answer(isAgreed) {
    const asked = this.#awaitingConsent;
    this.#awaitingConsent = undefined;
    this.#draw();
    asked?.control.focus();
    if (asked && isAgreed) this.#act(asked.button);
  }

  /** @param {Button} button */
  async #act({ action, label, payload }) {
    const detail = { action, label, payload };
    const options = { detail, bubbles: true, composed: true, cancelable: true };
    if (!this.dispatchEvent(new CustomEvent("chattree-press", options))) return;
    if (action === "url") window.open(payload, "_blank", "noopener,noreferrer");
    if (action !== "copy") return;
    try {
      await navigator.clipboard.writeText(payload);
      this.#status = "Copied.";
    } catch {
      this.#status = html`This page may not use the clipboard. Select the text and copy it:
        <pre>${payload}</pre>`;
    }
    this.#draw();
  }
}

/**
 * The host has dropped such buttons already, but a page may have its card from anywhere.
 * @param {Button} button
 */
function isUsable({ action, payload }) {
  return Object.hasOwn(ACTIONS, action) && (action !== "url" || webAddress(payload));
}

if (!customElements.get("chattree-card")) customElements.define("chattree-card", ChattreeCard);

export { ChattreeCard };
