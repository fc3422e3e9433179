// The binary, with a home of its own.

import { execFileSync, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const { CHATTREE_BIN, CHATTREE_TEST_FOLDER, CHATTREE_TEST_CACHE, PATH } = process.env;

export const guest = (name) => fs.readFileSync(join(CHATTREE_TEST_FOLDER, `${name}.wasm`));

export class Chattree {
  folder = fs.mkdtempSync(join(tmpdir(), "chattree-"));
  binary = CHATTREE_BIN;
  // Without an address, a notification would look for the user's own session bus.
  env = {
    PATH,
    TZ: "UTC",
    CHATTREE_HOME: this.path("home"),
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${this.path("bus")}`,
  };
  url;
  token;
  #server;

  constructor() {
    for (const folder of [this.path("home"), CHATTREE_TEST_CACHE]) {
      fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    }
    fs.symlinkSync(CHATTREE_TEST_CACHE, this.path("home/cache"));
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content, mode) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, { mode });
    return this.path(name);
  }

  run(...args) {
    return execFileSync(this.binary, args, {
      cwd: this.folder,
      env: this.env,
      encoding: "utf8",
      stdio: "pipe",
    });
  }

  /** Runs a slash command in another process than the server's. */
  call(line) {
    return this.run("run", ...line.match(/^(\S+) (.*)/).slice(1));
  }

  /** Writes the plugin `org.example.<command>`, and gives its folder. */
  plugin(command, guestName, extra) {
    const wasm = guest(guestName);
    const manifest = {
      id: `org.example.${command}`,
      version: "1.0.0",
      name: command[0].toUpperCase() + command.slice(1),
      primaryCommand: command,
      timeoutMs: 60_000,
      maxMemoryPages: 1024,
      ...(guestName === "echo" && { entrypoint: "run", outputOffset: 0x200000 }),
      ...extra,
      wasmSha256: createHash("sha256").update(wasm).digest("hex"),
    };
    this.write(`${command}/plugin.wasm`, wasm);
    return dirname(this.write(`${command}/plugin.json`, JSON.stringify(manifest)));
  }

  /** Installs a plugin, by default with all that it declares granted. */
  add(command, guestName, extra = {}, flags = ["--grant-all"]) {
    this.run("install", this.plugin(command, guestName, extra), ...flags);
  }

  /** Installs `/echo`, whose result is its text. */
  addEcho(extra) {
    this.add("echo", "echo", { capabilities: ["ui.components"], ...extra });
  }

  /** Installs one of the repository's plugins, with its own manifest. */
  addExample(folder, guestName, flags) {
    const manifest = JSON.parse(
      fs.readFileSync(new URL(`../../../${folder}/plugin.json`, import.meta.url)),
    );
    this.add(folder.split("/")[1], guestName, { primaryCommand: undefined, ...manifest }, flags);
  }

  /** Installs the probe extension, which runs these steps as its activation. */
  addExtension(command, capabilities, steps, extra) {
    this.add(command, "guest-probe-extension", {
      capabilities,
      settings: [{ key: "activate", defaultValue: JSON.stringify(steps) }],
      contributes: { ui: [{ id: "left", slot: "statusBarLeft" }] },
      ...extra,
    });
  }

  /** Packs a plugin's folder, and gives the file. */
  pack(folder, ...flags) {
    this.run("package", folder, "--output", `${folder}.chattree-plugin`, ...flags);
    return `${folder}.chattree-plugin`;
  }

  /** Starts the server, on the port that it had before if it has run. */
  async start(...flags) {
    const listen = this.url ? new URL(this.url).host : "127.0.0.1:0";
    const args = ["serve", "--json", "--listen", listen, "--client-timeout", "600", ...flags];
    this.#server = spawn(this.binary, args, { env: this.env, stdio: ["ignore", "pipe", "ignore"] });
    const started = JSON.parse((await once(createInterface(this.#server.stdout), "line"))[0]);
    this.url = started.url;
    this.token = fs.readFileSync(started.tokenFile, "utf8").trim();
    return started;
  }

  async kill() {
    if (this.#server?.kill("SIGKILL")) await once(this.#server, "exit");
  }

  /** The answer to a request of the operator's that must succeed. */
  async api(method, path, body) {
    const headers = { Authorization: `Bearer ${this.token}`, Connection: "close" };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return text && JSON.parse(text);
  }

  /** Adds a user, and gives a new token of theirs with its id. */
  async addUser(id) {
    await this.api("PUT", `/v1/users/${encodeURIComponent(id)}`, {});
    return this.api("POST", `/v1/users/${encodeURIComponent(id)}/tokens`, {});
  }

  async remove() {
    await this.kill();
    fs.rmSync(this.folder, { recursive: true });
  }
}

/** The line that has `/echo` answer with a card. */
export const cardLine = (ui, displayText) =>
  `/echo ${JSON.stringify({ type: "ui", ui, displayText })}`;

/** The line that has the probe run these steps. */
export const probeLine = (...steps) => `/probe ${JSON.stringify(steps)}`;

/** The probe's step that ends its call with a text for the user, and the files that earlier steps made. */
export function answering(text, ...fileSteps) {
  const files = fileSteps.map((step) => ({ $step: [step, "/Ok/handle"] }));
  return ["return", { Ok: { content: { Text: text }, files, audience: "User" } }];
}

/** The probe extension's step that has one of its handlers return `value`. */
export const returning = (handler, value) => ["script", handler, [["return", { Ok: value }]]];

/** The probe's step that schedules a daily task. */
export const scheduling = (id) => [
  "scheduler.schedule",
  { id, target_action: "probe", timing: { Every: 86_400_000 } },
];

/** The probe's step that sets what it does when a task fires. */
export const onTrigger = (...steps) => ["storage.set", "on-trigger", JSON.stringify(steps)];
