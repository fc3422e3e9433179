/**
 * The plugin's private SQLite database. Needs `database.sql`.
 *
 * ```ts
 * database.execute("CREATE TABLE IF NOT EXISTS books (title, read)");
 * database.execute("INSERT INTO books VALUES (?, ?)", ["Emma", false]);
 * const unread = database.query<{ title: string }>("SELECT * FROM books WHERE read = ?", [false]);
 * ```
 *
 * @module
 */

import * as raw from "chattree:plugin/database@1.1.0";

import { PluginError } from "./errors";
import { guarded } from "./guarded";

const host = guarded(raw);

/** An integer is a `bigint` only where a `number` cannot hold it. */
export type Value = null | number | bigint | string | Uint8Array;

/** A boolean is stored as 0 or 1, and a date as ISO text. */
export type Parameter = Value | boolean | Date | undefined;

export interface Execution {
  /** Rows inserted, updated or deleted. */
  changes: number;
  lastInsertRowId?: number | bigint;
}

/** Reads rows. Past 2,000 of them or 16 MiB it throws, rather than give part of the answer. */
export function query<Row = Record<string, Value>>(
  sql: string,
  parameters: Parameter[] = [],
): Row[] {
  const { columns, rows, truncated } = host.query(sql, parameters.map(toHost));
  if (truncated) {
    const message = `the query gives over ${rows.length} rows; read them in pages, with LIMIT`;
    throw new PluginError(message, "limit-exceeded");
  }
  const entries = rows.map((row) => row.map((value, at) => [columns[at], fromHost(value)]));
  return entries.map((row) => Object.fromEntries(row) as Row);
}

/** Runs a statement or, without parameters, a script, of which all or nothing takes effect. */
export function execute(sql: string, parameters: Parameter[] = []): Execution {
  return execution(host.execute(sql, parameters.map(toHost)));
}

/** Runs statements in order; if one fails, none takes effect. */
export function transaction(statements: [sql: string, parameters?: Parameter[]][]): Execution[] {
  const all = statements.map(([sql, parameters = []]) => ({ sql, params: parameters.map(toHost) }));
  return host.transaction(all).map(execution);
}

export const { tables } = host;

function execution({ changes, lastInsertRowId: id }: raw.Execution): Execution {
  return { changes: Number(changes), lastInsertRowId: id === undefined ? id : integer(id) };
}

function toHost(value: Parameter): raw.Value {
  if (value === null || value === undefined) return { tag: "null" };
  if (typeof value === "string") return { tag: "text", val: value };
  if (value instanceof Date) return { tag: "text", val: value.toISOString() };
  if (value instanceof Uint8Array) return { tag: "blob", val: value };
  if (typeof value === "object") throw new TypeError("SQL cannot hold an object; store its JSON");
  if (typeof value === "number" && !Number.isSafeInteger(value)) return { tag: "real", val: value };
  const whole = BigInt(value);
  if (BigInt.asIntN(64, whole) !== whole) {
    throw new RangeError("SQLite's integers have 64 bits; store a larger one as text");
  }
  return { tag: "integer", val: whole };
}

function fromHost(value: raw.Value): Value {
  if (value.tag === "null") return null;
  return value.tag === "integer" ? integer(value.val) : value.val;
}

function integer(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}
