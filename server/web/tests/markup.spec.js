// A plugin whose every string is markup, on every screen.

import { EVERYTHING } from "./cards.js";
import { answering, cardLine, onTrigger, probeLine, returning, scheduling } from "./chattree.js";
import { composer, expect, go, press, send, test } from "./fixtures.js";

// Short enough for a badge, and it breaks out of text, attributes and comments.
const X = `'"--><x-x a=1><img src=x>`;
const TEXT_KEYS = [
  "title",
  "subtitle",
  "badge",
  "content",
  "text",
  "label",
  "value",
  "fallback",
  "icon",
  "style",
];

test("it stays text everywhere", async ({ page, chattree, model, open }) => {
  const requested = [];
  page.on("request", (it) => requested.push(new URL(it.url()).pathname));
  /** `scope` shows the markup as text at least so often, and nothing in the page is made of it. */
  const expectText = async (scope, times = 1) => {
    await expect.poll(() => scope.getByText(X).count()).toBeGreaterThanOrEqual(times);
    await expect(page.locator("x-x, img[src=x], [a]")).toHaveCount(0);
  };
  const [main, dialog, last] = [
    page.getByRole("main"),
    page.getByRole("dialog"),
    page.locator(".entry").last(),
  ];
  const named = { name: X, description: X };
  const property = { description: X, default: X, enum: [X] };
  const inputSchema = {
    type: "object",
    properties: { [X]: property, text: { type: "string", description: X, default: X } },
  };
  const tools = [{ command: "echo", displayName: X, description: X, inputSchema }];
  const settings = [
    { key: "a", label: X, description: X, defaultValue: X },
    { key: "b", label: X, type: "select", options: [{ value: X, label: X }] },
  ];
  const file = chattree.pack(
    chattree.plugin("echo", "echo", {
      ...named,
      tools,
      settings,
      capabilities: ["ui.components", "network.http"],
      [X]: 1,
    }),
  );
  const capabilities = [
    "ui.components",
    "files.write",
    "files.pick",
    "storage.private",
    "scheduler.task",
    "notifications.send",
  ];
  chattree.add(
    "probe",
    "guest-probe",
    { ...named, capabilities: [...capabilities, "chattree.notes.search"] },
    ["--grant", capabilities.join()],
  );
  const widget = [
    returning(1, [{ text: X, style: "Normal" }]),
    ["widgets.contribute", "left", "statusBarLeft", null, 1],
  ];
  chattree.addExtension("bar", ["ui.contribute"], widget, named);
  chattree.addExtension("broken", [], [["return", { Err: { Failed: X } }]], named);
  model.calls("echo", { text: X }).calls(X, {}).says(X);

  await open("plugins");
  await expectText(main, 6);
  await press(page, "Install a plugin");
  await page.getByLabel("A package").setInputFiles(file);
  await press(page, "Continue");
  await expectText(dialog, 2);
  await press(dialog, "Install");
  await expectText(page.getByRole("region", { name: "Settings" }), 4);
  await expectText(page.getByRole("region", { name: "Try a tool" }), 4);
  await page.goto(`${chattree.url}/#/plugins/org.example.broken`);
  await expectText(page.locator(".note"));

  await go(page, "Chat");
  await expectText(page.locator(".zone"));
  await composer(page).fill("/");
  await expectText(page.getByRole("listbox"), 2);
  const marked = (key, value) => (TEXT_KEYS.includes(key) ? X : value);
  const card = JSON.parse(JSON.stringify(EVERYTHING, marked));
  card.elements.push({
    type: "button_row",
    buttons: [{ label: "Ask", action: "command", payload: X, confirm: X }],
  });
  await send(page, cardLine(card, X));
  await expectText(last.locator("chattree-card"), 25);
  await press(page, "Ask");
  await expectText(page.getByRole("alertdialog"), 2);

  await send(
    page,
    probeLine(
      ["files.write", "<x-x>.png", []],
      ["core.log", "Warning", X],
      ["ui.show-alert", { title: X, message: X, severity: "Info" }],
      onTrigger(["return", { Err: { Failed: X } }]),
      scheduling("task"),
      ["notes.search", "a"],
      ["files.pick", X, []],
      answering(X, 0),
    ),
  );
  await expectText(dialog);
  await press(dialog, "Don’t allow");
  await expectText(page.getByRole("dialog", { name: "Choose a file" }));
  await press(dialog, "Cancel");
  await expectText(page.locator(".entry[data-kind=note]"), 3);
  await expect(last.locator(".file")).toBeVisible();
  await expectText(last);

  await send(page, X);
  await expectText(dialog);
  await press(dialog, "Allow once");
  await expectText(page.locator(".entry[data-kind=assistant]"));

  await go(page, "Activity");
  await expectText(page.locator(".rows"), 2);
  for (const tab of ["Denials", "Audit log", "Tasks"]) {
    await go(page, tab);
    await expect(page.locator("[aria-current]", { hasText: tab })).toBeVisible();
    await expectText(page.locator(".rows"));
  }
  await press(page, "Run now task");
  await expectText(page.getByRole("region", { name: "Latest results" }), 2);
  await go(page, "Logs");
  await page.getByLabel("Plugin", { exact: true }).selectOption("org.example.probe");
  await expectText(page.locator(".log"));
  expect(requested.filter((it) => !/^\/($|v1\/|web\/)/.test(it))).toEqual([]);
});
