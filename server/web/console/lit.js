// The parts of lit-html that the console uses.

export { live } from "../vendor/lit-html/directives/live.js";
export { repeat } from "../vendor/lit-html/directives/repeat.js";
export { html, nothing, render } from "../vendor/lit-html/lit-html.js";
