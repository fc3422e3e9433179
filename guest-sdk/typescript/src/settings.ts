/**
 * The options that the manifest declares under `settings`, secrets included. Needs no capability.
 *
 * @module
 */

import * as raw from "chattree:plugin/settings@1.1.0";

import { guarded } from "./guarded";
import { stringify } from "./json";

const host = guarded(raw);

export type Value = string | number | boolean;

/** The user's values over the manifest's defaults. */
export function all(): Record<string, Value | undefined> {
  return JSON.parse(host.getAll());
}

export function get<T extends Value = Value>(key: string): T | undefined {
  return (all()[key] ?? undefined) as T | undefined;
}

/** Stores one, or with `null` goes back to its default. */
export function set(key: string, value: Value | null): void {
  host.set(key, stringify(value));
}
