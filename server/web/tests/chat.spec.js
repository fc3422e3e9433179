// The chat without a model.

import { text } from "node:stream/consumers";
import { withButtons } from "./cards.js";
import { answering, cardLine, onTrigger, probeLine, returning, scheduling } from "./chattree.js";
import { PNG, composer, expect, go, press, send, test } from "./fixtures.js";

/** The last answer. The line that was sent often has the same words. */
const last = (page) => page.locator(".entry:not([data-kind=user])").last();

test("commands are completed, also those of a plugin that is installed meanwhile", async ({
  page,
  chattree,
  open,
}) => {
  await open();
  await expect(page.getByText("No commands yet")).toBeVisible();
  chattree.addEcho({ aliases: ["recho"], description: "Says it back." });
  await composer(page).fill("/ech");
  await expect(page.getByRole("option")).toHaveText([/\/echo\s*Says it back/, /\/recho/]);
  await composer(page).press("ArrowDown");
  await composer(page).press("Tab");
  await composer(page).pressSequentially("*hi*\n");
  await expect(page.locator(".entry")).toHaveText(["/recho *hi*", "hi"]);
  await composer(page).press("ArrowUp");
  await expect(composer(page)).toHaveValue("/recho *hi*");
});

test("a failure says what to do, and keeps what was typed", async ({ page, open }) => {
  await open();
  for (const [line, cause] of [
    ["/nothing here", "nothing"],
    ["hello", "no model to talk to"],
  ]) {
    await send(page, line);
    await expect(last(page).locator(".note")).toContainText(cause);
    await expect(composer(page)).toHaveValue(line);
  }
  await page.keyboard.type("/help\n");
  await expect(composer(page)).toHaveValue("/");
});

test("a card's button sends its command, and a reload keeps the chat", async ({
  page,
  chattree,
  open,
}) => {
  chattree.addEcho();
  await open();
  const card = withButtons({ label: "Again", action: "command", payload: "/echo pressed" });
  await send(page, cardLine(card, "Pick one"));
  await expect(last(page)).toContainText("Pick one");
  await composer(page).fill("a draft");
  await page.reload();
  await press(page, "Again");
  await press(page.getByRole("alertdialog"), "Send");
  await expect(last(page)).toHaveText("pressed");
  await expect(composer(page)).toHaveValue("a draft");
  await press(page, "New chat");
  await expect(page.getByText("Start with a command")).toBeVisible();
  await expect(composer(page)).toHaveValue("a draft");
});

test("data keeps its digits, and a huge result is cut and can be downloaded whole", async ({
  page,
  chattree,
  open,
}) => {
  chattree.addEcho();
  chattree.add("probe", "guest-probe");
  await open();
  await send(page, '/echo {"id":9007199254740993}');
  await expect(last(page).locator("pre")).toContainText('"id": 9007199254740993');
  await send(page, probeLine(answering({ $repeat: ["_a *", 100_000] })));
  await expect(last(page)).toContainText("350,000 more characters");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    press(page, "Download all"),
  ]);
  expect(await text(await download.createReadStream())).toHaveLength(400_000);
});

test("a picture is shown, and a file is only ever downloaded", async ({ page, chattree, open }) => {
  chattree.add("probe", "guest-probe", { capabilities: ["files.write"] });
  await open();
  const html = "<script>document.title = 'ran'</script>";
  await send(
    page,
    probeLine(
      ["files.write", "dot.png", [...PNG]],
      ["files.write", "page.html", [...Buffer.from(html)]],
      answering("Here", 0, 1),
    ),
  );
  await expect(page.getByRole("img", { name: "dot.png" })).toHaveJSProperty("naturalWidth", 2);
  const link = page.getByRole("link", { name: "page.html" });
  for (const visit of [
    () => link.click(),
    () => link.evaluate((it) => (location.href = it.href)),
  ]) {
    const [download] = await Promise.all([page.waitForEvent("download"), visit()]);
    expect([download.suggestedFilename(), await text(await download.createReadStream())]).toEqual([
      "page.html",
      html,
    ]);
  }
  await expect(page).toHaveTitle("Chat · Chattree");
});

test("consent, a file and a hook's question are asked in dialogs", async ({
  page,
  chattree,
  open,
}) => {
  const capabilities = ["chat.history.read", "files.pick", "files.read"];
  chattree.add("probe", "guest-probe", { capabilities }, ["--grant", "files.pick,files.read"]);
  chattree.addEcho();
  chattree.addExtension(
    "guard",
    ["hooks.subscribe"],
    [["hooks.subscribe", "PreToolUse", "echo", 1], returning(1, { Ask: "Sure?" })],
  );
  await open();
  const dialog = page.getByRole("dialog");

  await send(page, "/echo earlier words");
  await expect(dialog).toContainText("Sure?");
  await press(dialog, "Go ahead");
  await expect(last(page)).toHaveText("earlier words");
  await expect(composer(page)).toBeFocused();

  await send(page, probeLine(["context.history", 5]));
  await expect(dialog).toContainText("chat.history.read");
  // Enter, as if it had been meant for the next message, answers nothing.
  await page.keyboard.press("Enter");
  await page.keyboard.press("Escape");
  await expect(last(page)).toContainText("It was denied chat.history.read");
  await press(page, "New chat");
  await send(page, "/probe []");
  await send(page, probeLine(["context.history", 5]));
  await press(dialog, "Allow once");
  await expect(last(page)).toContainText('"content": "/probe []"');

  await send(
    page,
    probeLine(["files.pick", "Your list", ["txt"]], ["files.read", { $step: [0, "/Ok/handle"] }]),
  );
  await dialog.getByLabel("File", { exact: true }).setInputFiles(chattree.write("list.txt", "tea"));
  await press(dialog, "Send the file");
  await expect(last(page)).toContainText("116, 101, 97");
});

test("extensions show widgets, take their presses, and can stop a command", async ({
  page,
  chattree,
  open,
}) => {
  const label = (text) => returning(1, [{ text, style: "Accent" }]);
  chattree.addEcho();
  chattree.addExtension(
    "inbox",
    ["ui.contribute", "hooks.subscribe"],
    [
      label("3 unread"),
      ["widgets.contribute", "left", "statusBarLeft", null, 1],
      ["script", 2, [label("All read"), ["widgets.update", "left"], ["return", { Ok: "" }]]],
      ["widgets.register-web-action", "left", 2],
      ["hooks.subscribe", "UserPromptSubmit", "", 3],
      returning(3, { Deny: "not now" }),
    ],
  );
  await open();
  await press(page, "3 unread");
  await expect(page.getByRole("button", { name: "All read" })).toBeVisible();
  await send(page, "/echo hi");
  await expect(last(page)).toContainText("Inbox has stopped this message: not now");
});

test("a task's result comes by itself, also one from while the server was away", async ({
  page,
  chattree,
  open,
}) => {
  chattree.add("probe", "guest-probe", {
    capabilities: ["scheduler.task", "storage.private", "ui.components"],
  });
  await open("plugins");
  chattree.call(probeLine(onTrigger(answering("Tea is ready")), scheduling("tea")));
  await chattree.api("POST", "/v1/plugins/probe/tasks/tea/run");
  await page.getByRole("link", { name: "Chat New messages" }).click();
  await expect(last(page)).toHaveText(/Probe · task tea\s+Tea is ready/);

  await chattree.kill();
  await expect(page.getByText("Reconnecting to the server")).toBeVisible();
  const line = probeLine(
    ["ui.show-alert", { message: "Back again", severity: "Success" }],
    answering(""),
  );
  await send(page, line);
  await expect(last(page)).toContainText("The server cannot be reached");
  chattree.run("tasks", "probe", "--run", "tea");
  await chattree.start();
  await expect(page.getByText("Tea is ready")).toHaveCount(2);
  await expect(page.getByText("Reconnecting to the server")).toBeHidden();
  await composer(page).press("Enter");
  await expect(page.locator(".note", { hasText: "Back again" })).toBeVisible();
  await go(page, "Plugins");
  await expect(page.getByRole("img", { name: "New messages" })).toBeHidden();
});

test("a list or a question that fails to load is fetched again", async ({
  page,
  chattree,
  open,
}) => {
  chattree.add("probe", "guest-probe", { capabilities: ["chat.history.read"] }, []);
  const failOnce = (pattern) => page.route(pattern, (route) => route.abort(), { times: 1 });
  await failOnce("**/v1/plugins");
  await open();
  await expect(page.getByText("Start with a command")).toBeVisible();
  await failOnce("**/v1/questions");
  await send(page, probeLine(["context.history", 1]));
  await press(page, "Allow once");
  await expect(last(page)).toContainText('"Ok"');
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a reload stops a call, and does not blame the server", async ({ page, chattree, open }) => {
  chattree.add("probe", "guest-probe", { capabilities: ["chat.history.read"] }, []);
  await open();
  await expect(composer(page)).toBeFocused();
  await send(page, probeLine(["context.history", 1]));
  await expect(page.getByRole("dialog")).toBeVisible();
  await page.reload();
  await expect(last(page)).toHaveText("Stopped.");
});
