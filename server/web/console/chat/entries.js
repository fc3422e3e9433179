// The templates of a transcript's entries.

/** @import { Card, Failure, File, Output, ToolCall } from "../../schemas.js" */

import { icon } from "../../card/icons.js";
import { markdown } from "../../card/markdown.js";
import { note, plain, spinner } from "../controls.js";
import { html, nothing } from "../lit.js";
import { card, code, file, longText, result } from "../output.js";

/** @typedef {{ kind: "call", call: ToolCall, isRunning: boolean, result?: Output | Failure }} CallEntry */

/**
 * `source` says where something comes from that the user has not asked for.
 * @typedef {{ source?: string } & (
 *   | { kind: "user", text: string }
 *   | { kind: "assistant", text: string }
 *   | { kind: "remark", text: string }
 *   | { kind: "result", result: Output | Failure }
 *   | { kind: "card", card: Card }
 *   | { kind: "note", tone: string, title: string | null, text: string }
 *   | { kind: "share", text: string, file: File | null }
 *   | CallEntry
 * )} Entry
 */

/** @param {Entry} it */
export function entry(it) {
  return html`<div class="entry stack" data-kind=${it.kind}>
    ${it.source ? html`<div class="source">${icon("plugin")}<bdi>${it.source}</bdi></div>` : nothing}
    ${content(it)}
  </div>`;
}

/** @param {Entry} it */
function content(it) {
  switch (it.kind) {
    case "user":
    case "remark":
      return longText(it.text, plain);
    case "assistant":
      return longText(it.text, markdown);
    case "result":
      return result(it.result);
    case "card":
      return card(it.card);
    case "note":
      return note(it.tone, [
        it.title ? html`<strong>${it.title}</strong>` : nothing,
        longText(it.text, plain),
      ]);
    case "share":
      return [it.text ? longText(it.text, code) : nothing, it.file ? file(it.file) : nothing];
    case "call":
      return call(it);
  }
}

/**
 * A result that is meant for the model is folded away, apart from its files.
 * @param {CallEntry} entry
 */
function call({ call, isRunning, result: outcome }) {
  const output = outcome && "audience" in outcome ? outcome : undefined;
  const isForUser = outcome && (output?.audience !== "model" || outcome.deniedCapabilities);
  const verb = isRunning
    ? "Calling"
    : output
      ? "Called"
      : outcome
        ? "Could not call"
        : "Stopped calling";
  return html`<details>
      <summary>
        ${isRunning ? spinner() : icon("next")}<span>${verb} <code>${call.name}</code></span>
      </summary>
      <div class="stack">
        ${longText(call.arguments, code)}${outcome && !isForUser ? result(outcome) : nothing}
      </div>
    </details>
    ${isForUser ? result(outcome) : output?.files?.map(file)}`;
}
