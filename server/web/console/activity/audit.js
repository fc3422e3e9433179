// The audit log.

/** @import { AuditEntry } from "../../schemas.js" */

import { list } from "../api.js";
import { badge, emptyState } from "../controls.js";
import { time } from "../format.js";
import { nameOf } from "../home.js";
import { html, nothing } from "../lit.js";

const TONES = new Map([
  ["installed", "info"],
  ["updated", "info"],
  ["granted", "success"],
  ["revoked", "warning"],
  ["denied", "error"],
  ["refused", "error"],
]);

/** @type {import("./screen.js").Tab} */
export const audit = {
  name: "audit",
  label: "Audit log",
  async load(plugin) {
    const entries = (await list("/audit", { plugin })).reverse();
    const advice = html`Each install, grant and denial is noted here. Start in
      <a href="#/plugins">Plugins</a>.`;
    return () =>
      entries.length === 0
        ? emptyState("list", "Nothing has changed yet", advice)
        : html`<ul class="panel rows">
            ${entries.map(row)}
          </ul>`;
  },
};

/** @param {AuditEntry} entry */
function row({ plugin, action, detail, count, time: when }) {
  return html`<li class="audit">
    <span class="row">
      <strong dir="auto">${nameOf(plugin)}</strong>${badge(TONES.get(action) ?? "neutral", action)}
      ${detail ? html`<code class="muted">${detail}</code>` : nothing}
      ${count > 1 ? html`<span class="muted small">${count.toLocaleString()} times</span>` : nothing}
    </span>
    <span class="muted small when">${time(when)}</span>
  </li>`;
}
