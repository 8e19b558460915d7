//! Describes featurizers and models.

use quire_core::wording::{closest, counted, grid, listed, printable};
use quire_core::{Error, Result, SavedFile, in_words};
use quire_features::{Featurizer, Recipe, View};
use quire_learn::Model;

use super::history::provenance;

pub(super) fn featurizer(
    featurizer: &Featurizer,
    SavedFile {
        version,
        fingerprint,
        ..
    }: &SavedFile,
) -> Vec<String> {
    let recipe = |recipe: &Recipe| {
        let note = recipe
            .omission
            .as_ref()
            .map_or(String::new(), |note| format!(" ({note})"));
        format!("{} {}{note}", recipe.kind, in_words(&recipe.settings))
    };
    let opening = format!(
        "Featurizer: {}\n  format version {version}, fingerprint {fingerprint}\n  fitted on {}\n",
        printable(&Vec::from_iter(featurizer.recipes().iter().map(recipe)).join("; ")),
        counted(featurizer.fitted_on().keys().len(), "distinct text"),
    );
    vec![opening, views("Makes", featurizer.views())]
}

pub(super) fn model(
    model: &Model,
    SavedFile {
        version,
        fingerprint,
        ..
    }: &SavedFile,
) -> Vec<String> {
    let reads = match (
        &model.source,
        model.featurizer().views().iter().any(View::reads_text),
    ) {
        (_, false) => "the table's own vectors".to_owned(),
        (Some(source), _) if !source.text.is_empty() => {
            format!("text from {}", listed(&source.text))
        }
        _ => "text".to_owned(),
    };
    let (answers, noun) = match model.is_multi_label() {
        _ if model.is_verifier() => ("compares pairs; learned from", "author"),
        true => ("any number of labels a row, of", "class"),
        false => ("one label a row, of", "class"),
    };
    let opening = format!(
        "Model: {}\n  format version {version}, fingerprint {fingerprint}\n  {} {}: {}\n  trained \
         on {}; reads {}\n",
        model.kind(),
        answers,
        counted(model.classes().len(), noun),
        printable(&listed(model.classes())),
        counted(model.training_rows(), "row"),
        printable(&reads),
    );
    vec![
        opening,
        views("Features", model.featurizer().views()),
        model.describe(),
        provenance(model.history.iter()),
    ]
}

pub(super) fn neighbours(featurizer: &Featurizer, word: &str) -> Result<String> {
    let vectors = featurizer.vectors().ok_or_else(|| {
        Error::usage("it has no word vectors")
            .hint("`quire-featurize word2vec` and `glove` make them")
    })?;
    let nearest = vectors.neighbours(word, 10).ok_or_else(|| {
        let cure = closest(word, vectors.words()).map_or("try a commoner word".into(), |meant| {
            format!("did you mean {meant}?")
        });
        Error::usage(format!("\"{word}\" has no vector")).hint(cure)
    })?;
    Ok(grid(
        &nearest
            .into_iter()
            .map(|(word, cosine)| vec![word.to_owned(), format!("{cosine:.3}")])
            .collect::<Vec<_>>(),
        1,
    ))
}

fn views(title: &str, views: &[View]) -> String {
    let row = |view: &View| {
        vec![
            view.name().to_owned(),
            view.shape().name().into(),
            format!("{} wide", view.width()),
            printable(view.encoder().map_or("", |encoder| encoder.name())).into_owned(),
        ]
    };
    format!(
        "{title}\n{}",
        grid(&views.iter().map(row).collect::<Vec<_>>(), 2)
    )
}
