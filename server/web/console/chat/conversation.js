// Sends what the user types, to a plugin or to the assistant, and records what comes back.

/** @import { ChatEvent, ChatMessage, Decision, Output } from "../../schemas.js" */
/** @import { Entry } from "./entries.js" */

import { ApiError, describe, failureOf, request, stream } from "../api.js";
import { home, nameOf, onEvent } from "../home.js";
import { textOf } from "../output.js";
import { drawNow, redraw } from "../page.js";
import { currentSession, renewSession } from "../session.js";
import { entryFor } from "./background.js";
import { callAndResult, history, message, newest, typedCommand } from "./messages.js";
import { load, newestWithin, save } from "./saved.js";

const MAX_ENTRIES = 200;
/** Room for a few results of the largest size. */
const MAX_TRANSCRIPT_CHARS = 100_000_000;
const ENDINGS = new Map([
  ["stepLimit", "The assistant has reached its limit of steps. Tell it to go on."],
  ["cutShort", "The answer was cut short. Tell the assistant to go on."],
]);

export class Conversation {
  saved = load();
  /** Whether something has been added since the chat was last drawn. */
  hasNews = false;
  /** @type {AbortController | undefined} */
  #running;
  /** Lines are answered one at a time, in the order in which they were sent. */
  #queue = Promise.resolve();
  #hasStarted = false;

  constructor() {
    // The page was closed while these ran, which cancelled them.
    this.#stopCalls();
    onEvent((event) => {
      // A server that has restarted has no session.
      if (event.type === "disconnected") this.#hasStarted = false;
      const entry = entryFor(event);
      if (entry) this.#add(entry);
    });
    // Otherwise the browser breaks the request off, which looks like a server that has gone.
    window.addEventListener("beforeunload", () => this.stop());
    window.addEventListener("pagehide", () => this.#endSession());
    document.addEventListener("visibilitychange", () => document.hidden && save(this.saved));
  }

  get isBusy() {
    return this.#running !== undefined;
  }

  stop() {
    this.#running?.abort();
  }

  /** A line that is sent meanwhile goes to the new conversation. */
  restart() {
    this.stop();
    return (this.#queue = this.#queue.then(async () => {
      await this.#endSession();
      renewSession();
      Object.assign(this.saved, { entries: [], messages: [] });
      redraw();
    }));
  }

  /**
   * Gives whether the line was answered or stopped. If not, the transcript says why.
   * @param {string} line
   */
  send(line) {
    const answered = this.#queue.then(() => this.#answer(line.trim().toWellFormed()));
    this.#queue = answered.then(() => {});
    return answered;
  }

  /** @param {string} line */
  async #answer(line) {
    const { signal } = (this.#running = new AbortController());
    const { key } = this.#add({ kind: "user", text: line });
    drawNow();
    try {
      if (!this.#hasStarted) await this.#fire("SessionStart", {}, signal);
      this.#hasStarted = true;
      await (line.startsWith("/") ? this.#command(line, key, signal) : this.#turn(line, signal));
      return true;
    } catch (error) {
      this.#add(
        signal.aborted
          ? { kind: "remark", text: "Stopped." }
          : { kind: "result", result: failureOf(error) },
      );
      return signal.aborted;
    } finally {
      this.#stopCalls();
      this.#running = undefined;
      redraw();
    }
  }

  /**
   * `/v1/invoke` fires only a tool's own hooks, so the others are fired here.
   * @param {string} line
   * @param {number} serial
   * @param {AbortSignal} signal
   */
  async #command(line, serial, signal) {
    const session = {
      ...currentSession(),
      message: { role: "user", content: line },
      history: history(this.saved.messages),
    };
    const verdict = await this.#fire("UserPromptSubmit", { session, prompt: line }, signal);
    if (verdict.decision === "deny") {
      throw new Error(`${nameOf(verdict.plugin)} has stopped this message: ${verdict.reason}`);
    }
    try {
      /** @type {Output} */
      const result = await request("POST", "/invoke", {
        body: { line, ask: true, session },
        signal,
      });
      this.#add({ kind: "result", result });
      this.#record(typedCommand(line, textOf(result), serial));
    } finally {
      // The command has ended, whatever comes of this.
      this.#fire("AgentStop", { session }).catch(() => {});
    }
  }

  /**
   * @param {string} line
   * @param {AbortSignal} signal
   */
  async #turn(line, signal) {
    if (!home.login.hasModel) {
      throw new Error(
        "there is no model to talk to, so only commands work here; type / to see them",
      );
    }
    const asked = message("user", line);
    const body = { messages: [...this.saved.messages, asked], session: currentSession() };
    /** @type {ChatMessage[]} */
    const calls = [];
    /** @type {Extract<Entry, { kind: "assistant" }> | undefined} */
    let answer;
    let isDone = false;
    const onTurnEvent = (/** @type {ChatEvent} */ event) => {
      if (event.type === "text") {
        (answer ??= this.#add({ kind: "assistant", text: "" })).text += event.text;
      } else if (event.type === "toolCall") {
        answer = undefined;
        this.#add({ kind: "call", call: event, isRunning: true });
      } else if (event.type === "toolResult") {
        calls.push(...this.#finishCall(event));
      } else if (event.type === "failed") {
        throw new ApiError(event.failure, 200);
      } else if (event.type === "done") {
        [this.saved.messages, isDone] = [event.messages, true];
        const text = ENDINGS.get(event.ending);
        if (text) this.#add({ kind: "remark", text });
      }
      redraw();
    };
    try {
      await stream("POST", "/chat", { body, signal }, onTurnEvent);
      if (!isDone)
        throw new Error("the server stopped before the answer was complete; send it again");
    } finally {
      // The model must know what it has already done, or it would do it again.
      if (!isDone && calls.length > 0) this.#record([asked, ...calls]);
    }
  }

  /** @param {Extract<ChatEvent, { type: "toolResult" }>} event */
  #finishCall(event) {
    const { output, failure } = event;
    const entry = this.saved.entries.find(
      (it) => it.kind === "call" && it.isRunning && it.call.id === event.id,
    );
    if (entry) Object.assign(entry, { isRunning: false, result: output ?? failure });
    return callAndResult(event, output ? textOf(output) : failure ? describe(failure) : "");
  }

  #stopCalls() {
    for (const entry of this.saved.entries) if (entry.kind === "call") entry.isRunning = false;
  }

  /** @param {ChatMessage[]} messages */
  #record(messages) {
    this.saved.messages = newest([...this.saved.messages, ...messages]);
  }

  /**
   * @template {Entry} T
   * @param {T} entry
   */
  #add(entry) {
    const { entries } = this.saved;
    const added = { ...entry, key: (entries.at(-1)?.key ?? 0) + 1 };
    entries.push(added);
    this.saved.entries = newestWithin(entries.slice(-MAX_ENTRIES), MAX_TRANSCRIPT_CHARS);
    this.hasNews = true;
    redraw();
    return added;
  }

  /**
   * @param {string} hook
   * @param {object} facts
   * @param {AbortSignal} [signal]
   * @returns {Promise<Decision>}
   */
  #fire(hook, facts, signal) {
    const body = { session: currentSession(), ...facts };
    return request("POST", `/hooks/${hook}`, { body, signal, keepalive: hook === "SessionEnd" });
  }

  /** This frees what extensions keep for the session. A server that is away has lost that anyway. */
  async #endSession() {
    if (!this.#hasStarted) return;
    this.#hasStarted = false;
    await this.#fire("SessionEnd", {}).catch(() => {});
  }
}
