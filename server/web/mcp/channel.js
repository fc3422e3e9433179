// JSON-RPC with the MCP client whose frame this page is in.

/** @typedef {{ resolve: (result: any) => void, reject: (error: Error) => void }} Waiting */

/** The requests that a client may send, all of which an empty result answers. */
const ANSWERED = ["ping", "ui/resource-teardown"];

/** @type {Map<number, Waiting>} */
const waiting = new Map();
/** @type {Map<string, (params: any) => void>} */
const listeners = new Map();
let lastId = 0;

/** @param {object} message */
function send(message) {
  // The protocol does not tell a sandboxed frame its client's origin.
  window.parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

/**
 * @param {string} method
 * @param {object} params
 * @returns {Promise<any>}
 */
function request(method, params) {
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    send({ id: lastId, method, params });
  });
}

/**
 * @param {string} method
 * @param {object} params
 */
function notify(method, params) {
  send({ method, params });
}

/**
 * @param {string} method
 * @param {(params: any) => void} listener
 */
function onNotification(method, listener) {
  listeners.set(method, listener);
}

window.addEventListener("message", ({ source, data }) => {
  if (source !== window.parent || data?.jsonrpc !== "2.0") return;
  const { id, method, params, result, error } = data;
  if (method === undefined) {
    if (error) waiting.get(id)?.reject(new Error(error.message));
    else waiting.get(id)?.resolve(result);
    waiting.delete(id);
  } else if (id === undefined) {
    listeners.get(method)?.(params);
  } else if (ANSWERED.includes(method)) {
    send({ id, result: {} });
  } else {
    send({ id, error: { code: -32601, message: "this view has no such method" } });
  }
});

export { notify, onNotification, request };
