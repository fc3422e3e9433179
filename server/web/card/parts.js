// The templates of a card's header and elements.

/** @import { Button, Card, CardElement, CardElementBadge } from "../schemas.js" */
/** @import { CardElementProgress, CardElementText } from "../schemas.js" */

import { html, nothing } from "../vendor/lit-html/lit-html.js";
import { icon } from "./icons.js";
import { markdown } from "./markdown.js";

/** @typedef {(buttons: Button[]) => unknown} DrawButtons */

const TEXT_CLASSES = new Map([
  ["title", "title"],
  ["heading", "title"],
  ["headline", "title"],
  ["subtitle", "strong"],
  ["bold", "strong"],
  ["caption", "caption"],
  ["muted", "muted"],
]);

/** @param {Card} card */
function header({ title, subtitle, icon: name, badge: text, badgeColor, badgeIcon }) {
  if (!title && !subtitle && !text) return nothing;
  return html`<div class="header row">
    ${icon(name)}
    <div class="titles" dir="auto">
      ${title ? html`<div class="title" role="heading" aria-level="2">${title}</div>` : nothing}
      ${subtitle ? html`<div class="caption">${subtitle}</div>` : nothing}
    </div>
    ${text ? badge({ text, variant: badgeColor ?? "", icon: badgeIcon }) : nothing}
  </div>`;
}

/**
 * Badges that follow each other share a row.
 * @param {CardElement[]} all
 * @param {DrawButtons} drawButtons
 */
function body(all, drawButtons) {
  /** @type {CardElement[][]} */
  const runs = [];
  for (const it of all) {
    const last = runs.at(-1);
    if (it.type === "badge" && last?.[0].type === "badge") last.push(it);
    else runs.push([it]);
  }
  return runs.map((run) => {
    const drawn = run.map((it) => element(it, drawButtons));
    return run[0].type === "badge" ? html`<div class="row">${drawn}</div>` : drawn;
  });
}

/**
 * @param {CardElement} it
 * @param {DrawButtons} drawButtons
 */
function element(it, drawButtons) {
  switch (it.type) {
    case "text":
      return textBlock(it);
    case "badge":
      return badge(it);
    case "progress":
      return progress(it);
    case "key_value":
      return html`<dl>
        ${it.items.map(
          ({ label, value }) =>
            html`<dt class="muted">${label}</dt>
              <dd dir="auto">${value}</dd>`,
        )}
      </dl>`;
    case "list":
      return html`<ul class="items">
        ${it.items.map(
          ({ title, subtitle }) =>
            html`<li dir="auto">
              <div>${title}</div>
              <div class="caption">${subtitle}</div>
            </li>`,
        )}
      </ul>`;
    case "divider":
      return html`<hr class="divider" />`;
    case "button_row":
      return drawButtons(it.buttons);
    case "custom":
      return markdown(it.fallback);
    default:
      // A later server may have more types.
      return nothing;
  }
}

/** @param {CardElementText} block */
function textBlock({ content, style = "", markdown: isMarkdown }) {
  if (style === "code") return html`<pre>${content}</pre>`;
  const inner = isMarkdown ? markdown(content) : html`<p class="plain">${content}</p>`;
  return html`<div class=${TEXT_CLASSES.get(style) ?? ""} dir="auto">${inner}</div>`;
}

/** @param {Omit<CardElementBadge, "type">} badge */
function badge({ text, variant, icon: name }) {
  return html`<span class="badge" data-tone=${variant}>${icon(name)}${text}</span>`;
}

/** @param {CardElementProgress} progress */
function progress({ value, label = "" }) {
  const percent = `${Math.round(value)}%`;
  return html`<div
    class="progress"
    role="progressbar"
    aria-label=${label || "Progress"}
    aria-valuenow=${value}
  >
    <div class="row">
      <span>${label === percent ? nothing : label}</span><span class="caption">${percent}</span>
    </div>
    <div class="track"><div .style=${`width: ${Number(value)}%`}></div></div>
  </div>`;
}

export { body, header };
