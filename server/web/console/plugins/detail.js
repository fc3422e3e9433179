// One plugin's page.

/** @import { Plugin } from "../../schemas.js" */
/** @import { Installer } from "./install.js" */

import { path, request } from "../api.js";
import {
  badge,
  button,
  dialog,
  errorNote,
  facts,
  note,
  plain,
  section,
  submitButton,
} from "../controls.js";
import { home, isOperator, loadPlugins } from "../home.js";
import { html, nothing } from "../lit.js";
import { Work, redraw } from "../page.js";
import { Permissions } from "./permissions.js";
import { Settings } from "./settings.js";
import { ToolTrial } from "./trial.js";

const KINDS = new Map([
  ["legacy", "Chattree module"],
  ["component", "Component"],
  ["extension", "Extension"],
  ["library", "Component without a manifest"],
  ["command", "WASI command"],
]);

/** @param {Plugin} plugin */
const failureOf = (plugin) => home.extensions.find((it) => it.plugin === plugin.id)?.error;

/** @param {Plugin} plugin */
export function stateBadges(plugin) {
  if (!plugin.enabled) return badge("neutral", "Disabled");
  return [
    failureOf(plugin) ? badge("error", "Failed") : nothing,
    plugin.shared ? badge("info", "Shared") : nothing,
  ];
}

export class PluginPage {
  #installer;
  #permissions;
  #settings;
  #trial;
  #work = new Work();
  /** @type {Work | undefined} Set while the user is asked whether to remove it. */
  #removal;

  /**
   * @param {string} id
   * @param {Installer} installer
   */
  constructor(id, installer) {
    this.id = id;
    this.#installer = installer;
    this.#permissions = new Permissions(id);
    this.#settings = new Settings(id);
    this.#trial = new ToolTrial(id);
  }

  leave() {
    this.#trial.stop();
  }

  /** @param {Plugin} plugin */
  template(plugin) {
    const failure = failureOf(plugin);
    return html`<div class="heading row">
        <div class="row grows">
          <h1 dir="auto">${plugin.name}</h1>
          <span class="muted">${plugin.version}</span>${stateBadges(plugin)}
        </div>
        <div class="row">${this.#actions(plugin)}</div>
      </div>
      ${plugin.description ? plain(plugin.description) : nothing} ${errorNote(this.#work.error)}
      ${failure ? note("error", plain(`This extension has failed: ${failure}`)) : nothing}
      ${this.#permissions.template(plugin)} ${this.#settings.template(plugin)}
      ${this.#trial.template(plugin)} ${section("About", about(plugin))}
      ${this.#removal ? this.#removalDialog(plugin, this.#removal) : nothing}`;
  }

  /** @param {Plugin} plugin */
  #actions(plugin) {
    const toggle = () =>
      this.#work.run(async () => {
        await request("PATCH", path`/plugins/${this.id}`, { body: { enabled: !plugin.enabled } });
        await loadPlugins();
      });
    const askToRemove = () => {
      this.#removal = new Work();
      redraw();
    };
    return [
      isOperator() ? button("Update", () => this.#installer.open(plugin)) : nothing,
      button(plugin.enabled ? "Disable" : "Enable", toggle),
      isOperator() || !plugin.shared ? button("Remove", askToRemove, { tone: "danger" }) : nothing,
    ];
  }

  /**
   * @param {Plugin} plugin
   * @param {Work} work
   */
  #removalDialog(plugin, work) {
    const cancel = () => {
      this.#removal = undefined;
      redraw();
    };
    const remove = work.onSubmit(async (fields) => {
      await request("DELETE", path`/plugins/${this.id}`, { query: { purge: fields.has("purge") } });
      location.hash = "#/plugins";
      await loadPlugins();
    });
    return dialog(
      "Remove this plugin?",
      cancel,
      html`<form class="stack" @submit=${remove}>
        <p>
          <strong dir="auto">${plugin.name}</strong> will be
          uninstalled${plugin.shared ? ", for every user" : ""}. Its data is kept, in case you
          install it again.
        </p>
        <label class="check"
          ><input type="checkbox" name="purge" />Delete its data too, for good</label
        >
        ${errorNote(work.error)}
        <div class="actions">
          ${button("Cancel", cancel)}${submitButton("Remove", work, "danger")}
        </div>
      </form>`,
    );
  }
}

/** @param {Plugin} plugin */
function about({ id, kind, commands, source, signer }) {
  return html`<div class="panel padded">
    ${facts([
      ["Id", html`<code>${id}</code>`],
      ["Kind", KINDS.get(kind) ?? kind],
      ["Commands", commands.map((it) => `/${it}`).join(", ") || "None"],
      ["Installed from", source ?? "An upload"],
      ["Signed by", signer ? html`<code>${signer}</code>` : "Nobody"],
    ])}
  </div>`;
}
