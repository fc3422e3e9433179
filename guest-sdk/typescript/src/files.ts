/**
 * Files that the plugin makes or the user picks: 8 MiB each, kept for 30 days.
 *
 * @module
 */

import * as raw from "chattree:plugin/files@1.1.0";

import { guarded } from "./guarded";

const host = guarded(raw);

/** Return one from a tool, alone or in an `Output`, to attach it. */
export class StoredFile {
  readonly handle: string;
  readonly name: string;
  readonly size: number;
  /** Its media type. */
  readonly type: string;

  constructor(info: raw.FileInfo) {
    this.handle = info.handle;
    this.name = info.name;
    this.size = info.size;
    this.type = info.mimeType;
  }

  /** Needs `files.read`. */
  bytes(): Uint8Array {
    return host.read(this.handle).content;
  }

  /** Needs `files.read`. A byte order mark is dropped. */
  text(encoding = "utf-8"): string {
    return new TextDecoder(encoding, { fatal: true }).decode(this.bytes());
  }
}

/** Creates a file, and never replaces an earlier one of that name. Needs `files.write`. */
export function write(name: string, content: string | Uint8Array): StoredFile {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  return new StoredFile(host.write(name, bytes));
}

/** Asks the user for a file; `undefined` if they cancel. Needs `files.pick`. */
export function pick(
  options: { title?: string; extensions?: string[] } = {},
): StoredFile | undefined {
  const info = host.pick(options.title, options.extensions ?? []);
  return info && new StoredFile(info);
}
