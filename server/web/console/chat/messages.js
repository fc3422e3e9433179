// The conversation as the model and plugins read it.

/** @import { ChatMessage, ToolCall } from "../../schemas.js" */

/** More than most models can read. */
const MAX_CHARS = 2_000_000;
const MAX_RECORDED_CHARS = 20_000;
const MAX_HISTORY = 20;
/** As in the terminal's chat, since Mistral's models take only ids of nine characters. */
const TYPED = "typed";

/**
 * @param {ChatMessage["role"]} role
 * @param {string} content
 * @returns {ChatMessage}
 */
export function message(role, content) {
  return { role, content, time: new Date().toISOString() };
}

/**
 * A plugin's words go to the model as a tool's result. In any other role it would take them for its own.
 * @param {ToolCall} call
 * @param {string} result
 * @returns {ChatMessage[]}
 */
export function callAndResult({ id, name, arguments: given }, result) {
  return [
    { ...message("assistant", ""), toolCalls: [{ id, name, arguments: given }] },
    { ...message("tool", cut(result) || "(no text)"), toolCallId: id },
  ];
}

/**
 * The messages for a slash command and its result.
 * @param {string} line
 * @param {string} result
 * @param {number} serial Differs for each command.
 */
export function typedCommand(line, result, serial) {
  const [, command = "", input = ""] = /^\/(\S*)\s*(.{0,400})/su.exec(line) ?? [];
  const call = {
    id: TYPED + (serial % 0x10000).toString(16).padStart(4, "0"),
    name: command.replace(/[^a-z0-9-]/gi, "_").slice(0, 64),
    arguments: JSON.stringify({ input }),
  };
  return [message("user", cut(line)), ...callAndResult(call, result)];
}

/**
 * Drops the oldest turns whole, so that each call keeps its result.
 * @param {ChatMessage[]} messages
 * @param {number} chars About how many of JSON to keep.
 */
export function newest(messages, chars = MAX_CHARS) {
  const last = messages.findLastIndex((it) => (chars -= JSON.stringify(it).length) < 0);
  const start = messages.findIndex((it, at) => at > last && it.role === "user");
  return start < 0 ? [] : messages.slice(start);
}

/**
 * What a plugin with `chat.history.read` gets.
 * @param {ChatMessage[]} messages
 */
export function history(messages) {
  const isSaid = (/** @type {ChatMessage} */ it) =>
    it.role === "tool" ? it.toolCallId?.startsWith(TYPED) : !it.toolCalls;
  return messages
    .filter(isSaid)
    .slice(-MAX_HISTORY)
    .map(({ role, content, time }) => ({
      role: role === "user" ? "user" : "assistant",
      content: cut(content),
      time,
    }));
}

/**
 * The server refuses half of a surrogate pair.
 * @param {string} text
 */
function cut(text) {
  if (text.length <= MAX_RECORDED_CHARS) return text;
  return `${text.slice(0, MAX_RECORDED_CHARS).toWellFormed()}\n[cut here]`;
}
