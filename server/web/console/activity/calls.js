// The latest calls, each with a timeline of its host calls.

/** @import { CallRecord, HostCall } from "../../schemas.js" */

import { icon } from "../../card/icons.js";
import { list } from "../api.js";
import { badge, emptyState, facts } from "../controls.js";
import { duration, time } from "../format.js";
import { nameOf } from "../home.js";
import { html, nothing, repeat } from "../lit.js";
import { redraw } from "../page.js";

/** The calls whose timeline is open. The others' is not made, since each may have a hundred rows. */
const opened = new Set();

/** @param {CallRecord} call */
const keyOf = (call) => `${call.time} ${call.plugin} ${call.durationMs}`;

/** @type {import("./screen.js").Tab} */
export const calls = {
  name: "calls",
  label: "Calls",
  async load(plugin) {
    const records = (await list("/calls", { plugin })).reverse();
    const advice = html`Use a plugin in the <a href="#/chat">chat</a>, and what it did shows here.
      Inputs and results are not recorded.`;
    return () =>
      records.length === 0
        ? emptyState("activity", "No calls yet", advice)
        : html`<ul class="panel rows">
            ${repeat(records, keyOf, row)}
          </ul>`;
  },
};

/** @param {CallRecord} call */
function row(call) {
  const key = keyOf(call);
  const toggle = (/** @type {ToggleEvent} */ { newState }) => {
    if (newState === "open") opened.add(key);
    else opened.delete(key);
    redraw();
  };
  const tool = call.tool.replace(`${call.plugin}.`, "");
  return html`<li class="linked">
    <details ?open=${opened.has(key)} @toggle=${toggle}>
      <summary>
        ${icon("next")}
        <span class="grows row"
          ><strong dir="auto">${nameOf(call.plugin)}</strong
          ><code class="muted">${tool}</code>${outcome(call)}</span
        >
        <span class="muted small when"
          ><span>${duration(call.durationMs)}</span><span>${time(call.time)}</span></span
        >
      </summary>
      ${opened.has(key) ? details(call) : nothing}
    </details>
  </li>`;
}

/** @param {CallRecord} call */
function outcome({ outcome, trigger, deniedCapabilities }) {
  return [
    trigger === "request" ? nothing : badge("info", trigger),
    outcome === "ok"
      ? nothing
      : badge(
          outcome === "cancelled" ? "neutral" : "error",
          outcome === "plugin" ? "error" : outcome,
        ),
    deniedCapabilities.length > 0 && outcome !== "permission-denied"
      ? badge("warning", "denied")
      : nothing,
  ];
}

/** @param {CallRecord} call */
function details(call) {
  const { hostCalls, hostCallCount, durationMs } = call;
  const shown =
    hostCalls.length < hostCallCount ? `, of which the first ${hostCalls.length} are below` : "";
  /** @type {[string, string][]} */
  const pairs = [
    ["Fuel", call.fuel.toLocaleString()],
    ["Reached", call.hosts.join(", ")],
    ["Denied", call.deniedCapabilities.join(", ")],
    ["Host calls", hostCallCount.toLocaleString() + shown],
  ];
  const bar = (/** @type {HostCall} */ it) => {
    const percent = (/** @type {number} */ ms) => `${Math.min(100, (100 * ms) / durationMs)}%`;
    return html`<li>
      <code>${it.function}</code>
      <span
        class="track"
        role="img"
        aria-label="starts after ${duration(it.startMs)}"
        title="After ${duration(it.startMs)}"
      >
        <span
          .style=${`left: min(${percent(it.startMs)}, 100% - 3px); width: ${percent(it.durationMs)}`}
        ></span>
      </span>
      <span class="muted small">${duration(it.durationMs)}</span>
    </li>`;
  };
  return html`<div class="call stack">
    ${facts(pairs.filter(([, value]) => value))}
    ${
      hostCalls.length > 0
        ? html`<ol class="timeline" aria-label="Timeline of host calls">
            ${hostCalls.map(bar)}
          </ol>`
        : nothing
    }
  </div>`;
}
