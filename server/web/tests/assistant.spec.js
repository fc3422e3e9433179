// The chat with a model.

import { composer, expect, go, press, send, test } from "./fixtures.js";

const said = (request) =>
  request.messages
    .slice(1)
    .filter((it) => it.content !== "(no reply)")
    .map((it) => `${it.role}: ${it.content ?? ""}`);

test("the answer is streamed, and the model has the commands' results", async ({
  page,
  chattree,
  model,
  open,
}) => {
  chattree.addEcho();
  let release;
  model.says("It says **hi", new Promise((it) => (release = it)), "** to you.").says("Yes.");
  await open();
  await send(page, "/echo hi");
  await send(page, "What did it say?");
  await expect(page.locator(".entry").last()).toHaveText("It says **hi");
  release();
  await expect(page.getByRole("log").getByRole("strong")).toHaveText("hi");
  await send(page, "Sure?");
  await expect(page.locator(".entry").last()).toHaveText("Yes.");
  expect(said(model.asked[1])).toEqual([
    "user: /echo hi",
    "assistant: ",
    "tool: hi",
    "user: What did it say?",
    "assistant: It says **hi** to you.",
    "user: Sure?",
  ]);
});

test("a tool that can send waits for approval, and 'always' can be taken back", async ({
  page,
  chattree,
  model,
  open,
}) => {
  chattree.addEcho({ capabilities: ["network.http"] });
  model.calls("echo", { input: "*sent*" }).says("That is done.");
  await open();
  await send(page, "Send it");
  await expect(page.getByRole("dialog")).toContainText('"input": "*sent*"');
  await press(page, "Always allow");
  await expect(page.locator(".entry")).toHaveText([
    "Send it",
    /Called echo[^]*sent/,
    "That is done.",
  ]);

  await go(page, "Plugins");
  await page.getByRole("link", { name: "Echo" }).click();
  await expect(page.getByLabel("may call it without asking")).toBeChecked();
  await page.getByLabel("may call it without asking").uncheck();
  const needsApproval = async () =>
    (await chattree.api("GET", "/v1/tools?for=model")).items[0].needsApproval;
  await expect.poll(needsApproval).toBe(true);
});

test("a failed turn keeps the message, and a stopped one keeps its calls", async ({
  page,
  chattree,
  model,
  open,
}) => {
  chattree.addEcho();
  model.fails("the model is asleep");
  model
    .calls("echo", { input: "once" })
    .says("Let me", new Promise(() => {}))
    .says("Fine.");
  await open();
  await send(page, "Do it");
  await expect(page.locator(".entry").last()).toContainText("the model is asleep");
  await expect(composer(page)).toHaveValue("Do it");

  await composer(page).press("Enter");
  await expect(page.getByText("Let me")).toBeVisible();
  await press(page, "Stop");
  await expect(page.locator(".entry").last()).toHaveText("Stopped.");
  await send(page, "Go on");
  await expect(page.locator(".entry").last()).toHaveText("Fine.");
  expect(said(model.asked[3])).toEqual(["user: Do it", "assistant: ", "tool: once", "user: Go on"]);
});
