// What a tab keeps of its conversation, so that a reload loses nothing. The server keeps none.

/** @import { ChatMessage } from "../../schemas.js" */
/** @import { Entry } from "./entries.js" */

import { parseJson } from "../api.js";
import { home } from "../home.js";
import { newest } from "./messages.js";

/**
 * @typedef {object} Saved
 * @property {string} id The session's, which the events and questions of its calls carry.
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

/** @returns {Omit<Saved, "draft" | "lastEventId">} */
export function blank() {
  const id = `web-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;
  return { id, entries: [], messages: [] };
}

/**
 * It has a new id, since leaving the page ended the session, and a duplicated tab must not share one.
 * @returns {Saved}
 */
export function load() {
  const fresh = { ...blank(), draft: "", lastEventId: "" };
  return { ...fresh, ...parseJson(sessionStorage.getItem(storageKey()) ?? "{}"), id: fresh.id };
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
