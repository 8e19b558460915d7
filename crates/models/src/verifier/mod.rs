//! `quire-train verifier`: whether one person wrote both sides of a pair.

mod evidence;
mod mixture;
mod perceptron;
mod reach;
mod regression;
mod sample;
mod style_space;

use featurize::View;
use serde::{Deserialize, Serialize};
use tables::{Error, Features, Result, flags};

use self::mixture::Mixture;
use self::perceptron::Perceptron;
use crate::dataset::Dataset;
use crate::model::{Curves, Fitted};
use crate::train::Trained;
use crate::{Common, Inputs};

#[derive(clap::Args, Serialize)]
pub struct Settings {
    /// How pairs are judged
    #[arg(long, value_enum, default_value = "auto")]
    method: MethodFlag,
    /// How many pairs to draw from the training rows and fit on
    #[arg(long, value_name = "N", default_value_t = 20_000, value_parser = flags::count::<10_000_000>)]
    pairs: usize,
    #[command(flatten)]
    #[serde(flatten)]
    perceptron: perceptron::Settings,
}

#[derive(Clone, Copy, clap::ValueEnum, Serialize)]
#[serde(rename_all = "snake_case")]
enum MethodFlag {
    /// Attribution for authors that it knows and a style space for strangers, over `quire-featurize auto`
    Auto,
    /// A small network over two dense vectors, such as those of `quire-featurize tfidf --svd`
    Perceptron,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Verifier {
    method: Method,
    /// Below this, "cannot tell" scored better by c@1 on held-out pairs.
    pub least_certainty: f32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    Mixture(Box<Mixture>),
    Perceptron(Box<Perceptron>),
}

/// The rows on each side of a pair.
type Sides = [Vec<usize>; 2];

/// What every method offers.
trait Compare: Fitted {
    /// The log odds of one author for each pair of the rows of `features`, whose texts have these `lengths`.
    fn log_odds(&self, views: &[View], features: &[Features], lengths: &[usize], pairs: &[Sides])
    -> Vec<f32>;
}

impl Settings {
    pub(crate) fn train(&self, data: &Dataset, common: &Common) -> Result<Trained<Verifier>> {
        data.labels.require_one_author(&data.table)?;
        if data.inputs.featurizer().is_none() {
            return Err(Error::usage(
                "a verifier reads pairs of texts, and these features came from no featurizer",
            )
            .hint("make them with `quire-featurize auto split.parquet -o features.parquet`"));
        }
        if common.out_of_fold.is_some() {
            return Err(Error::usage("a verifier gives no labels, so it has no --out-of-fold")
                .hint("`quire-train auto` has"));
        }
        match self.method {
            MethodFlag::Perceptron => self.perceptron.train(data, common, self.pairs),
            MethodFlag::Auto
                if serde_json::json!(self.perceptron)
                    == serde_json::json!(flags::settings::<perceptron::Settings>(&[])) =>
            {
                mixture::train(data, common, self.pairs)
            }
            MethodFlag::Auto => Err(Error::usage("the flags of a network do not apply to this method")
                .hint("add --method perceptron")),
        }
    }
}

fn too_few_texts(data: &Dataset) -> Error {
    Error::data(format!(
        "{}: a verifier needs two authors with two different training texts each",
        data.table.name()
    ))
    .hint("the labels must be authors; `quire-ingest --chunk N` cuts long texts into several")
}

/// Never quite 0 or 1.
pub(crate) fn probability(log_odds: f32) -> f32 {
    1.0 / (1.0 + (-log_odds.clamp(-12.0, 12.0)).exp())
}

pub(crate) fn certainty(score: f32) -> f32 {
    score.max(1.0 - score)
}

/// The certainty below which leaving held-out pairs unanswered gives the best c@1.
fn least_certainty(log_odds: &[f32], same: impl Iterator<Item = bool>) -> f32 {
    let answer = |(&log_odds, same): (&f32, bool)| metrics::Answer {
        certainty: certainty(probability(log_odds)),
        given: 1,
        right: u32::from((log_odds > 0.0) == same),
    };
    let curve = metrics::automation_curve(&Vec::from_iter(log_odds.iter().zip(same).map(answer)));
    let merit =
        |cut: &metrics::Cut| metrics::c_at_1(cut.right as usize, log_odds.len() - cut.rows, log_odds.len());
    let best = curve.iter().max_by(|a, b| merit(a).total_cmp(&merit(b)));
    best.filter(|cut| cut.rows < log_odds.len()).map_or(0.0, |cut| cut.certainty.min(MOST_RESERVE))
}

/// Where training pairs were all easy, new ones may not be, and those this sure still get an answer.
const MOST_RESERVE: f32 = 0.7;

impl Verifier {
    fn method(&self) -> &dyn Compare {
        match &self.method {
            Method::Mixture(mixture) => &**mixture,
            Method::Perceptron(perceptron) => &**perceptron,
        }
    }

    /// Nothing for a pair with a blank side. A text that recurs is read once.
    pub fn log_odds(&self, inputs: &Inputs, pairs: &[[Vec<&str>; 2]]) -> Vec<Option<f32>> {
        let mut texts = indexmap::IndexSet::<&str, foldhash::fast::RandomState>::default();
        let mut numbered = Vec::new();
        for pair in pairs {
            let sides = pair.each_ref().map(|side| {
                let written = side.iter().filter(|text| !text.trim().is_empty());
                // A text given twice is no more evidence.
                Vec::from_iter(
                    written.map(|text| texts.insert_full(text).0).collect::<indexmap::IndexSet<_>>(),
                )
            });
            numbered.push(Some(sides).filter(|sides| sides.iter().all(|side| !side.is_empty())));
        }
        let (texts, whole): (Vec<&str>, Vec<Sides>) =
            (texts.into_iter().collect(), numbered.iter().flatten().cloned().collect());
        let Some(featurizer) = inputs.featurizer().filter(|_| !whole.is_empty()) else {
            return vec![None; pairs.len()];
        };
        let lengths: Vec<usize> = texts.iter().map(|text| length(text)).collect();
        let mut found = self
            .method()
            .log_odds(&inputs.views(), &featurizer.transform(&texts), &lengths, &whole)
            .into_iter();
        numbered.iter().map(|sides| sides.as_ref().and_then(|_| found.next())).collect()
    }
}

/// In characters, however the file that held it ended its lines.
fn length(text: &str) -> usize {
    text.trim().chars().filter(|&c| c != '\r').count()
}

impl Fitted for Verifier {
    fn reads(&self, column: &str) -> bool {
        self.method().reads(column)
    }

    fn curves(&self) -> Curves<'_> {
        self.method().curves()
    }

    fn describe(&self) -> String {
        let reserve = match self.least_certainty {
            0.0 => "It answers every pair".to_owned(),
            least => format!("It answers \"cannot tell\" for scores from {:.3} to {least:.3}", 1.0 - least),
        };
        format!("{}{reserve}\n", self.method().describe())
    }
}
