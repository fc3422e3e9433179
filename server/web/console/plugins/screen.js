// The list of plugins, and the way to each one's page.

/** @import { Plugin } from "../../schemas.js" */

import { icon } from "../../card/icons.js";
import { button, emptyState, keyed, waiting } from "../controls.js";
import { home, isOperator, pluginWith } from "../home.js";
import { html, nothing } from "../lit.js";
import { PluginPage, stateBadges } from "./detail.js";
import { Installer } from "./install.js";

export class PluginsScreen {
  #installer = new Installer();
  /** @type {PluginPage | undefined} */
  #page;

  /** @param {string} id Empty for the list. */
  enter(id) {
    this.#page = id ? new PluginPage(id, this.#installer) : undefined;
  }

  leave() {
    this.#page?.leave();
  }

  template() {
    return html`${keyed(this.#page, html`<div class="screen"><div class="column stack wide">${this.#content()}</div></div>`)}
    ${this.#installer.template()}`;
  }

  #content() {
    if (!home.plugins) return waiting("Loading the plugins…");
    if (!this.#page) return this.#list(home.plugins);
    const plugin = pluginWith(this.#page.id);
    const back = html`<a class="back row" href="#/plugins">${icon("back")}All plugins</a>`;
    if (plugin) return [back, this.#page.template(plugin)];
    return [
      back,
      emptyState("plugin", "This plugin is not installed", "It may have been removed."),
    ];
  }

  /** @param {Plugin[]} plugins */
  #list(plugins) {
    const install = isOperator()
      ? button("Install a plugin", () => this.#installer.open(), { tone: "primary" })
      : undefined;
    const advice = install
      ? "Install a package or a WebAssembly file, from your disk or from an address. You see what it asks for first."
      : "The operator of this server installs them. Ask for the ones that you need.";
    return html`<div class="heading row">
        <h1 class="grows">Plugins</h1>
        ${plugins.length > 0 ? install : nothing}
      </div>
      ${
        plugins.length === 0
          ? emptyState("plugin", "No plugins yet", advice, install)
          : html`<ul class="panel rows">
              ${plugins.map(row)}
            </ul>`
      }`;
  }
}

/** @param {Plugin} plugin */
function row(plugin) {
  return html`<li class="linked">
    <a href="#/plugins/${plugin.id}">
      <span class="avatar" aria-hidden="true">${[...plugin.name][0]}</span>
      <span class="grows">
        <span class="row"
          ><strong dir="auto">${plugin.name}</strong
          ><span class="muted small">${plugin.version}</span>${stateBadges(plugin)}</span
        >
        <span class="muted clamped" dir="auto">${plugin.description || plugin.id}</span>
      </span>
      ${icon("next")}
    </a>
  </li>`;
}
