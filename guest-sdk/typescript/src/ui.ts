/**
 * Cards and alerts in the conversation. Needs `ui.components`.
 *
 * ```ts
 * return new Card("Backups", { status: "Healthy", statusStyle: "success" })
 *   .progress(82, "Disk in use")
 *   .keyValues({ "Last run": "03:00", Size: "12 GB" })
 *   .buttons({ label: "Prune", command: "/backups prune", style: "danger", confirm: "Prune?" });
 * ```
 *
 * The host shortens long text, and keeps 60 elements, 40 items a list and 8 buttons a row.
 *
 * @module
 */

import type { Severity } from "chattree:plugin/types@1.1.0";
import * as raw from "chattree:plugin/ui@1.1.0";

import { guarded, oneOf } from "./guarded";

const host = guarded(raw);

// The bindings end the whole instance at a result that they cannot pass, so this file checks or
// converts each value that goes into a card.
const BUTTON_STYLES = ["primary", "secondary", "danger", "white", "mono"] as const;
const BADGE_STYLES = [
  "neutral",
  "primary",
  "info",
  "success",
  "warning",
  "error",
  "white",
  "mono",
] as const;

/** Sends a `command` line to the chat, opens a `url`, or puts `copy` on the clipboard. */
export type Button = ({ command: string } | { url: string } | { copy: string }) & {
  label: string;
  style?: raw.ButtonStyle;
  /** A question to ask first. */
  confirm?: string;
};

export interface CardOptions {
  subtitle?: string;
  /** Such as `note` or `alarm`. */
  icon?: string;
  /** A badge beside the title. */
  status?: string;
  statusStyle?: raw.BadgeStyle;
}

/** Built from top to bottom. Return it from a tool, or `show` it at once. */
export class Card {
  readonly raw: raw.Card;

  constructor(title?: string, { subtitle, icon, status, statusStyle }: CardOptions = {}) {
    this.raw = {
      title: optional(title),
      subtitle: optional(subtitle),
      icon: optional(icon),
      badge: status ? badge(status, statusStyle) : undefined,
      hideText: true,
      elements: [],
    };
  }

  text(text: string): this {
    return this.add({ tag: "text", val: { content: String(text), markdown: false } });
  }

  markdown(text: string): this {
    return this.add({ tag: "text", val: { content: String(text), markdown: true } });
  }

  badge(text: string, style?: raw.BadgeStyle): this {
    return this.add({ tag: "badge", val: badge(text, style) });
  }

  /** Adds a bar, filled from 0 to 100. */
  progress(percent: number, label?: string): this {
    return this.add({ tag: "progress", val: { percent: Number(percent), label: optional(label) } });
  }

  keyValues(rows: Record<string, unknown>): this {
    const val = Object.entries(rows).map(([label, value]) => ({ label, value: String(value) }));
    return this.add({ tag: "key-values", val });
  }

  items(items: Iterable<string | { title: string; subtitle?: string | null }>): this {
    const val = Array.from(items, (item) =>
      typeof item === "object"
        ? { title: String(item.title), subtitle: optional(item.subtitle) }
        : { title: String(item) },
    );
    return this.add({ tag: "items", val });
  }

  divider(): this {
    return this.add({ tag: "divider" });
  }

  buttons(...buttons: Button[]): this {
    return this.add({ tag: "buttons", val: buttons.map(button) });
  }

  /** Adds any element of `chattree:plugin/ui`, such as a custom one. */
  add(element: raw.Element): this {
    this.raw.elements.push(element);
    return this;
  }
}

/** Shows a card now, apart from the call's result. */
export function show(card: Card): void {
  host.render(card.raw);
}

/** Shows a short message. */
export function alert(message: string, severity: Severity = "info", title?: string): void {
  host.showAlert({ title, message, severity });
}

function button(it: Button): raw.Button {
  const tag = (["command", "url", "copy"] as const).find((key) => key in it);
  if (!tag) throw new TypeError("give a button one of command, url and copy");
  return {
    label: String(it.label),
    action: { tag, val: String(Reflect.get(it, tag)) },
    style: oneOf(BUTTON_STYLES, it.style ?? "secondary"),
    confirm: it.confirm === "" ? "" : optional(it.confirm),
  };
}

function badge(text: string, style: raw.BadgeStyle = "neutral"): raw.Badge {
  return { text: String(text), style: oneOf(BADGE_STYLES, style) };
}

function optional(text: unknown): string | undefined {
  return String(text ?? "") || undefined;
}
