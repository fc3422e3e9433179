// Is an identity provider on loopback, starts a server that trusts it, and calls a tool with the official
// MCP client, which is told nothing but the server's address and its own secret.
// Arguments: the binary and its home.
// @ts-check
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import process from "node:process";
import { text } from "node:stream/consumers";
import { ClientCredentialsProvider } from "@modelcontextprotocol/sdk/client/auth-extensions.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { SignJWT, exportJWK, generateKeyPair } from "jose";

const [binary, home] = process.argv.slice(-2);
const { publicKey, privateKey } = await generateKeyPair("RS256");
let resource = "";

/** @param {import("node:http").IncomingMessage} request */
async function answer(request) {
  if (request.url === "/keys") {
    return { keys: [{ ...(await exportJWK(publicKey)), kid: "1", use: "sig" }] };
  }
  if (request.url === "/token") {
    resource = new URLSearchParams(await text(request)).get("resource") ?? "";
    const claims = new SignJWT({ iss: issuer, aud: resource, sub: "ada" }).setExpirationTime("1h");
    const token = await claims.setProtectedHeader({ alg: "RS256", kid: "1" }).sign(privateKey);
    return { access_token: token, token_type: "Bearer" };
  }
  const endpoints = { authorization_endpoint: `${issuer}/authorize`, token_endpoint: `${issuer}/token` };
  return { issuer, ...endpoints, response_types_supported: ["code"] };
}

/** @param {string} host */
async function listen(host) {
  const server = createServer(async (request, response) => {
    response.setHeader("Content-Type", "application/json").end(JSON.stringify(await answer(request)));
  });
  await once(server.listen(0, host), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { server, address: `${host}:${port}` };
}

const provider = await listen("127.0.0.1");
const issuer = `http://${provider.address}`;
// The server must know its address before it starts. Nothing else takes ports of this loopback address.
const spare = await listen("127.0.0.5");
await once(spare.server.close(), "close");
const url = `http://${spare.address}`;

const token = "the-operators-own-token";
const trust = ["--jwt-issuer", issuer, "--jwt-audience", "chattree", "--jwks-url", `${issuer}/keys`];
const options = ["--json", "--home", home, "--listen", spare.address, "--public-url", url, ...trust];
const env = { ...process.env, CHATTREE_API_TOKEN: token };
const server = spawn(binary, ["serve", ...options], { env, stdio: ["ignore", "pipe", "inherit"] });
try {
  await once(server.stdout, "data");
  await fetch(`${url}/v1/users/ada`, { method: "PUT", headers: { Authorization: `Bearer ${token}` } });

  const authProvider = new ClientCredentialsProvider({ clientId: "app", clientSecret: "secret" });
  const client = new Client({ name: "interop", version: "1.0.0" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/v1/users/ada/mcp`), { authProvider }));
  const call = { name: "probe", arguments: { input: '[["count"]]' } };
  const result = /** @type {any} */ (await client.callTool(call, undefined, { timeout: 240_000 }));
  await client.close();
  process.stdout.write(JSON.stringify({ resource, text: result.content[0].text }));
} finally {
  server.kill();
  provider.server.close().closeAllConnections();
}
