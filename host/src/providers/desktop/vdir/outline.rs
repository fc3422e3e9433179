//! Where the entries and lines of an iCalendar or vCard file lie, and edits that move no other byte.

use std::ops::Range;

use super::line::{Line, unfold};

const MAX_DEPTH: usize = 8;
const FOLD_BYTES: usize = 75;

/// What lies between a `BEGIN` and its `END`.
pub(super) struct Block {
    /// In upper case.
    pub(super) kind: String,
    pub(super) lines: Vec<Line>,
    pub(super) children: Vec<Block>,
    pub(super) span: Range<usize>,
    /// It has both its BEGIN and its END.
    pub(super) is_closed: bool,
    /// Where new lines go: properties come before children.
    insert_at: usize,
    newline: &'static str,
}

/// Bytes to put in place of a range.
pub(super) type Edit = (Range<usize>, Vec<u8>);

/// The file's outermost blocks of one kind. A damaged entry ends where the next begins, so that no
/// other entry is lost. An error names what is wrong with the file.
pub(super) fn parse(bytes: &[u8], kind: &str) -> Result<Vec<Block>, String> {
    let mut outline = Outline { bytes, open: Vec::new(), done: Vec::new() };
    for (span, raw) in unfold(bytes) {
        outline.add(Line::new(span, raw));
    }
    outline.close_unterminated(0, bytes.len());
    outline.done.retain(|block| block.kind == kind);
    match outline.done.is_empty() {
        true if bytes.contains(&0) => Err("it is not UTF-8; save it as UTF-8".into()),
        true => Err(format!("it has no BEGIN:{kind}")),
        false => Ok(outline.done),
    }
}

struct Outline<'a> {
    bytes: &'a [u8],
    /// The outermost first.
    open: Vec<Block>,
    done: Vec<Block>,
}

impl Outline<'_> {
    fn add(&mut self, line: Line) {
        let is_boundary = matches!(&*line.name, "BEGIN" | "END");
        let kind = if is_boundary { line.value().to_ascii_uppercase() } else { String::new() };
        let (level, is_begin) = (level_of(&kind), line.name == "BEGIN");
        // Text that a careless export left unfolded may read "Begin: 8 pm".
        let is_kind = kind.starts_with(char::is_alphabetic)
            && kind.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if is_kind && is_begin && (level.is_some() || self.open.len() < MAX_DEPTH) {
            self.begin(Block::new(kind, &line, self.bytes));
        } else if let Some(depth) = self.open.iter().rposition(|it| !is_begin && it.kind == kind) {
            self.close_unterminated(depth + 1, line.span.start);
            self.close(line.span, true);
        } else if level.is_some_and(|level| level == self.open.len()) {
            // An END without a BEGIN becomes an unclosed block, so that the lost entry is reported.
            self.open.push(Block::new(kind, &line, self.bytes));
            self.close(line.span, false);
        } else if let Some(block) = self.open.last_mut() {
            block.lines.push(line);
        }
    }

    fn begin(&mut self, block: Block) {
        // In vCard 2.1 a secretary's card may follow `AGENT:`.
        let last_line = self.open.last().and_then(|it| it.lines.last());
        let is_agent = last_line.is_some_and(|it| it.name == "AGENT" && it.value().is_empty());
        let level = level_of(&block.kind).filter(|_| !is_agent || self.open.len() >= MAX_DEPTH);
        if let Some(level) = level {
            self.close_unterminated(level, block.span.start);
        }
        if level == Some(1) && self.open.is_empty() {
            let (kind, lines, children) = ("VCALENDAR".into(), Vec::new(), Vec::new());
            self.open.push(Block { kind, lines, children, span: block.span.clone(), ..block });
        }
        self.open.push(block);
    }

    /// Ends the blocks that are open from `depth` inwards, which lack their END.
    fn close_unterminated(&mut self, depth: usize, at: usize) {
        while self.open.len() > depth {
            self.close(at..at, false);
        }
    }

    fn close(&mut self, end_line: Range<usize>, is_closed: bool) {
        let Some(mut block) = self.open.pop() else { return };
        block.span.end = end_line.end;
        block.insert_at = block.children.first().map_or(end_line.start, |it| it.span.start);
        block.is_closed = is_closed;
        self.open.last_mut().map_or(&mut self.done, |parent| &mut parent.children).push(block);
    }
}

/// The nesting depth of this kind of block, if it is always the same.
fn level_of(kind: &str) -> Option<usize> {
    match kind {
        "VCALENDAR" | "VCARD" => Some(0),
        "VEVENT" | "VTODO" | "VJOURNAL" | "VFREEBUSY" | "VTIMEZONE" => Some(1),
        _ => None,
    }
}

impl Block {
    fn new(kind: String, begin: &Line, bytes: &[u8]) -> Self {
        let raw = &bytes[begin.span.clone()];
        let newline = match (raw.contains(&b'\r'), raw.contains(&b'\n')) {
            (false, true) => "\n",
            (true, false) => "\r",
            _ => "\r\n",
        };
        Self {
            kind,
            lines: Vec::new(),
            children: Vec::new(),
            span: begin.span.clone(),
            is_closed: false,
            insert_at: begin.span.end,
            newline,
        }
    }

    /// Fails if it or a child lacks its BEGIN or END, since lines may then be missing or belong to
    /// another entry.
    pub(super) fn check_closed(&self) -> Result<(), String> {
        match self.is_closed && self.children.iter().all(|child| child.is_closed) {
            true => Ok(()),
            false => Err("a BEGIN or an END line of it is missing".into()),
        }
    }

    /// Fails for two entries that have run together, which repeat `name` and one of `others`. One
    /// repeated property is not enough, because some programs write that.
    pub(super) fn check_not_merged(&self, name: &str, others: &[&str]) -> Result<(), String> {
        let repeats = |name: &str| self.lines.iter().filter(|line| line.name == name).count() > 1;
        match repeats(name) && others.iter().any(|other| repeats(other)) {
            true => Err(format!("it has a second {name}, as if an END and a BEGIN were missing")),
            false => Ok(()),
        }
    }

    /// The first such property's value as it is written, unless that is empty.
    pub(super) fn value(&self, name: &str) -> Option<&str> {
        self.lines
            .iter()
            .find(|line| line.name == name)
            .map(Line::value)
            .filter(|it| !it.is_empty())
    }

    /// The block's bytes without the lines that `is_dropped`, and with `added`.
    pub(super) fn rewritten(
        &self,
        bytes: &[u8],
        is_dropped: impl Fn(&Line) -> bool,
        added: &[String],
    ) -> Vec<u8> {
        let dropped = self.lines.iter().filter(|line| is_dropped(line));
        let mut edits: Vec<Edit> = dropped.map(|line| (line.span.clone(), Vec::new())).collect();
        edits.push((self.insert_at..self.insert_at, folded(added, self.newline)));
        splice(bytes, self.span.clone(), edits)
    }

    /// Puts another block after it, even if the file stops in its last line.
    pub(super) fn followed_by(&self, bytes: &[u8], next: &[u8]) -> Edit {
        let end = self.span.end;
        let newline = if matches!(bytes[end - 1], b'\r' | b'\n') { "" } else { self.newline };
        (end..end, [newline.as_bytes(), next].concat())
    }
}

/// The range `within` of `bytes`, after edits that do not overlap.
pub(super) fn splice(bytes: &[u8], within: Range<usize>, mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut spliced, mut at) = (Vec::with_capacity(within.len()), within.start);
    for (range, replacement) in edits {
        spliced.extend(&bytes[at..range.start]);
        spliced.extend(replacement);
        at = range.end;
    }
    spliced.extend(&bytes[at..within.end]);
    spliced
}

pub(super) fn folded(lines: &[String], newline: &str) -> Vec<u8> {
    let mut text = String::new();
    for line in lines {
        let mut rest = line.as_str();
        while rest.len() >= FOLD_BYTES {
            let (start, end) = rest.split_at(rest.floor_char_boundary(FOLD_BYTES - 1));
            text.extend([start, newline, " "]);
            rest = end;
        }
        text.extend([rest, newline]);
    }
    text.into_bytes()
}

/// Escapes a plugin's text, so that it cannot start a new line or field.
pub(super) fn escaped(text: &str) -> String {
    let mut value = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\\' | ';' | ',' => value.extend(['\\', character]),
            // Some readers end a line at the last two as well.
            '\n' | '\r' | '\u{2028}' | '\u{2029}' => value.push_str("\\n"),
            _ if character.is_control() && character != '\t' => value.push(' '),
            _ => value.push(character),
        }
    }
    value
}
