//! The words and character runs that set each class apart in the training rows.

use quire_core::{Context, Result, Side};
use quire_learn::Model;
use quire_text::{Analyzer, Edge, Limits, Orders, Scratch, Unit, Vocabulary};
use rayon::prelude::*;

use crate::documents::{self, Document};
use crate::predictions::Predictions;

/// How many of each class are kept, for a model to choose from.
const CANDIDATES: usize = 30;
const SHOWN: [usize; 2] = [10, 6];
/// A marker at least doubles the odds of its class.
const LEAST_LOG_ODDS: f64 = 0.7;
const MOST_ROWS: usize = 100_000;
const MOST_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub(crate) struct Marker {
    pub text: String,
    /// The rows that have it: in the class, and in all.
    pub inside: usize,
    pub anywhere: usize,
    /// The log odds ratio over its standard error (Monroe, Colaresi and Quinn 2008).
    strength: f64,
}

#[derive(Default)]
pub struct Markers {
    /// For each class, strongest first.
    pub(crate) words: Vec<Vec<Marker>>,
    runs: Vec<Vec<Marker>>,
    /// How many rows of each class were counted.
    pub sizes: Vec<usize>,
}

impl Markers {
    /// From the training rows, or from all labelled rows where the table has none.
    pub(crate) fn find(
        predictions: &Predictions,
        documents: &[Document],
        context: &Context,
    ) -> Result<Self> {
        let mut rows = documents.to_vec();
        rows.retain(|document| predictions.truth.of(document.row).is_some());
        if rows
            .iter()
            .any(|document| predictions.side(document.row) == Some(Side::Train))
        {
            rows.retain(|document| predictions.side(document.row) == Some(Side::Train));
        }
        let rows = documents::sample(&rows, MOST_ROWS, MOST_BYTES);
        let mut members = vec![Vec::new(); predictions.classes().len()];
        for (place, document) in rows.iter().enumerate() {
            predictions
                .truth
                .of(document.row)
                .into_iter()
                .flatten()
                .for_each(|&class| members[class as usize].push(place));
        }
        let texts: Vec<&str> = rows.iter().map(|document| document.text).collect();
        let characters = Analyzer {
            keep_case: true,
            ..Analyzer::new(Unit::Chars, Edge::Marks)
        };
        let (words, runs) = rayon::join(
            || {
                strongest(
                    Analyzer::new(Unit::Words, Edge::Nothing),
                    Orders::up_to(1),
                    &texts,
                    &members,
                    context,
                )
            },
            || {
                strongest(
                    characters,
                    Orders {
                        shortest: 3,
                        longest: 4,
                    },
                    &texts,
                    &members,
                    context,
                )
            },
        );
        Ok(Self {
            words: words?,
            runs: runs?,
            sizes: members.iter().map(Vec::len).collect(),
        })
    }

    /// The words and the runs to show for a class. With a model, those that it learned: each is
    /// answered as a text of its own, and ranked also by how far it lifts the class.
    pub fn shown(
        &self,
        class: usize,
        name: &str,
        model: Option<&Model>,
        context: &Context,
    ) -> [Vec<String>; 2] {
        let ranked = |markers: &[Vec<Marker>]| {
            let mut markers = markers.get(class).cloned().unwrap_or_default();
            for (marker, lift) in model
                .and_then(|model| lifts(model, name, &markers, context))
                .into_iter()
                .flatten()
                .enumerate()
            {
                markers[marker].strength *= lift;
            }
            markers.retain(|marker| marker.strength > 0.0);
            markers.sort_by(|a, b| b.strength.total_cmp(&a.strength));
            markers.into_iter().map(|marker| marker.text)
        };
        let words: Vec<String> = ranked(&self.words).take(SHOWN[0]).collect();
        let mut runs: Vec<String> = Vec::new();
        for run in ranked(&self.runs) {
            let letters: Vec<char> = run.chars().collect();
            let overlaps = |shown: &String| {
                letters
                    .windows(3)
                    .any(|part| shown.contains(&String::from_iter(part)))
            };
            let core = run.trim_matches([' ', '⟨', '⟩']).to_lowercase();
            if runs.len() < SHOWN[1]
                && !runs.iter().any(overlaps)
                && !words.iter().any(|word| word.contains(&core))
            {
                runs.push(run);
            }
        }
        [words, runs]
    }
}

/// For each marker, the log of the class's probability over its share of the training rows.
fn lifts(model: &Model, class: &str, markers: &[Marker], context: &Context) -> Option<Vec<f64>> {
    let class = model.classes().iter().position(|name| name == class)?;
    let texts: Vec<&str> = markers
        .iter()
        .map(|marker| marker.text.trim_matches(['⟨', '⟩']))
        .collect();
    let base_rate = f64::from(model.training_shares()[class]);
    let probabilities = model.probabilities(&texts, context).ok()?;
    Some(
        probabilities
            .chunks(model.classes().len())
            .map(|row| (f64::from(row[class]) / base_rate).ln())
            .collect(),
    )
}

fn strongest(
    analyzer: Analyzer,
    orders: Orders,
    texts: &[&str],
    members: &[Vec<usize>],
    context: &Context,
) -> Result<Vec<Vec<Marker>>> {
    let limits = Limits {
        min_documents: 2,
        max_ngrams: 300_000,
    };
    let (vocabulary, frequencies) = Vocabulary::fit(analyzer, orders, limits, texts, context)?;
    let nodes_of = |scratch: &mut Scratch, text: &&str| {
        let mut nodes = Vec::new();
        vocabulary.count(text, scratch, |node, _| {
            nodes.extend((node != quire_text::ROOT).then_some(node))
        });
        nodes
    };
    let nodes: Vec<Vec<u32>> = texts
        .par_iter()
        .map_init(Scratch::default, nodes_of)
        .collect();
    let of_class = |members: &Vec<usize>| {
        let mut counts = vec![0usize; frequencies.len()];
        members
            .iter()
            .flat_map(|&row| &nodes[row])
            .for_each(|&node| counts[node as usize] += 1);
        let strength = |(node, &inside): (usize, &usize)| {
            let outside = frequencies[node] as usize - inside;
            let cells = [
                inside,
                members.len() - inside,
                outside,
                texts.len() - members.len() - outside,
            ]
            .map(|cell| cell as f64 + 0.5);
            let log_odds = (cells[0] * cells[3] / (cells[1] * cells[2])).ln();
            // One more row in each cell keeps a marker that is never wrong from looking uncertain.
            let error = cells
                .iter()
                .map(|cell| 1.0 / (cell + 1.0))
                .sum::<f64>()
                .sqrt();
            (log_odds >= LEAST_LOG_ODDS).then_some((log_odds / error, node))
        };
        let mut found: Vec<_> = counts
            .iter()
            .enumerate()
            .filter(|(_, inside)| **inside > 1)
            .filter_map(strength)
            .collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let marker = |&(strength, node): &(f64, usize)| Marker {
            text: vocabulary.spell(node as u32),
            inside: counts[node],
            anywhere: frequencies[node] as usize,
            strength,
        };
        found.iter().take(CANDIDATES).map(marker).collect()
    };
    Ok(members.par_iter().map(of_class).collect())
}
