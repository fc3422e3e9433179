//! Some servers leave a model's reasoning in the text of its answer.

/// How models open and close their reasoning.
const DELIMITERS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
];

/// What follows the reasoning at the start of `text`: nothing, if that was cut off. A mark that one
/// of the `prompts` names was asked for, and stays.
pub(super) fn strip<'a>(text: &'a str, prompts: &[&str]) -> &'a str {
    const MAX_BLOCKS: usize = 4;
    (0..MAX_BLOCKS).fold(text, |text, _| strip_one(text, prompts))
}

fn strip_one<'a>(text: &'a str, prompts: &[&str]) -> &'a str {
    let is_asked_for = |open: &str| prompts.iter().any(|prompt| prompt.contains(open));
    let mut marks = DELIMITERS.iter().filter(|(open, _)| !is_asked_for(open));
    let answer = marks.find_map(|(open, close)| {
        let (before, after) = text.split_once(close).unwrap_or((text, ""));
        // Where the model's template opens the block, only its end is in the text.
        let was_opened_earlier = before.len() < text.len()
            && !before.contains(open)
            && (before.ends_with('\n') || after.starts_with('\n'));
        (text.trim_start().starts_with(open) || was_opened_earlier).then_some(after.trim_start())
    });
    answer.unwrap_or(text)
}

/// Takes the reasoning off the start of text that arrives in pieces, and the blank space before the
/// answer. Reasoning that has no opening mark cannot be told in time, and passes.
#[derive(Default)]
pub(super) struct Filter {
    /// What may be the start of a mark.
    held: String,
    /// The mark that would end the reasoning in progress.
    closing: Option<&'static str>,
    has_answer_begun: bool,
}

impl Filter {
    /// What the piece adds to the answer.
    pub(super) fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        let mut rest = self.held.as_str();
        while !self.has_answer_begun {
            if let Some(close) = self.closing {
                let Some((_, after)) = rest.split_once(close) else {
                    rest =
                        &rest[rest.floor_char_boundary(rest.len().saturating_sub(close.len()))..];
                    break;
                };
                (rest, self.closing) = (after, None);
            }
            rest = rest.trim_start();
            match DELIMITERS
                .iter()
                .find(|(open, _)| rest.starts_with(open) || open.starts_with(rest))
            {
                Some((open, close)) if rest.starts_with(open) => self.closing = Some(close),
                Some(_) => break,
                None => self.has_answer_begun = true,
            }
        }
        self.held = rest.to_owned();
        if self.has_answer_begun { std::mem::take(&mut self.held) } else { String::new() }
    }

    /// What was held back, and turned out to be no mark.
    pub(super) fn finish(self) -> String {
        if self.closing.is_none() { self.held } else { String::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_loses_its_reasoning_wherever_it_is_cut() {
        for (text, answer) in [
            ("\n<think>Hm, ñ.</think> ◁think▷Oh◁/think▷\nBlue <think>", "Blue <think>"),
            ("<think>Hm, and then", ""),
            ("<table>", "<table>"),
            ("[", "["),
        ] {
            let mut filter = Filter::default();
            let shown: String = text.chars().map(|c| filter.push(&c.to_string())).collect();
            assert_eq!(shown + &filter.finish(), answer);
        }
    }

    #[test]
    fn only_reasoning_that_leads_the_answer_goes() {
        for (text, answer) in [
            ("\n<think>\nHm.\n</think>\n\nBlue", "Blue"),
            ("[THINK]Hm.[/THINK]Blue", "Blue"),
            ("<think>Hm.</think> <think>Oh.</think>Blue", "Blue"),
            ("<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>Blue", "Blue"),
            ("Hm, so.\n</think>\n\nBlue", "Blue"),
            ("<think>Hm, and then", ""),
            ("Write <think>this</think>\nlike so", "Write <think>this</think>\nlike so"),
            ("It ends with </think> there", "It ends with </think> there"),
            (" Blue\n", " Blue\n"),
        ] {
            assert_eq!(strip(text, &["Which colour?"]), answer);
        }
        let asked_for = "<reasoning>Hm.</reasoning> Blue";
        assert_eq!(strip(asked_for, &["Explain in <reasoning> tags"]), asked_for);
    }
}
