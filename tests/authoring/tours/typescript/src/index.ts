// Uses each part of the SDK, and the libraries that authors bring. `tours/` has its scenarios.

import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { Card, Output, PluginError, onEvent, onInstall, task, tool } from "chattree-sdk";
import { bus, database, files, notes, scheduler, settings, storage } from "chattree-sdk";
import * as v from "valibot";
import { z } from "zod";

import { shout } from "./loud.js";
import words from "./words.json";

const None = z.object({});

// The tools from here to `fetch` are the same in Python.

onInstall(() => void database.execute("CREATE TABLE items (name, count, bought, photo)"));

const AddItem = z
  .object({
    count: z.int().describe("How many, in whole pieces."),
    name: z.string().describe("What to buy."),
  })
  .describe("Adds an item.");

tool("add_item", AddItem, ({ count, name }) => {
  const photo = new Uint8Array([0, 255]);
  database.execute("INSERT INTO items VALUES (?, ?, ?, ?)", [name, count, false, photo]);
  const calls = storage.update<number>("calls", (before = 0) => before + 1);
  return `${count} ${settings.get("unit")} of ${name}, call ${calls}`;
});

tool("show-list", None, () => {
  type Item = { name: string; count: number; bought: number; photo: Uint8Array };
  const items = database
    .query<Item>("SELECT * FROM items")
    .map(({ name, count, bought, photo }) => ({
      title: name,
      subtitle: `${count}, ${bought === 0 ? "False" : "True"}, ${photo.length}`,
    }));
  return new Card("Shopping", { status: "Open", statusStyle: "info" })
    .items(items)
    .keyValues({ Keys: storage.keys() })
    .buttons({ label: "More", command: "/add-item 1 tea", style: "primary" });
});

tool("add-twice", None, () =>
  database.transaction([
    ["INSERT INTO items(name) VALUES (?)", ["lost"]],
    ["INSERT INTO nowhere VALUES (?)", [1]],
  ]),
);

tool("copy-file", None, () => {
  const text = files.pick({ extensions: ["toml"] })?.text() ?? "";
  return new Output("Copied", { files: [files.write("copy.txt", text.slice(0, 5))] });
});

const Word = z.object({ word: z.string() });
const ring = task("ring", Word, ({ word }, call) =>
  bus.publish("rang", { word, zone: call.timeZone }),
);

tool(
  "ring-later",
  Word,
  (values) => scheduler.schedule(ring, { everyMs: 3_600_000, id: "bell", arguments: values }).id,
);

onEvent(
  "door",
  ({ topic, data, time }) => `${topic}: ${(data as { who: string }).who} at ${time.getUTCHours()}`,
);

tool("note", z.object({ id: z.string() }), ({ id }) => {
  try {
    return notes.get(id).title;
  } catch (error) {
    if (error instanceof PluginError && error.code === "not-found")
      return notes.create("New", "text").title;
    throw error;
  }
});

tool("dice", None, () => Math.random());

tool("fail", z.object({ text: z.string() }), async ({ text }) => {
  console.log("about to shout");
  await new Promise((resolve) => setTimeout(resolve, 1));
  shout(text);
});

tool("fetch", z.object({ url: z.string() }), async ({ url }) => {
  try {
    const options = { method: "POST", body: "é", headers: { "X-Key": "k" } };
    const answer = await fetch(url, { ...options, signal: AbortSignal.timeout(50_000) });
    return `${answer.status} ${await answer.clone().text()}`;
  } catch (error) {
    throw new Error("wrapped", { cause: error });
  }
});

enum Size {
  Small = "s",
}

const Pack = toStandardJsonSchema(v.object({ size: v.enum(Size), tags: v.array(v.string()) }));

tool("pack", Pack, ({ size, tags }) => ({ size, tags: new Set(tags) }), {
  description: "Packs a box.",
  output: z.object({ size: z.string(), tags: z.array(z.string()) }),
});

tool("language", None, async () => ({
  letters: "añ1".match(/\p{L}+/u)?.[0],
  data: words.greeting,
  id: (await import("nanoid")).nanoid().length,
  // @ts-expect-error: the project has no types for Node.js
  path: (await import("node:path")).join("a", "..", "b"),
  empty: (await fetch("https://example.test/empty")).status,
}));

tool("misuse", z.object({ how: z.string() }), function misuse({ how }): unknown {
  if (how === "string") throw "just text";
  if (how === "timer") return new Promise(() => setTimeout(shout, 1, "later"));
  if (how === "null") throw null;
  if (how === "type") return notes.get(7 as never);
  if (how === "card") return new Card().badge("New", "pink" as never);
  return how === "surrogate" ? "\ud800" : misuse({ how });
});
