// What the tests share. Any uncaught error or breach of the content security policy fails its test.

import { once } from "node:events";
import { createServer } from "node:http";
import { test as base, expect } from "@playwright/test";
import axe from "axe-core";
import { Chattree } from "./chattree.js";
import { Model } from "./model.js";

export { expect };

/** Two pixels wide. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAD0lEQVR4nGOQbkgsurgaAAhQAutW5GsJAAAAAElFTkSuQmCC",
  "base64",
);

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  async chattree({}, use) {
    const chattree = new Chattree();
    await use(chattree);
    await chattree.remove();
  },

  /** Starts a web server on loopback, and gives its address. */
  // eslint-disable-next-line no-empty-pattern -- As above.
  async serve({}, use) {
    const servers = [];
    await use(async (listener) => {
      const server = createServer(listener).listen(0, "127.0.0.1");
      servers.push(server);
      await once(server, "listening");
      return `http://127.0.0.1:${server.address().port}`;
    });
    servers.forEach((server) => server.close().closeAllConnections());
  },

  async model({ chattree, serve }, use) {
    const model = new Model();
    const url = await serve((request, response) => model.answer(request, response));
    chattree.write("home/config.toml", `[ai.chat]\nurl = "${url}/v1"\nmodel = "small"`);
    await use(model);
  },

  async page({ page }, use) {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (it) => /Content Security|Trusted/i.test(it.text()) && faults.push(it.text()),
    );
    await use(page);
    expect(faults).toEqual([]);
  },

  /** Starts the server unless it runs, and signs in at a screen, by default as the operator. */
  async open({ page, chattree }, use) {
    await use(async (screen = "chat", token = undefined) => {
      if (!chattree.url) await chattree.start();
      await page.goto(`${chattree.url}/#/${screen}`);
      const following = page.waitForResponse((it) => it.url().endsWith("/events"));
      await signIn(page, token ?? chattree.token);
      await following;
    });
  },
});

export async function signIn(page, token) {
  await page.getByLabel("Token").fill(token);
  await press(page, "Sign in");
}

export function press(scope, name) {
  return scope.getByRole("button", { name, exact: true }).click();
}

export function go(page, name) {
  return page.getByRole("link", { name, exact: true }).click();
}

export const composer = (page) => page.getByRole("textbox", { name: "Message" });

/** Sends a line, once the last has been answered. */
export async function send(page, line) {
  await expect(page.locator(".composer").getByLabel("Send")).toBeVisible();
  await composer(page).fill(line);
  await composer(page).press("Enter");
}

export async function expectAccessible(frame) {
  await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate("axe.run()");
  const serious = violations.filter((it) => ["serious", "critical"].includes(it.impact));
  expect(
    serious.flatMap(({ id, nodes }) => nodes.map((it) => `${id}: ${it.html} ${it.failureSummary}`)),
  ).toEqual([]);
}
