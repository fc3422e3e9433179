// The frame around the screens: navigation, who is signed in, and the state of the connection.

/** @import { PressEvent } from "../card/element.js" */
/** @import { Conversation } from "./chat/conversation.js" */

import { icon } from "../card/icons.js";
import { ActivityScreen } from "./activity/screen.js";
import { ChatScreen } from "./chat/screen.js";
import { errorNote, spinner } from "./controls.js";
import { sentence } from "./format.js";
import { home } from "./home.js";
import { html, nothing } from "./lit.js";
import { signOut } from "./login.js";
import { Work, drawNow } from "./page.js";
import { PluginsScreen } from "./plugins/screen.js";
import { Questions } from "./questions.js";

/**
 * @typedef {object} Screen
 * @property {(rest: string) => void} enter Gets what follows its name in the address.
 * @property {() => void} [leave]
 * @property {() => unknown} template
 */

/** @typedef {{ name: string, label: string, icon: string, screen: Screen }} Place */

export class Shell {
  #conversation;
  #questions = new Questions();
  /** @type {Place[]} */
  #places;
  #current;
  #work = new Work();

  /** @param {Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
    this.#places = [
      { name: "chat", label: "Chat", icon: "chat", screen: new ChatScreen(conversation) },
      { name: "plugins", label: "Plugins", icon: "plugin", screen: new PluginsScreen() },
      { name: "activity", label: "Activity", icon: "activity", screen: new ActivityScreen() },
    ];
    this.#current = this.#places[0];
    this.#navigate();
    window.addEventListener("hashchange", () => {
      this.#navigate();
      drawNow();
      // The link that was pressed may be gone.
      if (document.activeElement === document.body) document.querySelector("main")?.focus();
    });
  }

  #navigate() {
    const [, name, rest = ""] = location.hash.split("/");
    this.#current.screen.leave?.();
    this.#current = this.#places.find((it) => it.name === name) ?? this.#places[0];
    this.#current.screen.enter(rest);
    document.title = `${this.#current.label} · Chattree`;
  }

  template() {
    const leave = () =>
      this.#work.run(async () => {
        await this.#conversation.restart();
        this.#conversation.saved.draft = "";
        await signOut();
        location.reload();
      });
    return html`<div
      class="shell"
      @chattree-press=${(/** @type {PressEvent} */ it) => this.#press(it)}
    >
      <header class="brand">
        <img src="web/console/logo.svg" alt="" width="26" height="26" />Chattree
      </header>
      <nav aria-label="Screens">${this.#places.map((it) => this.#link(it))}</nav>
      <main tabindex="-1">
        ${
          home.outage
            ? html`<p class="outage" role="status" title=${sentence(home.outage)}>
                ${spinner()}Reconnecting to the server…
              </p>`
            : errorNote([...home.errors.values()].at(0) ?? "")
        }
        ${errorNote(this.#work.error)} ${this.#current.screen.template()}
      </main>
      <footer class="account">
        <span class="row">${icon("person")}<bdi>${home.login.user ?? "Operator"}</bdi></span>
        <button type="button" class="quiet" @click=${leave}>Sign out</button>
      </footer>
      ${this.#questions.template()}
    </div>`;
  }

  /** @param {Place} place */
  #link(place) {
    const isCurrent = place === this.#current;
    const hasNews = place.name === "chat" && !isCurrent && this.#conversation.hasNews;
    return html`<a href="#/${place.name}" aria-current=${isCurrent ? "page" : nothing}>
      ${icon(place.icon)}${place.label}${hasNews ? html`<span class="dot" role="img" aria-label="New messages"></span>` : nothing}
    </a>`;
  }

  /**
   * A card's command goes to the chat, whichever screen the card is on.
   * @param {PressEvent} press
   */
  #press({ detail: { action, payload } }) {
    if (action !== "command") return;
    location.hash = "#/chat";
    this.#conversation.send(payload);
  }
}
