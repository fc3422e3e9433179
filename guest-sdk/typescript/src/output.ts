import type { Audience, Content, Output as HostOutput } from "chattree:plugin/calls@1.1.0";

import { StoredFile } from "./files";
import { stringify } from "./json";
import { Card } from "./ui";

/**
 * A result with files, or for another reader than usual.
 *
 * A tool may return the content alone. A string is Markdown and a `Card` a card, both for the user.
 * Any other value is data for the model, which words the answer.
 */
export class Output {
  readonly raw: HostOutput;

  constructor(content: unknown, options: { files?: StoredFile[]; audience?: Audience } = {}) {
    const converted = contentOf(content);
    const files = [...(content instanceof StoredFile ? [content] : []), ...(options.files ?? [])];
    this.raw = {
      content: converted,
      files: files.map((file) => file.handle),
      audience: options.audience ?? (converted.tag === "data" ? "model" : "user"),
    };
  }
}

export function toHostOutput(result: unknown): HostOutput {
  return (result instanceof Output ? result : new Output(result)).raw;
}

function contentOf(value: unknown): Content {
  if (value === undefined || typeof value === "string") return { tag: "text", val: value ?? "" };
  if (value instanceof StoredFile) return { tag: "text", val: value.name };
  if (value instanceof Card) {
    return { tag: "card", val: { text: value.raw.title ?? "", card: value.raw } };
  }
  return { tag: "data", val: stringify(value) };
}
