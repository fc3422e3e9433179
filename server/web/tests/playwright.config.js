// tests/browser/mod.rs runs this, and sets the variables that start with CHATTREE.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));

export default {
  outputDir: join(process.env.CHATTREE_TEST_FOLDER, "results"),
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  reporter: "list",
  // These only turn a hang into a failure. A guest is slow to compile the first time.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  use: {
    actionTimeout: 60_000,
    locale: "en-GB",
    timezoneId: "UTC",
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
  projects: [
    { name: "tests", testMatch: "*.spec.js" },
    { name: "picture", testMatch: "picture.js" },
  ],
};
