// Draws the page. A view changes its state and calls `redraw`, and lit-html updates what differs.

import { render } from "./lit.js";

/** @type {() => unknown} */
let template = () => undefined;
let isScheduled = false;
/** @type {HTMLElement | undefined} What had the focus before a dialog opened. */
let opener;

/** @param {() => unknown} page */
export function show(page) {
  template = page;
  redraw();
}

/** Changes that come close together, as a model's words do, are drawn once. */
export function redraw() {
  if (isScheduled) return;
  isScheduled = true;
  setTimeout(drawNow, 16);
}

/** For code that goes on to focus or measure what it has changed. */
export function drawNow() {
  isScheduled = false;
  const focused = document.activeElement;
  render(template(), document.body);
  const dialogs = [...document.querySelectorAll("dialog")];
  for (const dialog of dialogs.filter((it) => !it.open)) {
    opener ??= focused instanceof HTMLElement ? focused : undefined;
    dialog.showModal();
    // Not a button, which a key that was meant for something else could press.
    dialog.focus();
  }
  if (dialogs.length === 0) {
    opener?.focus();
    opener = undefined;
  }
}

/** Requests whose progress and failure a view shows. */
export class Work {
  #running = 0;
  error = "";

  get isBusy() {
    return this.#running > 0;
  }

  /** @param {() => Promise<unknown>} requests */
  async run(requests) {
    this.#running++;
    this.error = "";
    redraw();
    try {
      await requests();
    } catch (error) {
      this.error = messageOf(error);
    }
    this.#running--;
    redraw();
  }

  /**
   * A form's listener. It ignores a second submit while the first is running.
   * @param {(fields: FormData, form: HTMLFormElement) => Promise<unknown>} requests
   */
  onSubmit(requests) {
    return (/** @type {SubmitEvent} */ submit) => {
      submit.preventDefault();
      const form = /** @type {HTMLFormElement} */ (submit.currentTarget);
      if (!this.isBusy) this.run(() => requests(new FormData(form, submit.submitter), form));
    };
  }
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
