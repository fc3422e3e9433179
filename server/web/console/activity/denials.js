// What plugins were refused, each with a button that grants it.

/** @import { AuditEntry } from "../../schemas.js" */
/** @import { Act } from "./screen.js" */

import { list, path, request } from "../api.js";
import { badge, button, capabilityText, emptyState } from "../controls.js";
import { time } from "../format.js";
import { loadPlugins, nameOf, pluginWith } from "../home.js";
import { html, repeat } from "../lit.js";

/** @typedef {{ plugin: string, name: string, time: string, count: number }} Denial */

/** Installs and grants are among them too. */
const AUDIT_ENTRIES = 500;

/** @type {import("./screen.js").Tab} */
export const denials = {
  name: "denials",
  label: "Denials",
  async load(plugin) {
    const found = byCapability(await list("/audit", { plugin, limit: AUDIT_ENTRIES }));
    const advice =
      "When a plugin tries something that you have not allowed, it shows here, and you can allow it.";
    return (act) =>
      found.size === 0
        ? emptyState("shield", "Nothing was denied", advice)
        : html`<ul class="panel rows">
            ${repeat(
              [...found].reverse(),
              ([key]) => key,
              ([, it]) => row(it, act),
            )}
          </ul>`;
  },
};

/**
 * One for each plugin and capability, in the order of their first denials.
 * @param {AuditEntry[]} entries
 */
function byCapability(entries) {
  /** @type {Map<string, Denial>} */
  const found = new Map();
  for (const { plugin, time, count, deniedCapabilities = [] } of entries) {
    for (const name of deniedCapabilities) {
      const key = `${plugin} ${name}`;
      found.set(key, { plugin, name, time, count: count + (found.get(key)?.count ?? 0) });
    }
  }
  return found;
}

/**
 * @param {Denial} denial
 * @param {Act} act
 */
function row({ plugin: id, name, time: last, count }, act) {
  const plugin = pluginWith(id);
  const capability = plugin?.capabilities.find((it) => it.name === name);
  const grant = () =>
    act(() => request("PUT", path`/plugins/${id}/grants/${name}`).then(loadPlugins));
  let action = button("Allow", grant, { tone: "primary", about: `${name} for ${nameOf(id)}` });
  if (!capability) action = badge("neutral", plugin ? "Not in its manifest" : "Not installed");
  if (capability?.state === "granted") action = badge("success", "Allowed now");
  return html`<li class="row">
    <span class="grows denial">
      <span class="row"
        ><strong dir="auto">${nameOf(id)}</strong>
        <span class="muted small"
          >${count > 1 ? `${count.toLocaleString()} times, last ` : ""}${time(last)}</span
        >
      </span>
      ${capability ? capabilityText(capability) : html`<code class="muted">${name}</code>`}
    </span>
    ${action}
  </li>`;
}
