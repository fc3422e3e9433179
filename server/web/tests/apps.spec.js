// The card as the view of an MCP tool.

import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { EVERYTHING, withButtons } from "./cards.js";
import { answering, probeLine } from "./chattree.js";
import { expect, expectAccessible, press, test } from "./fixtures.js";

const entry = fileURLToPath(new URL("apps-host.js", import.meta.url));

/** The client's page has the server's origin, since /v1/mcp has no CORS. */
async function showTool(page, chattree, name, input) {
  await chattree.start();
  await page.goto(`${chattree.url}/health`);
  await page.addScriptTag({
    content: buildSync({ entryPoints: [entry], bundle: true, write: false }).outputFiles[0].text,
  });
  await page.evaluate((args) => window.showTool(...args), [chattree.token, name, { input }]);
  return page.frames()[1];
}

const echoing = (ui) => JSON.stringify({ type: "ui", ui });

test("it is drawn at its own height, in the client's theme", async ({ page, chattree }) => {
  chattree.addEcho();
  await page.setViewportSize({ width: 600, height: 1200 });
  const view = await showTool(page, chattree, "echo", echoing(EVERYTHING));
  const card = view.getByRole("group", { name: "Trip to Lisbon" });
  await expect(card.getByRole("button", { name: "mono" })).toBeInViewport({ ratio: 1 });
  await expect(card).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await expectAccessible(view);

  await page.evaluate(() => window.bridge.setHostContext({ theme: "dark" }));
  await expect(card).toHaveCSS("background-color", "rgb(29, 33, 36)");
  const styles = { variables: { "--color-background-primary": "rgb(1, 2, 3)" } };
  await page.evaluate((styles) => window.bridge.setHostContext({ theme: "dark", styles }), styles);
  await expect(card).toHaveCSS("background-color", "rgb(1, 2, 3)");
  expect(await page.evaluate(() => window.bridge.teardownResource({}))).toEqual({});
});

test("its buttons call tools, and the rest goes through the client", async ({ page, chattree }) => {
  chattree.addExample("examples/tally", "tally");
  chattree.addEcho({ aliases: ["say"] });
  const command = (label, payload) => ({ label, action: "command", payload });
  const card = withButtons(
    command("Alias", "/say **said**"),
    command("Add", "/tally add tea 2"),
    command("Wrong", "/tally fly"),
    command("Gone", "/gone"),
    command("Words", "Tell me more"),
    command("Show", "/tally"),
    { label: "Visit", action: "url", payload: "https://example.com/a" },
  );
  card.elements.push({ type: "text", content: "[Terms](https://example.com/b)", markdown: true });
  const view = await showTool(page, chattree, "echo", echoing(card));
  const confirm = (label) => press(view, label).then(() => press(view, "Send"));
  const heard = () => page.evaluate("heard");

  await press(view, "Visit");
  await view.getByRole("link", { name: "Terms" }).click();
  await confirm("Words");
  await expect
    .poll(heard)
    .toEqual([
      { link: { url: "https://example.com/a" } },
      { link: { url: "https://example.com/b" } },
      { message: { role: "user", content: [{ type: "text", text: "Tell me more" }] } },
    ]);
  await confirm("Alias");
  await expect(view.getByRole("strong")).toHaveText("said");
  await confirm("Wrong");
  await expect(view.getByRole("alert")).toContainText("Unknown subcommand");
  await confirm("Gone");
  await expect(view.getByRole("alert")).toContainText('there is no tool "gone"');
  await confirm("Add");
  await expect(view.getByText("tea: 2")).toBeVisible();
  await expect.poll(async () => (await heard()).at(-1).context.content[0].text).toContain("tea: 2");
  await confirm("Show");
  await expect(view.getByRole("group")).toHaveText(/Tally[^]*tea\s*2/);
});

test("a card that is shown apart from the result is there too", async ({ page, chattree }) => {
  chattree.add("probe", "guest-probe", { capabilities: ["ui.components"] });
  const card = { title: "</script><b>Aside", hide_text: false, elements: [] };
  const view = await showTool(
    page,
    chattree,
    "probe",
    probeLine(["ui.render", card], answering("The answer")),
  );
  await expect(view.getByRole("heading")).toHaveText(card.title);
  await expect(view.getByText("The answer")).toBeVisible();
});
