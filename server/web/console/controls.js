// Small templates that every screen uses.

/** @import { Work } from "./page.js" */

import { icon } from "../card/icons.js";
import { capitalised, sentence } from "./format.js";
import { html, nothing, repeat } from "./lit.js";

const NOTE_ICONS = new Map([
  ["success", "check"],
  ["warning", "warning"],
  ["error", "error"],
]);

/**
 * @param {string} tone `info`, `success`, `warning` or `error`.
 * @param {unknown} content
 */
export function note(tone, content) {
  return html`<div class="note" data-tone=${tone}>
    ${icon(NOTE_ICONS.get(tone) ?? "info")}
    <div>${content}</div>
  </div>`;
}

/** @param {string} message Empty for no error. */
export function errorNote(message) {
  return message
    ? html`<div role="alert">${note("error", plain(sentence(message)))}</div>`
    : nothing;
}

/**
 * Text that keeps its line breaks.
 * @param {string} text
 */
export function plain(text) {
  return html`<div class="plain" dir="auto">${text}</div>`;
}

/**
 * @param {string} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return html`<span class="badge" data-tone=${tone}>${text}</span>`;
}

/**
 * @param {string} label
 * @param {() => unknown} onClick
 * @param {{ tone?: string, about?: string, isOff?: boolean }} [options] `about` tells it from others with its label.
 */
export function button(label, onClick, { tone, about, isOff } = {}) {
  return html`<button
    type="button"
    class="button"
    data-tone=${tone ?? nothing}
    aria-label=${about ? `${label} ${about}` : nothing}
    aria-disabled=${isOff || nothing}
    @click=${isOff ? nothing : singleClick(onClick)}
  >
    ${label}
  </button>`;
}

/**
 * Ignores the second half of a double click, by when the button may mean something else.
 * @param {() => unknown} onClick
 */
export function singleClick(onClick) {
  return (/** @type {MouseEvent} */ click) => click.detail > 1 || onClick();
}

/**
 * It is never `disabled`, which would take the keyboard's focus away.
 * @param {string} label
 * @param {Work} work
 * @param {string} [tone]
 */
export function submitButton(label, work, tone = "primary") {
  return html`<button class="button" data-tone=${tone} aria-disabled=${work.isBusy}>
    ${work.isBusy ? spinner() : nothing}${label}
  </button>`;
}

export function spinner() {
  return html`<span class="spinner" aria-hidden="true"></span>`;
}

/** @param {string} text */
export function waiting(text) {
  return html`<p class="row muted" role="status">${spinner()}${text}</p>`;
}

/**
 * @param {string} iconName
 * @param {string} title
 * @param {unknown} advice What to do next.
 * @param {unknown} [actions]
 */
export function emptyState(iconName, title, advice, actions) {
  return html`<div class="empty">
    ${icon(iconName)}
    <h2>${title}</h2>
    <p class="muted">${advice}</p>
    ${actions ? html`<div class="row">${actions}</div>` : nothing}
  </div>`;
}

/**
 * @param {string} title
 * @param {unknown} content
 */
export function section(title, content) {
  return html`<section class="stack" aria-label=${title}>
    <h2>${title}</h2>
    ${content}
  </section>`;
}

/**
 * Makes new elements when `key` changes, so that what was typed for one thing does not stay for the next.
 * @param {unknown} key
 * @param {unknown} content
 */
export function keyed(key, content) {
  return repeat(
    [key],
    (it) => it,
    () => content,
  );
}

/**
 * `page.js` opens it once it is drawn.
 * @param {string} title
 * @param {() => unknown} onCancel
 * @param {unknown} content
 */
export function dialog(title, onCancel, content) {
  const cancel = (/** @type {Event} */ event) => {
    // A file input fires this too, when its picker is closed.
    if (event.target !== event.currentTarget) return;
    event.preventDefault();
    onCancel();
  };
  return html`<dialog aria-label=${title} tabindex="-1" @cancel=${cancel}>
    <div class="stack">
      <h2>${title}</h2>
      ${content}
    </div>
  </dialog>`;
}

/** @param {[string, unknown][]} pairs Labels and their values. */
export function facts(pairs) {
  return html`<dl class="facts">
    ${pairs.map(
      ([label, value]) =>
        html`<dt>${label}</dt>
          <dd>${value}</dd>`,
    )}
  </dl>`;
}

/**
 * Says what a capability allows, and how much care that calls for.
 * @param {{ name: string, description: string, level: string }} capability
 */
export function capabilityText({ name, description, level }) {
  const warning = level === "critical" ? badge("warning", "Powerful") : nothing;
  return html`<span class="grows"
    ><span class="row">${capitalised(description)}${warning}</span
    ><code class="muted">${name}</code></span
  >`;
}

/**
 * A required field for a path, a host or a name, which the browser must not correct.
 * @param {string} name
 * @param {string} label
 * @param {string} placeholder
 * @param {string} [pattern]
 */
export function nameField(name, label, placeholder, pattern) {
  return html`<input
    class="grows"
    name=${name}
    aria-label=${label}
    placeholder=${placeholder}
    pattern=${pattern ?? nothing}
    autocapitalize="off"
    spellcheck="false"
    required
  />`;
}

/** For a `nameField` whose trimmed text goes into a route, which an empty part would change. */
export const NOT_BLANK = ".*\\S.*";
