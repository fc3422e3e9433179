// Scheduled tasks, and what came of the latest tasks and events.

/** @import { Task } from "../../schemas.js" */
/** @import { Act } from "./screen.js" */

import { list, path, request } from "../api.js";
import { outcomeTitle } from "../chat/background.js";
import { button, emptyState, section } from "../controls.js";
import { duration, time } from "../format.js";
import { nameOf } from "../home.js";
import { html, nothing, repeat } from "../lit.js";
import { result } from "../output.js";

/** @typedef {import("../../schemas.js").OutcomeList["items"][number]} Outcome */

const MAX_OUTCOMES = 20;

/** @type {Map<string, Outcome>} The last load's, so that a card that has not changed is not drawn afresh. */
let known = new Map();
/** The task whose removal waits for a second press. */
let doomed = "";

/** @type {import("./screen.js").Tab} */
export const tasks = {
  name: "tasks",
  label: "Tasks",
  async load(plugin) {
    const [scheduled, latest] = await Promise.all([
      list("/tasks", { plugin }),
      list("/outcomes", { plugin, limit: MAX_OUTCOMES }),
    ]);
    const keys = latest.map((it) => [it.time, it.plugin, it.task, it.topic, it.attempt].join(" "));
    const outcomes = (known = new Map(keys.map((key, at) => [key, known.get(key) ?? latest[at]])));
    const advice =
      "A plugin that may schedule tasks lists them here, and their results come to the chat.";
    return (act) => [
      scheduled.length === 0
        ? emptyState("clock", "Nothing is scheduled", advice)
        : html`<ul class="panel rows">
            ${repeat(scheduled, keyOf, (it) => taskRow(it, act))}
          </ul>`,
      outcomes.size === 0
        ? nothing
        : section(
            "Latest results",
            html`<ul class="panel rows">
              ${repeat(
                [...outcomes].reverse(),
                ([key]) => key,
                ([, it]) => outcomeRow(it),
              )}
            </ul>`,
          ),
    ];
  },
};

/** @param {Task} task */
const keyOf = (task) => `${task.plugin} ${task.id}`;

/**
 * @param {Task} task
 * @param {Act} act
 */
function taskRow(task, act) {
  const { plugin, id, cronExpression, intervalMs } = task;
  const route = () => path`/plugins/${plugin}/tasks/${id}`;
  const schedule = cronExpression
    ? html`<code>${cronExpression}</code>`
    : intervalMs
      ? `Every ${duration(intervalMs)}`
      : "Once";
  const isDoomed = doomed === keyOf(task);
  const first = () =>
    act(async () => (isDoomed ? (doomed = "") : request("POST", `${route()}/run`)));
  const second = () =>
    act(async () => {
      doomed = isDoomed ? "" : keyOf(task);
      if (isDoomed) await request("DELETE", route());
    });
  return html`<li class="row">
    <span class="grows">
      <span class="row"
        ><strong dir="auto">${nameOf(plugin)}</strong><code class="muted">${id}</code></span
      >
      <span class="muted small">${schedule} · next ${time(task.nextRunAt)}</span>
    </span>
    <span class="row">
      ${button(isDoomed ? "Keep" : "Run now", first, { about: id })}
      ${button(isDoomed ? "Remove for good" : "Remove", second, { tone: "danger", about: id })}
    </span>
  </li>`;
}

/** @param {Outcome} outcome */
function outcomeRow(outcome) {
  return html`<li class="stack">
    <div class="row muted small">
      <bdi class="grows">${outcomeTitle(outcome)}</bdi>${time(outcome.time)}
    </div>
    ${result(outcome.result)}
  </li>`;
}
