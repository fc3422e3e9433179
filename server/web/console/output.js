// What a call gave: its text, card or data, its files, and what it was denied.

/** @import { Card, Failure, File, Output } from "../schemas.js" */

import "../card/element.js";
import { icon } from "../card/icons.js";
import { markdown } from "../card/markdown.js";
import { fileAddress } from "./api.js";
import { button, note, plain } from "./controls.js";
import { bytes, sentence } from "./format.js";
import { nameOf } from "./home.js";
import { html, nothing } from "./lit.js";

/** A result may have 16 MiB, and laying all of that out would freeze the page. */
const MAX_SHOWN = 50_000;
const PICTURE_TYPE = /^image\/(avif|gif|jpeg|png|svg\+xml|webp)$/;

/** @type {WeakMap<Output, string>} */
const dataTexts = new WeakMap();

/** @param {Output | Failure} result */
export function result(result) {
  if (result.type === "permissionDenied") {
    return denials(result.missingCapabilities, nameOf(result.plugin));
  }
  if (result.type === "error") {
    const message = sentence(result.error.message);
    return [note("error", longText(message, plain)), denials(result.deniedCapabilities)];
  }
  return [content(result), result.files?.map(file), denials(result.deniedCapabilities)];
}

/** @param {Output} output */
function content(output) {
  const text = textOf(output);
  if (output.type === "data") return longText(text, code);
  const words = text.trim() ? longText(text, markdown) : nothing;
  if (output.type === "card") return [output.card.hideText ? nothing : words, card(output.card)];
  return text.trim() || output.files
    ? words
    : html`<p class="muted">Done, with nothing to show.</p>`;
}

/** @param {Output} output */
export function textOf(output) {
  if (output.type !== "data") return output.text;
  if (!dataTexts.has(output)) {
    // Indenting deep data can make it a hundred times as long.
    const dense = JSON.stringify(output.data);
    dataTexts.set(output, dense.length > MAX_SHOWN ? dense : JSON.stringify(output.data, null, 2));
  }
  return dataTexts.get(output) ?? "";
}

/** @param {Card} card */
export function card(card) {
  return html`<chattree-card .card=${card}></chattree-card>`;
}

/** @param {string} text */
export function code(text) {
  return html`<pre class="scrolls" tabindex="0">${text}</pre>`;
}

/**
 * @param {string} text
 * @param {(text: string) => unknown} draw
 */
export function longText(text, draw) {
  if (text.length <= MAX_SHOWN) return draw(text);
  const more = (text.length - MAX_SHOWN).toLocaleString();
  return html`${draw(text.slice(0, MAX_SHOWN))}
    <p class="row muted">
      ${more} more characters. ${button("Download all", () => download(text))}
    </p>`;
}

/** @param {string} text */
function download(text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: "result.txt" }).click();
  URL.revokeObjectURL(href);
}

/** @param {File} file */
export function file({ name, size, mimeType, handle }) {
  const address = fileAddress(handle);
  // The file may have expired, or may not be what its name says.
  const hide = (/** @type {{ target: HTMLElement }} */ { target }) => (target.hidden = true);
  return html`<div class="file">
    ${PICTURE_TYPE.test(mimeType) ? html`<img src=${address} alt=${name} @error=${hide} />` : nothing}
    ${mimeType.startsWith("audio/") ? html`<audio controls preload="none" src=${address} aria-label=${name}></audio>` : nothing}
    <a class="row" href=${address} download=${name}
      >${icon("download")}<bdi>${name}</bdi><span class="muted">${bytes(size)}</span></a
    >
  </div>`;
}

/** @param {string[] | undefined} capabilities */
function denials(capabilities, who = "It") {
  if (!capabilities?.length) return nothing;
  return note(
    "warning",
    html`<bdi>${who}</bdi> was denied <code>${capabilities.join(", ")}</code>, so it may not have
      done its work. <a href="#/activity/denials">See the denials</a> to allow that.`,
  );
}
