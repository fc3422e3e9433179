// Requests to the HTTP API. Addresses are relative, so that a proxy may put the console under any path.

/** @import { Failure } from "../schemas.js" */

import { createParser } from "../vendor/eventsource-parser/dist/parse.js";
import { messageOf } from "./page.js";

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | boolean | null | undefined>} [query]
 * @property {unknown} [body] A file, or what to send as JSON.
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {boolean} [keepalive]
 * @property {string} [root] Where the path starts, if not at the signed-in home.
 */

const UNREACHABLE = "the server cannot be reached; check that it is running";
const TOO_LARGE =
  "a proxy has refused this as too large; raise its limit, which in nginx is client_max_body_size";

/**
 * Fires `refused` when the server no longer takes the cookie for this home, and `misplaced` when the cookie
 * comes from signing in at another address of the same server.
 */
export const access = new EventTarget();
let homeRoot = "v1";

export class ApiError extends Error {
  /**
   * @param {Failure} failure
   * @param {number} status 0 if there was no answer.
   */
  constructor(failure, status) {
    super(describe(failure));
    this.failure = failure;
    this.status = status;
  }
}

/** @param {Failure} failure */
export function describe(failure) {
  if (failure.type === "error") return failure.error.message;
  return `${failure.plugin} is not allowed to use ${failure.missingCapabilities.join(", ")}`;
}

/**
 * @param {unknown} error
 * @returns {Failure}
 */
export function failureOf(error) {
  if (error instanceof ApiError) return error.failure;
  return errorNamed("console", messageOf(error));
}

/**
 * @param {string} code
 * @param {string} message
 * @returns {Failure}
 */
function errorNamed(code, message) {
  return { type: "error", error: { code, message } };
}

/** @param {string | null} user Null for the server's own home. */
export function useHomeOf(user) {
  homeRoot = user === null ? "v1" : path`v1/users/${user}`;
}

/**
 * A template tag that encodes each value as one part of a path.
 * @param {TemplateStringsArray} fixed
 * @param {string[]} values
 */
export function path(fixed, ...values) {
  // Browsers resolve these even when they are encoded, which would send the request to another route.
  if (values.some((it) => /^\.\.?$/.test(it))) {
    throw new Error("a browser cannot send a name that is only dots; use the command line");
  }
  return String.raw(fixed, ...values.map(encodeURIComponent));
}

/** @param {string} handle */
export function fileAddress(handle) {
  return homeRoot + path`/files/${handle}`;
}

/**
 * @param {string} method
 * @param {string} route
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function request(method, route, options = {}) {
  const text = await connected((await send(method, route, options)).text());
  return text ? parseJson(text) : undefined;
}

/**
 * @param {string} route
 * @param {Options["query"]} [query]
 * @returns {Promise<any[]>}
 */
export async function list(route, query) {
  return (await request("GET", route, { query })).items;
}

/**
 * Follows server-sent events to their end. `EventSource` cannot POST, and gives up at a proxy's 502.
 * @param {string} method
 * @param {string} route
 * @param {Options & { onOpen?: () => void, onId?: (id: string) => void }} options
 * @param {(event: any) => void} onEvent
 */
export async function stream(method, route, options, onEvent) {
  const { body } = await send(method, route, options);
  options.onOpen?.();
  const parser = createParser({
    onEvent: ({ data }) => onEvent(parseJson(data)),
    onId: options.onId,
  });
  const reader = /** @type {ReadableStream} */ (body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  try {
    for (let piece; !(piece = await connected(reader.read())).done;) parser.feed(piece.value);
  } finally {
    reader.cancel().catch(() => {});
  }
}

/**
 * @param {string} method
 * @param {string} route
 * @param {Options} options
 */
async function send(
  method,
  route,
  { query = {}, body, root = homeRoot, headers, signal, keepalive },
) {
  const given = Object.entries(query).filter(([, value]) => value != null);
  const search = given.length ? `?${new URLSearchParams(given.map((it) => it.map(String)))}` : "";
  const content = body instanceof Blob ? body : JSON.stringify(body);
  const response = await connected(
    fetch(root + route + search, { method, body: content, headers, signal, keepalive }),
  );
  if (response.ok) return response;
  const { status } = response;
  const sent = await response.json().catch(() => undefined);
  const fromProxy = status === 413 ? TOO_LARGE : `${UNREACHABLE} (HTTP ${status})`;
  const failure = sent?.type ? sent : errorNamed("network", fromProxy);
  const code = failure.error?.code;
  if (code === "forbidden-origin") access.dispatchEvent(new Event("misplaced"));
  if (route !== "/login" && ["unauthorized", "forbidden"].includes(code)) {
    access.dispatchEvent(new Event("refused"));
  }
  throw new ApiError(failure, status);
}

/**
 * Replaces a browser's words for a lost connection, which name no remedy.
 * @template T
 * @param {Promise<T>} transfer
 */
function connected(transfer) {
  return transfer.catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError(errorNamed("network", UNREACHABLE), 0);
  });
}

/**
 * As `JSON.parse`, but `JSON.stringify` gives an integer beyond 2^53 back with all of its digits.
 * @param {string} text
 */
export function parseJson(text) {
  const rawJson = Reflect.get(JSON, "rawJSON");
  if (!rawJson || !/\d{16}/.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: { source?: string }) => unknown} */
  const keepDigits = (_, value, context) =>
    typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER
      ? rawJson(context?.source)
      : value;
  return JSON.parse(text, keepDigits);
}
