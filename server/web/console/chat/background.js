// Which of the server's events the chat shows, and as what.

/** @import { EventOutcome } from "../../schemas.js" */
/** @import { HomeEvent } from "../home.js" */
/** @import { Entry } from "./entries.js" */

import { nameOf } from "../home.js";
import { currentSession } from "../session.js";

/**
 * @param {HomeEvent} event
 * @returns {Entry | undefined}
 */
export function entryFor(event) {
  if (event.type === "outcome") return outcomeEntry(event);
  // What a plugin shows in another conversation belongs there.
  if ("session" in event && event.session && event.session !== currentSession().id)
    return undefined;
  const source = "plugin" in event ? nameOf(event.plugin) : "";
  switch (event.type) {
    case "card":
      return { kind: "card", source, card: event.card };
    case "alert":
    case "notice":
      return {
        kind: "note",
        source,
        tone: event.severity,
        title: event.title,
        text: event.message,
      };
    case "notification":
      return { kind: "note", source, tone: "info", title: event.title, text: event.body };
    case "reminderDue":
      return { kind: "note", tone: "info", title: "Reminder", text: event.title };
    case "share":
      return {
        kind: "share",
        source,
        text: [event.subject, event.text].filter(Boolean).join("\n"),
        file: event.file,
      };
    case "cronMessage":
      return { kind: "note", source, tone: "info", title: "Scheduled", text: event.message };
    case "channelMessage":
      return {
        kind: "note",
        source,
        tone: "info",
        title: `${event.sender} on ${event.channel}`,
        text: event.content,
      };
    case "missed":
      return {
        kind: "remark",
        text: "Some events were missed. Activity has the latest results of tasks.",
      };
  }
}

/**
 * Most events are handled with no output, and their data is not meant for a person.
 * @param {EventOutcome} outcome
 * @returns {Entry | undefined}
 */
function outcomeEntry(outcome) {
  const { result, task } = outcome;
  const isSilent = result.type === "text" ? !result.text.trim() : result.type === "data" && !task;
  if (isSilent && !("files" in result || result.deniedCapabilities)) return undefined;
  return { kind: "result", source: outcomeTitle(outcome), result };
}

/** @param {Pick<EventOutcome, "plugin" | "task" | "topic" | "willRetry">} outcome */
export function outcomeTitle({ plugin, task, topic, willRetry }) {
  const cause = task ? `task ${task}` : `event ${topic}`;
  return `${nameOf(plugin)} · ${cause}${willRetry ? " · will be tried again" : ""}`;
}
