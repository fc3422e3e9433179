// What every screen needs to know of the signed-in home, kept current by the server's events.

/** @import { Event as HostEvent, Extension, Login, Plugin, Tool, Widget } from "../schemas.js" */

import { list, stream } from "./api.js";
import { messageOf, redraw } from "./page.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 4000;

export const home = {
  /** @type {Login} */
  login: { user: null, hasModel: false },
  /** @type {Plugin[] | undefined} Undefined until it has loaded. */
  plugins: undefined,
  /** @type {Tool[]} */
  tools: [],
  /** @type {Widget[]} */
  widgets: [],
  /** @type {Extension[]} */
  extensions: [],
  /** Why the stream of events is not open, or else empty. */
  outage: "",
  /** Why one of the lists is out of date, or else empty. */
  error: "",
};

/** @typedef {HostEvent | { type: "connected" }} HomeEvent */
/** @type {((event: HomeEvent) => void)[]} */
const listeners = [];

export const isOperator = () => home.login.user === null;

/** @param {string} id */
export const pluginWith = (id) => home.plugins?.find((it) => it.id === id);

/** @param {string} id */
export const nameOf = (id) => pluginWith(id)?.name || id;

/** @param {(event: HomeEvent) => void} listener */
export function onEvent(listener) {
  listeners.push(listener);
}

/**
 * Runs `load` once at a time, and once more if it was asked for meanwhile. A flood of events then costs
 * one connection, and an old answer cannot replace a newer one.
 * @param {() => Promise<void>} load Must not fail.
 */
export function coalesced(load) {
  let last = Promise.resolve();
  let isQueued = false;
  return () => {
    if (isQueued) return last;
    isQueued = true;
    return (last = last.then(async () => {
      isQueued = false;
      await load();
      redraw();
    }));
  };
}

/** @param {"plugins" | "tools" | "widgets" | "extensions"} name */
function loader(name) {
  return coalesced(async () => {
    try {
      [home[name], home.error] = [await list(`/${name}`), ""];
    } catch (error) {
      home.error = messageOf(error);
    }
  });
}

export const loadPlugins = loader("plugins");
const loadTools = loader("tools");
const loadWidgets = loader("widgets");
const loadExtensions = loader("extensions");

/** @param {HomeEvent} event */
function dispatch(event) {
  if (["connected", "missed", "pluginsChanged", "extensionChanged"].includes(event.type)) {
    [loadPlugins, loadTools, loadWidgets, loadExtensions].forEach((load) => load());
  }
  if (event.type === "interfaceChanged") loadWidgets();
  listeners.forEach((listener) => listener(event));
  redraw();
}

/**
 * Follows the home's events for as long as the page is open. After a break, or a reload, the server
 * replays the results of tasks and the reminders that came meanwhile.
 * @param {{ lastEventId: string }} position
 */
export async function follow(position) {
  let delay = FIRST_DELAY_MS;
  const onId = (/** @type {string} */ id) => (position.lastEventId = id);
  const onOpen = () => {
    [home.outage, delay] = ["", FIRST_DELAY_MS];
    dispatch({ type: "connected" });
  };
  for (;;) {
    try {
      const headers = { "Last-Event-ID": position.lastEventId };
      await stream("GET", "/events", { headers, onOpen, onId }, dispatch);
    } catch (error) {
      home.outage = messageOf(error);
      redraw();
    }
    await new Promise((resolve) => setTimeout(resolve, delay));
    delay = Math.min(2 * delay, LONGEST_DELAY_MS);
  }
}
