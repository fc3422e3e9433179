import type { Error as HostError } from "chattree:plugin/types@1.1.0";

import { PluginError } from "./errors";
import { registry } from "./registry";

/** A host interface whose functions throw a `PluginError`. */
export function guarded<T extends object>(raw: T): T {
  const guard = ([name, run]: [string, (...values: unknown[]) => unknown]) => [
    name,
    (...values: unknown[]) => {
      if (registry.isLoading) {
        throw new Error(`the host cannot be called while a module is imported; call it in a tool`);
      }
      try {
        return run(...values);
      } catch (error) {
        const { payload } = error as { payload?: HostError };
        throw payload ? PluginError.fromHost(payload) : error;
      }
    },
  ];
  return Object.fromEntries(Object.entries(raw).map(guard)) as T;
}

/** Checks a case of an enum that goes into a result, where the bindings cannot throw. */
export function oneOf<T>(cases: readonly T[], value: T): T {
  if (!cases.includes(value)) throw new TypeError(`${value} is not one of ${cases.join(", ")}`);
  return value;
}
