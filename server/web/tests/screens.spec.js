// Every screen, light and dark, wide and narrow: axe passes it, and it fits. Each leaves a screenshot.

import { EVERYTHING } from "./cards.js";
import { answering, cardLine, onTrigger, probeLine, scheduling } from "./chattree.js";
import { composer, expect, expectAccessible, go, press, send, test } from "./fixtures.js";
import { converse, furnish } from "./scene.js";

const SIZES = { wide: { width: 1180, height: 800 }, narrow: { width: 360, height: 740 } };

async function look(page, name) {
  for (const [width, size] of Object.entries(SIZES)) {
    await page.setViewportSize(size);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({
        path: `${process.env.CHATTREE_TEST_FOLDER}/screens/${name}-${width}-${colorScheme}.png`,
      });
      // Colours do not depend on the width, nor the layout on the colours.
      if ((width === "wide") === (colorScheme === "light")) await expectAccessible(page);
    }
    const overflowing = (all) =>
      all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.className || it.tagName);
    expect(
      await page
        .locator("html, .screen, .transcript, dialog, .rows, .entry")
        .evaluateAll(overflowing),
      name,
    ).toEqual([]);
  }
}

test("an empty home", async ({ page, chattree, open }) => {
  await chattree.start();
  await page.goto(chattree.url);
  await expect(page.getByLabel("Token")).toBeVisible();
  await look(page, "sign-in");
  await open();
  for (const [screen, text] of [
    ["Chat", "No commands yet"],
    ["Activity", "No calls yet"],
    ["Plugins", "No plugins yet"],
  ]) {
    await go(page, screen);
    await expect(page.getByText(text)).toBeVisible();
    await look(page, `empty-${screen.toLowerCase()}`);
  }
  await press(page, "Install a plugin");
  await press(page, "Continue");
  await look(page, "install");
  const manifest = {
    name: "Weather",
    description: "Forecasts for the places in your calendar.",
    capabilities: ["network.http", "calendar.read", "email.send", "ui.components"],
    allowedDomains: ["api.example.com"],
  };
  await page
    .getByLabel("A package")
    .setInputFiles(chattree.pack(chattree.plugin("weather", "echo", manifest)));
  await press(page, "Continue");
  await expect(page.getByText("It asks to")).toBeVisible();
  await look(page, "review");
});

test("the chat", async ({ page, chattree, model, open }) => {
  furnish(chattree);
  chattree.addEcho();
  await open();
  await expect(page.getByRole("button", { name: "/agenda" })).toBeVisible();
  await look(page, "chat-start");
  await converse(page, model, () => look(page, "question"));
  await look(page, "chat");
  await send(page, cardLine({ ...EVERYTHING, hideText: true }));
  await press(page, "primary");
  await look(page, "card");
  await send(page, "/nothing");
  await expect(composer(page)).toHaveValue("/nothing");
  await composer(page).fill("/");
  await chattree.kill();
  await expect(page.getByText("Reconnecting")).toBeVisible();
  await look(page, "completion");
});

test("plugins and activity", async ({ page, chattree, open }) => {
  furnish(chattree);
  const settings = [
    { key: "city", label: "City", description: "Where you live.", defaultValue: "Lima" },
    { key: "key", label: "API key", isSecret: true },
  ];
  const capabilities = [
    "storage.private",
    "scheduler.task",
    "chattree.notes.search",
    "network.http",
  ];
  chattree.add("probe", "guest-probe", { capabilities, settings }, [
    "--grant",
    "storage.private,scheduler.task",
  ]);
  chattree.call(
    probeLine(
      onTrigger(answering("Tea is **ready**.")),
      scheduling("tea"),
      ["notes.search", "a"],
      ["core.log", "Warning", "the kettle is empty"],
    ),
  );
  chattree.run("tasks", "probe", "--run", "tea");
  await open("plugins");
  await expect(page.getByRole("listitem")).toHaveCount(4);
  await look(page, "plugins");
  await page.getByRole("link", { name: "Probe" }).click();
  await expect(page.getByLabel("City")).toBeVisible();
  await look(page, "plugin");
  await press(page, "Run");
  await page.getByRole("region", { name: "About" }).scrollIntoViewIfNeeded();
  await look(page, "plugin-end");

  await go(page, "Activity");
  await page.locator("summary", { hasText: "denied" }).click();
  await look(page, "calls");
  await page.getByLabel("Plugin", { exact: true }).selectOption("Probe");
  for (const [tab, text] of [
    ["Denials", "chattree.notes.search"],
    ["Tasks", "Latest results"],
    ["Logs", "kettle"],
    ["Audit log", "installed"],
  ]) {
    await go(page, tab);
    await expect(page.getByText(text)).toBeVisible();
    await look(page, tab.split(" ")[0].toLowerCase());
  }
});
