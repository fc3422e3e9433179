// The Plugins screen.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, go, press, test } from "./fixtures.js";

const row = (page, text) => page.getByRole("listitem").filter({ hasText: text });

function newKey(chattree, name) {
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", chattree.path(name)]);
  return ["--sign", chattree.path(name)];
}

test("a file is installed with what the user has agreed to, then disabled and removed", async ({
  page,
  chattree,
  open,
}) => {
  const manifest = {
    capabilities: ["network.http", "calendar.read"],
    allowedDomains: ["api.example.com"],
  };
  const file = chattree.pack(chattree.plugin("echo", "echo", manifest), ...newKey(chattree, "key"));
  await open("plugins");
  const dialog = page.getByRole("dialog");
  await press(page, "Install a plugin");
  await dialog.getByLabel("A package").setInputFiles(chattree.write("notes.zip", "no archive"));
  await press(dialog, "Continue");
  await expect(dialog.getByRole("alert")).toContainText("ZIP");
  await dialog.getByLabel("A package").setInputFiles(file);
  await press(dialog, "Continue");
  await expect(dialog).toContainText("only api.example.com");
  await expect(dialog).toContainText("SHA256:");
  await dialog.getByLabel("calendar.read").uncheck();
  await press(dialog, "Install");

  await expect(page.getByRole("region", { name: "About" })).toContainText("SHA256:");
  await expect(row(page, "network.http")).toContainText("Allowed");
  await expect(row(page, "calendar.read")).toContainText("Asks first");
  await press(page, "Allow calendar.read");
  await press(page, "Block network.http");
  await expect(row(page, "network.http")).toContainText("Blocked");
  await expect(row(page, "calendar.read")).toContainText("Allowed");
  await page.getByRole("textbox", { name: "Host" }).fill("cdn.example.com");
  await press(page, "Add host");
  await expect(row(page, "network.http")).toContainText("cdn.example.com");
  await press(page, "Remove cdn.example.com");
  await expect(row(page, "cdn.example.com")).toHaveCount(0);

  await press(page, "Update");
  await dialog
    .getByLabel("A package")
    .setInputFiles(chattree.pack(chattree.plugin("other", "echo")));
  await press(dialog, "Continue");
  await expect(dialog.getByRole("alert")).toContainText("choose a package of org.example.echo");
  await page.keyboard.press("Escape");

  await press(page, "Disable");
  await expect(page.getByText("Enable it to try its tools")).toBeVisible();
  await press(page, "Remove");
  await dialog.getByLabel("Delete its data").check();
  const [removal] = await Promise.all([page.waitForRequest(/purge=true/), press(dialog, "Remove")]);
  expect(removal.method()).toBe("DELETE");
  await expect(page.getByText("No plugins yet")).toBeVisible();
});

test("an address is installed and updated, and another key needs the user's word", async ({
  page,
  chattree,
  serve,
  open,
}) => {
  const [author, stranger] = [newKey(chattree, "author"), newKey(chattree, "stranger")];
  let published;
  const publish = (version, capabilities, key) => {
    published = readFileSync(
      chattree.pack(chattree.plugin("echo", "echo", { version, capabilities }), ...key),
    );
  };
  const site = await serve((request, response) =>
    request.url === "/echo" ? response.end(published) : response.writeHead(404).end(),
  );
  publish("1.0.0", ["calendar.read"], author);
  await open("plugins");
  const dialog = page.getByRole("dialog");
  await press(page, "Install a plugin");
  await dialog.getByLabel("address").fill(`${site}/ech`);
  await press(dialog, "Continue");
  await expect(dialog.getByRole("alert")).toContainText("404");
  await dialog.getByLabel("address").press("End");
  await page.keyboard.type("o\n");
  await press(dialog, "Install");
  await press(page, "Update");
  await expect(dialog).toContainText("is up to date");
  await press(dialog, "Close");

  publish("1.1.0", ["calendar.read", "email.send"], author);
  await press(page, "Update");
  await expect(dialog.getByRole("checkbox")).toHaveAccessibleName(/email\.send/);
  await press(dialog, "Update");
  await expect(row(page, "email.send")).toContainText("Allowed");

  publish("0.9.0", [], stranger);
  await press(page, "Update");
  await dialog.getByLabel("Go back to it").check();
  await press(dialog, "Update");
  await expect(dialog.getByLabel("I trust this package")).toBeFocused();
  await page.keyboard.press("Space");
  await press(dialog, "Update");
  await expect(dialog).toBeHidden();
  expect((await chattree.api("GET", "/v1/plugins/echo")).version).toBe("0.9.0");
});

test("settings are saved and reset, and a secret is never shown", async ({
  page,
  chattree,
  open,
}) => {
  chattree.addEcho({
    settings: [
      { key: "city", label: "City", defaultValue: "Lima" },
      { key: "days", label: "Days", type: "number" },
      { key: "loud", label: "Loud", type: "boolean", defaultValue: false },
      {
        key: "unit",
        label: "Unit",
        type: "select",
        options: [
          { value: "c", label: "Celsius" },
          { value: "f", label: "Fahrenheit" },
          { value: 1e16 },
        ],
      },
      { key: "key", label: "API key", isSecret: true },
    ],
  });
  await open("plugins/org.example.echo");
  await page.getByLabel("City").fill("Oslo");
  await page.getByLabel("Days").fill("2.5");
  await page.getByLabel("Loud").selectOption("Yes");
  await page.getByLabel("Unit").selectOption("Fahrenheit");
  await page.getByLabel("API key").fill("hunter2");
  for (const label of ["City", "Days", "Loud", "Unit", "API key"]) {
    await press(row(page, label), "Save");
    await expect(row(page, label).getByRole("status")).toHaveText("Saved");
    await expect(row(page, label).getByRole("button", { name: "Save" })).toBeFocused();
  }
  const { items } = await chattree.api("GET", "/v1/plugins/echo/settings");
  expect(items.map((it) => it.isSet && it.value)).toEqual(["Oslo", 2.5, true, "f", null]);
  await expect(page.getByPlaceholder("Set, and never shown")).toHaveValue("");
  await press(page, "Reset City");
  await expect(page.getByRole("textbox", { name: "City" })).toHaveValue("Lima");
});

test("a WASI command is installed alone, and given a folder and a variable", async ({
  page,
  chattree,
  open,
}) => {
  await open("plugins");
  await press(page, "Install a plugin");
  await page.getByLabel("A package").setInputFiles(`${process.env.CHATTREE_TEST_FOLDER}/idle.wasm`);
  await press(page, "Continue");
  await press(page, "Install");

  const [field, folder] = [
    page.getByRole("textbox", { name: "Folder" }),
    dirname(chattree.write("papers/a.txt", "")),
  ];
  await field.fill("papers");
  await press(page, "Add folder");
  await expect(page.getByRole("alert")).toContainText("give the whole path");
  await expect(field).toHaveValue("papers");
  await field.fill(folder);
  await page.getByLabel("May write").check();
  await press(page, "Add folder");
  await expect(row(page, folder)).toContainText("Read and write");
  await press(page, `Remove ${folder}`);
  await expect(row(page, folder)).toHaveCount(0);

  await page.getByLabel("Name", { exact: true }).fill("REGION");
  await page.getByLabel("Value").fill("north");
  await press(page, "Add variable");
  await expect(page.getByRole("textbox", { name: "REGION" })).toHaveValue("north");
});

test("a tool is tried in a form that is made from its schema", async ({ page, chattree, open }) => {
  const inputSchema = {
    type: "object",
    required: ["año", "mode"],
    properties: {
      año: { $ref: "#/$defs/big" },
      mode: { enum: ["fast", "slow"] },
      elements: { anyOf: [{ type: "string", maxLength: 5 }, { type: "null" }] },
      loud: { type: ["boolean", "null"] },
      tags: { type: "array", items: { type: "string" } },
      place: { type: "object", properties: { lat: { type: "number" } } },
      unused: { type: "string" },
    },
    $defs: { big: { type: "integer", description: "Which year" } },
  };
  chattree.addEcho({ tools: [{ command: "echo" }, { command: "plan", inputSchema }] });
  await open("plugins/org.example.echo");
  const trial = page.getByRole("region", { name: "Try a tool" });
  await trial.getByRole("combobox", { name: "Tool" }).selectOption("plan");
  await trial.getByLabel("Which year").fill("9007199254740993");
  await trial.getByLabel("mode").selectOption("slow");
  await trial.getByLabel("elements").fill("too long");
  await trial.getByLabel("loud").selectOption("false");
  await trial.getByLabel("lat").fill(".5");
  await trial.getByLabel("tags").fill("a, b");
  await press(trial, "Run");
  await expect(trial.getByRole("alert")).toContainText("“tags” is not JSON");
  await trial.getByLabel("tags").fill('["a"]');
  await press(trial, "Run");
  await expect(trial).toContainText("do not fit the tool's schema");
  await trial.getByLabel("elements").fill("ok");
  await press(trial, "Run");
  await expect(trial.locator("pre")).toContainText('"año": 9007199254740993');
  expect(JSON.parse(await trial.locator("pre").innerText()).payload).toEqual({
    año: expect.any(Number),
    mode: "slow",
    elements: "ok",
    loud: false,
    tags: ["a"],
    place: { lat: 0.5 },
  });
});

test("an upload replaces a plugin with or without its grants, and can go to every user", async ({
  page,
  chattree,
  open,
}) => {
  const capabilities = ["calendar.read"];
  chattree.addEcho({ capabilities });
  await open("plugins");
  await chattree.addUser("ada");
  for (const [version, choice, state] of [
    ["1.1.0", "Stay", "Allowed"],
    ["1.2.0", "Be removed", "Asks first"],
  ]) {
    await go(page, "Plugins");
    await press(page, "Install a plugin");
    await page
      .getByLabel("A package")
      .setInputFiles(chattree.pack(chattree.plugin("echo", "echo", { version, capabilities })));
    await press(page, "Continue");
    await page.getByLabel(choice).check();
    await page.getByLabel("Give it to every user").check();
    await press(page.getByRole("dialog"), "Update");
    await expect(row(page, "calendar.read")).toContainText(state);
  }
  expect((await chattree.api("GET", "/v1/users/ada/plugins/echo")).version).toBe("1.2.0");
});
