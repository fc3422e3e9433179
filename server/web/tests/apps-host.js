// Runs in the browser: an MCP client that shows a view, made of the MCP Apps SDK's own host bridge.

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import {
  AppBridge,
  PostMessageTransport,
  RESOURCE_MIME_TYPE,
  getToolUiResourceUri,
} from "@modelcontextprotocol/ext-apps/app-bridge";

/** What the extension lays down for a view that asks for no domains. */
const POLICY =
  "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'none'";

window.heard = [];

window.showTool = async (token, name, args) => {
  const info = { name: "test", version: "1" };
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [RESOURCE_MIME_TYPE] } };
  const client = new Client(info, { capabilities: { extensions } });
  const requestInit = { headers: { Authorization: `Bearer ${token}` } };
  await client.connect(
    new StreamableHTTPClientTransport(new URL("/v1/mcp", location), { requestInit }),
  );
  const tool = (await client.listTools()).tools.find((it) => it.name === name);
  const [view] = (await client.readResource({ uri: getToolUiResourceUri(tool) })).contents;

  const frame = document.createElement("iframe");
  Object.assign(frame, { title: "View", width: 500, height: 1, sandbox: "allow-scripts" });
  document.body.append(frame);
  const abilities = {
    serverTools: {},
    openLinks: {},
    message: { text: {} },
    updateModelContext: { text: {} },
  };
  const bridge = (window.bridge = new AppBridge(client, info, abilities, {
    hostContext: { theme: "light" },
  }));
  const hear = (kind) => async (params) => (window.heard.push({ [kind]: params }), {});
  Object.assign(bridge, {
    onopenlink: hear("link"),
    onmessage: hear("message"),
    onupdatemodelcontext: hear("context"),
  });
  bridge.onsizechange = ({ height }) => (frame.height = height);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = view.text.replace(
    "<head>",
    `<head><meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
  );
  await initialized;
  await bridge.sendToolInput({ arguments: args });
  await bridge.sendToolResult(await client.callTool({ name, arguments: args }));
};
