// The questions that this tab's calls are waiting on, one dialog at a time.

/** @import { EventQuestion as Question } from "../schemas.js" */

import { revealed } from "../card/text.js";
import { ApiError, list, path, request } from "./api.js";
import { button, dialog, errorNote, keyed, plain, submitButton } from "./controls.js";
import { home, nameOf, onEvent, persistent } from "./home.js";
import { html, nothing } from "./lit.js";
import { code } from "./output.js";
import { Work, redraw } from "./page.js";
import { currentSession } from "./session.js";

/** A click that was meant for what the dialog has just covered must not answer it. */
const GUARD_MS = 400;

export class Questions {
  /** @type {Question[]} */
  #open = [];
  #work = new Work();
  /** The id of the question that has been shown for long enough to be answered. */
  #armed = "";
  #load;

  constructor() {
    this.#load = persistent(async () => {
      const all = await list("/questions");
      const first = this.#open[0]?.id;
      // Another tab or application answers its own questions.
      this.#open = all.filter((it) => it.session === currentSession().id);
      const id = this.#open[0]?.id;
      if (id === first) return;
      this.#work = new Work();
      setTimeout(() => {
        this.#armed = id;
        redraw();
      }, GUARD_MS);
    });
    onEvent(({ type }) => {
      if (["question", "questionClosed", "connected", "missed"].includes(type)) this.#load();
    });
  }

  template() {
    const [question] = this.#open;
    if (!question || home.outage) return nothing;
    const [title, content] = this.#parts(question);
    const decline = () => this.#choose(question, "no");
    return keyed(question.id, dialog(title, decline, [errorNote(this.#work.error), content]));
  }

  /**
   * @param {Question} question
   * @returns {[string, unknown]}
   */
  #parts(question) {
    const text = plain(revealed(question.text));
    const choice = (/** @type {string} */ label, /** @type {string} */ answer) => {
      const options = {
        tone: answer === "once" ? "primary" : undefined,
        isOff: this.#armed !== question.id,
      };
      return button(label, () => this.#choose(question, answer), options);
    };
    const actions = (/** @type {unknown[]} */ ...all) => html`<div class="actions">${all}</div>`;
    const allow = actions(
      choice("Don’t allow", "no"),
      choice("Always allow", "always"),
      choice("Allow once", "once"),
    );
    switch (question.kind) {
      case "consent":
        return ["Allow this?", [text, allow]];
      case "approval":
        return [
          "Let the assistant use this tool?",
          html`<p>
              It wants to call <code>${question.tool}</code> of
              <bdi>${revealed(nameOf(question.plugin))}</bdi> with:
            </p>
            ${code(revealed(JSON.stringify(question.arguments, null, 2)))}${allow}`,
        ];
      case "file":
        return ["Choose a file", [text, this.#fileForm(question, choice("Cancel", "no"))]];
      default:
        return ["Go ahead?", [text, actions(choice("No", "no"), choice("Go ahead", "once"))]];
    }
  }

  /**
   * @param {Question} question
   * @param {unknown} cancel
   */
  #fileForm(question, cancel) {
    const accept = question.extensions?.map((it) => `.${it}`).join();
    const send = this.#work.onSubmit(async (fields) => {
      const body = /** @type {File} */ (fields.get("file"));
      await this.#answer(question, { query: { name: body.name }, body });
    });
    return html`<form class="stack" @submit=${send}>
      <label class="field"
        >File <input type="file" name="file" accept=${accept || nothing} required
      /></label>
      <div class="actions">${cancel}${submitButton("Send the file", this.#work)}</div>
    </form>`;
  }

  /**
   * @param {Question} question
   * @param {string} answer
   */
  #choose(question, answer) {
    if (!this.#work.isBusy) this.#work.run(() => this.#answer(question, { body: { answer } }));
  }

  /**
   * @param {Question} question
   * @param {import("./api.js").Options} answer
   */
  async #answer({ id }, answer) {
    try {
      await request("POST", path`/questions/${id}`, answer);
    } catch (error) {
      const isGone = error instanceof ApiError && error.status === 404;
      if (!isGone) throw error;
    } finally {
      await this.#load();
    }
  }
}
