// Greets whoever is named, or else whoever was named last.

import * as storage from "chattree:plugin/storage@1.0.0";

/** @import { Call, Output } from "chattree:plugin/calls@1.0.0" */

export const handler = {
  /**
   * May be `async`, to await `fetch()`. An error from the host is thrown, and may be passed on.
   * @param {Call} call
   * @returns {Output}
   */
  invoke({ trigger }) {
    if (trigger.tag === "text" && trigger.val) {
      storage.set("name", trigger.val);
    }
    const text = `Hello, ${storage.get("name") ?? "World"}`;
    return { content: { tag: "text", val: text }, files: [], audience: "user" };
  },
};
