//! The ids and texts of a predictions table, which only the report and the audit hold.

use arrow_array::StringArray;
use tables::Result;
use tables::columns::{self, ID, SIDES, TEXT, TextLists};
use tables::console::excerpt;

use crate::predictions::Predictions;

pub(crate) struct Documents {
    ids: Vec<StringArray>,
    texts: Vec<StringArray>,
}

/// Without ids, row numbers serve.
#[derive(Clone, Copy)]
pub(crate) struct Document<'a> {
    pub row: usize,
    id: Option<&'a str>,
    pub text: &'a str,
}

impl Document<'_> {
    pub fn id(&self) -> String {
        self.id.map_or_else(|| (self.row + 1).to_string(), String::from)
    }
}

impl Documents {
    /// A pair's text is the start of each side, a line each.
    pub fn load(predictions: &Predictions) -> Result<Self> {
        let table = &predictions.table;
        let column = |name| if table.has(name) { table.strings(name) } else { Ok(Vec::new()) };
        let openings = |batch: arrow_array::RecordBatch| {
            let [a, b] = [TextLists::new(&batch, SIDES[0])?, TextLists::new(&batch, SIDES[1])?];
            let both = |row| [&a, &b].map(|side| excerpt(&side.of(row).join(" / "), 140)).join("\n");
            Ok(StringArray::from_iter_values((0..batch.num_rows()).map(both)))
        };
        let is_pairs = predictions.pairs.is_some() && predictions.lengths.is_some();
        Ok(Self {
            ids: column(ID)?,
            texts: if is_pairs { table.scan(&SIDES, openings)? } else { column(TEXT)? },
        })
    }

    /// One for each row, or none where the table has no text.
    pub fn all(&self) -> Vec<Document<'_>> {
        let ids = self.ids.iter().flatten().chain(std::iter::repeat(None));
        let texts = self.texts.iter().flat_map(columns::texts);
        texts.zip(ids).enumerate().map(|(row, (text, id))| Document { row, id, text }).collect()
    }
}

/// At most `count` of the documents and about `bytes` of text. Which are taken is as good as random, and fixed.
pub(crate) fn sample<'a>(documents: &[Document<'a>], count: usize, bytes: usize) -> Vec<Document<'a>> {
    let total: usize = documents.iter().map(|document| document.text.len()).sum();
    let affordable = (documents.len() as f64 * bytes as f64 / total.max(1) as f64).ceil() as usize;
    let mut sample = documents.to_vec();
    sample.sort_by_cached_key(|document| xxhash_rust::xxh3::xxh3_64(&(document.row as u64).to_le_bytes()));
    sample.truncate(count.min(affordable));
    sample
}
