//! Cards, in the spelling of Chattree's reference. What a card lacks is left out, never null.

use chattree_host::ui::{self, BadgeStyle, ButtonStyle, Element};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Number, Value};

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Card {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    subtitle: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    icon: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    badge: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    badge_color: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    badge_icon: Option<String>,
    /// Show the card without the result's text.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hide_text: bool,
    elements: Vec<CardElement>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CardElement {
    Text {
        content: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String")]
        style: Option<String>,
        markdown: bool,
    },
    Badge {
        text: String,
        variant: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String")]
        icon: Option<String>,
    },
    Progress {
        #[schemars(range(min = 0, max = 100))]
        value: Number,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "String")]
        label: Option<String>,
    },
    KeyValue {
        items: Vec<KeyValue>,
    },
    List {
        items: Vec<ListItem>,
    },
    Divider,
    ButtonRow {
        buttons: Vec<Button>,
    },
    /// Show `fallback`, which is Markdown, unless you know `kind`.
    Custom {
        kind: String,
        /// Any JSON.
        #[serde(skip_serializing_if = "Value::is_null")]
        data: Value,
        fallback: String,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
struct KeyValue {
    label: String,
    value: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(inline)]
struct ListItem {
    title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "String")]
    subtitle: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Button {
    label: String,
    action: ButtonAction,
    /// The line to invoke, the address to open, or the text to copy.
    payload: String,
    variant: &'static str,
    /// Ask the user first, with this question if it is text.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("type" = ["string", "boolean"]))]
    confirm: Option<Value>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(inline)]
enum ButtonAction {
    Command,
    Url,
    Copy,
}

impl From<&ui::Card> for Card {
    fn from(card: &ui::Card) -> Self {
        let ui::Card { title, subtitle, icon, badge, hide_text, elements } = card.clone();
        Self {
            title,
            subtitle,
            icon,
            badge_color: badge.as_ref().map(|badge| badge_variant(badge.style)),
            badge_icon: badge.as_ref().and_then(|badge| badge.icon.clone()),
            badge: badge.map(|badge| badge.text),
            hide_text,
            elements: elements.into_iter().map(CardElement::from).collect(),
        }
    }
}

impl From<Element> for CardElement {
    fn from(element: Element) -> Self {
        match element {
            Element::Text(ui::TextBlock { content, style, markdown }) => {
                Self::Text { content, style, markdown }
            }
            Element::Badge(ui::Badge { text, style, icon }) => {
                Self::Badge { text, variant: badge_variant(style), icon }
            }
            Element::Progress(ui::Progress { percent, label }) => {
                // A whole number has no fraction, for clients that read an integer.
                let fractional = Number::from_f64(percent).filter(|_| percent.fract() != 0.0);
                Self::Progress { value: fractional.unwrap_or((percent as i64).into()), label }
            }
            Element::KeyValues(pairs) => {
                let pair = |ui::KeyValue { label, value }| KeyValue { label, value };
                Self::KeyValue { items: pairs.into_iter().map(pair).collect() }
            }
            Element::Items(items) => {
                let item = |ui::ListItem { title, subtitle }| ListItem { title, subtitle };
                Self::List { items: items.into_iter().map(item).collect() }
            }
            Element::Divider => Self::Divider,
            Element::Buttons(buttons) => {
                Self::ButtonRow { buttons: buttons.into_iter().map(Button::from).collect() }
            }
            Element::Custom(ui::CustomElement { kind, data, fallback }) => Self::Custom {
                kind,
                data: serde_json::from_str(&data).unwrap_or_default(),
                fallback,
            },
        }
    }
}

impl From<ui::Button> for Button {
    fn from(ui::Button { label, action, style, confirm }: ui::Button) -> Self {
        let (action, payload) = match action {
            ui::ButtonAction::Command(line) => (ButtonAction::Command, line),
            ui::ButtonAction::Url(url) => (ButtonAction::Url, url),
            ui::ButtonAction::Copy(text) => (ButtonAction::Copy, text),
        };
        let variant = match style {
            ButtonStyle::Primary => "primary",
            ButtonStyle::Secondary => "secondary",
            ButtonStyle::Danger => "danger",
            ButtonStyle::White => "white",
            ButtonStyle::Mono => "mono",
        };
        let confirm = confirm.map(|text| if text.is_empty() { true.into() } else { text.into() });
        Self { label, action, payload, variant, confirm }
    }
}

fn badge_variant(style: BadgeStyle) -> &'static str {
    match style {
        BadgeStyle::Neutral => "neutral",
        BadgeStyle::Primary => "primary",
        BadgeStyle::Info => "info",
        BadgeStyle::Success => "success",
        BadgeStyle::Warning => "warning",
        BadgeStyle::Error => "error",
        BadgeStyle::White => "white",
        BadgeStyle::Mono => "mono",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every element and style, with all of their optional parts or with none.
    fn card(optional: Option<&str>) -> ui::Card {
        use {BadgeStyle as B, ButtonStyle as S, ui::ButtonAction as A};
        let (text, maybe) = (|| "text".to_owned(), || optional.map(str::to_owned));
        let badge = |style| ui::Badge { text: text(), style, icon: maybe() };
        let button =
            |(style, action)| ui::Button { label: text(), action, style, confirm: maybe() };
        let buttons = [
            (S::Primary, A::Command(text())),
            (S::Secondary, A::Url(text())),
            (S::Danger, A::Copy(text())),
            (S::White, A::Copy(text())),
            (S::Mono, A::Copy(text())),
        ];
        let data = optional.unwrap_or("null").to_owned();
        let mut elements = vec![
            Element::Text(ui::TextBlock { content: text(), style: maybe(), markdown: true }),
            Element::Progress(ui::Progress { percent: 40.0, label: maybe() }),
            Element::Progress(ui::Progress { percent: 0.5, label: maybe() }),
            Element::KeyValues(vec![ui::KeyValue { label: text(), value: "value".into() }]),
            Element::Items(vec![ui::ListItem { title: text(), subtitle: maybe() }]),
            Element::Divider,
            Element::Buttons(buttons.map(button).into()),
            Element::Custom(ui::CustomElement { kind: text(), data, fallback: text() }),
        ];
        let styles =
            [B::Neutral, B::Primary, B::Info, B::Success, B::Warning, B::Error, B::White, B::Mono];
        elements.extend(styles.map(badge).map(Element::Badge));
        let (badge, hide_text) = (optional.map(|_| badge(B::Info)), optional.is_some());
        ui::Card { title: maybe(), subtitle: maybe(), icon: maybe(), badge, hide_text, elements }
    }

    #[test]
    fn a_card_is_written_as_the_host_stores_it() {
        for card in [None, Some(""), Some("[1]")].map(card) {
            let written = serde_json::to_string(&Card::from(&card)).unwrap();
            assert_eq!(written, ui::card_to_json(&card).to_string());
        }
    }
}
