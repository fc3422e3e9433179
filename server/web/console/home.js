// What every screen needs to know of the signed-in home, kept current by the server's events.

/** @import { Event as HostEvent, Extension, Login, Plugin, Tool, Widget } from "../schemas.js" */

import { list, stream } from "./api.js";
import { messageOf, redraw } from "./page.js";

const FIRST_DELAY_MS = 250;
const LONGEST_DELAY_MS = 4000;
const RETRY_MS = 2000;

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
  /** @type {Map<unknown, string>} Why each list that is out of date failed to load. */
  errors: new Map(),
};

/** @typedef {HostEvent | { type: "connected" | "disconnected" }} HomeEvent */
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

/**
 * As `coalesced`, for what the page cannot do without. A failure is shown, and tried again.
 * @param {() => Promise<void>} load
 */
export function persistent(load) {
  let timer = 0;
  const run = coalesced(async () => {
    clearTimeout(timer);
    try {
      await load();
      home.errors.delete(load);
    } catch (error) {
      home.errors.set(load, messageOf(error));
      // After an outage, everything is loaded again anyway.
      if (!home.outage) timer = setTimeout(run, RETRY_MS);
    }
  });
  return run;
}

/** @param {"tools" | "widgets" | "extensions"} name */
function loader(name) {
  return persistent(async () => {
    home[name] = await list(`/${name}`);
  });
}

export const loadPlugins = persistent(async () => {
  home.plugins = (await list("/plugins")).sort((a, b) => a.name.localeCompare(b.name));
});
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
    home.errors.clear();
    dispatch({ type: "connected" });
  };
  for (;;) {
    try {
      const headers = { "Last-Event-ID": position.lastEventId };
      await stream("GET", "/events", { headers, onOpen, onId }, dispatch);
    } catch (error) {
      home.outage = messageOf(error);
      dispatch({ type: "disconnected" });
    }
    await new Promise((resolve) => setTimeout(resolve, delay));
    delay = Math.min(2 * delay, LONGEST_DELAY_MS);
  }
}
