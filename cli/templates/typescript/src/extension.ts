import { tool } from "chattree-sdk";
import { enricher, hook } from "chattree-sdk/extension";
import { z } from "zod";

// An extension stays resident, so its variables last from call to call.
let greeted = 0;

const Greet = z.object({ name: z.string().default("World") }).describe("Greets whoever is named.");

tool("{{command}}", Greet, ({ name }) => {
  greeted += 1;
  return `Hello, ${name}`;
});

hook("PreToolUse", () => ({ deny: "No shell commands." }), { matcher: "shell*" });

enricher("greetings", () => `Greetings so far: ${greeted}`);
