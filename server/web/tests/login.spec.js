// Signing in and out, and who may use the cookie.

import { request as forward } from "node:http";
import { composer, expect, go, press, send, signIn, test } from "./fixtures.js";

const proxyTo = (chattree, prefix, host) => (request, response) => {
  if (!request.url.startsWith(`${prefix}/`)) return response.writeHead(404).end();
  const options = { method: request.method, headers: { ...request.headers, host } };
  const onward = forward(chattree.url + request.url.slice(prefix.length), options, (answer) =>
    answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  request.pipe(onward.on("error", () => response.destroy()));
};

test("the link of --open signs in once, and leaves no code in the address", async ({
  page,
  chattree,
}) => {
  // It finds no browser to start.
  chattree.env.PATH = chattree.folder;
  const { consoleLink } = await chattree.start("--open");
  await page.goto(consoleLink);
  await expect(page.getByRole("contentinfo")).toContainText("Operator");
  await expect(page).toHaveURL(chattree.url);
  expect(await page.evaluate("document.cookie")).toBe("");
  await page.reload();
  await press(page, "Sign out");
  await expect(page.getByLabel("Token")).toBeVisible();
  await page.goto(consoleLink);
  await expect(page.getByRole("alert")).toContainText("This link has been used");
});

test("a wrong token is named, and stays in its field", async ({ page, chattree }) => {
  await chattree.start();
  await page.goto(chattree.url);
  for (const wrong of ["not-the-token", "“quoted”"]) {
    await signIn(page, wrong);
    await expect(page.getByRole("alert")).toContainText("This token is wrong");
    await expect(page.getByLabel("Token")).toHaveValue(wrong);
  }
  await signIn(page, ` ${chattree.token} `);
  await expect(composer(page)).toBeVisible();
});

test("a user sees their own home only, until their token is revoked", async ({
  page,
  chattree,
  open,
}) => {
  chattree.add("private", "echo");
  chattree.add("echo", "echo", {}, ["--shared"]);
  await chattree.start();
  const { token, id } = await chattree.addUser("auth0|ada");
  await open("plugins", token);
  await expect(page.getByRole("listitem")).toHaveText([/Echo/]);
  await page.getByRole("link", { name: "Echo" }).click();
  await expect(page.getByRole("main").getByRole("button")).toHaveText(["Disable", "Block", "Run"]);
  await go(page, "Chat");
  await send(page, "/echo **mine**");
  await expect(page.getByRole("log").getByRole("strong")).toHaveText("mine");
  await composer(page).fill("half a thought");

  await chattree.api("DELETE", `/v1/users/auth0%7Cada/tokens/${id}`);
  await expect(page.getByRole("alert")).toContainText("no longer signed in");
  await signIn(page, (await chattree.addUser("auth0|ada")).token);
  await expect(composer(page)).toHaveValue("half a thought");
  await press(page, "Sign out");
  await signIn(page, chattree.token);
  await expect(page.getByRole("contentinfo")).toContainText("Operator");
  expect(await page.evaluate("JSON.stringify(sessionStorage)")).not.toContain("mine");
});

test("a page on another port cannot use the cookie, though the browser sends it", async ({
  page,
  chattree,
  serve,
  open,
}) => {
  chattree.addEcho();
  await open();
  await page.goto(await serve((_, response) => response.end("another app")));
  for (const [method, path] of [
    ["GET", "/v1/plugins"],
    ["POST", "/v1/enrich"],
  ]) {
    const answer = page.waitForResponse(chattree.url + path);
    await page.evaluate(
      ([url, method]) =>
        fetch(url, { method, mode: "no-cors", credentials: "include" }).catch(() => {}),
      [chattree.url + path, method],
    );
    expect((await answer).status()).toBe(403);
  }
});

test("it works behind a proxy that strips a prefix and sets its own Host", async ({
  page,
  chattree,
  serve,
}) => {
  chattree.addEcho();
  await chattree.start();
  const proxy = await serve(proxyTo(chattree, "/tools", "upstream"));
  await page.goto(`${proxy}/tools/`);
  await signIn(page, chattree.token);
  await send(page, "/echo **through**");
  await expect(page.getByRole("log").getByRole("strong")).toHaveText("through");
});

test("a cookie from another address of the server leads to the form", async ({
  page,
  chattree,
  serve,
  open,
}) => {
  await open();
  await page.goto(await serve(proxyTo(chattree, "", new URL(chattree.url).host)));
  await send(page, "/typed");
  await expect(page.getByRole("alert")).toContainText("another address of this server");
  await signIn(page, chattree.token);
  await expect(composer(page)).toHaveValue("/typed");
  await press(page, "Sign out");
  await expect(page.getByLabel("Token")).toBeVisible();
});
