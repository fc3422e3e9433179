/**
 * For a plugin that stays resident, and can watch and steer the assistant. Its variables last from
 * call to call, and one callback runs at a time.
 *
 * Start one with `chattree create plugin NAME --template typescript --extension`. `channels`, `cron`,
 * `listeners`, `values` and `widgets` are the host's raw functions: give them a `handler`.
 *
 * @module
 */

import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as rawChannels from "chattree:plugin/channels@1.1.0";
import * as rawCron from "chattree:plugin/cron@1.1.0";
import * as rawHooks from "chattree:plugin/hooks@1.1.0";
import * as rawListeners from "chattree:plugin/listeners@1.1.0";
import * as rawTools from "chattree:plugin/tools@1.1.0";
import * as rawValues from "chattree:plugin/values@1.1.0";
import * as rawWidgets from "chattree:plugin/widgets@1.1.0";

import { guarded } from "./guarded";
import { registry } from "./registry";
import { type Handler, type ToolOptions, toolEntry } from "./tools";

export const channels = guarded(rawChannels);
export const cron = guarded(rawCron);
export const listeners = guarded(rawListeners);
export const values = guarded(rawValues);
export const widgets = guarded(rawWidgets);
const hooks = guarded(rawHooks);
const tools = guarded(rawTools);

export type HookEvent =
  | "PreToolUse"
  | "PostToolUse"
  | "PostToolUseError"
  | "UserPromptSubmit"
  | "AgentStop"
  | "SessionStart"
  | "SessionEnd"
  | "SubAgentStart"
  | "SubAgentStop"
  | "PreCompact"
  | "PostCompact"
  | "CronFired"
  | "WebhookReceived";

/** What a hook is told. In a restricted session it has no input, output, error, prompt or data. */
export type Hook = Omit<rawHooks.HookPayload, "toolInput" | "data"> & {
  toolInput?: Record<string, unknown>;
  data?: unknown;
};

/** What a hook answers; nothing allows. Of all hooks, the strongest wins: deny, ask, defer, allow. */
export type Decision = { deny: string } | { ask: string } | "defer" | "allow" | void;

/**
 * Calls `decide` at each such event. Needs `hooks.subscribe`.
 *
 * `matcher` selects tools by name: `x*`, `*x`, `*x*` or that exact name. A `PreToolUse` hook that
 * throws denies the tool.
 */
export function hook(
  event: HookEvent,
  decide: (hook: Hook) => Decision | Promise<Decision>,
  { matcher = "" }: { matcher?: string } = {},
): void {
  const id = handler(async ({ toolInput, data, ...rest }: rawHooks.HookPayload) => {
    const parsed = {
      toolInput: toolInput && JSON.parse(toolInput),
      data: data && JSON.parse(data),
    };
    return toHost((await decide({ ...rest, ...parsed })) ?? "allow");
  });
  onActivate(() => hooks.subscribe(event, matcher, id));
}

/** Adds a named section to the system prompt. Needs `context.enrich`. */
export function enricher(name: string, text: () => string | Promise<string>): void {
  const id = handler(async () => String((await text()) ?? ""));
  onActivate(() => hooks.addEnricher(name, id));
}

/** Calls `run` when the extension starts, and after each restart. */
export function onActivate(run: () => unknown): void {
  registry.activation.push(run);
}

/** Calls `run` when the extension is stopped in good order. */
export function onDeactivate(run: () => unknown): void {
  registry.deactivation.push(run);
}

/** Adds a tool while the extension runs, as `tool` does for good. Needs `tools.register`. */
export function addTool<Arguments>(
  name: string,
  schema: StandardSchemaV1<unknown, Arguments>,
  run: Handler<Arguments>,
  options: ToolOptions = {},
): void {
  const entry = toolEntry(name, schema, run, options);
  const inputSchema = JSON.stringify(entry.inputSchema);
  tools.registerTool(
    { name, description: entry.description ?? "", inputSchema },
    handler(entry.run),
  );
}

/**
 * The `handler` to give to a raw function, such as `widgets.contribute`.
 *
 * The host's callback goes to `target`'s method of that name, such as `renderOverlay`, or else to
 * `target` itself. It gets the callback's arguments after the first.
 */
export function handler(target: object): number {
  return registry.handlers.push(target) - 1;
}

function toHost(decision: Exclude<Decision, void>): rawHooks.Decision {
  if (decision === "allow" || decision === "defer") return { tag: decision };
  if ("deny" in decision) return { tag: "deny", val: String(decision.deny) };
  if ("ask" in decision) return { tag: "ask", val: String(decision.ask) };
  throw new TypeError('a hook returns nothing, "defer", { ask } or { deny }');
}
