// Turns what was thrown into the plugin's error, and into a trace for its author.

import * as core from "chattree:plugin/core@1.1.0";
import type { Error as HostError } from "chattree:plugin/types@1.1.0";

import { PluginError } from "../src/errors";
import { loadEdits } from "./modules";

const AUTHORS_FRAME = /^(.*?)@(src\/.*):(\d+):\d+$/;
const MAX_FRAMES = 20;

let failCall: (error: unknown) => void = () => {};

// The engine ends the whole instance when a timer's callback throws.
for (const name of ["setInterval", "setTimeout"] as const) {
  const start = globalThis[name] as (run: () => void, delay?: number) => number;
  const guarded = (run: (...values: unknown[]) => void, delay?: number, ...values: unknown[]) =>
    start(() => {
      try {
        run(...values);
      } catch (error) {
        failCall(error);
      }
    }, delay);
  Object.assign(globalThis, { [name]: guarded });
}

/** Runs the author's code. Whatever goes wrong, the host gets an error and not a trap. */
export async function answer<T>(run: () => T | Promise<T>): Promise<T> {
  try {
    loadEdits();
    return await new Promise<T>((resolve, reject) => {
      failCall = reject;
      Promise.resolve(run()).then(resolve, reject);
    });
  } catch (error) {
    const failure = toHost(error);
    if (failure.tag !== "permission-denied") {
      for (const line of report(error).split("\n")) core.log("error", line, []);
    }
    throw failure;
  }
}

/** The error and its causes, each with its frames in the author's files. */
export function report(error: unknown): string {
  const describe = (cause: unknown): string => {
    const stack = isError(cause) ? (cause.stack ?? "").split("\n") : [];
    const frames = stack.flatMap((line) => {
      const [, name = "", path, number] = AUTHORS_FRAME.exec(line) ?? [];
      const place = path && `${decodeURI(path)}:${number}`;
      // The engine marks async and nested functions in their names.
      const plainName = name.replace(/^.*\*|[/<]+$/g, "");
      return place ? [`    at ${plainName ? `${plainName} (${place})` : place}`] : [];
    });
    return [summary(cause), ...frames.slice(0, MAX_FRAMES)].join("\n");
  };
  return Array.from(causes(error), describe).join("\nCaused by ");
}

function toHost(error: unknown): HostError {
  // Libraries and authors wrap errors, and the user should still be offered the grant.
  for (const cause of causes(error)) {
    const { denial } = fromBindings(cause) as Partial<PluginError>;
    if (denial) return { tag: "permission-denied", val: denial };
  }
  const own = fromBindings(error);
  if (own instanceof PluginError && own.code !== "permission-denied") {
    return { tag: own.code, val: own.message };
  }
  return { tag: "failed", val: summary(own).replace(/^Error: /, "") };
}

/** What a `chattree:plugin` module throws, as the SDK would throw it. Anything else stays. */
function fromBindings(error: unknown): unknown {
  const { payload } = Object(error) as { payload?: HostError };
  return payload?.tag ? PluginError.fromHost(payload) : (error ?? String(error));
}

function causes(error: unknown): Set<unknown> {
  const all = new Set([error]);
  for (const cause of all) {
    if (isError(cause) && cause.cause !== undefined) all.add(cause.cause);
    if (cause instanceof AggregateError) cause.errors.forEach((it) => all.add(it));
  }
  return all;
}

function summary(error: unknown): string {
  if (isError(error)) return `${error.name}: ${error.message}`;
  try {
    return typeof error === "object" ? JSON.stringify(error) : String(error);
  } catch {
    return "an object that is no Error was thrown";
  }
}

/** The bindings have a realm of their own, whose errors are no `instanceof` this one's. */
function isError(value: unknown): value is Error {
  return value instanceof Error || Object.prototype.toString.call(value) === "[object Error]";
}
