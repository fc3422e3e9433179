// What the author's modules have declared. The runtime reads it; plugins do not.

import type { Call } from "chattree:plugin/calls@1.1.0";

export interface Entry {
  command: string;
  description?: string;
  hidden: boolean;
  inputSchema?: object;
  outputSchema?: object;
  topics?: string[];
  run(call: Call): unknown;
}

export class Registry {
  /** The author's modules are being imported. In a build, there is no host then. */
  isLoading = true;
  /** By their commands in lower case. */
  readonly entries = new Map<string, Entry>();
  readonly lifecycle = new Map<string, (previousVersion: string) => unknown>();
  readonly handlers: object[] = [];
  readonly activation: (() => unknown)[] = [];
  readonly deactivation: (() => unknown)[] = [];

  add(entry: Entry): void {
    const key = entry.command.toLowerCase();
    if (this.entries.has(key)) throw new Error(`two tools are named ${key}; rename one`);
    this.entries.set(key, entry);
  }
}

export let registry = new Registry();

export function resetRegistry(): void {
  registry = new Registry();
}
