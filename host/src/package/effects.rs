//! What calling a tool can do, as far as its plugin's capabilities tell.

use super::manifest::ToolAnnotations;
use crate::Capability;
use crate::base::CapabilitySet;

/// The most that a call of a tool can do. All tools of a plugin run in the same code, so this
/// follows from every capability that the plugin declares and the user has not revoked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// It can change nothing, not even its own data.
    pub is_read_only: bool,
    /// It can change or delete what is not its own.
    pub is_destructive: bool,
    /// It can reach the network, other apps or other plugins.
    pub is_open_world: bool,
    /// It can send or change something beyond its own data, so the user approves a model's calls.
    pub needs_approval: bool,
}

/// Each counts as including those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Reads,
    ChangesOwnData,
    Adds,
    Changes,
    Outside,
}

fn reach(capability: Capability) -> Reach {
    use Capability::*;
    match capability {
        UiComponents
        | UiContribute
        | UiThemes
        | UiOverlay
        | ShareText
        | ShareFile
        | FilesPick
        | FilesRead
        | CalendarRead
        | ContactsRead
        | ClipboardRead
        | LocationCurrent
        | NotesRead
        | NotesSearch
        | RemindersRead
        | NotificationsRead
        | NotificationsQuery
        | ContextRead
        | HistoryRead
        | AiContext
        | NetworkWebhookInbound
        | BusPlugin
        | BusRead
        | ToolsRegister
        | CommandsRegister
        | HooksSubscribe
        | ContextEnrich => Reach::Reads,
        StoragePrivate | DatabaseSql | FilesWrite | SchedulerTask | AiEmbeddings => {
            Reach::ChangesOwnData
        }
        ContactsCreate | CalendarCreate | NotesCreate | RemindersCreate | NotificationsSend
        | CameraCapture => Reach::Adds,
        ContactsUpdate | CalendarUpdate | CalendarDelete | NotesUpdate | NotesDelete
        | RemindersUpdate | RemindersDelete | RemindersComplete | ClipboardWrite => Reach::Changes,
        // Reading mail counts, since the plugin names the server.
        NetworkHttp | NetworkWebsocket | NetworkLocal | EmailRead | EmailSend | OpenUrl
        | OpenApp | BusWrite | CronSchedule | ChannelsRegister | NotificationsReply
        | NotificationsAction => Reach::Outside,
    }
}

impl Effects {
    /// A manifest's annotations count only where they are more cautious than its capabilities.
    pub(crate) fn of(capabilities: CapabilitySet, claimed: ToolAnnotations) -> Self {
        let reach = capabilities.iter().map(reach).max().unwrap_or(Reach::Reads);
        let is_destructive = reach >= Reach::Changes || claimed.destructive_hint == Some(true);
        let is_open_world = reach == Reach::Outside || claimed.open_world_hint == Some(true);
        let may_write = is_destructive || claimed.read_only_hint == Some(false);
        Self {
            is_read_only: reach == Reach::Reads && !may_write,
            needs_approval: reach >= Reach::Adds || is_destructive || is_open_world,
            is_destructive,
            is_open_world,
        }
    }

    /// The keys of the annotations that claim less than this.
    pub(super) fn contradicted(
        self,
        claimed: ToolAnnotations,
    ) -> impl Iterator<Item = &'static str> {
        [
            ("readOnlyHint", claimed.read_only_hint, self.is_read_only),
            ("destructiveHint", claimed.destructive_hint, self.is_destructive),
            ("openWorldHint", claimed.open_world_hint, self.is_open_world),
        ]
        .into_iter()
        .filter_map(|(key, claimed, actual)| (claimed == Some(!actual)).then_some(key))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(capabilities: &[Capability], claimed: &str) -> [bool; 4] {
        let claimed = serde_json::from_str(claimed).unwrap();
        let it = Effects::of(CapabilitySet::of(capabilities), claimed);
        [it.is_read_only, it.is_destructive, it.is_open_world, it.needs_approval]
    }

    #[test]
    fn effects_follow_the_farthest_capability() {
        use Capability::*;
        assert_eq!(flags(&[NotesRead, UiComponents], "{}"), [true, false, false, false]);
        assert_eq!(flags(&[NotesRead, StoragePrivate], "{}"), [false, false, false, false]);
        assert_eq!(flags(&[NotesCreate], "{}"), [false, false, false, true]);
        assert_eq!(flags(&[NotesDelete], "{}"), [false, true, false, true]);
        assert_eq!(flags(&[NotesRead, OpenUrl], "{}"), [false, true, true, true]);
    }

    #[test]
    fn annotations_can_only_add_caution() {
        let bold = r#"{"readOnlyHint": true, "destructiveHint": false, "openWorldHint": false}"#;
        assert_eq!(flags(&[Capability::NetworkHttp], bold), [false, true, true, true]);
        assert_eq!(flags(&[], r#"{"destructiveHint": true}"#), [false, true, false, true]);
        assert_eq!(flags(&[], r#"{"readOnlyHint": false}"#), [false, false, false, false]);
    }
}
