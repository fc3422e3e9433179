import { storage, tool } from "chattree-sdk";
import { z } from "zod";

const Greet = z
  .object({ name: z.string().optional() })
  .describe("Greets whoever is named, or else whoever was named last.");

tool("{{command}}", Greet, ({ name }) => {
  if (name) storage.set("name", name);
  return `Hello, ${storage.get("name") ?? "World"}`;
});
