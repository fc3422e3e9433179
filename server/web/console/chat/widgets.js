// Extensions' widgets, in their zones around the chat.

/** @import { Widget } from "../../schemas.js" */

import { path, request } from "../api.js";
import { errorNote } from "../controls.js";
import { home, nameOf } from "../home.js";
import { html, nothing } from "../lit.js";
import { Work } from "../page.js";
import { currentSession } from "../session.js";

export class Widgets {
  #work = new Work();

  /** @param {string} name */
  zone(name) {
    const widgets = home.widgets.filter((it) => it.zone === name && it.spans.length > 0);
    if (widgets.length === 0) return nothing;
    return html`<div class="zone" data-zone=${name}>${widgets.map((it) => this.#widget(it))}</div>`;
  }

  /** Why the last press of a widget failed. */
  error() {
    return errorNote(this.#work.error);
  }

  /** @param {Widget} widget */
  #widget({ plugin, id, spans, takesActions }) {
    const text = spans.map(({ text, style }) => html`<span data-tone=${style}>${text}</span>`);
    if (!takesActions) return html`<bdi class="widget" title=${nameOf(plugin)}>${text}</bdi>`;
    const body = { action: "click", session: currentSession() };
    const press = () =>
      this.#work.run(() =>
        request("POST", path`/plugins/${plugin}/widgets/${id}/actions`, { body }),
      );
    return html`<button type="button" class="widget quiet" title=${nameOf(plugin)} @click=${press}>
      ${text}
    </button>`;
  }
}
