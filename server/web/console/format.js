// Numbers, times and messages, for people.

/**
 * A first word that may be a name, such as `org.example.tally`, keeps its case.
 * @param {string} text
 */
export function capitalised(text) {
  return text.replace(/^[a-z](?=[a-z]*,? )/, (letter) => letter.toUpperCase());
}

/**
 * The server's messages are written to follow "error: ".
 * @param {string} text
 */
export function sentence(text) {
  const start = capitalised(text);
  return /^.*[\p{L}\p{N})]$/u.test(start) ? `${start}.` : start;
}

/** @param {number} count */
export function bytes(count) {
  const step = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 3);
  return `${(count / 1000 ** step).toFixed(step ? 1 : 0)} ${["bytes", "kB", "MB", "GB"][step]}`;
}

/** @param {number} ms */
export function duration(ms) {
  const units = /** @type {const} */ ([
    [86_400_000, "d"],
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
    [1, "ms"],
  ]);
  const [size, unit] = units.find(([size]) => ms >= size) ?? [0.001, "µs"];
  return `${Number((ms / size).toPrecision(3))} ${unit}`;
}

const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "short",
});

/**
 * Without the date if that is today.
 * @param {string} timestamp
 */
export function time(timestamp) {
  const date = new Date(timestamp);
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE_AND_TIME).format(date);
}
