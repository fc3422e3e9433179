// The session that this tab's calls belong to. Their events and questions carry its id.

const newId = () => `web-${crypto.getRandomValues(new BigUint64Array(1))[0].toString(16)}`;

/** Each load of the page has a new one, since leaving ended the last, and a duplicated tab must not share it. */
let id = newId();

export const currentSession = () => ({ id, channel: "web" });

export function renewSession() {
  id = newId();
}
