/**
 * Messages between plugins. `onEvent` hears them, with `bus.plugin` and `bus.read`.
 *
 * @module
 */

import * as raw from "chattree:plugin/bus@1.1.0";

import { guarded } from "./guarded";
import { stringify } from "./json";

const host = guarded(raw);

/** Queues a message of up to 128 KiB. Needs `bus.plugin` and `bus.write`. */
export function publish(topic: string, data: unknown): void {
  host.publish(topic, stringify(data));
}
