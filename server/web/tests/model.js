// A model that streams what a test tells it to.

import { json } from "node:stream/consumers";

export class Model {
  /** The body of each request. */
  asked = [];
  #replies = [];

  /** One piece of text for each argument. At a promise it waits. */
  says(...pieces) {
    this.#replies.push({
      deltas: pieces.map((it) => (it.then ? it : { content: it })),
      ending: "stop",
    });
    return this;
  }

  calls(name, args) {
    const call = {
      index: 0,
      id: `call${this.#replies.length}`,
      function: { name, arguments: JSON.stringify(args) },
    };
    this.#replies.push({ deltas: [{ tool_calls: [call] }], ending: "tool_calls" });
    return this;
  }

  fails(message) {
    this.#replies.push({ message });
    return this;
  }

  async answer(request, response) {
    const { deltas, ending, message } = this.#replies[this.asked.push(await json(request)) - 1];
    if (message) return response.writeHead(400).end(JSON.stringify({ error: { message } }));
    const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const delta of deltas) {
      if (delta.then) await delta;
      else send({ delta });
    }
    send({ delta: {}, finish_reason: ending });
    response.end("data: [DONE]\n\n");
  }
}
