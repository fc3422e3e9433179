// What a tab keeps of its conversation, so that a reload loses nothing. The server keeps none.

/** @import { ChatMessage } from "../../schemas.js" */
/** @import { Entry } from "./entries.js" */

import { parseJson } from "../api.js";
import { home } from "../home.js";
import { newest } from "./messages.js";

/**
 * @typedef {object} Saved
 * @property {string} draft What is typed and not yet sent.
 * @property {(Entry & { key: number })[]} entries What the screen shows.
 * @property {ChatMessage[]} messages What the model gets.
 * @property {string} lastEventId
 */

/** For entries, and again for messages. Browsers give a site about five million characters. */
const MAX_STORED_CHARS = 1_000_000;

/** @type {WeakMap<object, number>} */
const sizes = new WeakMap();

const storageKey = () => `chattree ${location.pathname} ${JSON.stringify(home.login.user)}`;

/** @returns {Saved} */
export function load() {
  const blank = { draft: "", entries: [], messages: [], lastEventId: "" };
  return { ...blank, ...parseJson(sessionStorage.getItem(storageKey()) ?? "{}") };
}

/** @param {Saved} saved */
export function save(saved) {
  const entries = newestWithin(saved.entries, MAX_STORED_CHARS);
  const messages = newest(saved.messages, MAX_STORED_CHARS);
  const draft = saved.draft.slice(0, MAX_STORED_CHARS);
  sessionStorage.setItem(storageKey(), JSON.stringify({ ...saved, draft, entries, messages }));
}

/**
 * Leaves out each entry that does not fit beside the newer ones.
 * @param {Saved["entries"]} entries
 * @param {number} chars Of JSON.
 */
export function newestWithin(entries, chars) {
  const fits = (/** @type {Entry} */ entry) => {
    // A call gets its result later, and the assistant's text grows. All else is measured once.
    const part = ("result" in entry && entry.result) || entry;
    const size = sizes.get(part) ?? JSON.stringify(part).length;
    if (entry.kind !== "assistant") sizes.set(part, size);
    return size <= chars && (chars -= size) >= 0;
  };
  return entries.toReversed().filter(fits).reverse();
}
