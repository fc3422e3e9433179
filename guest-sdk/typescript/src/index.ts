/**
 * Write Chattree plugins in TypeScript or JavaScript. This is a whole plugin, as its `src/index.ts`:
 *
 * ```ts
 * import { storage, tool } from "chattree-sdk";
 * import { z } from "zod";
 *
 * tool("greet", z.object({ name: z.string() }).describe("Greets someone."), ({ name }) => {
 *   const visits = storage.update<number>("visits", (count = 0) => count + 1);
 *   return `Hello, ${name}. This is visit ${visits}.`;
 * });
 * ```
 *
 * `chattree build` writes the tools and their schemas into `plugin.json`. The capabilities are yours
 * to declare there; each module names those that it needs. For HTTP, use `fetch()`.
 *
 * @module
 */

export * as bus from "./bus";
export * as database from "./database";
export { PluginError, type ErrorCode } from "./errors";
export * as files from "./files";
export * from "./interfaces";
export { Output } from "./output";
export * as scheduler from "./scheduler";
export * as settings from "./settings";
export * as storage from "./storage";
export { onEvent, onInstall, onUpdate, task, tool } from "./tools";
export type { Call, PluginEvent, Tool, ToolOptions } from "./tools";
export * as ui from "./ui";
export { Card, type Button } from "./ui";
