// Untrusted Markdown as elements. HTML in it stays text, and nothing in it is fetched.

/** @import { RendererRule } from "markdown-it" */

import { default as DOMPurify } from "../vendor/dompurify/dist/purify.es.mjs";
import { Directive, directive } from "../vendor/lit-html/directive.js";
import { html, noChange, render } from "../vendor/lit-html/lit-html.js";
import { default as MarkdownIt } from "../vendor/markdown-it/dist/browser/markdown-it.esm.min.mjs";
import { icon } from "./icons.js";
import { webAddress } from "./text.js";

const TAGS = "a blockquote br code em h1 h2 h3 h4 h5 h6 hr img li ol p pre s span strong";
const ALLOWED = {
  ALLOWED_TAGS: `${TAGS} table tbody td th thead tr ul`.split(" "),
  ALLOWED_ATTR: ["align", "alt", "href", "src", "start", "title"],
  ADD_URI_SAFE_ATTR: ["align", "start"],
  ALLOWED_URI_REGEXP: /^(?:https?:\/\/|mailto:)/i,
};

const parser = new MarkdownIt({ html: false, linkify: true, breaks: true });
// Otherwise a file's name, such as notes.md, becomes a link.
parser.linkify.set({ fuzzyLink: false });

/** @type {RendererRule} */
const image = (tokens, at) => {
  const [source, label] = [tokens[at].attrGet("src"), tokens[at].content].map((it) =>
    parser.utils.escapeHtml(String(it)),
  );
  return source.startsWith("data:")
    ? `<img src="${source}" alt="${label}">`
    : `<span data-picture="${source}">${label}</span>`;
};

/** @type {RendererRule} A strict content security policy refuses the `style` that aligns a cell. */
const cell = (tokens, at) =>
  `<${tokens[at].tag} align="${String(tokens[at].attrGet("style")).split(":")[1] ?? "left"}">`;

Object.assign(parser.renderer.rules, { image, th_open: cell, td_open: cell });

/** @param {string} text */
function toElements(text) {
  const fragment = DOMPurify.sanitize(parser.render(text), {
    ...ALLOWED,
    RETURN_DOM_FRAGMENT: true,
  });
  if (!fragment) return [];
  for (const link of fragment.querySelectorAll("a")) {
    // A link's text can say anything, so its tooltip has where it leads.
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer", title: link.href });
  }
  // A wide one scrolls, which must work by keyboard.
  for (const table of fragment.querySelectorAll("table")) table.tabIndex = 0;
  for (const place of fragment.querySelectorAll("span")) offerPicture(place);
  return [...fragment.childNodes];
}

/**
 * A picture's address can carry data out, so it is fetched only on a click.
 * @param {HTMLElement} place
 */
function offerPicture(place) {
  const [address, label] = [webAddress(place.dataset.picture ?? ""), place.textContent];
  if (!address) return;
  const { href, host } = address;
  const link = html`<a href=${href} target="_blank" rel="noopener noreferrer">Open it</a>`;
  const fail = () => render(html`The picture from ${host} cannot be shown here. ${link}`, place);
  const load = (/** @type {Event} */ click) => {
    // It may be inside a link.
    click.preventDefault();
    render(
      html`<img referrerpolicy="no-referrer" alt=${label} src=${href} @error=${fail} />`,
      place,
    );
  };
  const offer = `${label ? `${label}: load` : "Load"} the picture from ${host}`;
  place.replaceChildren();
  render(
    html`<button type="button" class="button" title=${href} @click=${load}>
      ${icon("image")}${offer}
    </button>`,
    place,
  );
}

/** Keeps its elements, and so its loaded pictures, for as long as its text is the same. */
class Markdown extends Directive {
  /** @type {string | undefined} */
  #text;

  /** @param {string} text */
  render(text) {
    if (text === this.#text) return noChange;
    this.#text = text;
    const block = document.createElement("div");
    block.className = "markdown";
    toElements(text).forEach((node) => block.append(node));
    return block;
  }
}

const markdown = directive(Markdown);

export { markdown };
