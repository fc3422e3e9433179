//! Cards and alerts. A single pass over a card both cuts it to the limits and lists the violations.

use std::fmt::Arguments;

use chattree_wit::host::ui::{Alert, Badge, Button, ButtonAction, Card, Element};

use super::{Dependencies, Result, Service, bind};
use crate::base::{check, text};
use crate::events::EventSender;
use crate::limits::CardLimits;
use crate::{Caller, HostEvent};

bind!(ui {
    async fn render(card: Card) -> Result<Card> = [UiComponents];
    async fn show_alert(alert: Alert) -> Result<Alert> = [UiComponents];
    sync fn validate(card: Card) -> Result<Vec<String>> = [UiComponents];
});

pub(crate) struct Ui {
    events: EventSender,
    limits: CardLimits,
}

impl Service for Ui {
    fn new(dependencies: &Dependencies) -> Self {
        Self { events: dependencies.events.clone(), limits: dependencies.limits.cards }
    }
}

impl Ui {
    /// The card as it may be shown.
    pub(crate) fn fit_to_limits(&self, mut card: Card) -> Card {
        CardLimiter::apply(&mut card, &self.limits);
        card
    }

    async fn render(&self, caller: &Caller, card: Card) -> Result<Card> {
        let card = self.fit_to_limits(card);
        let (plugin, session) = (caller.plugin_id().clone(), caller.session().id().to_owned());
        self.events.send_for(caller, HostEvent::Card { plugin, session, card: card.clone() })?;
        Ok(card)
    }

    async fn show_alert(&self, caller: &Caller, mut alert: Alert) -> Result<Alert> {
        check::not_blank("an alert's message", &alert.message)?;
        text::shorten(&mut alert.message, self.limits.text_chars);
        if let Some(title) = &mut alert.title {
            text::shorten(title, self.limits.title_chars);
        }
        let (plugin, session) = (caller.plugin_id().clone(), caller.session().id().to_owned());
        self.events.send_for(caller, HostEvent::Alert { plugin, session, alert: alert.clone() })?;
        Ok(alert)
    }

    fn validate(&self, _: &Caller, mut card: Card) -> Result<Vec<String>> {
        Ok(CardLimiter::apply(&mut card, &self.limits))
    }
}

struct CardLimiter<'a> {
    limits: &'a CardLimits,
    violations: Vec<String>,
}

impl CardLimiter<'_> {
    fn apply(card: &mut Card, limits: &CardLimits) -> Vec<String> {
        let mut limiter = CardLimiter { limits, violations: Vec::new() };
        limiter.text(format_args!("title"), &mut card.title, limits.title_chars);
        limiter.text(format_args!("subtitle"), &mut card.subtitle, limits.subtitle_chars);
        limiter.text(format_args!("icon"), &mut card.icon, limits.badge_chars);
        if let Some(badge) = &mut card.badge {
            limiter.badge(format_args!("badge"), badge);
        }
        limiter.count(format_args!("elements"), &mut card.elements, limits.elements);
        for (index, element) in card.elements.iter_mut().enumerate() {
            limiter.element(format_args!("elements[{index}]"), element);
        }
        limiter.violations
    }

    fn text<'t>(
        &mut self,
        at: Arguments<'_>,
        text: impl IntoIterator<Item = &'t mut String>,
        max: usize,
    ) {
        if text.into_iter().any(|text| text::shorten(text, max)) {
            self.violations.push(format!("{at} is longer than {max} characters"));
        }
    }

    fn count<T>(&mut self, at: Arguments<'_>, items: &mut Vec<T>, max: usize) {
        if items.len() > max {
            self.violations.push(format!("{at} has {} entries and may have {max}", items.len()));
            items.truncate(max);
        }
    }

    fn badge(&mut self, at: Arguments<'_>, badge: &mut Badge) {
        self.text(format_args!("{at}.text"), [&mut badge.text], self.limits.badge_chars);
        self.text(format_args!("{at}.icon"), &mut badge.icon, self.limits.badge_chars);
    }

    fn element(&mut self, at: Arguments<'_>, element: &mut Element) {
        let limits = self.limits;
        match element {
            Element::Text(block) => {
                self.text(format_args!("{at}.content"), [&mut block.content], limits.text_chars);
                self.text(format_args!("{at}.style"), &mut block.style, limits.badge_chars);
            }
            Element::Badge(badge) => self.badge(at, badge),
            Element::Progress(progress) => {
                if !(0.0..=100.0).contains(&progress.percent) {
                    self.violations.push(format!(
                        "{at} has the progress {}, which must be from 0 to 100",
                        progress.percent
                    ));
                    progress.percent = if progress.percent > 100.0 { 100.0 } else { 0.0 };
                }
                self.text(format_args!("{at}.label"), &mut progress.label, limits.value_chars);
            }
            Element::KeyValues(pairs) => {
                self.count(format_args!("{at}.items"), pairs, limits.items);
                for (index, pair) in pairs.iter_mut().enumerate() {
                    self.text(
                        format_args!("{at}.items[{index}].label"),
                        [&mut pair.label],
                        limits.label_chars,
                    );
                    self.text(
                        format_args!("{at}.items[{index}].value"),
                        [&mut pair.value],
                        limits.value_chars,
                    );
                }
            }
            Element::Items(items) => {
                self.count(format_args!("{at}.items"), items, limits.items);
                for (index, item) in items.iter_mut().enumerate() {
                    self.text(
                        format_args!("{at}.items[{index}].title"),
                        [&mut item.title],
                        limits.title_chars,
                    );
                    self.text(
                        format_args!("{at}.items[{index}].subtitle"),
                        &mut item.subtitle,
                        limits.item_subtitle_chars,
                    );
                }
            }
            Element::Divider => {}
            Element::Custom(custom) => {
                self.text(format_args!("{at}.kind"), [&mut custom.kind], limits.title_chars);
                self.text(format_args!("{at}.fallback"), [&mut custom.fallback], limits.text_chars);
                if custom.data.chars().count() > limits.text_chars
                    || serde_json::from_str::<serde_json::Value>(&custom.data).is_err()
                {
                    let max = limits.text_chars;
                    self.violations
                        .push(format!("{at}.data must be JSON of at most {max} characters"));
                    custom.data = "null".into();
                }
            }
            Element::Buttons(buttons) => {
                self.count(format_args!("{at}.buttons"), buttons, limits.buttons);
                let mut index = 0..;
                buttons.retain_mut(|button| {
                    self.button(format_args!("{at}.buttons[{}]", index.next().unwrap_or(0)), button)
                });
            }
        }
    }

    /// Whether to keep the button. A payload is never shortened, since it would then do something
    /// else.
    fn button(&mut self, at: Arguments<'_>, button: &mut Button) -> bool {
        self.text(format_args!("{at}.label"), [&mut button.label], self.limits.label_chars);
        self.text(format_args!("{at}.confirm"), &mut button.confirm, self.limits.value_chars);
        let (ButtonAction::Command(payload)
        | ButtonAction::Url(payload)
        | ButtonAction::Copy(payload)) = &button.action;
        let is_web = |url: &str| {
            url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
        };
        let violation = match &button.action {
            _ if payload.chars().count() > self.limits.text_chars => {
                format!("{at}.payload is longer than {} characters", self.limits.text_chars)
            }
            ButtonAction::Url(url) if !is_web(url) => {
                format!("{at} must link to an http or https address")
            }
            _ => return true,
        };
        self.violations.push(violation);
        false
    }
}
