/**
 * JSON values that last from call to call, read as a `Map` is. Needs `storage.private`.
 *
 * It holds 500 keys, 256 KiB a value and 2 MiB in all.
 *
 * @module
 */

import * as raw from "chattree:plugin/storage@1.1.0";

import { PluginError } from "./errors";
import { guarded } from "./guarded";
import { stringify } from "./json";

const host = guarded(raw);

export function get<T = unknown>(key: string): T | undefined {
  return parse(key, host.get(key));
}

export function set(key: string, value: unknown): void {
  host.set(key, stringify(value));
}

/** Replaces a value with what `change` makes of it, again if another call gets in between. */
export function update<T>(key: string, change: (value: T | undefined) => T): T {
  for (;;) {
    const text = host.get(key);
    const value = change(parse(key, text));
    if (host.compareAndSet(key, text, stringify(value))) return value;
  }
}

export const { has, keys } = host;

const remove = host.delete;
export { remove as delete };

function parse<T>(key: string, text: string | undefined): T | undefined {
  try {
    return text === undefined ? undefined : (JSON.parse(text) as T);
  } catch {
    const remedy = "read a setting from `settings`, and plain text with chattree:plugin/storage";
    throw new PluginError(`storage has no JSON under \`${key}\`; ${remedy}`);
  }
}
