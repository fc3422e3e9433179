// The Activity screen.

import { answering, onTrigger, probeLine, scheduling } from "./chattree.js";
import { expect, go, press, test } from "./fixtures.js";

test.beforeEach(async ({ chattree, open }) => {
  chattree.addEcho();
  const capabilities = ["storage.private", "scheduler.task", "chattree.notes.search"];
  chattree.add("probe", "guest-probe", { capabilities }, [
    "--grant",
    "storage.private,scheduler.task",
  ]);
  await open("activity");
});

const probe = (chattree, ...steps) =>
  chattree.api("POST", "/v1/invoke", { line: probeLine(...steps) });

test("calls come by themselves, each with a timeline that stays open", async ({
  page,
  chattree,
}) => {
  await expect(page.getByText("No calls yet")).toBeVisible();
  await probe(chattree, ["storage.set", "k", "v"], ["storage.get", "k"]);
  await page.locator("summary", { hasText: "Probe" }).click();
  await chattree.api("POST", "/v1/invoke", { line: "/echo hi" });
  await expect(page.locator("summary")).toHaveText([/Echo/, /Probe/]);
  const timeline = page.getByRole("list", { name: "Timeline" });
  await expect(timeline.getByRole("code")).toHaveText(["storage.set", "storage.get"]);
  const [first, second] = await timeline
    .locator(".track > span")
    .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().x));
  expect(second).toBeGreaterThanOrEqual(first);
  expect(first).toBeGreaterThan((await timeline.locator(".track").first().boundingBox()).x);

  await page.getByLabel("Plugin", { exact: true }).selectOption("Echo");
  await expect(page.locator("summary")).toHaveText([/Echo/]);
});

test("a denial is granted by its button, and the audit log has both", async ({
  page,
  chattree,
}) => {
  await probe(chattree, ["notes.search", "a"], ["context.history", 1]);
  await go(page, "Denials");
  await expect(page.getByRole("listitem").filter({ hasText: "chat.history.read" })).toContainText(
    "Not in its manifest",
  );
  await press(page, "Allow chattree.notes.search for Probe");
  await expect(page.getByText("Allowed now")).toBeVisible();
  expect((await probe(chattree, ["notes.search", "a"])).data).toEqual([{ Ok: [] }]);
  await go(page, "Audit log");
  await expect(page.getByRole("listitem").filter({ hasText: "chattree.notes.search" })).toHaveText([
    /granted/,
    /denied/,
  ]);
});

test("a task is run, and removed at the second press", async ({ page, chattree }) => {
  await probe(chattree, onTrigger(answering("Tea is ready")), scheduling("tea"));
  await go(page, "Tasks");
  await expect(page.getByRole("listitem")).toContainText("Every 1 day");
  await press(page, "Run now tea");
  await expect(page.getByRole("region", { name: "Latest results" })).toContainText("Tea is ready");
  await press(page, "Remove tea");
  await press(page, "Keep tea");
  await press(page, "Remove tea");
  await press(page, "Remove for good tea");
  await expect(page.getByText("Nothing is scheduled")).toBeVisible();
});

test("a plugin's log is followed", async ({ page, chattree }) => {
  await go(page, "Logs");
  await page.getByLabel("Plugin", { exact: true }).selectOption("Probe");
  await expect(page.getByText("This log is empty")).toBeVisible();
  await probe(chattree, ["core.log", "Warning", "the kettle is empty"]);
  await expect(page.getByRole("region", { name: "Log of Probe" })).toContainText(
    "the kettle is empty",
  );
});
