//! The Rust API, alone and beside the commands.

use std::sync::{Arc, Barrier, Mutex};

use linfa::prelude::ToConfusionMatrix;
use quire::features::{Glove, Tfidf, Tokens, View, Word2vec};
use quire::learn::{
    CnnGru, Learned, Learner, Linear, Lstm, Member, MemberKinds, Mlp, Perceptron, Rows, Scores,
    Task, Verifier,
};
use quire::prelude::*;
use quire::{DenseRows, Event, Fault, Features, Featurizer, LinfaEstimator, Shape};
use serde_json::{Value, json};

use crate::corpus::{class_word, topics};
use crate::workdir::{Workdir, assert_close, assert_says, column, json_lines, number};

/// Holds the texts that documents borrow.
struct Corpus<'a> {
    texts: Vec<&'a str>,
    labels: Labels,
}

impl<'a> Corpus<'a> {
    fn of(rows: &'a [Value]) -> Self {
        Self {
            texts: column(rows, "text"),
            labels: Labels::single(column(rows, "label")),
        }
    }

    fn documents(&self) -> Documents<'_> {
        Documents::new(&self.texts).with_labels(self.labels.clone())
    }
}

/// Each with the commands' flags for its features and for itself.
fn kinds() -> [(Box<dyn Estimator>, &'static str, &'static str); 7] {
    [
        (
            Box::new(Auto {
                seed: 3,
                ..Auto::default()
            }),
            "auto",
            "auto --seed 3",
        ),
        (Box::new(Linear::default()), "tfidf", "linear"),
        (Box::new(Perceptron::default()), "tfidf", "perceptron"),
        (Box::new(Mlp::default()), "tfidf", "mlp"),
        (
            Box::new(Lstm {
                units: 8,
                ..Lstm::default()
            }),
            "tokens",
            "lstm --units 8",
        ),
        (
            Box::new(CnnGru {
                units: 8,
                filters: 8,
                ..CnnGru::default()
            }),
            "tokens",
            "cnn-gru --units 8 --filters 8",
        ),
        (
            Box::new(Verifier {
                pairs: 500,
                ..Verifier::default()
            }),
            "auto",
            "verifier --pairs 500",
        ),
    ]
}

/// A classifier's probabilities, or a verifier's scores for neighbouring texts.
fn answers(model: &Model, texts: &[&str]) -> Vec<f32> {
    if !model.is_verifier() {
        return model.probabilities(texts, &Context::new()).unwrap();
    }
    let pairs = Vec::from_iter(texts.windows(2).map(|pair| [vec![pair[0]], vec![pair[1]]]));
    let verdicts = model.compare(&pairs, &Context::new()).unwrap();
    (0..verdicts.len())
        .map(|pair| verdicts.score(pair))
        .collect()
}

#[test]
fn the_library_and_the_commands_fit_the_same_models_and_open_each_other_s() {
    let rows = topics(4, 30);
    let (corpus, dir) = (Corpus::of(&rows), Workdir::documents(&rows));
    for (settings, featurize, train) in kinds() {
        let model = settings.fit(&corpus.documents(), &Context::new()).unwrap();
        dir.ok(&format!(
            "featurize {featurize} docs.parquet -o features.parquet"
        ));
        dir.ok(&format!(
            "train {train} features.parquet -o theirs.safetensors"
        ));
        let theirs = Model::load(dir.path("theirs.safetensors")).unwrap();
        let expected = answers(&theirs, &corpus.texts);
        assert_eq!(answers(&model, &corpus.texts), expected, "{train}");

        model.save(dir.path("ours.safetensors")).unwrap();
        assert_says(
            &dir.ok("inspect ours.safetensors").stdout,
            &[&format!("Model: {}", model.kind())],
        );
        if !model.is_verifier() {
            let expected = Vec::from_iter(expected.into_iter().map(f64::from));
            assert_close(
                &dir.probabilities("ours.safetensors docs.parquet"),
                &expected,
                1e-6,
            );
        }
    }
}

#[test]
fn the_library_and_the_commands_split_and_score_alike() {
    let mut rows = topics(4, 60);
    rows.iter_mut()
        .step_by(7)
        .for_each(|row| row["label"] = json!("c0"));
    let (corpus, dir, context) = (Corpus::of(&rows), Workdir::documents(&rows), Context::new());
    dir.train("auto", "auto");
    let expected = dir.test_scores();

    let [train, _, test] = Holdout::default()
        .split(&corpus.documents(), &context)
        .unwrap();
    let model = Auto::default().fit(&train, &context).unwrap();
    let evaluation = Scoring::default().score(&model, &test, &context).unwrap();
    assert!(
        number(&expected["accuracy"]) < 1.0,
        "a perfect score would tell little"
    );
    let found: Value =
        serde_json::from_str(&serde_json::to_string(evaluation.headline().1).unwrap()).unwrap();
    assert_eq!(found, expected);

    let seen = Scoring::default()
        .score(&model, &train, &context)
        .err()
        .unwrap();
    assert_says(&seen.message, &["would not be honest"]);
}

#[test]
fn two_fits_at_once_keep_to_their_own_settings_threads_and_listeners() {
    let (few, many) = (topics(3, 20), topics(5, 30));
    let fit = |settings: &dyn Estimator, rows: &[Value], context: &Context| {
        settings
            .fit(&Corpus::of(rows).documents(), context)
            .unwrap()
            .encode()
            .unwrap()
            .bytes
    };
    let both_training = Arc::new(Barrier::new(2));
    let watched = |settings: &dyn Estimator, rows: &[Value], threads: usize| {
        let (heard, barrier) = (Arc::new(Mutex::new(Vec::new())), both_training.clone());
        let log = heard.clone();
        let context = Context::new()
            .threads(threads)
            .on_event(move |event| match event {
                Event::Notice(line) if line.starts_with("training on") => {
                    log.lock().unwrap().push(line.to_owned());
                    barrier.wait();
                }
                Event::Progress { .. } => assert_eq!(rayon::current_num_threads(), threads),
                _ => {}
            });
        (fit(settings, rows, &context), heard.lock().unwrap().clone())
    };
    let (auto, mlp) = (
        Auto::default(),
        Mlp {
            seed: 9,
            ..Mlp::default()
        },
    );
    let (first, second) = std::thread::scope(|scope| {
        let first = scope.spawn(|| watched(&auto, &few, 1));
        let second = watched(&mlp, &many, 5);
        (first.join().unwrap(), second)
    });
    assert_eq!(first.1, ["training on 60 rows of 3 classes"]);
    assert_eq!(second.1, ["training on 150 rows of 5 classes"]);
    assert!(
        first.0 == fit(&auto, &few, &Context::new())
            && second.0 == fit(&mlp, &many, &Context::new())
    );
}

#[test]
fn work_under_way_can_be_cancelled() {
    let cancelling = || {
        let context = Context::new();
        let handle = context.clone();
        context.on_event(move |event| {
            if matches!(event, Event::Progress { .. }) {
                handle.cancel();
            }
        })
    };
    let rows = topics(4, 30);
    let corpus = Corpus::of(&rows);
    let mut outcomes =
        Vec::from_iter(kinds().map(|kind| kind.0.fit(&corpus.documents(), &cancelling()).err()));
    outcomes.push(Featurizer::fit(Word2vec::default(), &corpus.texts, &cancelling()).err());
    outcomes.push(Featurizer::fit(Glove::default(), &corpus.texts, &cancelling()).err());
    assert_eq!(
        Vec::from_iter(outcomes.iter().flatten().map(|error| error.fault)),
        [Fault::Cancelled; 9]
    );
}

#[test]
fn bad_settings_and_bad_rows_are_errors() {
    let (rows, context) = (topics(2, 10), Context::new());
    let corpus = Corpus::of(&rows);
    let (good, auto) = (corpus.documents(), Auto::default());
    let nan = Features::Dense(DenseRows::new(1, vec![f32::NAN; 20]));
    let model = auto.fit(&good, &context).unwrap();
    for (outcome, phrase) in [
        (
            Lstm {
                units: 0,
                ..Lstm::default()
            }
            .fit(&good, &context)
            .err(),
            "--units",
        ),
        (
            Linear {
                cost: Some(f64::NAN),
                ..Linear::default()
            }
            .fit(&good, &context)
            .err(),
            "--cost",
        ),
        (
            Featurizer::fit(
                Tfidf {
                    svd: Some(0),
                    ..Tfidf::default()
                },
                &good,
                &context,
            )
            .err(),
            "--svd",
        ),
        (
            auto.fit(&good, &Context::new().memory(1000)).err(),
            "the budget is 1000 B",
        ),
        (
            auto.fit(&Documents::new(&corpus.texts), &context).err(),
            "no labels",
        ),
        (
            auto.fit(
                &good.clone().with_labels(Labels::single(["a", "b"])),
                &context,
            )
            .err(),
            "\"labels\" has 2",
        ),
        (
            auto.fit(
                &good.clone().with_labels(Labels::single(["a"; 20])),
                &context,
            )
            .err(),
            "only one class",
        ),
        (
            auto.fit(&good.clone().with_vectors("own", nan), &context)
                .err(),
            "NaN",
        ),
        (
            model
                .predict(&Documents::default().with_text("body", &["a"]), &context)
                .err(),
            "no text column \"text\"",
        ),
        (model.compare(&[], &context).err(), "only a verifier"),
    ] {
        assert_says(&outcome.expect(phrase).message, &[phrase]);
    }
    assert!(model.predict(&[""; 0], &context).unwrap().is_empty());
}

#[test]
fn a_model_reads_a_text_and_a_column_of_vectors_together() {
    // The text tells classes 0 and 1 from 2 and 3, and only the vector tells the odd from the even.
    let mut rows = topics(2, 80);
    for (place, row) in rows.iter_mut().enumerate() {
        row["label"] = json!(format!("c{}", 2 * (place % 2) + place / 2 % 2));
        row["features"] = json!([(place / 2 % 2) as f32 + 0.5]);
    }
    let (corpus, context) = (Corpus::of(&rows), Context::new());
    let vectors = DenseRows::new(
        1,
        rows.iter()
            .map(|row| number(&row["features"][0]) as f32)
            .collect(),
    );
    let documents = corpus
        .documents()
        .with_vectors("features", Features::Dense(vectors));
    let [train, _, test] = Holdout::default().split(&documents, &context).unwrap();
    let model = Auto::default().fit(&train, &context).unwrap();
    assert!(
        Scoring::default()
            .score(&model, &test, &context)
            .unwrap()
            .primary()
            .score
            > 0.9
    );

    let dir = Workdir::with("new.jsonl", json_lines(&rows));
    model.save(dir.path("model.safetensors")).unwrap();
    let answers = model.predict(&documents, &context).unwrap();
    let expected = Vec::from_iter((0..rows.len()).filter_map(|row| answers.label(row)));
    assert_eq!(
        column(
            &dir.rows("predict model.safetensors new.jsonl"),
            "predicted"
        ),
        expected
    );
}

/// Scores a class by how often its rows had the row's tokens. It is its own learner, and unfitted
/// it is empty.
#[derive(Default, serde::Serialize, serde::Deserialize)]
struct TokenVotes(quire::Tensor<f32>);

impl Learner for TokenVotes {
    fn name(&self) -> String {
        "token votes".into()
    }

    fn accepts(&self, view: &View) -> bool {
        view.shape() == Shape::Sequence
    }

    fn scores(&self) -> Scores {
        Scores::Relative
    }

    fn learn(&self, rows: &Rows, view: &View, task: &Task) -> quire::Result<Learned> {
        Learned::cross_fit(rows, task, |rows, labels| {
            let Rows::Sequence(rows) = rows else {
                panic!("the view is a sequence")
            };
            let mut votes = vec![0.0; view.width() * task.classes()];
            for (row, labels) in rows.iter().zip(labels) {
                row.iter().for_each(|&token| {
                    votes[token as usize * task.classes() + labels[0] as usize] += 1.0
                });
            }
            Ok(Self(quire::Tensor::new(
                [view.width(), task.classes()],
                votes,
            )))
        })
    }
}

impl Member for TokenVotes {
    const KIND: &str = "token votes";

    fn score(&self, rows: &Rows, scores: &mut [f32]) {
        let Rows::Sequence(rows) = rows else {
            panic!("the view is a sequence")
        };
        for (row, scores) in rows.iter().zip(scores.chunks_mut(self.0.columns())) {
            for votes in row
                .iter()
                .filter_map(|&token| self.0.rows().nth(token as usize))
            {
                scores
                    .iter_mut()
                    .zip(votes)
                    .for_each(|(score, votes)| *score += votes.ln_1p());
            }
        }
    }

    fn parameters(&self) -> usize {
        self.0.len()
    }
}

#[test]
fn a_member_of_one_s_own_is_cross_fitted_saved_and_loaded() {
    // With too few rows to fit the combiner, and with enough.
    for rows in [topics(3, 8), topics(3, 50)] {
        let (corpus, context, dir) = (Corpus::of(&rows), Context::new(), Workdir::new());
        let tokens = Featurizer::fit(Tokens::default(), &corpus.texts, &context).unwrap();
        let settings = Auto {
            learners: vec![Arc::new(TokenVotes::default())],
            ..Auto::default()
        };
        let path = dir.path("model.safetensors");
        settings
            .fit_with(tokens, &corpus.documents(), &context)
            .unwrap()
            .save(&path)
            .unwrap();

        let model = Model::load_with(&path, &MemberKinds::default().with::<TokenVotes>()).unwrap();
        let answers = model
            .predict(&[0, 1, 2].map(|class| class_word(class, 0)), &context)
            .unwrap();
        assert_eq!(
            [0, 1, 2].map(|row| answers.label(row).unwrap()),
            ["c0", "c1", "c2"]
        );
        dir.refuses(
            "predict model.safetensors --say hello",
            65,
            &["token votes", "does not know"],
        );
    }
}

#[test]
fn a_cross_fitted_member_is_not_scored_on_its_own_rows() {
    // Each text's one word is its own, so only a fit that has seen a row can get it right.
    let texts = Vec::from_iter((0..200).map(|row| class_word(row, 0)));
    let documents = Documents::new(&texts).with_labels(Labels::single(["a", "b"].repeat(100)));
    let context = Context::new();
    let tokens = Featurizer::fit(
        Tokens {
            min_count: 1,
            ..Tokens::default()
        },
        &texts,
        &context,
    )
    .unwrap();
    let data = quire::learn::Dataset::from_documents(tokens, &documents, &context).unwrap();
    let settings = Auto {
        learners: vec![Arc::new(TokenVotes::default())],
        ..Auto::default()
    };
    let options = quire::learn::TrainOptions {
        out_of_fold: true,
        ..Default::default()
    };
    let probabilities = settings
        .train(&data, options, &context)
        .unwrap()
        .out_of_fold;
    assert_close(
        &Vec::from_iter(probabilities.into_iter().map(f64::from)),
        &[0.5; 400],
        0.05,
    );
}

#[test]
fn linfa_cross_validates_an_estimator() {
    let rows = topics(3, 30);
    let texts = ndarray::Array2::from_shape_vec((90, 1), column(&rows, "text")).unwrap();
    let mut dataset = linfa::Dataset::new(
        texts,
        ndarray::Array1::from_iter((0..90).map(|row| row % 3)),
    );
    let estimators = [LinfaEstimator::new(Linear::default(), Context::new())];
    let accuracy = |predicted: &ndarray::Array1<usize>, truth: &ndarray::ArrayView1<usize>| {
        Ok(predicted.confusion_matrix(truth)?.accuracy())
    };
    assert!(
        dataset
            .cross_validate_single(3, &estimators, accuracy)
            .unwrap()[0]
            > 0.95
    );
}

#[test]
fn several_labels_a_row_with_groups_kept_in_one_fold() {
    let rows = crate::corpus::several_labels(120);
    let names = |row: &serde_json::Value| -> Vec<String> {
        serde_json::from_value(row["labels"].clone()).unwrap()
    };
    let texts = crate::workdir::column(&rows, "text");
    let documents = Documents::new(&texts)
        .with_labels(quire::Labels::multi(rows.iter().map(names)))
        .with_groups((0..rows.len()).map(|row| (row / 3).to_string()));
    let context = Context::new();
    let model = Linear::default().fit(&documents, &context).unwrap();
    let answers = model.predict(&texts, &context).unwrap();
    let is_right = |&row: &usize| {
        let mut wanted = names(&rows[row]);
        wanted.sort();
        answers.labels(row).is_some_and(|given| given == wanted)
    };
    assert!((0..rows.len()).filter(is_right).count() > 108);
}
