// Line icons on a grid of 24, by the names that plugins give them.

import { html, nothing } from "../vendor/lit-html/lit-html.js";

const CIRCLE = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";
const SHEET = "M6 3h8l5 5v12a1 1 0 0 1-1 1H6a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1zM14 3v5h5";

/** Each path, under all of its names. */
const DRAWINGS = {
  "activity pulse": "M3 12h4l3-8 4 16 3-8h4",
  "add plus": "M12 5v14M5 12h14",
  "alarm alarms reminder reminders":
    "M5 13a7 7 0 1 0 14 0a7 7 0 1 0-14 0M12 10v3l2 2M3 6l3-3M21 6l-3-3M7 18l-2 3M17 18l2 3",
  back: "M15 5l-7 7 7 7",
  "bell notification notifications": "M4 17h16l-2-3V9a6 6 0 0 0-12 0v5zM10 21h4",
  "calendar date event events": "M4 5h16v16H4zM4 10h16M8 3v4M16 3v4",
  "chart stats analytics": "M4 4v16h16M9 16v-4M13 16V8M17 16v-6",
  "chat comment message": "M4 5h16v12H10l-4 4v-4H4z",
  "check done ok success": "M5 13l4 4 10-10",
  "clock schedule time timer": CIRCLE + "M12 7v5l3 2",
  close: "M6 6l12 12M18 6L6 18",
  "cloud weather": "M7 19a4.5 4.5 0 0 1-.5-9a6 6 0 0 1 11.5 1a4 4 0 0 1-.5 8z",
  "code terminal": "M8 7l-5 5 5 5M16 7l5 5-5 5",
  "copy clipboard": "M9 9h11v11H9zM5 15H4V4h11v1",
  "database storage": "M5 6c0 4 14 4 14 0S5 2 5 6v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  "delete trash": "M4 7h16M9 7V4h6v3M6 7l1 14h10l1-14",
  download: "M12 4v11M7 11l5 5 5-5M5 20h14",
  edit: "M4 20l1-5L16 4l4 4L9 19zM14 6l4 4",
  "email mail": "M3 5h18v14H3zM3 7l9 6 9-6",
  error: CIRCLE + "M9 9l6 6M15 9l-6 6",
  "file document": SHEET,
  folder: "M3 5h6l2 3h10v11H3z",
  "globe web": CIRCLE + "M3 12h18M12 3c-5 5-5 13 0 18c5-5 5-13 0-18",
  heart: "M12 20l-7.5-8a4.8 4.8 0 0 1 7.5-6a4.8 4.8 0 0 1 7.5 6z",
  home: "M4 11l8-7 8 7v9h-5v-6H9v6H4z",
  "image photo picture": "M3 4h18v16H3zM3 17l6-6 5 5 3-3 4 4M16 8h.1",
  info: CIRCLE + "M12 11v5M12 8h.1",
  "link open": "M14 4h6v6M20 4l-9 9M18 14v6H4V6h6",
  "list task tasks todo": "M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5",
  "location map place": "M12 21l-5.5-7a7 7 0 1 1 11 0zM10 10a2 2 0 1 0 4 0a2 2 0 1 0-4 0",
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  next: "M9 5l7 7-7 7",
  "note notes": SHEET + "M9 13h6M9 17h4",
  "person contact contacts user": "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21c0-8 16-8 16 0",
  "plugin extension": "M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4",
  "refresh sync": "M20 4v5h-5M19.5 9A8 8 0 1 0 20 14",
  search: "M4 11a7 7 0 1 0 14 0a7 7 0 1 0-14 0M16 16l5 5",
  send: "M12 20V5M6 11l6-6 6 6",
  "settings tool": "M4 7h16M4 17h16M9 4v6M15 14v6",
  "shield security": "M12 3l8 3v6c0 4-3 7-8 9c-5-2-8-5-8-9V6z",
  "star favorite": "M12 3l2.8 6 6.2.8-4.6 4.4 1.2 6.3L12 17.4l-5.6 3.1 1.2-6.3L3 9.8 9.2 9z",
  stop: "M6 6h12v12H6z",
  "warning alert": "M12 4l10 16H2zM12 10v4M12 17h.1",
};

const PATHS = new Map(
  Object.entries(DRAWINGS).flatMap(([names, path]) => names.split(" ").map((it) => [it, path])),
);
const EMOJI = /^\p{Extended_Pictographic}[\p{Extended_Pictographic}\p{Emoji_Component}]{0,10}$/u;

/**
 * An emoji stands for itself, and an unknown name for nothing.
 * @param {string | undefined} name
 */
function icon(name = "") {
  if (EMOJI.test(name)) return html`<span class="icon" aria-hidden="true">${name}</span>`;
  const path = PATHS.get(name.toLowerCase());
  if (!path) return nothing;
  return html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${path} /></svg>`;
}

export { icon };
