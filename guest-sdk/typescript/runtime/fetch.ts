// The engine's own `fetch()` fails alike for a denial and for a server that is down. This one goes
// through `network.send`, which tells them apart.

import * as raw from "chattree:plugin/network@1.1.0";

import { guarded } from "../src/guarded";

const network = guarded(raw);
const WITHOUT_BODY = [101, 103, 204, 205, 304];

async function fetch(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  const signal = init?.signal ?? request.signal;
  signal?.throwIfAborted();
  const headers: raw.Header[] = [];
  request.headers.forEach((value, name) => headers.push({ name, value }));
  const body = new Uint8Array(await request.arrayBuffer());
  const timeoutMs = signal && timeouts.get(signal);
  const { method, url } = request;
  return toResponse(url, network.send({ method, url, headers, body, timeoutMs }));
}

function toResponse(url: string, answer: raw.Response): Response {
  const { status, body } = answer;
  const headers = answer.headers.map(({ name, value }): [string, string] => [
    name,
    toLatin1(value),
  ]);
  const content = WITHOUT_BODY.includes(status) ? null : (body as Uint8Array<ArrayBuffer>);
  return Object.defineProperties(new Response(content, { status, headers }), {
    url: { value: url },
    clone: { value: () => toResponse(url, answer) },
  });
}

/** A header's value is bytes, one for each character. */
function toLatin1(text: string): string {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}

/** No timer can fire while the host sends, so it is told how long each such signal waits. */
const timeouts = new WeakMap<AbortSignal, number>();
const timeout = AbortSignal.timeout.bind(AbortSignal);

AbortSignal.timeout = (milliseconds: number): AbortSignal => {
  const signal = timeout(milliseconds);
  timeouts.set(signal, milliseconds);
  return signal;
};

globalThis.fetch = fetch;
