// What a tab keeps of its conversation, so that a reload loses nothing. The server keeps none.

/** @import { ChatMessage } from "../../schemas.js" */
/** @import { Entry } from "./entries.js" */

import { parseJson } from "../api.js";
import { home } from "../home.js";

/**
 * @typedef {object} Saved
 * @property {string} id The session's, which the events and questions of its calls carry.
 * @property {string} draft What is typed and not yet sent.
 * @property {(Entry & { key: number })[]} entries What the screen shows.
 * @property {ChatMessage[]} messages What the model gets.
 * @property {string} lastEventId
 */

/** Browsers give a site about five million characters. */
const MAX_ENTRIES_CHARS = 1_000_000;

const storageKey = () => `chattree ${location.pathname} ${JSON.stringify(home.login.user)}`;

/** @returns {Omit<Saved, "lastEventId">} */
export function blank() {
  const id = `web-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;
  return { id, draft: "", entries: [], messages: [] };
}

/** @returns {Saved} */
export function load() {
  const text = sessionStorage.getItem(storageKey());
  return { ...blank(), lastEventId: "", ...(text ? parseJson(text) : {}) };
}

/** @param {Saved} saved */
export function save(saved) {
  let room = MAX_ENTRIES_CHARS;
  const fits = (/** @type {Entry} */ entry) => {
    const size = JSON.stringify(entry).length;
    return size <= room && (room -= size) >= 0;
  };
  const entries = saved.entries.toReversed().filter(fits).reverse();
  // An older copy must not outlast one that is too large to store.
  sessionStorage.removeItem(storageKey());
  sessionStorage.setItem(storageKey(), JSON.stringify({ ...saved, entries }));
}
