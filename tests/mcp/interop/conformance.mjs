// Runs scenarios of the conformance suite, and prints their checks as [[status, id, scenario]].
// Its argument is JSON: {address, token, scenarios: [[version, name]]}.
// @ts-check
import { execFile } from "node:child_process";
import { once } from "node:events";
import http from "node:http";
import process from "node:process";
import { promisify, stripVTControlCharacters } from "node:util";

const { address, token, scenarios } = JSON.parse(process.argv.at(-1) ?? "");

// The suite cannot send a token. So it goes through a proxy that adds one, and strips a prefix.
const proxy = http.createServer((request, response) => {
  const headers = { ...request.headers, authorization: `Bearer ${token}` };
  const url = `http://${address}${request.url?.replace("/plugins", "")}`;
  const onward = http.request(url, { method: request.method, headers }, (answer) => {
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    answer.pipe(response);
  });
  onward.on("error", () => response.destroy());
  response.on("close", () => onward.destroy());
  request.pipe(onward);
});
await once(proxy.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());

const checks = [];
for (const [version, name] of scenarios) {
  const url = `http://127.0.0.1:${port}/plugins/v1/mcp`;
  const args = ["server", "--url", url, "--spec-version", version, "--scenario", name];
  const run = promisify(execFile)(process.execPath, ["node_modules/.bin/conformance", ...args]);
  const report = stripVTControlCharacters((await run.catch((failed) => failed)).stdout);
  const found = [...report.matchAll(/^\S+ \[(\S+) *\] ([A-Z]+) /gm)];
  if (found.length === 0) throw new Error(`${name} ran no check:\n${report}`);
  checks.push(...found.map(([, id, status]) => [status, id, `${version} ${name}`]));
}
proxy.close().closeAllConnections();
process.stdout.write(JSON.stringify(checks));
