/**
 * Background tasks that survive restarts. Needs `scheduler.task`.
 *
 * ```ts
 * const digest = task("digest", z.object({ topic: z.string() }), ({ topic }) => topic);
 *
 * scheduler.schedule(digest, { cron: "0 9 * * 1-5", id: "morning", arguments: { topic: "art" } });
 * ```
 *
 * @module
 */

import * as raw from "chattree:plugin/scheduler@1.1.0";

import { guarded } from "./guarded";
import { stringify } from "./json";
import type { Tool } from "./tools";

const host = guarded(raw);

/** Five cron fields in the user's time zone, an interval of a minute at least, or one moment. */
export type Timing = { cron: string } | { everyMs: number } | { at: Date };

export interface Task {
  id: string;
  command: string;
  arguments: unknown;
  nextRun: Date;
  lastRun?: Date;
}

/** Has a task or a tool called later. It replaces the task that has the same `id`. */
export function schedule<Arguments>(
  target: Tool<Arguments> | string,
  options: Timing & { id?: string; arguments?: Arguments },
): Task {
  const request = {
    id: options.id,
    targetAction: typeof target === "string" ? target : target.command,
    timing: toHost(options),
    payload: stringify(options.arguments ?? {}),
  };
  return fromHost(host.schedule(request));
}

/** The plugin's tasks, soonest first. */
export function tasks(): Task[] {
  return host.listTasks().tasks.map(fromHost);
}

export const { cancel } = host;

function toHost(timing: Timing): raw.Timing {
  if ("cron" in timing) return { tag: "cron", val: timing.cron };
  if ("at" in timing) return { tag: "at", val: BigInt(timing.at.getTime()) };
  return { tag: "every", val: BigInt(Math.max(Math.round(timing.everyMs), 0)) };
}

function fromHost({ id, targetAction, payload, nextRun, lastRun }: raw.Task): Task {
  return {
    id,
    command: targetAction,
    arguments: JSON.parse(payload ?? "{}"),
    nextRun: new Date(Number(nextRun)),
    lastRun: lastRun === undefined ? lastRun : new Date(Number(lastRun)),
  };
}
