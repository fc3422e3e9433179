// The view of a tool's result in an MCP client: its cards, whose buttons call tools.

/** @import { CallToolResult } from "@modelcontextprotocol/client" */
/** @import { McpUiHostCapabilities, McpUiHostContext } from "@modelcontextprotocol/ext-apps" */
/** @import { PressEvent } from "../card/element.js" */
/** @import { Card, Output } from "../schemas.js" */

import {} from "../card/element.js";
import { markdown } from "../card/markdown.js";
import { sharedStyles } from "../card/styles.js";
import { html, nothing, render } from "../vendor/lit-html/lit-html.js";
import { notify, onNotification, request } from "./channel.js";

/** @typedef {{ cards: Card[], tools: Record<string, string> }} ViewMeta */

const PROTOCOL_VERSION = "2026-01-26";
/** The model has the whole text, and the view is only a part of its answer. */
const MAX_TEXT = 20_000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const state = {
  /** @type {Card[]} */
  cards: [],
  /** The name of the tool behind each command of those cards. */
  tools: new Map(),
  text: "",
  isError: false,
  isBusy: false,
};
/** @type {McpUiHostCapabilities} */
let capabilities = {};

/** @param {Partial<typeof state>} changes */
function update(changes) {
  const { cards, text, isError, isBusy } = Object.assign(state, changes);
  const shown = text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT)}…` : text;
  const words = isError ? html`<p class="failure" role="alert">${shown}</p>` : markdown(shown);
  const card = (/** @type {Card} */ it) =>
    html`<chattree-card .card=${it} ?disabled=${isBusy}></chattree-card>`;
  render([text ? words : nothing, cards.map(card)], main);
}

/**
 * A result without a card leaves the last cards in place, so that their other buttons still work.
 * @param {CallToolResult} result
 */
function show(result) {
  const output = /** @type {Output | undefined} */ (result.structuredContent);
  const meta = /** @type {ViewMeta | undefined} */ (result._meta?.["chattree/view"]);
  const cards = [...(meta?.cards ?? []), ...(output?.type === "card" ? [output.card] : [])];
  if (cards.length > 0) update({ cards, tools: new Map(Object.entries(meta?.tools ?? {})) });
  // The result's own text is the first block, and a notice of denials the second.
  const [first = "", second = ""] = texts(result);
  const own = output?.type === "card" ? (output.card.hideText ? "" : output.text) : first;
  const parts = [output?.type === "data" ? "" : own, output?.deniedCapabilities ? second : ""];
  update({ text: parts.filter(Boolean).join("\n\n"), isError: Boolean(result.isError) });
}

/** @param {CallToolResult} result */
function texts(result) {
  return (result.content ?? []).flatMap((block) => (block.type === "text" ? [block.text] : []));
}

/** @param {string} line */
async function send(line) {
  const command = /^\s*\/(\S+)/.exec(line)?.[1];
  if (!command) return ask("ui/message", { role: "user", content: [{ type: "text", text: line }] });
  const name = state.tools.get(command) ?? command;
  const result = await request("tools/call", { name, arguments: { input: line.trim() } });
  show(result);
  if (!result.isError && result.structuredContent?.type === "data") update({ text: "Done." });
  if (capabilities.updateModelContext) {
    const text = `The user pressed a card's button, which sent: ${line}\n\n${texts(result).join("\n\n")}`;
    // The call has been made, whatever the client says to this.
    request("ui/update-model-context", { content: [{ type: "text", text }] }).catch(() => {});
  }
}

/**
 * @param {string} method
 * @param {object} params
 */
async function ask(method, params) {
  if ((await request(method, params)).isError) throw new Error("the client has declined");
}

/** @param {string} url */
function open(url) {
  ask("ui/open-link", { url }).catch(() => {
    update({ text: `The client did not open this address: ${url}`, isError: true });
  });
}

/** @param {McpUiHostContext} context */
function applyLook({ theme, styles }) {
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    style.setProperty(name, value ?? null);
  }
}

main.addEventListener("chattree-press", async (press) => {
  const { action, payload } = /** @type {PressEvent} */ (press).detail;
  if (action === "copy") return;
  press.preventDefault();
  if (action === "url") return open(payload);
  update({ isBusy: true, ...(state.isError && { text: "", isError: false }) });
  await send(payload).catch((error) => {
    update({ text: `${payload} failed: ${error.message}`, isError: true });
  });
  update({ isBusy: false });
});

// A sandboxed frame cannot open a link by itself.
main.addEventListener("click", (click) => {
  const link = click.composedPath().find((it) => it instanceof HTMLAnchorElement);
  if (!link?.href || click.defaultPrevented) return;
  click.preventDefault();
  open(link.href);
});

document.adoptedStyleSheets = [sharedStyles];
onNotification("ui/notifications/tool-result", show);
onNotification("ui/notifications/tool-cancelled", () =>
  update({ text: "The call was cancelled." }),
);
onNotification("ui/notifications/host-context-changed", applyLook);
request("ui/initialize", {
  appInfo: { name: "chattree-card", version: "1" },
  appCapabilities: {},
  protocolVersion: PROTOCOL_VERSION,
}).then(({ hostCapabilities, hostContext }) => {
  capabilities = hostCapabilities ?? {};
  applyLook(hostContext ?? {});
  notify("ui/notifications/initialized", {});
  new ResizeObserver(() => {
    const height = Math.ceil(main.getBoundingClientRect().height);
    notify("ui/notifications/size-changed", { height });
  }).observe(main);
});

export {};
