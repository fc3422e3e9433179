// Makes the README's picture.

import { fileURLToPath } from "node:url";
import { test } from "./fixtures.js";
import { converse, furnish } from "./scene.js";

test.use({ viewport: { width: 1040, height: 640 }, deviceScaleFactor: 1.5 });

test("docs/console.png", async ({ page, chattree, model, open }) => {
  furnish(chattree);
  await open();
  await converse(page, model);
  await page.screenshot({
    path: fileURLToPath(new URL("../../../docs/console.png", import.meta.url)),
  });
});
