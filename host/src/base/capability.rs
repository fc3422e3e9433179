//! The table of capabilities.

use std::fmt;
use std::str::FromStr;

use crate::base::text;
use crate::{Error, ErrorKind};

/// How much harm a capability can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// Granted by being declared.
    Normal,
    /// Needs the user's consent.
    Sensitive,
    /// Needs the user's consent, and deserves a warning.
    Critical,
}

macro_rules! capabilities {
    ($($level:ident { $($variant:ident = $name:literal $(| $alias:literal)?, $description:literal;)+ })+) => {
        /// Something that a plugin may be allowed to do.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Capability {
            $($(#[doc = concat!("`", $name, "`: ", $description, ".")] $variant,)+)+
        }

        impl Capability {
            /// Every capability, the least sensitive first.
            pub const ALL: &[Self] = &[$($(Self::$variant,)+)+];

            /// Its name in a manifest, then the other name that it may have there.
            fn names(self) -> &'static [&'static str] {
                match self { $($(Self::$variant => &[$name $(, $alias)?],)+)+ }
            }

            /// What it allows, in words that finish "This plugin wants to …".
            pub fn description(self) -> &'static str {
                match self { $($(Self::$variant => $description,)+)+ }
            }

            /// How much harm it can do.
            pub fn level(self) -> Level {
                match self { $($(Self::$variant)|+ => Level::$level,)+ }
            }
        }
    };
}

capabilities! {
    Normal {
        StoragePrivate = "storage.private", "keep its own data";
        UiComponents = "ui.components" | "ui.render", "show cards and alerts";
        ShareText = "share.text", "offer text to share";
        OpenUrl = "open.url", "open web pages";
        ClipboardWrite = "clipboard.write", "copy text to the clipboard";
    }
    Sensitive {
        NetworkHttp = "network.http", "send requests to the internet";
        NetworkWebsocket = "network.websocket", "keep live connections to the internet";
        NetworkWebhookInbound = "network.webhook_inbound", "receive webhooks from other services";
        DatabaseSql = "database.sql" | "storage.database", "keep a database of its own";
        SchedulerTask = "scheduler.task" | "scheduler.cron", "run in the background on a schedule";
        FilesPick = "files.pick", "ask you to choose a file";
        FilesRead = "files.read", "read files that you choose or that it made";
        FilesWrite = "files.write", "create files";
        NotificationsSend = "notifications.send", "send you notifications and play sounds";
        ContactsCreate = "contacts.create", "add contacts";
        ContactsUpdate = "contacts.update", "change your contacts";
        CalendarRead = "calendar.read", "read your calendars";
        CalendarCreate = "calendar.create", "add events to your calendars";
        CalendarUpdate = "calendar.update", "change events in your calendars";
        CalendarDelete = "calendar.delete", "delete events from your calendars";
        EmailRead = "email.read", "read your mail";
        EmailSend = "email.send", "send mail as you";
        ClipboardRead = "clipboard.read", "read the clipboard";
        ShareFile = "share.file", "offer files to share";
        OpenApp = "open.app", "open other apps";
        NotesRead = "chattree.notes.read", "read your notes";
        NotesSearch = "chattree.notes.search", "search your notes and read what it finds";
        NotesCreate = "chattree.notes.create", "add notes";
        NotesUpdate = "chattree.notes.update", "change your notes";
        NotesDelete = "chattree.notes.delete", "delete your notes";
        RemindersRead = "chattree.reminders.read", "read your reminders";
        RemindersCreate = "chattree.reminders.create", "add reminders";
        RemindersUpdate = "chattree.reminders.update", "change your reminders";
        RemindersDelete = "chattree.reminders.delete", "delete your reminders";
        RemindersComplete = "chattree.reminders.complete", "mark your reminders as done";
        ContextRead = "chattree.context.read", "read the whole message that calls it";
        HistoryRead = "chat.history.read", "read the recent messages of the conversation";
        AiContext = "ai.context", "send prompts to your language model";
        AiEmbeddings = "ai.embeddings", "index and search text with your embedding model";
        ToolsRegister = "tools.register", "add tools that the model can call";
        HooksSubscribe = "hooks.subscribe", "see your prompts and the input and output of every tool, other plugins' too, and block them";
        ContextEnrich = "context.enrich", "add text to the model's instructions";
        CommandsRegister = "commands.register", "add slash commands";
        BusPlugin = "bus.plugin", "take part in messaging between plugins";
        BusRead = "bus.read", "hear other plugins' messages";
        BusWrite = "bus.write", "send messages to other plugins";
        UiContribute = "ui.contribute", "show widgets, such as in the status bar";
        UiThemes = "ui.themes", "offer colour themes";
        UiOverlay = "ui.overlay", "cover the screen and read the keys that you press there";
        CronSchedule = "cron.schedule", "send the assistant messages on a schedule";
        ChannelsRegister = "channels.register", "connect another chat service to the assistant";
    }
    Critical {
        NetworkLocal = "network.local", "reach this computer and your local network";
        LocationCurrent = "location.current", "know where you are";
        CameraCapture = "camera.capture", "take photos";
        ContactsRead = "contacts.read", "read your contacts";
        NotificationsRead = "notifications.read", "see other apps' notifications as they arrive";
        NotificationsQuery = "notifications.query", "list other apps' notifications";
        NotificationsReply = "notifications.reply", "answer other apps' notifications as you";
        NotificationsAction = "notifications.action", "dismiss other apps' notifications and press their buttons";
    }
}

impl Capability {
    /// Its name, such as `network.http`.
    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    /// The capabilities that a name or a family such as `chattree.notes.*` stands for.
    pub fn matching(pattern: &str) -> Result<Vec<Self>, Error> {
        let matches = |capability: &Self| match pattern.strip_suffix('*') {
            // Wildcards ignore aliases, so that `storage.*` does not match `storage.database`.
            Some(family) => family.ends_with('.') && capability.name().starts_with(family),
            None => capability.names().contains(&pattern),
        };
        let found: Vec<_> = Self::ALL.iter().copied().filter(matches).collect();
        if found.is_empty() { Err(unknown(pattern)) } else { Ok(found) }
    }
}

fn unknown(name: &str) -> Error {
    let known = Capability::ALL.iter().flat_map(|capability| capability.names()).copied();
    let nearest = text::nearest(name, known).map_or("", |(nearest, _)| nearest);
    Error::new(
        ErrorKind::Usage,
        format!("{} is not a capability; the nearest is \"{nearest}\"", text::quoted(name)),
    )
}

impl FromStr for Capability {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL
            .iter()
            .copied()
            .find(|capability| capability.names().contains(&name))
            .ok_or_else(|| unknown(name))
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
