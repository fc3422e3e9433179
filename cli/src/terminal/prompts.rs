//! Questions to the person at the terminal, and the providers that ask them.

use std::path::PathBuf;

use async_trait::async_trait;
use chattree_host::providers::{Consent, ConsentProvider, FilePicker, Providers};
use chattree_host::{Caller, Capability, Json, ServiceError};

use super::{Console, Turn, capabilities, escape, output, style};

/// Consent and files come from the terminal if there is one. Otherwise nobody is asked.
pub(crate) fn add_providers(console: &Console, providers: Providers) -> Providers {
    match console.can_ask() {
        true => providers
            .consent(TerminalPrompts(console.clone()))
            .picker(TerminalPrompts(console.clone())),
        false => providers,
    }
}

/// Asks until the answer is one of the words or its first letter; none at the end of input.
pub(crate) async fn choose<T: Copy>(
    console: &Console,
    question: &str,
    choices: &[(&str, T)],
) -> Option<T> {
    let screen = console.stderr();
    let spell = |(word, _): &(&str, T)| {
        let (initial, rest) = word.split_at(1);
        format!("[{}]{rest}", screen.paint(style::ACCENT.bold(), initial))
    };
    let words: Vec<_> = choices.iter().map(spell).collect();
    let prompt = format!("{} {}: ", screen.paint(style::STRONG, question), words.join(", "));
    loop {
        let answer = console.ask(&prompt).await?.to_lowercase();
        let is_meant = |word: &str| answer == word || answer == word[..1];
        if let Some((_, choice)) = choices.iter().find(|(word, _)| is_meant(word)) {
            return Some(*choice);
        }
    }
}

pub(crate) async fn go_ahead(console: &Console) -> bool {
    choose(console, "Go ahead?", &[("yes", true), ("no", false)]).await.unwrap_or(false)
}

struct TerminalPrompts(Console);

impl TerminalPrompts {
    /// Starts a question, which has the keyboard until the turn is dropped.
    async fn introduce(&self, text: &str) -> Turn<'_> {
        let turn = self.0.keyboard().request().await;
        // What the plugin showed before it asked is still queued, and belongs above the question.
        tokio::task::yield_now().await;
        self.0.note(text);
        turn
    }

    async fn quote(&self, caller: &Caller, text: &str) -> Turn<'_> {
        let text = escape::line(&format!("{} {text}", who(caller)));
        self.introduce(&self.0.stderr().lines(style::STRONG, &text).join("\n")).await
    }
}

/// With the id, since a plugin can take any name.
fn who(caller: &Caller) -> String {
    let id = caller.plugin_id();
    format!("{} ({})", caller.plugin_name(), id.split_once('@').map_or(id.as_str(), |(id, _)| id))
}

#[async_trait]
impl ConsentProvider for TerminalPrompts {
    async fn request(&self, caller: &Caller, wanted: &[Capability], _action: &str) -> Consent {
        let request = capabilities::request(self.0.stderr(), &who(caller), wanted, None);
        let _turn = self.introduce(&request).await;
        let choices = [
            ("once", Consent::Once),
            ("always", Consent::Always),
            ("no", Consent::NotNow),
            ("block", Consent::Never),
        ];
        choose(&self.0, "Allow?", &choices).await.unwrap_or(Consent::NotNow)
    }

    async fn confirm(&self, caller: &Caller, question: &str) -> bool {
        let _turn = self.quote(caller, &format!("asks: {question}")).await;
        go_ahead(&self.0).await
    }

    async fn approve(&self, caller: &Caller, tool: &str, arguments: &Json) -> Consent {
        let heading =
            escape::line(&format!("The assistant wants to call {tool} of {} with:", who(caller)));
        let heading = self.0.stderr().lines(style::STRONG, &heading).join("\n");
        let arguments = escape::json_in_full(&output::json(arguments.as_str(), true));
        let _turn = self.introduce(&format!("{heading}\n{arguments}")).await;
        let choices =
            [("once", Consent::Once), ("always", Consent::Always), ("no", Consent::NotNow)];
        choose(&self.0, "Allow?", &choices).await.unwrap_or(Consent::NotNow)
    }
}

#[async_trait]
impl FilePicker for TerminalPrompts {
    async fn pick(
        &self,
        caller: &Caller,
        title: Option<&str>,
        extensions: &[String],
    ) -> Result<Option<PathBuf>, ServiceError> {
        let kinds = match extensions {
            [] => String::new(),
            _ => format!(" (.{})", extensions.join(", .")),
        };
        let title = title.map(|title| format!(": {title}")).unwrap_or_default();
        let _turn = self.quote(caller, &format!("asks for a file{kinds}{title}")).await;
        loop {
            let answer = self.0.ask("Path, or Enter to cancel: ").await.unwrap_or_default();
            if answer.is_empty() {
                return Ok(None);
            }
            match typed_path(&answer) {
                Some(path) => return Ok(Some(path)),
                None => self.0.warn(&format!("{answer} is not a file")),
            }
        }
    }
}

/// No shell has seen the answer, so `~` and the quotes around a dropped file are still in it.
fn typed_path(answer: &str) -> Option<PathBuf> {
    let bare = answer.trim_matches(['\'', '"']);
    let in_home = bare.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    [answer.into(), bare.into()].into_iter().chain(in_home).find(|path: &PathBuf| path.is_file())
}
