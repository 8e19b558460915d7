//! Documents and words as places on a flat map.

use quire_core::{Context, DenseRows};
use quire_features::map;
use quire_learn::Model;

use crate::documents::{self, Document};

const MAPPED_DOCUMENTS: usize = 1200;
const MAPPED_BYTES: usize = 1 << 20;
const MAPPED_WORDS: usize = 300;

/// A sample of the rows, each with its place. Texts with no n-grams to speak of have no map.
pub fn document_map(documents: &[Document], context: &Context) -> Vec<(usize, [f64; 2])> {
    let sample = documents::sample(documents, MAPPED_DOCUMENTS, MAPPED_BYTES);
    let texts = Vec::from_iter(sample.iter().map(|document| document.text));
    let places = context
        .install(|| map::of_texts(&texts, context))
        .unwrap_or_default();
    sample
        .iter()
        .map(|document| document.row)
        .zip(places)
        .collect()
}

/// Common words of a model that has word vectors, each with its place.
pub fn word_map(model: &Model) -> Vec<(&str, [f64; 2])> {
    let Some(vectors) = model.featurizer().vectors() else {
        return Vec::new();
    };
    let is_telling = |word: &str| {
        quire_text::is_word(word)
            && word.len() < 30
            && !quire_text::ENGLISH_STOP_WORDS
                .split(' ')
                .any(|stop| stop == word)
    };
    let entries = vectors
        .words()
        .zip(vectors.values().chunks(vectors.dimensions()));
    let (words, values): (Vec<&str>, Vec<&[f32]>) = entries
        .filter(|entry| is_telling(entry.0))
        .take(MAPPED_WORDS)
        .unzip();
    let places =
        map::of_vectors(&DenseRows::new(vectors.dimensions(), values.concat())).unwrap_or_default();
    words.into_iter().zip(places).collect()
}
