// What plugins have done and will do. It loads its lists again every few seconds.

import { errorNote, keyed, waiting } from "../controls.js";
import { coalesced, home } from "../home.js";
import { html, nothing } from "../lit.js";
import { Work, messageOf } from "../page.js";
import { audit } from "./audit.js";
import { calls } from "./calls.js";
import { denials } from "./denials.js";
import { logs } from "./logs.js";
import { tasks } from "./tasks.js";

/**
 * `act` sends a request that the user has asked for, and loads the tab again.
 * @typedef {(requests: () => Promise<unknown>) => void} Act
 */

/**
 * `load` fetches what a tab shows, of one plugin or of all, and gives the function that draws it.
 * @typedef {{ name: string, label: string, load: (plugin?: string) => Promise<(act: Act) => unknown> }} Tab
 */

const TABS = [calls, denials, tasks, logs, audit];
const REFRESH_MS = 2000;

export class ActivityScreen {
  #tab = TABS[0];
  #plugin = "";
  /** @type {((act: Act) => unknown) | undefined} */
  #draw;
  #error = "";
  #work = new Work();
  #timer = 0;

  #refresh = coalesced(async () => {
    const [tab, plugin] = [this.#tab, this.#plugin];
    try {
      const draw = await tab.load(plugin || undefined);
      if (tab === this.#tab && plugin === this.#plugin) [this.#draw, this.#error] = [draw, ""];
    } catch (error) {
      this.#error = messageOf(error);
    }
  });

  /** @param {string} name */
  enter(name) {
    this.#tab = TABS.find((it) => it.name === name) ?? TABS[0];
    this.#show(home.plugins?.some((it) => it.id === this.#plugin) ? this.#plugin : "");
    this.#timer = setInterval(() => document.hidden || this.#refresh(), REFRESH_MS);
  }

  leave() {
    clearInterval(this.#timer);
  }

  /** @param {string} plugin */
  #show(plugin) {
    [this.#plugin, this.#draw, this.#error, this.#work] = [plugin, undefined, "", new Work()];
    this.#refresh();
  }

  template() {
    const link = (/** @type {Tab} */ it) =>
      html`<a href="#/activity/${it.name}" aria-current=${it === this.#tab ? "page" : nothing}
        >${it.label}</a
      >`;
    /** @type {Act} */
    const act = (requests) => {
      if (!this.#work.isBusy) this.#work.run(() => requests().finally(this.#refresh));
    };
    const content = this.#draw?.(act) ?? (this.#error ? nothing : waiting("Loading…"));
    return html`<div class="screen">
      <div class="column stack wide">
        <div class="heading row">
          <h1 class="grows">Activity</h1>
          <select
            aria-label="Plugin"
            @change=${(/** @type {Event} */ it) => this.#show(/** @type {HTMLSelectElement} */ (it.target).value)}
          >
            <option value="">All plugins</option>
            ${home.plugins?.map(({ id, name }) => html`<option value=${id} .selected=${id === this.#plugin}>${name}</option>`)}
          </select>
        </div>
        <nav class="tabs" aria-label="Kinds of activity">${TABS.map(link)}</nav>
        ${errorNote(this.#work.error || (home.outage ? "" : this.#error))}
        ${keyed(this.#tab, content)}
      </div>
    </div>`;
  }
}
