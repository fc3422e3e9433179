// The chat: the transcript, the field to type in, and widgets.

/** @import { Conversation } from "./conversation.js" */

import { button, emptyState, waiting } from "../controls.js";
import { home, isOperator } from "../home.js";
import { html, nothing, repeat } from "../lit.js";
import { drawNow } from "../page.js";
import { Composer, commands, field } from "./composer.js";
import { entry } from "./entries.js";
import { Widgets } from "./widgets.js";

const MAX_SUGGESTIONS = 6;

export class ChatScreen {
  #conversation;
  #composer;
  #widgets = new Widgets();

  /** @param {Conversation} conversation */
  constructor(conversation) {
    this.#conversation = conversation;
    this.#composer = new Composer(conversation);
  }

  enter() {
    // On a phone, the keyboard would cover the conversation.
    if (matchMedia("(pointer: coarse)").matches) return;
    queueMicrotask(() => {
      drawNow();
      field()?.focus();
    });
  }

  template() {
    const [conversation, widgets] = [this.#conversation, this.#widgets];
    const { entries } = conversation.saved;
    const hasSpinner = entries.some((it) => it.kind === "call" && it.isRunning);
    conversation.hasNews = false;
    const restart = () => {
      conversation.restart();
      field()?.focus();
    };
    return html`<div class="chat">
      <div class="title-bar">
        <h1>Chat</h1>
        ${widgets.zone("titleBarLeft")}<span class="grows"></span>${widgets.zone("titleBarRight")}
        ${entries.length > 0 ? button("New chat", restart) : nothing}
      </div>
      ${widgets.zone("infoBar")}
      <div class="transcript" tabindex="0" role="region" aria-label="Conversation">
        <div class="column">
          ${entries.length === 0 ? this.#welcome() : nothing}
          <div role="log" aria-busy=${conversation.isBusy}>
            ${repeat(entries, (it) => it.key, entry)}
          </div>
          ${conversation.isBusy && !hasSpinner ? waiting("Working…") : nothing}
        </div>
      </div>
      <div class="column below">
        ${widgets.error()} ${widgets.zone("toolHint")} ${this.#composer.template()}
        <div class="status-bar">
          ${widgets.zone("statusBarLeft")}<span class="grows"></span
          >${widgets.zone("statusBarRight")}
        </div>
        ${widgets.zone("footer")}
      </div>
    </div>`;
  }

  #welcome() {
    if (!home.plugins) return nothing;
    const suggestions = commands()
      .slice(0, MAX_SUGGESTIONS)
      .map(({ name }) => button(`/${name}`, () => this.#composer.type(`/${name} `)));
    const toPlugins = html`<a class="button" data-tone="primary" href="#/plugins"
      >Go to Plugins</a
    >`;
    const actions = suggestions.length > 0 ? suggestions : toPlugins;
    if (home.login.hasModel) {
      const advice =
        "The assistant uses your plugins, and asks before it sends or changes anything.";
      return emptyState("chat", "What can I do for you?", advice, actions);
    }
    if (suggestions.length === 0) {
      return emptyState(
        "chat",
        "No commands yet",
        "Each plugin that is enabled adds its commands here.",
        actions,
      );
    }
    const setup = html`To talk to an assistant too, add <code>[ai.chat]</code> to
      <code>config.toml</code> and restart the server.`;
    const advice = html`Type <code>/</code> to see them all. ${isOperator() ? setup : nothing}`;
    return emptyState("chat", "Start with a command", advice, actions);
  }
}
