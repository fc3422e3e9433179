// Lists the tools of `chattree mcp` with the official client, makes calls, and prints what it saw.
// Arguments: the binary, its home, and the calls as JSON.
// @ts-check
import process from "node:process";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [command, home, calls] = process.argv.slice(-3);
const options = { timeout: 240_000 };

const client = new Client({ name: "interop", version: "1.0.0" });
await client.connect(new StdioClientTransport({ command, args: ["mcp", "--home", home] }), options);
const { tools } = await client.listTools({}, options);
const results = [];
for (const call of JSON.parse(calls)) {
  results.push(await client.callTool(call, undefined, options));
}
await client.close();
process.stdout.write(JSON.stringify({ tools: tools.map((tool) => tool.name), results }));
