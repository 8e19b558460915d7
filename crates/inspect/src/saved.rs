//! Describes featurizers and models.

use featurize::{Featurizer, View};
use models::Model;
use tables::console::{counted, grid, listed, printable};
use tables::{Error, FORMAT_VERSION, Result, Step};

use crate::provenance;

pub(crate) fn featurizer((featurizer, fingerprint): (Featurizer, String)) -> Vec<String> {
    let settings = Step::new("", &serde_json::json!(featurizer.settings)[featurizer.settings.kind()], [])
        .settings_in_words();
    let opening = format!(
        "Featurizer: {} {}\n  format version {FORMAT_VERSION}, fingerprint {fingerprint}\n  fitted on {}\n",
        featurizer.settings.kind(),
        printable(&settings),
        counted(featurizer.fitted_on.keys().len(), "distinct text"),
    );
    vec![opening, views("Makes", &featurizer.views())]
}

pub(crate) fn model((model, fingerprint): (Model, String)) -> Vec<String> {
    let reads = match (&model.source, model.inputs.featurizer()) {
        (_, None) => "the table's own vectors".to_owned(),
        (Some(source), _) if !source.text.is_empty() => format!("text from {}", listed(&source.text)),
        _ => "text".to_owned(),
    };
    let (answers, noun) = match model.several() {
        _ if model.is_verifier() => ("compares pairs; learned from", "author"),
        true => ("any number of labels a row, of", "class"),
        false => ("one label a row, of", "class"),
    };
    let opening = format!(
        "Model: {}\n  format version {FORMAT_VERSION}, fingerprint {fingerprint}\n  {} {}: {}\n  trained on {}; reads {}\n",
        model.kind(),
        answers,
        counted(model.classes.len(), noun),
        printable(&listed(&model.classes)),
        counted(model.training_rows, "row"),
        printable(&reads),
    );
    vec![
        opening,
        views("Features", &model.inputs.views()),
        model.describe(),
        provenance(model.history.iter()),
    ]
}

pub(crate) fn neighbours(featurizer: Option<&Featurizer>, word: &str) -> Result<String> {
    let vectors = featurizer.and_then(|featurizer| featurizer.vectors());
    let vectors = vectors.ok_or_else(|| {
        Error::usage("it has no word vectors").hint("`quire-featurize word2vec` and `glove` make them")
    })?;
    let nearest = vectors.neighbours(word, 10).ok_or_else(|| {
        let cure = tables::closest(word, vectors.words())
            .map_or("try a commoner word".into(), |meant| format!("did you mean {meant}?"));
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
    let row =
        |view: &View| vec![view.column.clone(), view.shape.name().into(), format!("{} wide", view.width)];
    format!("{title}\n{}", grid(&views.iter().map(row).collect::<Vec<_>>(), 2))
}
