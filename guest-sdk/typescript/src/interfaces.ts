// The host's interfaces that need no wrapper. `bindings/` has their types and their documentation.

import * as rawAi from "chattree:plugin/ai@1.1.0";
import * as rawCalendar from "chattree:plugin/calendar@1.1.0";
import * as rawCamera from "chattree:plugin/camera@1.1.0";
import * as rawClipboard from "chattree:plugin/clipboard@1.1.0";
import * as rawContacts from "chattree:plugin/contacts@1.1.0";
import * as rawContext from "chattree:plugin/context@1.1.0";
import * as rawCore from "chattree:plugin/core@1.1.0";
import * as rawEmail from "chattree:plugin/email@1.1.0";
import * as rawLocation from "chattree:plugin/location@1.1.0";
import * as rawNotes from "chattree:plugin/notes@1.1.0";
import * as rawNotifications from "chattree:plugin/notifications@1.1.0";
import * as rawOpen from "chattree:plugin/open@1.1.0";
import * as rawReminders from "chattree:plugin/reminders@1.1.0";
import * as rawShare from "chattree:plugin/share@1.1.0";
import * as rawWebsocket from "chattree:plugin/websocket@1.1.0";

import { guarded } from "./guarded";

export const ai = guarded(rawAi);
export const calendar = guarded(rawCalendar);
export const camera = guarded(rawCamera);
export const clipboard = guarded(rawClipboard);
export const contacts = guarded(rawContacts);
export const context = guarded(rawContext);
export const core = guarded(rawCore);
export const email = guarded(rawEmail);
export const location = guarded(rawLocation);
export const notes = guarded(rawNotes);
export const notifications = guarded(rawNotifications);
export const open = guarded(rawOpen);
export const reminders = guarded(rawReminders);
export const share = guarded(rawShare);
export const websocket = guarded(rawWebsocket);
