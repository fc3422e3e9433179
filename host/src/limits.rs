//! Every ceiling that the host puts on plugins.
//!
//! A manifest may ask for more time, fuel, memory or payload than the default, but never gets more
//! than the `max_` value.
//!
//! ```
//! let mut limits = chattree_host::Limits::default();
//! limits.call.max_timeout_ms = 10_000;
//! limits.storage.keys = 5_000;
//! ```

use serde::{Deserialize, Serialize};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// Declares groups of limits with each default beside its field.
macro_rules! limits {
    ($(#[$group_doc:meta] $group:ident: $name:ident { $($(#[$doc:meta])+ $field:ident: $type:ty = $default:expr,)+ })+) => {
        /// All limits, by service. Keys that a configuration file leaves out keep their default.
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        #[non_exhaustive]
        pub struct Limits {
            $(#[$group_doc] pub $group: $name,)+
        }

        $(
            #[$group_doc]
            #[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
            #[serde(default, deny_unknown_fields)]
            #[non_exhaustive]
            pub struct $name {
                $($(#[$doc])+ pub $field: $type,)+
            }

            impl Default for $name {
                fn default() -> Self {
                    Self { $($field: $default,)+ }
                }
            }
        )+
    };
}

limits! {
    /// One call of a plugin, or one callback of an extension.
    call: CallLimits {
        /// Time, with host waits and queueing, but without compiling or waiting for a person.
        default_timeout_ms: u64 = 5_000,
        /// The most time that a manifest may ask for.
        max_timeout_ms: u64 = 60_000,
        /// Fuel, which is about one unit for each instruction. Unless it is changed, this default is
        /// for legacy modules alone.
        default_fuel: u64 = 50_000_000,
        /// The default for components and commands. If none of the limits on fuel is changed, only
        /// their deadline limits them.
        default_component_fuel: Option<u64> = None,
        /// The most fuel that a manifest may ask for.
        max_fuel: u64 = 10_000_000_000,
        /// Pages of 64 KiB, over all of an instance's memories.
        default_memory_pages: u64 = 512,
        /// The default for a library, a command, or any plugin without a manifest.
        default_foreign_memory_pages: u64 = 4_096,
        /// The most pages that a legacy module may ask for.
        max_legacy_memory_pages: u64 = 1_024,
        /// The most pages that a component or a command may ask for.
        max_component_memory_pages: u64 = 4_096,
        /// The input, and the output.
        default_payload_bytes: usize = 12 * MIB,
        /// The largest payload that a manifest may ask for.
        max_payload_bytes: usize = 16 * MIB,
        /// Streams, pollables and other WASI resources held at once.
        wasi_resources: usize = 512,
        /// Cards, alerts and other host events that one call may raise.
        host_events: usize = 100,
        /// Calls of one plugin that run at once.
        running_per_plugin: usize = 64,
        /// Calls of one plugin that wait; the next is `busy`.
        queued_per_plugin: usize = 1_024,
        /// Calls of all plugins that run at once.
        running_per_host: usize = 1_024,
        /// Calls of all plugins that wait; the next is `busy`.
        queued_per_host: usize = 4_096,
        /// The inputs of one plugin's calls that wait; the next is `busy`.
        queued_bytes_per_plugin: usize = 64 * MIB,
        /// The inputs of all calls that wait; the next is `busy`.
        queued_bytes_per_host: usize = 256 * MIB,
        /// Values in a result that is parsed for a Rust caller, where each takes up to 250 bytes. Also
        /// the values in a library's arguments, and in its result.
        json_nodes: usize = 2_000_000,
        /// How long a question over HTTP or MCP waits. Silence is then a no.
        question_timeout_ms: u64 = 300_000,
    }
    /// Compiling a binary that is not installed yet. Times are estimates, made from the binary alone.
    loading: LoadingLimits {
        /// One function.
        function_ms: u64 = 10_000,
        /// The whole binary.
        total_ms: u64 = 300_000,
        /// The whole binary, however small it is when packed.
        base_ms: u64 = 3_000,
        /// What the whole binary may take beyond `base_ms`, for each KiB of its size when packed.
        ms_per_kib: u64 = 50,
    }
    /// The key-value store, for each plugin.
    storage: StorageLimits {
        /// A key's length.
        key_chars: usize = 256,
        /// A value's size, and a setting's.
        value_bytes: usize = 256 * KIB,
        /// The number of keys.
        keys: usize = 500,
        /// Keys and values together.
        total_bytes: usize = 2 * MIB,
    }
    /// Each plugin's SQLite database.
    database: DatabaseLimits {
        /// The file, and likewise temporary tables and sorts.
        file_bytes: usize = 200 * MIB,
        /// SQLite's memory for the connection.
        memory_bytes: usize = 64 * MIB,
        /// One value or row.
        value_bytes: usize = 16 * MIB,
        /// Rows from one query.
        rows: usize = 2_000,
        /// Data from one query.
        result_bytes: usize = 16 * MIB,
        /// Databases of all plugins that stay open, each with three descriptors and a page cache.
        idle_connections: usize = 16,
    }
    /// HTTP requests, through `network` or `wasi:http`.
    http: HttpLimits {
        /// A request's body.
        request_bytes: usize = 4 * MIB,
        /// A response's body, after decoding.
        response_bytes: usize = 8 * MIB,
        /// Requests of one plugin at once.
        concurrent_requests: usize = 20,
        /// A request's time.
        default_timeout_ms: u64 = 30_000,
        /// The most time that a request may ask for.
        max_timeout_ms: u64 = 60_000,
        /// Redirects followed for one request.
        redirects: usize = 5,
        /// Connections of all plugins that stay open for another request.
        idle_connections: usize = 32,
    }
    /// WebSocket connections.
    websocket: WebSocketLimits {
        /// Sockets of one plugin, handshakes included.
        sockets: usize = 10,
        /// Sockets of all plugins.
        sockets_per_host: usize = 256,
        /// One message.
        message_bytes: usize = 16 * MIB,
        /// Unread messages on a socket before the host stops reading.
        queued_messages: usize = 500,
        /// Unread data on a socket before the host stops reading.
        queued_bytes: usize = 32 * MIB,
    }
    /// Files that plugins write, pick or capture.
    files: FileLimits {
        /// One file.
        file_bytes: usize = 8 * MIB,
        /// All files of one plugin.
        total_bytes: usize = 200 * MIB,
        /// The number of one plugin's files.
        count: usize = 10_000,
        /// How long a file is kept.
        keep_days: u32 = 30,
    }
    /// The folders, hosts and variables that the user gives a plugin.
    access: AccessLimits {
        /// Folders of one plugin.
        folders: usize = 16,
        /// What one plugin may add to all of its folders. A file or a folder counts as 4 KiB more.
        folder_bytes: u64 = 1_024 * MIB as u64,
        /// Files and folders that one call has open at once.
        open_files: usize = 64,
        /// Hosts that the user has added for one plugin.
        domains: usize = 256,
        /// Variables of a plugin without a manifest.
        variables: usize = 100,
    }
    /// Background tasks, and extensions' cron jobs.
    scheduler: SchedulerLimits {
        /// Tasks of one plugin.
        tasks: usize = 25,
        /// A task's payload.
        payload_bytes: usize = 128 * KIB,
        /// The shortest time between two runs.
        min_interval_ms: u64 = 60_000,
    }
    /// The event journal and the bus.
    events: EventLimits {
        /// Undelivered events of one plugin.
        pending: usize = 1_000,
        /// Tries at delivering one event.
        attempts: u32 = 5,
        /// Outcomes of background calls kept for each plugin.
        outcomes: usize = 100,
        /// A stored outcome.
        outcome_bytes: usize = 256 * KIB,
        /// Outcomes, reminders and notifications kept for a listener that has missed them.
        replay: u32 = 1_000,
        /// A webhook's body.
        webhook_bytes: usize = 256 * KIB,
        /// A message on the bus, or from a channel.
        message_bytes: usize = 128 * KIB,
        /// What waits in memory for one receiver of events, one plugin or one extension.
        queued_bytes: usize = 32 * MIB,
        /// Messages in a chain where each one causes the next.
        depth: u8 = 8,
    }
    /// Local notifications and the hub.
    notifications: NotificationLimits {
        /// Notifications from one plugin in any hour.
        per_hour: usize = 15,
        /// A title.
        title_chars: usize = 100,
        /// A body.
        body_chars: usize = 500,
        /// An inline reply.
        reply_chars: usize = 4_000,
        /// Recent device notifications kept in memory.
        recent: usize = 100,
        /// Device notifications on show.
        active: usize = 1_000,
        /// How long an action handle works.
        action_lifetime_ms: u64 = 300_000,
    }
    /// Cards and alerts.
    cards: CardLimits {
        /// Elements in a card.
        elements: usize = 60,
        /// Items in a list, or pairs in a table.
        items: usize = 40,
        /// Buttons in a row.
        buttons: usize = 8,
        /// The title of a card, an item or an alert.
        title_chars: usize = 100,
        /// A card's subtitle.
        subtitle_chars: usize = 200,
        /// An item's subtitle.
        item_subtitle_chars: usize = 160,
        /// A badge, and the name of an icon or a style.
        badge_chars: usize = 30,
        /// A block of text, an alert, or a button's payload.
        text_chars: usize = 4_000,
        /// The label of a value or a button.
        label_chars: usize = 50,
        /// A value, a progress label, or a button's question.
        value_chars: usize = 200,
    }
    /// Notes and reminders, and the text of calendar events and contacts.
    notes: NoteLimits {
        /// A title.
        title_chars: usize = 300,
        /// A note's content, or an event's description.
        content_chars: usize = 50_000,
        /// Results of one search or listing.
        results: usize = 100,
        /// Notes, and likewise reminders, events and contacts, that one plugin has created.
        per_plugin: usize = 10_000,
    }
    /// The conversation's history.
    history: HistoryLimits {
        /// Messages when the plugin names no number.
        default_messages: usize = 10,
        /// The most messages.
        max_messages: usize = 20,
        /// One message.
        message_chars: usize = 4_000,
    }
    /// Completion, embeddings, search and the assistant.
    ai: AiLimits {
        /// A prompt.
        prompt_chars: usize = 16_000,
        /// A system prompt.
        system_prompt_chars: usize = 4_000,
        /// Tokens when the plugin names no number.
        default_tokens: usize = 512,
        /// The most tokens.
        max_tokens: usize = 2_048,
        /// Text to embed, or a document to index.
        embed_chars: usize = 50_000,
        /// Search results when the plugin names no number.
        default_results: usize = 5,
        /// The most search results.
        max_results: usize = 20,
        /// Documents of one plugin.
        documents: usize = 1_000,
        /// A document's id, and likewise its title.
        name_chars: usize = 300,
        /// The assistant's tokens in a day, unless the user sets a budget.
        assistant_daily_tokens: u64 = 2_000_000,
        /// One plugin's tokens in a day, unless the user sets a budget. By default, any number.
        plugin_daily_tokens: Option<u64> = None,
        /// The tokens of the assistant and all plugins together in a day, whatever their budgets.
        daily_tokens: Option<u64> = None,
        /// One reply of the assistant's model, from the request to its last word.
        reply_timeout_ms: u64 = 600_000,
    }
    /// Mail.
    email: EmailLimits {
        /// Messages in a listing when the plugin names no number.
        default_results: usize = 20,
        /// The most messages in a listing.
        max_results: usize = 50,
        /// A message that is read.
        read_bytes: usize = 8 * MIB,
        /// A message that is sent.
        send_bytes: usize = 4 * MIB,
        /// Recipients of one message.
        recipients: usize = 50,
        /// One exchange with a server.
        timeout_ms: u64 = 30_000,
    }
    /// The clipboard, sharing, opening, contacts and calendars.
    device: DeviceLimits {
        /// Text on the clipboard.
        clipboard_chars: usize = 102_400,
        /// Shared text.
        share_chars: usize = 32_768,
        /// An address to open.
        open_chars: usize = 8_192,
        /// Contacts from one search, and phones or addresses of one contact.
        contacts: usize = 50,
        /// Events from one query.
        calendar_events: usize = 10_000,
    }
    /// Resident extensions.
    extensions: ExtensionLimits {
        /// Tools, hooks and everything else that one extension registers.
        registrations: usize = 256,
        /// Notices that wait for one extension; more are dropped and counted.
        queued_notices: usize = 1_000,
        /// Failures in a row before an extension stays in error.
        failures: u32 = 5,
        /// The wait before the first restart. It doubles with each failure in a row.
        restart_delay_ms: u64 = 100,
        /// A description.
        description_chars: usize = 4_000,
        /// A JSON Schema.
        schema_bytes: usize = 64 * KIB,
        /// A tool's output as a hook sees it.
        hook_output_bytes: usize = 8 * KIB,
        /// One enricher's text.
        text_bytes: usize = 16 * KIB,
        /// A widget's text.
        widget_chars: usize = 200,
        /// One extension's session values, over all sessions.
        value_bytes: usize = 4 * MIB,
    }
    /// Downloads and uploads of packages.
    transfers: TransferLimits {
        /// The time in which a server must answer, and then in which each `min_bytes` must pass.
        period_ms: u64 = 30_000,
        /// A transfer that moves less than this in a period has stalled.
        min_bytes: usize = 64 * KIB,
        /// Redirects of one request.
        redirects: usize = 10,
        /// Downloads at once; others wait.
        at_once: usize = 4,
    }
    /// Plugins' logs, the audit log and the record of calls.
    log: LogLimits {
        /// One line.
        line_bytes: usize = 8 * KIB,
        /// One plugin's lines in a day.
        day_bytes: u64 = 10 * MIB as u64,
        /// How long a day's file is kept.
        keep_days: u32 = 7,
        /// Rows of the audit log; the oldest go first.
        audit_rows: u32 = 100_000,
        /// Calls on record for this home, and for each user. With 0, none is recorded.
        calls: usize = 1_000,
        /// Calls on record for all users together.
        calls_in_all: usize = 100_000,
    }
    /// The users of a server. The first three can be set for each.
    users: UserLimits {
        /// One user's calls at once, and likewise their requests.
        calls: u16 = 16,
        /// What one user's plugins may keep on the disk.
        disk_bytes: u64 = 1_024 * MIB as u64,
        /// The tokens of one user's assistant and plugins in a day.
        daily_tokens: u64 = 200_000,
        /// One user's bearer tokens.
        tokens: usize = 100,
        /// How long a home stays open after its last use.
        idle_ms: u64 = 60_000,
        /// Homes that are open at once. By default a sixteenth of the process's descriptors, up to 1,024.
        open_homes: Option<usize> = None,
    }
}
