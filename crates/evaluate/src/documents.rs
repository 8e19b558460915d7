//! The ids and texts of the rows, which only the report and the audit need.

/// Without ids, row numbers serve.
#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub row: usize,
    id: Option<&'a str>,
    pub text: &'a str,
}

impl<'a> Document<'a> {
    /// One for each text. There may be fewer ids, or none.
    pub fn list(
        texts: impl IntoIterator<Item = &'a str>,
        ids: impl IntoIterator<Item = Option<&'a str>>,
    ) -> Vec<Self> {
        let ids = ids.into_iter().chain(std::iter::repeat(None));
        texts
            .into_iter()
            .zip(ids)
            .enumerate()
            .map(|(row, (text, id))| Self { row, id, text })
            .collect()
    }

    pub fn id(&self) -> String {
        self.id
            .map_or_else(|| (self.row + 1).to_string(), String::from)
    }
}

/// At most `count` of the documents and about `bytes` of text. Which are taken is as good as
/// random, and fixed.
pub(crate) fn sample<'a>(
    documents: &[Document<'a>],
    count: usize,
    bytes: usize,
) -> Vec<Document<'a>> {
    let total: usize = documents.iter().map(|document| document.text.len()).sum();
    let affordable = (documents.len() as f64 * bytes as f64 / total.max(1) as f64).ceil() as usize;
    let mut sample = documents.to_vec();
    sample.sort_by_cached_key(|document| {
        xxhash_rust::xxh3::xxh3_64(&(document.row as u64).to_le_bytes())
    });
    sample.truncate(count.min(affordable));
    sample
}
