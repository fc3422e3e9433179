// What the component exports. Evaluating this is the build.

// First, since packages read these as they load.
import "./fetch";
import "./zod";

import type { Call, Output } from "chattree:plugin/calls@1.1.0";

import { PluginError } from "../src/errors";
import { toHostOutput } from "../src/output";
import { registry } from "../src/registry";
import { oneOf } from "../src/guarded";
import { answer, report } from "./failures";
import { loadBuiltIn, loadEdits, translated } from "./modules";

// `chattree build` shows only what is between two of these.
const REPORT_MARK = "--- chattree ---";
const SPAN_STYLES = ["normal", "dim", "accent", "success", "warning", "error", "info", "muted"];
const KEY_RESPONSES = ["ignored", "handled", "close"];

export const handler = {
  invoke: (call: Call): Promise<Output> => answer(async () => toHostOutput(await dispatch(call))),
};

function dispatch(call: Call): unknown {
  const { trigger, command } = call;
  if (trigger.tag === "installed" || trigger.tag === "updated") {
    return registry.lifecycle.get(trigger.tag)?.("val" in trigger ? trigger.val : "");
  }
  const entry = registry.entries.get(command);
  if (!entry)
    throw new PluginError(`its code has no tool \`${command}\`; add it, or run \`chattree build\``);
  return entry.run(call);
}

export const catalog = {
  describe(): string {
    try {
      loadEdits();
      const tools = Array.from(registry.entries.values(), (tool) => ({
        ...tool,
        description: tool.description ?? null,
        inputSchema: tool.inputSchema ?? null,
        outputSchema: tool.outputSchema ?? null,
      }));
      const eventConsumers = tools
        .filter((tool) => tool.topics)
        .map((tool) => ({ eventTypes: tool.topics, targetAction: tool.command }));
      const lifecycle = [...registry.lifecycle.keys()];
      return JSON.stringify({ tools, eventConsumers, lifecycle, translated });
    } catch (error) {
      throw { tag: "failed", val: report(error) };
    }
  },
};

async function runAll(functions: (() => unknown)[]): Promise<void> {
  for (const run of functions) await run();
}

function callback(name: string, convert = (result: unknown): unknown => result) {
  return (id: number, ...values: unknown[]): Promise<unknown> =>
    answer(async () => {
      const target = registry.handlers[id];
      return convert(await Reflect.apply(Reflect.get(target, name) ?? target, target, values));
    });
}

/** A line of a widget may be a string, a span, or a list of those. */
function toSpans(line: unknown): object[] {
  return [line ?? []].flat().map((span) => {
    const { text = span, style = "normal" } = Object(span) as Record<string, unknown>;
    return { text: String(text), style: oneOf(SPAN_STYLES, style) };
  });
}

/** Only the world of an extension takes this. */
export const callbacks = {
  activate: (): Promise<void> => answer(() => runAll(registry.activation)),
  // It has no way to fail, and the log has the trace.
  deactivate: (): Promise<void> => answer(() => runAll(registry.deactivation)).catch(() => {}),
  callTool: callback("callTool", toHostOutput),
  onHook: callback("onHook"),
  enrich: callback("enrich"),
  onEvent: callback("onEvent"),
  onConfigChanged: callback("onConfigChanged"),
  onPluginError: callback("onPluginError"),
  renderWidget: callback("renderWidget", toSpans),
  onWebAction: callback("onWebAction", (text) => String(text ?? "")),
  renderOverlay: callback("renderOverlay", (lines) => (lines as unknown[]).map(toSpans)),
  handleOverlayKey: callback("handleOverlayKey", (it) => oneOf(KEY_RESPONSES, it ?? "ignored")),
  channelIsEnabled: callback("channelIsEnabled", Boolean),
  channelStart: callback("channelStart"),
  channelStop: callback("channelStop"),
  channelSend: callback("channelSend"),
};

try {
  loadBuiltIn();
} catch (error) {
  throw new Error([REPORT_MARK, report(error), REPORT_MARK].join("\n"), { cause: error });
}
