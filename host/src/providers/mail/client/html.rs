//! The text of a message's HTML: a line for each block or row, tabs between cells, and each link's
//! address after its words.
//!
//! This goes through the tags once and builds no tree. Anyone can send a message, and a tree takes
//! time and memory that grow with the square of some markup. html2text, which builds one, also
//! drops a table's footer and caption.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

const PARAGRAPHS: &[&str] = &["blockquote", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "p", "pre"];
#[rustfmt::skip]
const BLOCKS: &[&str] = &[
    "address", "article", "aside", "body", "button", "caption", "center", "dd", "details", "dialog", "dir", "div", "dl",
    "dt", "fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "legend", "li", "main", "menu", "nav",
    "ol", "option", "section", "summary", "table", "textarea", "tr", "ul",
];
/// The tokenizer gives all that these hold as text, which no reader is meant to see.
const HIDDEN: &[&str] = &["iframe", "noembed", "noscript", "script", "style", "title"];

/// The separator between two words. Where several meet, the largest wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    #[default]
    None,
    Space,
    Cell,
    Line,
    Paragraph,
}

#[derive(Default)]
struct Text {
    written: String,
    gap: Gap,
    /// A list item has begun, and has no words yet.
    needs_bullet: bool,
    /// The address of the link that is open, and where its words start.
    link: Option<(String, usize)>,
    is_hidden: bool,
    is_preformatted: bool,
}

pub(super) fn to_text(html: &str) -> String {
    let (mut emitter, mut text) = (DefaultEmitter::default(), Text::default());
    emitter.naively_switch_states(true);
    for token in Tokenizer::new_with_emitter(html, emitter).flatten() {
        match token {
            Token::StartTag(tag) => text.open(&tag),
            Token::EndTag(tag) => text.enter_or_leave(&String::from_utf8_lossy(&tag.name), false),
            Token::String(words) if !text.is_hidden => text.add(&String::from_utf8_lossy(&words)),
            _ => {}
        }
    }
    text.end_link();
    text.written
}

/// Senders pad their mail with these, to keep its start out of a preview.
pub(super) fn is_invisible(character: char) -> bool {
    matches!(character, '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{feff}')
}

impl Text {
    fn open(&mut self, tag: &StartTag<()>) {
        let name = String::from_utf8_lossy(&tag.name);
        let attribute = |key: &[u8]| tag.attributes.get(key).map(|it| String::from_utf8_lossy(it));
        self.enter_or_leave(&name, true);
        match &*name {
            "a" => {
                let address =
                    attribute(b"href").map(|it| it.split_whitespace().collect::<String>());
                let leads_out = |address: &String| address.contains(':');
                self.link = address.filter(leads_out).map(|address| (address, self.written.len()));
            }
            "img" => self.add(&format!(" {} ", attribute(b"alt").unwrap_or_default())),
            "li" => self.needs_bullet = true,
            "br" if self.gap == Gap::Line => self.separate(Gap::Paragraph),
            "br" => self.separate(Gap::Line),
            // Without this, 15<sup>99</sup> would be another number.
            "sup" if self.written.ends_with(|c: char| c.is_ascii_digit()) => self.add("^"),
            _ => {}
        }
    }

    /// Handles the start or the end of an element.
    fn enter_or_leave(&mut self, name: &str, is_start: bool) {
        match name {
            "a" => self.end_link(),
            "td" | "th" => self.separate(Gap::Cell),
            _ if PARAGRAPHS.contains(&name) => self.separate(Gap::Paragraph),
            _ if BLOCKS.contains(&name) => self.separate(Gap::Line),
            _ if HIDDEN.contains(&name) => self.is_hidden = is_start,
            _ => {}
        }
        if name == "pre" {
            self.is_preformatted = is_start;
        }
    }

    fn separate(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    fn add(&mut self, words: &str) {
        if self.is_preformatted {
            return self.write(words);
        }
        for (index, word) in words.split(char::is_whitespace).enumerate() {
            if index > 0 {
                self.separate(Gap::Space);
            }
            if !word.chars().all(is_invisible) {
                self.write(word);
            }
        }
    }

    fn write(&mut self, word: &str) {
        let gap = match std::mem::take(&mut self.gap) {
            _ if self.written.is_empty() => "",
            Gap::None => "",
            Gap::Space => " ",
            Gap::Cell => "\t",
            Gap::Line => "\n",
            Gap::Paragraph => "\n\n",
        };
        let bullet = if std::mem::take(&mut self.needs_bullet) { "- " } else { "" };
        self.written.extend([gap, bullet, word]);
    }

    fn end_link(&mut self) {
        let Some((address, start)) = self.link.take() else { return };
        let words = self.written[start..].trim();
        if words.is_empty() {
            self.add(&format!(" {address} "));
        } else if words != address.trim_start_matches("mailto:") {
            self.written.extend([" (", &address, ")"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_and_cells_stay_apart_and_no_text_is_lost() {
        for (html, text) in [
            (
                "<h1>Order</h1><div>Tom &amp;\n Ann<br>1<b>2</b>.50</div>",
                "Order\n\nTom & Ann\n12.50",
            ),
            ("<table><caption>7</caption><tr><td>3<td>9<tfoot><tr><th>Sum</table>", "7\n3\t9\nSum"),
            ("<section>3</section><footer>9</footer>1<hr>2", "3\n9\n1\n\n2"),
            ("<ol start=9223372036854775807><li><p>a</li><ol><li>b</ol>c", "- a\n- b\nc"),
            ("<title>T</title><style>p<b{}</style><!-- c --><pre>a\n  b</pre>", "a\n  b"),
            ("&zwnj;&nbsp;&#847; 15<sup>99</sup> <img alt='a cat'>", "15^99 a cat"),
        ] {
            assert_eq!(to_text(html), text, "{html}");
        }
    }

    #[test]
    fn link_keeps_its_address_once() {
        for (html, text) in [
            ("Pay <a href='https://a.test/?b&amp;c'>here</a>.", "Pay here (https://a.test/?b&c)."),
            ("<a href=https://a.test>https://a.test</a> <a href=#top>up</a>", "https://a.test up"),
            ("x<a href=https://a.test><img src=b></a>y", "x https://a.test y"),
            ("<p><a href=https://a.test>x<p>y<p>z", "x\n\ny\n\nz (https://a.test)"),
        ] {
            assert_eq!(to_text(html), text, "{html}");
        }
    }

    #[test]
    fn depth_costs_nothing() {
        assert_eq!(to_text(&("<blockquote><b>".repeat(100_000) + "core")), "core");
    }
}
