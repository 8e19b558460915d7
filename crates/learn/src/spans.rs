//! Which spans of a text move a model's answer: each is left out in turn, and the text is answered
//! again. That asks nothing of a model but answers, so it serves every kind.

use std::ops::Range;

use quire_core::{Error, Result};

/// Each span costs one more answer to the whole text.
const MAX_BYTES: usize = 200_000;
/// A text with more tokens is first tried in this many runs of them.
const FIRST_SPANS: usize = 64;
/// Runs among this many of the strongest spans are then cut finer, each into `CUTS`, until they are
/// tokens.
const STRONGEST: usize = 6;
const CUTS: usize = 4;
const MAX_ROUNDS: usize = 12;
/// A text of fewer tokens is explained letter by letter, and so is a token longer than any word.
const FEW_TOKENS: usize = 2;
const LONG_TOKEN: usize = 30;

/// A piece of a text, and how much it counts for the answer.
#[derive(Clone, Debug)]
pub struct Span {
    pub bytes: Range<usize>,
    /// How far the log odds of the answer fall without it. Below zero, it speaks against the
    /// answer.
    pub weight: f32,
}

/// Refuses a text that is too long to explain.
pub fn check_explainable(bytes: usize) -> Result<()> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    Err(Error::data(format!(
        "--explain takes texts of up to {} KB, and this has {}",
        MAX_BYTES / 1000,
        bytes.div_ceil(1000)
    ))
    .hint("leave out --explain, or cut the text into passages with `quire-ingest --chunk`"))
}

/// The spans of `text`, in order. `log_odds` answers several versions of it at once.
pub(crate) fn spans(
    text: &str,
    log_odds: impl Fn(&[&str]) -> Result<Vec<f32>>,
) -> Result<Vec<Span>> {
    check_explainable(text.len())?;
    let (units, whole) = (units(text), log_odds(&[text])?[0]);
    let bytes = |run: &Range<usize>| units[run.start].start..units[run.end - 1].end;
    let weigh = |runs: Vec<Range<usize>>| -> Result<Vec<(Range<usize>, f32)>> {
        let versions: Vec<String> = runs.iter().map(|run| without(text, bytes(run))).collect();
        let versions: Vec<&str> = versions.iter().map(String::as_str).collect();
        let answers = versions
            .chunks((MAX_BYTES / text.len().max(1)).max(1))
            .map(&log_odds);
        let answers = answers.collect::<Result<Vec<_>>>()?.concat();
        Ok(runs
            .into_iter()
            .zip(answers)
            .map(|(run, left)| (run, whole - left))
            .collect())
    };
    let mut weighed = weigh(cut(0..units.len(), FIRST_SPANS))?;
    for _ in 0..MAX_ROUNDS {
        weighed.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let coarse = weighed.extract_if(..STRONGEST.min(weighed.len()), |(run, _)| run.len() > 1);
        let finer: Vec<_> = coarse.flat_map(|(run, _)| cut(run, CUTS)).collect();
        if finer.is_empty() {
            break;
        }
        weighed.extend(weigh(finer)?);
    }
    weighed.sort_by_key(|(run, _)| run.start);
    Ok(weighed
        .into_iter()
        .map(|(run, weight)| Span {
            bytes: bytes(&run),
            weight,
        })
        .collect())
}

/// The smallest pieces that are ever left out.
fn units(text: &str) -> Vec<Range<usize>> {
    let by_letter = quire_text::tokens(text).take(FEW_TOKENS).count() < FEW_TOKENS;
    let pieces = quire_text::tokens(text).flat_map(|token| {
        let letters = by_letter || token.chars().count() > LONG_TOKEN;
        token.split_inclusive(move |_| letters)
    });
    let place = |piece: &str| piece.as_ptr().addr() - text.as_ptr().addr();
    pieces
        .map(|piece| place(piece)..place(piece) + piece.len())
        .collect()
}

fn cut(run: Range<usize>, most: usize) -> Vec<Range<usize>> {
    let parts = most.min(run.len());
    (0..parts)
        .map(|part| {
            run.start + part * run.len() / parts..run.start + (part + 1) * run.len() / parts
        })
        .collect()
}

/// As a person would delete it, leaving no gap that a model of keystrokes would take for a habit.
fn without(text: &str, span: Range<usize>) -> String {
    let (before, after) = (&text[..span.start], &text[span.end..]);
    match before.strip_suffix(' ') {
        Some(closer) if !after.starts_with(char::is_alphanumeric) => [closer, after].concat(),
        _ if before.ends_with(char::is_whitespace) => {
            [before, after.trim_start_matches(' ')].concat()
        }
        _ => [before, after].concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strongest(text: &str, telling: &str) -> (String, f32) {
        let count = |texts: &[&str]| {
            Ok(texts
                .iter()
                .map(|text| text.matches(telling).count() as f32)
                .collect())
        };
        let best = spans(text, count)
            .unwrap()
            .into_iter()
            .max_by(|a, b| a.weight.total_cmp(&b.weight))
            .unwrap();
        (text[best.bytes].to_owned(), best.weight)
    }

    #[test]
    fn one_word_is_found_in_a_long_text() {
        let text = format!("{}é needle {}", "hay ".repeat(7001), "straw, ".repeat(900));
        assert_eq!(strongest(&text, "needle"), ("needle".into(), 1.0));
    }

    #[test]
    fn a_single_word_is_explained_by_its_letters() {
        assert_eq!(strongest("Müller", "ü"), ("ü".into(), 1.0));
    }

    #[test]
    fn deleting_leaves_no_gap() {
        let versions = [0..1, 2..3, 4..5, 5..6].map(|span| without("a b c, d", span));
        assert_eq!(
            versions.each_ref().map(|text| text.trim_start()),
            ["b c, d", "a c, d", "a b, d", "a b c d"]
        );
    }
}
