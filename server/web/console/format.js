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

const UNITS = Object.entries({
  day: 86_400_000,
  hour: 3_600_000,
  minute: 60_000,
  second: 1000,
  millisecond: 1,
  microsecond: 0.001,
}).map(([unit, ms]) => ({
  ms,
  format: new Intl.NumberFormat("en", { style: "unit", unit, maximumSignificantDigits: 3 }).format,
}));

/** @param {number} ms */
export function duration(ms) {
  const unit = UNITS.find((it) => ms >= it.ms) ?? UNITS[UNITS.length - 1];
  return unit.format(ms / unit.ms);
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

/**
 * Text as it is, and any other value as JSON. `String` throws on some of those.
 * @param {unknown} value
 */
export function spelled(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}
