// The end of a plugin's log.

import { path, request } from "../api.js";
import { emptyState } from "../controls.js";
import { nameOf } from "../home.js";
import { html } from "../lit.js";

/** @type {import("./screen.js").Tab} */
export const logs = {
  name: "logs",
  label: "Logs",
  async load(plugin) {
    if (!plugin)
      return () =>
        emptyState(
          "note",
          "Choose a plugin",
          "Each has a log of its own. Pick one from the list above.",
        );
    /** @type {import("../../schemas.js").Log} */
    const { lines } = await request("GET", path`/plugins/${plugin}/logs`);
    return () =>
      lines.length === 0
        ? emptyState("note", "This log is empty", "What the plugin logs or prints shows here.")
        : html`<div
            class="panel log"
            tabindex="0"
            role="region"
            aria-label="Log of ${nameOf(plugin)}"
          >
            <pre>${lines.join("\n")}</pre>
          </div>`;
  },
};
