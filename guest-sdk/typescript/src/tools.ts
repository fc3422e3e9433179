import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { Call as HostCall, Trigger } from "chattree:plugin/calls@1.1.0";
import type { Session } from "chattree:plugin/types@1.1.0";

import { PluginError } from "./errors";
import { type Entry, registry } from "./registry";

/** What a handler is told, apart from its arguments. */
export interface Call {
  session: Session;
  /** The chat's language, such as `es`. */
  language?: string;
  /** The user's IANA time zone, such as `Europe/Madrid`. */
  timeZone: string;
  /** Counts from 1. Tasks and webhooks are delivered at least once, in up to five attempts. */
  attempt: number;
}

/** Something that happened: a webhook, a bus message, a device notification. */
export interface PluginEvent {
  /** Stays the same when delivery is retried. */
  id: string;
  topic: string;
  /** The plugin that published it, or the part of the host that raised it. */
  source: string;
  time: Date;
  data: unknown;
}

export interface ToolOptions {
  /** What it does, for people and models. By default, the schema's description. */
  description?: string;
  /** The JSON Schema of its arguments, for a library that cannot make one. */
  inputSchema?: object;
  /** The schema of its result, if that is always data. MCP clients are told of it. */
  output?: StandardJSONSchemaV1;
}

/** What `scheduler.schedule` takes. */
export interface Tool<Arguments = unknown> {
  readonly command: string;
  readonly schema: StandardSchemaV1<Arguments, unknown>;
}

export type Handler<Arguments> = (values: Arguments, call: Call) => unknown;

const TARGET = { target: "draft-2020-12" } as const;

/**
 * Declares a slash command, which is a tool for models too. `add_feed` is `/add-feed`.
 *
 * `schema` is an object of zod, or of any library that follows Standard Schema. Slash text fills its
 * required keys, or else its first. The handler may be `async`. It returns Markdown, a `Card`, an
 * `Output`, or any other value as data.
 */
export function tool<Input, Arguments>(
  name: string,
  schema: StandardSchemaV1<Input, Arguments>,
  handler: Handler<Arguments>,
  options: ToolOptions = {},
): Tool<Input> {
  const entry = toolEntry(name, schema, handler, options);
  registry.add(entry);
  return { command: entry.command, schema };
}

/** Declares a target for `scheduler.schedule` that people and models do not see. */
export function task<Input, Arguments>(
  name: string,
  schema: StandardSchemaV1<Input, Arguments>,
  handler: Handler<Arguments>,
): Tool<Input> {
  const command = commandOf(name);
  registry.add({ command, hidden: true, run: (call) => callWithArguments(schema, handler, call) });
  return { command, schema };
}

/** Calls `handler` for the events of a webhook, the bus or the device that have this topic. */
export function onEvent(topic: string, handler: Handler<PluginEvent>): void {
  const run = (call: HostCall): unknown => {
    if (call.trigger.tag !== "event") throw new PluginError("only an event can call this");
    const { time, data, ...rest } = call.trigger.val;
    return handler({ ...rest, time: new Date(Number(time)), data: JSON.parse(data) }, call);
  };
  const command = `on-${topic.replace(/[^a-z0-9]+/gi, "-")}`;
  registry.add({ command, hidden: true, topics: [topic], run });
}

/** Calls `handler` once, before any other call. */
export function onInstall(handler: () => unknown): void {
  registry.lifecycle.set("installed", handler);
}

/** Calls `handler` once after the plugin's version has changed. */
export function onUpdate(handler: (previousVersion: string) => unknown): void {
  registry.lifecycle.set("updated", handler);
}

export function toolEntry<Arguments>(
  name: string,
  schema: StandardSchemaV1<unknown, Arguments>,
  handler: Handler<Arguments>,
  options: ToolOptions,
): Entry {
  if (!schema?.["~standard"]) {
    throw new TypeError(`${name} needs a schema after its name, such as z.object({ … })`);
  }
  const { jsonSchema } = schema["~standard"] as Partial<StandardJSONSchemaV1.Props>;
  const written = options.inputSchema ?? jsonSchema?.input(TARGET);
  if (!written) {
    throw new TypeError(
      `the schema of ${name} cannot give a JSON Schema; pass one as { inputSchema } after the handler`,
    );
  }
  const { description, ...inputSchema } = withoutDialect(written);
  const output = options.output?.["~standard"].jsonSchema.output(TARGET);
  return {
    command: commandOf(name),
    description: options.description ?? (description as string | undefined),
    hidden: false,
    inputSchema,
    outputSchema: output && withoutDialect(output),
    run: (call) => callWithArguments(schema, handler, call),
  };
}

function withoutDialect(schema: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(schema).filter(([key]) => key !== "$schema"));
}

function commandOf(name: string): string {
  return name.replaceAll("_", "-");
}

async function callWithArguments<Arguments>(
  schema: StandardSchemaV1<unknown, Arguments>,
  handler: Handler<Arguments>,
  call: HostCall,
): Promise<unknown> {
  const checked = await schema["~standard"].validate(JSON.parse(jsonOf(call.trigger) ?? "{}"));
  if (!checked.issues) return handler(checked.value, call);
  const problems = checked.issues.map(({ path = [], message }) => {
    const place = path.map((part) => String(typeof part === "object" ? part.key : part)).join(".");
    return place ? `\`${place}\`: ${message}` : message;
  });
  throw new PluginError(problems.join("; "), "invalid-argument");
}

function jsonOf(trigger: Trigger): string | undefined {
  if (trigger.tag === "arguments") return trigger.val;
  if (trigger.tag === "task") return trigger.val.payload;
  return trigger.tag === "event" ? trigger.val.data : undefined;
}
