//! Cards and alerts, as the WIT defines them.

#[doc(inline)]
pub use chattree_adapter::card_to_json;
#[doc(inline)]
pub use chattree_wit::host::ui::{
    Alert, Badge, BadgeStyle, Button, ButtonAction, ButtonStyle, Card, CustomElement, Element,
    KeyValue, ListItem, Progress, TextBlock,
};
