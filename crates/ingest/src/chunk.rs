//! Cuts long texts into passages, without the publisher's boilerplate if asked.

use std::sync::{Arc, LazyLock};

use arrow_array::{ArrayRef, RecordBatch, StringArray, UInt32Array};
use quire_core::Result;
use quire_tables::columns::{self, GROUP, ID, TEXT};
use regex::Regex;

use crate::Options;
use crate::rows::column;

pub(crate) fn apply(batch: RecordBatch, options: &Options) -> Result<RecordBatch> {
    if options.chunk.is_none() && !options.strip_gutenberg {
        return Ok(batch);
    }
    let texts = columns::strings(&batch, TEXT)?;
    let texts = columns::texts(&texts).map(|text| {
        if options.strip_gutenberg {
            without_gutenberg(text)
        } else {
            text
        }
    });
    let Some(length) = options.chunk else {
        return columns::with(
            &batch,
            [(
                TEXT,
                Arc::new(StringArray::from_iter_values(texts)) as ArrayRef,
            )],
        );
    };
    let mut cut: Vec<(u32, usize, String)> = Vec::new();
    for (row, text) in (0..).zip(texts) {
        cut.extend(
            (1..)
                .zip(passages(text, length.get()))
                .map(|(number, passage)| (row, number, passage)),
        );
    }
    let ids = columns::strings(&batch, ID)?;
    let carried = columns::with(
        &batch,
        [(
            TEXT,
            arrow_array::new_null_array(&arrow_schema::DataType::Utf8, batch.num_rows()),
        )],
    )?;
    let carried = arrow_select::take::take_record_batch(
        &carried,
        &cut.iter().map(|passage| passage.0).collect::<UInt32Array>(),
    )?;
    // A group that the source gives already holds whole documents together.
    let group = carried
        .column_by_name(GROUP)
        .map_or_else(|| columns::get(&carried, ID), Ok)?
        .clone();
    let id = column(&cut, |(row, number, _)| {
        Some(format!("{}#{number}", ids.value(*row as usize)))
    });
    columns::with(
        &carried,
        [
            (ID, id),
            (TEXT, column(&cut, |passage| Some(&passage.2))),
            (GROUP, group),
        ],
    )
}

/// Passages of at most `length` characters, cut between words where there are any, with white space
/// folded.
fn passages(text: &str, length: usize) -> Vec<String> {
    let (mut passages, mut current, mut filled) = (Vec::new(), String::new(), 0);
    for word in text.split_whitespace() {
        let letters = word.chars().count();
        if filled > 0 && filled + 1 + if letters > length { 1 } else { letters } > length {
            passages.push(std::mem::take(&mut current));
            filled = 0;
        }
        for c in (filled > 0).then_some(' ').into_iter().chain(word.chars()) {
            if filled == length {
                passages.push(std::mem::take(&mut current));
                filled = 0;
            }
            current.push(c);
            filled += 1;
        }
    }
    passages.push(current);
    passages
}

fn without_gutenberg(text: &str) -> &str {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let marker = r"\*{3} ?START OF (THE|THIS) PROJECT GUTENBERG[^*]{0,300}\*{3}|\*END\*THE SMALL PRINT.*";
        let credits = r"\s*(Produced by|E-?text prepared by|Transcribed from|This e-?(text|book) was)[^\r\n]*(\r?\n[^\r\n]+){0,6}";
        Regex::new(&format!("(?i)({marker})({credits})?")).expect("the pattern is valid")
    });
    static END: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?im)^(\*{3} ?)?END OF (THE |THIS )?PROJECT GUTENBERG")
            .expect("the pattern is valid")
    });
    let text = START
        .find(text)
        .map_or(text, |start| text[start.end()..].trim_start());
    END.find(text)
        .map_or(text, |end| text[..end.start()].trim_end())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_end_between_words_and_lose_nothing() {
        assert_eq!(
            passages("one two\r\nthree  four", 9),
            ["one two", "three", "four"]
        );
        assert_eq!(
            passages("a 一二三四五六七", 3),
            ["a 一", "二三四", "五六七"]
        );
        assert_eq!(passages(" ", 3), [""]);
    }

    #[test]
    fn only_the_book_is_kept() {
        let book = "Licence\r\n*** START OF THIS PROJECT GUTENBERG EBOOK A\r\nTALE \
                    ***\r\n\r\nProduced by volunteers\r\nonline\r\n\r\nIt rained.\r\n\r\nEnd of \
                    Project Gutenberg's A Tale\r\n*** END OF THIS PROJECT GUTENBERG EBOOK ***";
        assert_eq!(without_gutenberg(book), "It rained.");
        assert_eq!(without_gutenberg("No marks here."), "No marks here.");
    }
}
