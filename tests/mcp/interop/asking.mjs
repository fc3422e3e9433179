// Makes calls with an official TypeScript client, says "once" to every question, and prints what it saw.
// Its argument is JSON: {server: {command, args} or {url, token}, mode, calls}.
// @ts-check
import process from "node:process";

const { server, mode, calls } = JSON.parse(process.argv.at(-1) ?? "");
const info = { name: "interop", version: "1.0.0" };
const capabilities = { elicitation: { form: {} } };
const options = { timeout: 240_000 };
const requestInit = { headers: { Authorization: `Bearer ${server.token}` } };

/** @type {string[]} */
const questions = [];

/** @param {{params: {message: string}}} request */
function answer(request) {
  questions.push(request.params.message);
  return { action: /** @type {const} */ ("accept"), content: { answer: "once" } };
}

async function connectFirstGeneration() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const { ElicitRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(info, { capabilities });
  client.setRequestHandler(ElicitRequestSchema, answer);
  const transport = server.url
    ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit })
    : new StdioClientTransport(server);
  await client.connect(transport, options);
  return { client, call: (/** @type {any} */ call) => client.callTool(call, undefined, options) };
}

async function connect() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const versionNegotiation = { mode: mode === "legacy" ? mode : { pin: mode } };
  const client = new Client(info, { capabilities, versionNegotiation });
  client.setRequestHandler("elicitation/create", answer);
  const transport = server.url
    ? new StreamableHTTPClientTransport(new URL(server.url), { requestInit })
    : new StdioClientTransport(server);
  await client.connect(transport, options);
  return { client, call: (/** @type {any} */ call) => client.callTool(call, options) };
}

const { client, call } = await (mode === "sdk-1" ? connectFirstGeneration() : connect());
// A client checks results against the schemas of the tools that it has listed.
await client.listTools({}, options);
const results = [];
for (const each of calls) {
  results.push(await call(each));
}
await client.close();
process.stdout.write(JSON.stringify({ questions, results }));
