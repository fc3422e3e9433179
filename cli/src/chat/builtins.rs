//! The chat's own commands, and the list of all commands.

use chattree_host::Tool;
use serde_json::json;

use super::{Chat, Next, widgets};
use crate::failure::Result;
use crate::terminal::{Screen, Table, escape, style};

#[derive(Clone, Copy)]
pub(super) enum Builtin {
    Help,
    New,
    Reply,
    Theme,
    Widgets,
    Quit,
}

const BUILTINS: [(&str, Builtin, &str); 6] = [
    ("/help", Builtin::Help, "Lists the commands"),
    ("/new", Builtin::New, "Starts a new conversation"),
    ("/reply", Builtin::Reply, "Answers a channel's message: /reply TEXT"),
    ("/theme", Builtin::Theme, "Lists themes, or picks one: /theme NAME"),
    ("/widgets", Builtin::Widgets, "Prints the widgets in full"),
    ("/quit", Builtin::Quit, "Leaves, as Ctrl-D does"),
];

const KEYS: &str = "A number presses that button of the last card. Tab completes a command, \
                    Up and Ctrl-R recall lines, and Ctrl-C cancels a call.";

pub(super) fn named(word: &str) -> Option<Builtin> {
    let word = if word == "/" { "/help" } else { word };
    BUILTINS.iter().find(|(name, ..)| word.eq_ignore_ascii_case(name)).map(|(_, it, _)| *it)
}

impl Chat<'_> {
    pub(super) async fn run_builtin(&self, builtin: Builtin, text: &str) -> Result<Next> {
        match builtin {
            Builtin::Help => self.help()?,
            Builtin::New => self.start_over().await?,
            Builtin::Reply => self.reply(text).await?,
            Builtin::Theme if text.is_empty() => self.list_themes()?,
            Builtin::Theme => self.pick_theme(text)?,
            Builtin::Widgets => widgets::print(self.console, &self.host).await?,
            Builtin::Quit => return Ok(Next::Quit),
        }
        Ok(Next::Continue)
    }

    pub(super) fn greet(&self) -> Result {
        self.show_note(match self.plugin_commands()?.is_empty() {
            true => "No plugin has a command yet. Add one with: chattree install PATH",
            false if self.model.is_some() => {
                "Write to the assistant, or type / for commands. /help has more, Ctrl-D leaves."
            }
            false => "Type / for commands, /help for more, Ctrl-D to leave.",
        });
        Ok(())
    }

    pub(super) fn refresh_commands(&self) {
        if let Some(editor) = self.console.editor() {
            // A home that cannot be read is reported by the next command.
            let mut commands = self.plugin_commands().unwrap_or_default();
            commands.extend(own_commands());
            editor.set_commands(commands);
        }
    }

    /// Each with its slash and what it does, by name.
    fn plugin_commands(&self) -> Result<Vec<(String, String)>> {
        let installed = self.host.plugins()?.into_iter().filter(|plugin| plugin.is_enabled());
        let mut commands = Vec::new();
        for id in self.dev.ids().into_iter().chain(installed.map(|plugin| plugin.id().clone())) {
            let tools = self.host.tools_of(&id)?;
            commands.extend(tools.iter().filter(|tool| tool.is_command).map(describe));
        }
        commands.retain(|(name, _)| named(name).is_none());
        // The sort is stable, so a `--dev` plugin's command stays.
        commands.sort_by(|(a, _), (b, _)| a.cmp(b));
        commands.dedup_by(|(a, _), (b, _)| a == b);
        Ok(commands)
    }

    fn help(&self) -> Result {
        let groups = [self.plugin_commands()?, own_commands().collect()];
        let to_json =
            |(name, about): &(String, String)| json!({"name": name, "description": about});
        let commands: Vec<_> = groups.iter().flatten().map(to_json).collect();
        self.console.result(&json!({"type": "commands", "commands": commands}), |screen: Screen| {
            let mut table = Table::new();
            for group in groups.iter().filter(|group| !group.is_empty()) {
                for (name, about) in group {
                    table.row([(style::ACCENT, name), (style::PLAIN, about)]);
                }
                table.row([(style::PLAIN, ""), (style::PLAIN, "")]);
            }
            [table.lines(screen), screen.lines(style::FAINT, KEYS)].concat().join("\n")
        })
    }

    async fn start_over(&self) -> Result {
        let old = self.session();
        self.conversation.borrow_mut().restart();
        self.buttons.clear();
        self.host.end_session(&old).await?;
        self.host.start_session(&self.session()).await?;
        self.show_note("This is a new conversation.");
        Ok(())
    }
}

fn own_commands() -> impl Iterator<Item = (String, String)> {
    BUILTINS.into_iter().map(|(name, _, about)| (name.to_owned(), about.to_owned()))
}

/// A description may go on for paragraphs that are meant for a model.
fn describe(tool: &Tool) -> (String, String) {
    let about = tool.description.lines().next().unwrap_or(&tool.title);
    (format!("/{}", tool.name), escape::line(about))
}
