//! Which encoders `auto` takes. The choice follows from the rows, and never from the clock.

use quire_core::Result;
use quire_hub::Failure;
use serde::{Deserialize, Serialize};

use super::choice;
use super::fitted::FittedEncoder;
use super::probe::Probe;
use super::settings::Encoder;
use crate::counts::FittedCounts;
use crate::fitting::Fitting;

/// A token is about this many bytes, and an encoder reads about this many bytes of a text.
const TOKEN_BYTES: usize = 4;
const READ_BYTES: usize = 1024;
/// A table of fewer tokens is encoded in seconds, and has the most to gain.
const SMALL_TABLE: f64 = 30_000.0;
/// A probe of fewer rows says too little to set against an encoder that knows the texts' words.
const LEAST_PROBED: usize = 250;
/// What a further encoder must mend at least, and one that does not know the words.
const CLEAR_GAIN: f64 = 0.1;
/// No probe that we have seen mends more of the mistakes than this.
const MOST_GAIN: f64 = 0.6;

/// Why `auto` has no encoder, or fewer than it would have had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// With the reason.
    NotWorthIt(String),
    /// With its name.
    NotFetched(String),
}

impl std::fmt::Display for Omission {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotWorthIt(reason) => write!(f, "no encoder: {reason}"),
            Self::NotFetched(name) => write!(
                f,
                "the encoder {name} could not be fetched, and is left out"
            ),
        }
    }
}

/// The share of its mistakes that an encoder must mend in the probe. That is none up to 125,000
/// tokens, and a tenth more with each doubling: the cost grows with the rows, while the n-grams
/// catch up.
fn needed_gain(tokens: f64) -> f64 {
    0.1 * (tokens / 125_000.0).log2().max(0.0)
}

/// The encoders that pay and, if there is none, why.
pub(crate) fn choose(
    settings: &Encoder,
    counts: &[FittedCounts],
    training: &Fitting,
) -> Result<(Vec<FittedEncoder>, Option<Omission>)> {
    let (texts, context) = (training.texts, training.context);
    let none = |reason: &str| {
        let omission = Omission::NotWorthIt(reason.into());
        context.notice(format!("{omission}; --encoder NAME uses one regardless"));
        Ok((Vec::new(), Some(omission)))
    };
    let bytes = texts.iter().map(|text| text.len().min(READ_BYTES));
    let tokens = (bytes.sum::<usize>() / TOKEN_BYTES + 2 * texts.len()) as f64;
    if needed_gain(tokens) > MOST_GAIN {
        return none("on this much text it would cost far more than it gains");
    }
    let (mut chosen, mut probe) = (Vec::new(), None);
    for &pin in choice::for_texts(texts) {
        // Each further encoder is twice the work of the first, now and in every prediction.
        let needed = match chosen.len() {
            0 => needed_gain(tokens),
            _ => needed_gain(4.0 * tokens).max(CLEAR_GAIN),
        };
        if needed > MOST_GAIN {
            break;
        }
        let encoder = match settings.pinned(pin, training) {
            Err(Failure::Unavailable(error)) => {
                context.warn(format!("{}\n  going on without it, which may cost accuracy; --encoder none does not ask for it", error.message));
                return Ok((chosen, Some(Omission::NotFetched(pin.name.into()))));
            }
            loaded => loaded?,
        };
        let is_taken_on_trust = !chosen.is_empty() && tokens < SMALL_TABLE;
        if let Some(labels) = training.labels.filter(|_| !is_taken_on_trust) {
            let probe = probe.get_or_insert_with(|| Probe::new(texts, labels, counts));
            let is_recognised = encoder.recognises(texts)?;
            if probe.rows() >= LEAST_PROBED || !is_recognised {
                let needed = if is_recognised {
                    needed
                } else {
                    needed.max(CLEAR_GAIN)
                };
                let gain = probe.gain(&encoder)?;
                match (gain >= needed, finding(pin.name, gain, needed)) {
                    (true, finding) => context.notice(finding),
                    (false, finding) if chosen.is_empty() => return none(&finding),
                    (false, _) => break,
                }
            }
        }
        chosen.push(encoder);
        if training.labels.is_none() {
            break;
        }
    }
    Ok((chosen, None))
}

fn finding(name: &str, gain: f64, needed: f64) -> String {
    let [gain, needed] = [gain, needed].map(|share| (100.0 * share).round());
    match gain > 0.0 {
        true => format!(
            "on a sample {name} mends {gain}% of the mistakes, and {needed}% would pay for it"
        ),
        false => format!("on a sample {name} mends no mistakes"),
    }
}
