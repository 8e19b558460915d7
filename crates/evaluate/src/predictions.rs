//! What a model answered beside what was true, with the classes numbered alike.

use std::collections::BTreeSet;

use quire_core::wording::listed;
use quire_core::{
    Context, DenseRows, Documents, Error, Features, Labels, LabelsBuilder, Result, Side,
};
use quire_learn::Model;
use quire_metrics::{Estimate, Ranking, Spread};

/// Each list has one entry for each row. What is optional adds scores where it is given.
pub struct Predictions {
    /// What messages call them.
    pub name: String,
    /// For pairs, the classes are `false` and `true`.
    pub truth: Labels,
    /// Unknown where the model abstained.
    pub predicted: Labels,
    pub sides: Option<Vec<Option<Side>>>,
    pub row_scores: Vec<RowScore>,
    pub confidence: Option<Vec<f32>>,
    /// Whether the model was fitted on the row's text.
    pub seen: Option<Vec<bool>>,
    pub pairs: Option<Pairs>,
    /// Each row's characters; for a pair, those of its shorter side.
    pub lengths: Option<Vec<usize>>,
    /// Hashes of the ids, by which two sets of predictions are known to be of the same rows.
    pub id_keys: Option<Vec<u64>>,
    /// Columns by whose values the rows are also scored, each with its name.
    pub slicings: Vec<(String, Vec<Group>)>,
    /// From [`Model::usual_thresholds`].
    pub thresholds: Vec<(f64, Option<f32>)>,
    /// Each class's share of the training rows, by the model's account.
    pub(crate) training_shares: Option<Vec<f32>>,
}

/// A value of a column, and the rows that have it.
pub type Group = (String, Vec<usize>);

/// The number of the class `true`.
pub(crate) const ONE_AUTHOR: &[u32] = &[1];

/// What a verifier's predictions have in place of probabilities.
pub struct Pairs {
    /// The probability of one author.
    pub scores: Vec<f32>,
    /// Each side's author, where the table says.
    pub authors: Option<Vec<[u32; 2]>>,
}

impl Pairs {
    pub fn ranking(&self, truth: &Labels, rows: &[usize]) -> Ranking {
        Ranking::new(&self.cases(truth, rows))
    }

    pub fn cases(&self, truth: &Labels, rows: &[usize]) -> Vec<(f32, bool)> {
        rows.iter()
            .map(|&row| (self.scores[row], truth.of(row) == Some(ONE_AUTHOR)))
            .collect()
    }
}

/// What is kept of a row's probabilities. The numbers are NaN where there are none.
#[derive(Clone, Copy)]
pub struct RowScore {
    pub loss: f64,
    pub certainty: f32,
    /// Whether the likeliest class is a true one.
    pub top_is_right: bool,
    /// From -1 to 1: how much more the model believes that the label is wrong than that it is
    /// right.
    pub doubt: f32,
}

impl RowScore {
    const NONE: Self = Self {
        loss: f64::NAN,
        certainty: f32::NAN,
        top_is_right: false,
        doubt: f32::NAN,
    };

    /// Classes are places among the probabilities; one that the model never saw lies past the end.
    fn new(probabilities: &[f32], truth: &[u32], predicted: &[u32], multi_label: bool) -> Self {
        let own = truth
            .iter()
            .map(|&class| probabilities.get(class as usize).copied().unwrap_or(0.0));
        let others = (0..)
            .zip(probabilities)
            .filter(|(class, _)| !truth.contains(class));
        let rival = others
            .map(|(_, &probability)| probability)
            .fold(0.0, f32::max);
        let weakest = own.clone().fold(1.0, f32::min);
        Self {
            loss: if multi_label {
                quire_metrics::log_loss_of_set(probabilities, truth)
            } else {
                quire_metrics::log_loss(weakest)
            },
            certainty: quire_metrics::certainty(probabilities, predicted),
            top_is_right: own.fold(0.0, f32::max) > rival,
            doubt: if multi_label {
                2.0 * rival.max(1.0 - weakest) - 1.0
            } else {
                rival - weakest
            },
        }
    }
}

impl Predictions {
    /// `known` are the model's classes in byte order, or none where they are not known.
    pub fn new(
        name: &str,
        truth: &Labels,
        predicted: &Labels,
        known: &[String],
        context: &Context,
    ) -> Self {
        let is_unknown = |class: &&String| !known.is_empty() && known.binary_search(class).is_err();
        let unknown = listed(truth.classes.iter().filter(is_unknown));
        if !unknown.is_empty() {
            context.warn(format!(
                "the model never saw these classes, so their rows count as misses: {unknown}"
            ));
        }
        let classes: BTreeSet<&String> = known
            .iter()
            .chain(&truth.classes)
            .chain(&predicted.classes)
            .collect();
        let classes: Vec<String> = classes.into_iter().cloned().collect();
        let mut truth = truth.renumbered(classes.clone(), 0..truth.len());
        truth.multi_label |= predicted.multi_label;
        Self {
            name: name.to_owned(),
            predicted: predicted.renumbered(classes, 0..predicted.len()),
            sides: None,
            row_scores: vec![RowScore::NONE; truth.len()],
            confidence: None,
            seen: None,
            pairs: None,
            lengths: None,
            id_keys: None,
            slicings: Vec::new(),
            thresholds: Vec::new(),
            training_shares: None,
            truth,
        }
    }

    /// A verifier's predictions. The labels are `true` and `false`.
    pub fn of_pairs(
        name: &str,
        truth: &Labels,
        predicted: &Labels,
        pairs: Pairs,
        context: &Context,
    ) -> Self {
        let predictions = Self::new(
            name,
            truth,
            predicted,
            &["false".into(), "true".into()],
            context,
        );
        let of_pair = |(&score, truth): (&f32, &[u32])| {
            RowScore::new(
                &[1.0 - score, score],
                truth,
                &[u32::from(score > 0.5)],
                false,
            )
        };
        let row_scores = pairs
            .scores
            .iter()
            .zip(predictions.truth.sets())
            .map(of_pair)
            .collect();
        Self {
            row_scores,
            pairs: Some(pairs),
            ..predictions
        }
    }

    /// A classifier's answers for labelled rows, which are all on the test side.
    pub fn of_model(model: &Model, documents: &Documents, context: &Context) -> Result<Self> {
        let (truth, answers) = (documents.labels()?, model.predict(documents, context)?);
        let (rows, mut predicted) = (0..answers.len(), LabelsBuilder::default());
        for row in rows.clone() {
            if model.is_multi_label() {
                predicted.push_set(answers.labels(row))
            } else {
                predicted.push(answers.label(row))
            }
        }
        let texts = documents.main_text();
        let mut predictions = Self {
            sides: Some(vec![Some(Side::Test); rows.len()]),
            confidence: Some(rows.map(|row| answers.confidence(row)).collect()),
            seen: texts.map(|texts| texts.iter().map(|text| model.has_seen(text)).collect()),
            lengths: texts.map(|texts| texts.iter().map(|text| text.chars().count()).collect()),
            thresholds: model.usual_thresholds(),
            ..Self::new(
                "the data",
                truth,
                &predicted.finish(),
                model.classes(),
                context,
            )
        };
        let probabilities =
            DenseRows::new(model.classes().len(), answers.all_probabilities().to_vec());
        predictions.add_probabilities(
            model.classes(),
            [Ok(Features::Dense(probabilities))],
            context,
        )?;
        predictions.add_training_shares(model.classes(), model.training_shares());
        Ok(predictions)
    }

    /// For the baseline: the share of the model's training rows that have each of its `classes`.
    pub fn add_training_shares(&mut self, classes: &[String], shares: &[f32]) {
        let share = |class| {
            classes
                .binary_search(class)
                .map_or(0.0, |place| shares[place])
        };
        let is_given = !classes.is_empty() && classes.len() == shares.len();
        self.training_shares = is_given.then(|| self.classes().iter().map(share).collect());
    }

    /// Keeps a few numbers of each row's probabilities, which come batch by batch, since with many
    /// classes they are large.
    ///
    /// Another engine may have dropped their `names`. They are then the classes of the rows, if
    /// that fits.
    pub fn add_probabilities(
        &mut self,
        names: &[String],
        batches: impl IntoIterator<Item = Result<Features>>,
        context: &Context,
    ) -> Result<()> {
        self.check()?;
        let (truth, predicted, named) = (&self.truth, &self.predicted, !names.is_empty());
        let names = if named { names } else { &truth.classes };
        let place_of: Vec<u32> = truth
            .classes
            .iter()
            .map(|class| {
                names
                    .binary_search(class)
                    .map_or(u32::MAX, |place| place as u32)
            })
            .collect();
        let mut row_scores = Vec::with_capacity(truth.len());
        for features in batches {
            let features = features?;
            let rows = features.dense().filter(|rows| rows.width == names.len());
            for probabilities in rows
                .into_iter()
                .flat_map(|rows| rows.rows())
                .take(truth.len() - row_scores.len())
            {
                let row = row_scores.len();
                let places = |labels: &Labels| -> Vec<u32> {
                    labels
                        .of(row)
                        .unwrap_or_default()
                        .iter()
                        .map(|&class| place_of[class as usize])
                        .collect()
                };
                let probability = |place: Option<&u32>| {
                    place
                        .and_then(|&place| probabilities.get(place as usize))
                        .copied()
                };
                if !named
                    && !truth.multi_label
                    && probability(places(predicted).first())
                        .is_some_and(|top| probabilities.iter().any(|&other| other > top))
                {
                    break;
                }
                row_scores.push(RowScore::new(
                    probabilities,
                    &places(truth),
                    &places(predicted),
                    truth.multi_label,
                ));
            }
        }
        if row_scores.len() == truth.len() {
            self.row_scores = row_scores;
        } else if named {
            return Err(Error::data(format!(
                "{} does not have one probability for each of its {} classes",
                self.name,
                names.len()
            ))
            .hint("run quire-predict again"));
        } else {
            context.warn(format!(
                "{} has lost the class names of its probabilities, so there is no log loss",
                self.name
            ));
        }
        Ok(())
    }

    /// Refuses lists of unequal length.
    pub(crate) fn check(&self) -> Result<()> {
        let optional = [
            self.sides.as_ref().map(Vec::len),
            self.confidence.as_ref().map(Vec::len),
            self.seen.as_ref().map(Vec::len),
            self.lengths.as_ref().map(Vec::len),
            self.id_keys.as_ref().map(Vec::len),
            self.pairs.as_ref().map(|pairs| pairs.scores.len()),
            self.pairs
                .as_ref()
                .and_then(|pairs| pairs.authors.as_ref())
                .map(Vec::len),
        ];
        if self.pairs.is_some() && self.classes() != ["false", "true"] {
            return Err(Error::usage(format!(
                "{} has labels other than true and false",
                self.name
            ))
            .hint("a pair's label says whether it has one author"));
        }
        let mut sliced = self
            .slicings
            .iter()
            .flat_map(|(_, groups)| groups)
            .flat_map(|(_, rows)| rows);
        let mut lengths = optional
            .into_iter()
            .flatten()
            .chain([self.predicted.len(), self.row_scores.len()]);
        if lengths.all(|length| length == self.truth.len())
            && sliced.all(|&row| row < self.truth.len())
        {
            return Ok(());
        }
        Err(Error::usage(format!(
            "{} has more or fewer answers than true labels",
            self.name
        ))
        .hint("give one of each for every row"))
    }

    pub fn classes(&self) -> &[String] {
        &self.truth.classes
    }

    /// A row's outcome, if it has both a label and an answer.
    pub fn outcome(&self, row: usize) -> Option<quire_metrics::Outcome<'_>> {
        Some(quire_metrics::Outcome {
            truth: self.truth.of(row)?,
            predicted: self.predicted.of(row)?,
            loss: self.row_scores[row].loss,
        })
    }

    pub fn side(&self, row: usize) -> Option<Side> {
        self.sides.as_ref().and_then(|sides| sides[row])
    }

    /// The labels of a row in one cell.
    pub fn spell(&self, classes: Option<&[u32]>) -> String {
        Vec::from_iter(
            classes
                .into_iter()
                .flatten()
                .map(|&class| self.classes()[class as usize].as_str()),
        )
        .join(", ")
    }

    /// Whether a row counts toward [`Predictions::lead`]. A pair has a score even without an
    /// answer.
    pub fn counts(&self, row: usize) -> bool {
        self.pairs.is_some() || self.outcome(row).is_some()
    }

    /// The leading score on labelled rows that count: AUC for pairs, micro-F1 for several labels,
    /// else accuracy.
    pub fn primary(&self, rows: &[usize]) -> Estimate {
        if let Some(pairs) = &self.pairs {
            return pairs.ranking(&self.truth, rows).estimate();
        }
        let parts = |outcome: quire_metrics::Outcome| {
            let hits = outcome
                .predicted
                .iter()
                .filter(|class| outcome.truth.contains(class))
                .count();
            [
                2.0 * hits as f64,
                (outcome.predicted.len() + outcome.truth.len()) as f64,
            ]
        };
        Estimate::ratio(&Vec::from_iter(
            rows.iter().filter_map(|&row| self.outcome(row)).map(parts),
        ))
    }

    /// How far an estimate on `rows` may be off. Pairs that share an author are not independent.
    pub fn spread(&self, estimate: &Estimate, rows: &[usize]) -> Spread {
        let authors = self.pairs.as_ref().and_then(|pairs| pairs.authors.as_ref());
        estimate.spread(
            authors
                .map(|authors| Vec::from_iter(rows.iter().map(|&row| authors[row])))
                .as_deref(),
        )
    }

    /// The interval of a share on `rows`. Where they show no spread, it goes by how many rows or
    /// authors there are.
    pub fn interval(&self, share: &Estimate, rows: &[usize]) -> quire_metrics::Interval {
        let authors = self.pairs.as_ref().and_then(|pairs| pairs.authors.as_ref());
        let distinct = |authors: &Vec<[u32; 2]>| {
            BTreeSet::from_iter(rows.iter().flat_map(|&row| authors[row])).len()
        };
        quire_metrics::of_share(
            share.value,
            self.spread(share, rows).interval,
            authors.map_or(rows.len(), distinct),
        )
    }

    pub fn is_seen(&self, row: usize) -> bool {
        self.seen.as_ref().is_some_and(|seen| seen[row])
    }
}
