// Starts the console.

import { sharedStyles } from "../card/styles.js";
import { access, useHomeOf } from "./api.js";
import { Conversation } from "./chat/conversation.js";
import { coalesced, follow, home, onEvent } from "./home.js";
import { askForToken, currentLogin, requireLogin } from "./login.js";
import { show } from "./page.js";
import { Shell } from "./shell.js";

// A new link to an open console changes only the fragment.
window.addEventListener(
  "hashchange",
  () => location.hash.startsWith("#code=") && location.reload(),
);

document.adoptedStyleSheets = [sharedStyles];
home.login = await requireLogin();
useHomeOf(home.login.user);

const conversation = new Conversation();
const shell = new Shell(conversation);
show(() => shell.template());

// The cookie may have expired, another tab may have signed in as someone else, and a server that has
// restarted may have a model now.
const checkLogin = coalesced(async () => {
  const login = await currentLogin().catch(() => home.login);
  if (login?.user === home.login.user) return void (home.login = login);
  if (!login) await askForToken("you are no longer signed in; enter a token to go on");
  location.reload();
});
access.addEventListener("refused", checkLogin);
access.addEventListener("misplaced", async () => {
  await askForToken(
    "you signed in at another address of this server; enter a token to use this one",
  );
  location.reload();
});
onEvent(({ type }) => type === "connected" && checkLogin());
follow(conversation.saved);
