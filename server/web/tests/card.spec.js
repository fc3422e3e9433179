// <chattree-card> in somebody else's page.

import { EVERYTHING, withButtons } from "./cards.js";
import { PNG, expect, expectAccessible, press, test } from "./fixtures.js";

/** Loads a page of another origin, which sets the card before the element is defined. */
async function embed({ page, chattree, serve }, card) {
  await chattree.start();
  const url = await serve((_, response) => {
    response.setHeader(
      "content-security-policy",
      `default-src 'none'; img-src * data:; script-src ${chattree.url}`,
    );
    response.end(
      "<!doctype html><html lang=en><title>App</title><main><chattree-card></chattree-card></main>",
    );
  });
  await page.goto(url);
  await page.evaluate((card) => {
    document.querySelector("chattree-card").card = card;
    window.presses = [];
    document.addEventListener("chattree-press", (it) => window.presses.push(it.detail));
  }, card);
  await page.addScriptTag({ url: `${chattree.url}/chattree-card.js`, type: "module" });
  return page.locator("chattree-card");
}

test("it draws every element, in light and dark and in a page's colours", async ({
  page,
  chattree,
  serve,
}) => {
  const card = await embed({ page, chattree, serve }, EVERYTHING);
  await expect(card).toMatchAriaSnapshot(`
    - group "Trip to Lisbon":
      - heading "Trip to Lisbon"
      - paragraph: In the style title
      - table
      - progressbar "Packing"
      - term: Flight
      - definition: TP 1351
      - separator
      - list:
        - listitem: Passport In the top drawer
      - paragraph:
        - emphasis: No map here
      - button "danger"
  `);
  await expect(card.locator("svg")).toHaveCount(["calendar", "check", "note", "alarm"].length);
  await expect(card.locator(".badge", { hasText: "info" })).toHaveText("🌧️info");
  await expect(card.getByRole("cell", { name: "80" })).toHaveAttribute("align", "right");
  const colours = (all) => new Set(all.map((it) => getComputedStyle(it).background)).size;
  expect(await card.locator(".badge").evaluateAll(colours)).toBe(8);

  await expect(card.getByRole("group")).toHaveCSS("background-color", "rgb(255, 255, 255)");
  await expectAccessible(page);
  await card.evaluate((it) => it.setAttribute("theme", "dark"));
  await expect(card.getByRole("group")).toHaveCSS("background-color", "rgb(29, 33, 36)");
  await expectAccessible(page);
  await page.evaluate(() => document.body.style.setProperty("--chattree-accent", "rgb(1, 2, 3)"));
  await expect(card.getByRole("button", { name: "primary" })).toHaveCSS(
    "background-color",
    "rgb(1, 2, 3)",
  );
});

test("a command is reported once it is confirmed, by keyboard alone", async ({
  page,
  chattree,
  serve,
}) => {
  const button = {
    label: "Undo",
    action: "command",
    payload: "/tally \u202eadd\u3164",
    confirm: "Truly?",
  };
  const card = await embed({ page, chattree, serve }, withButtons(button));
  const type = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await type("Tab", "Enter", "Enter");
  await expect(card.getByRole("alertdialog", { name: "Truly?" })).toContainText(
    "/tally \\u{202e}add\\u{3164}",
  );
  await expectAccessible(page);
  await type("Escape");
  await expect(card.getByRole("button", { name: "Undo" })).toBeFocused();
  expect(await page.evaluate("presses")).toEqual([]);
  await type("Enter", "Tab", "Enter");
  expect(await page.evaluate("presses")).toEqual([
    { label: "Undo", action: "command", payload: button.payload },
  ]);

  await card.evaluate((it) => (it.disabled = true));
  await type("Enter");
  await expect(card.getByRole("alertdialog")).toHaveCount(0);
});

test("it opens addresses and copies text, unless the page prevents that", async ({
  page,
  context,
  chattree,
  serve,
}) => {
  const site = await serve((_, response) => response.end("there"));
  const card = await embed(
    { page, chattree, serve },
    withButtons(
      { label: "Visit", action: "url", payload: site },
      { label: "Run", action: "url", payload: "javascript:alert(1)" },
      { label: "Code", action: "copy", payload: "TP-9XK2" },
    ),
  );
  await expect(card.getByRole("button")).toHaveText(["Visit", "Code"]);
  const [tab] = await Promise.all([context.waitForEvent("page"), press(card, "Visit")]);
  await expect(tab).toHaveURL(site);
  expect(await tab.evaluate("[window.opener, document.referrer]")).toEqual([null, ""]);
  await tab.close();

  await context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await press(card, "Code");
  await expect(card.getByRole("status")).toHaveText("Copied.");
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe("TP-9XK2");
  await page.evaluate(() => {
    document.addEventListener("chattree-press", (it) => it.preventDefault());
    return navigator.clipboard.writeText("mine");
  });
  await press(card, "Code");
  expect(await page.evaluate("navigator.clipboard.readText()")).toBe("mine");
});

test("a remote picture is fetched only on a click, and a link only leads to the web or to mail", async ({
  page,
  chattree,
  serve,
}) => {
  const fetched = [];
  const site = await serve((request, response) => {
    fetched.push([request.url, request.headers.referer]);
    response.end(request.url === "/map.png" ? PNG : "no picture");
  });
  const inline = `data:image/png;base64,${PNG.toString("base64")}`;
  const refused = [
    "javascript:alert(1)",
    "JaVaScRiPt&#58;alert(1)",
    inline,
    "/v1/plugins",
    "//a.example",
    "tel:1",
    "file:///etc",
  ];
  const content = [
    `![Map](${site}/map.png) ![Other](${site}/other) ![Dot](${inline}) ![Own](/v1/events)`,
    `<img src="${site}/html"> notes.md`,
    ...[`${site}/page`, "mailto:a@b.example", ...refused].map((it) => `[link](${it})`),
  ].join("\n\n");
  const card = await embed(
    { page, chattree, serve },
    { elements: [{ type: "text", content, markdown: true }] },
  );
  await expect(card.getByRole("img", { name: "Dot" })).toHaveJSProperty("naturalWidth", 2);
  const links = await card.getByRole("link").evaluateAll((all) => all.map((it) => it.href));
  expect(links).toEqual([`${site}/html`, `${site}/page`, "mailto:a@b.example"]);
  await expect(card.getByRole("button")).toHaveCount(2);
  expect(fetched).toEqual([]);

  await card.getByRole("button", { name: "Map: load the picture from 127.0.0.1" }).click();
  await expect(card.getByRole("img", { name: "Map" })).toHaveJSProperty("naturalWidth", 2);
  expect(fetched).toEqual([["/map.png", undefined]]);
  await card.getByRole("button", { name: "Other" }).click();
  await expect(card.getByRole("link", { name: "Open it" })).toHaveAttribute(
    "href",
    `${site}/other`,
  );
});
