//! What to do next, most pressing first. Each piece is one finding with its remedy.

use maud::{Markup, html};
use quire_core::wording::counted;
use quire_evaluate::wording::{figure, percent};
use quire_evaluate::{Comparison, Evaluation};
use quire_features::{Omission, Recipe};

use crate::table::name;

/// An interval wider than this cannot settle whether a change helped.
const WIDE_INTERVAL: f64 = 0.08;
/// One pair of classes with this share of all mistakes is worth a look.
const CONFUSED_SHARE: f64 = 0.1;
/// Calibration error above this misleads anyone who acts on the confidence.
const MISCALIBRATED: f64 = 0.05;
/// Fewer scored rows than this say little about a class, or about calibration when ten times as
/// many.
const FEW_ROWS: u64 = 5;
const AIMED_PRECISION: f64 = 0.95;
/// A threshold that misses its precision here by more than this is not recommended.
const PRECISION_SLACK: f64 = 0.02;
/// A giveaway in fewer of its class's rows is likelier to be its subject than a leak.
const LEAK_SHARE: f32 = 0.9;

pub(crate) fn section(comparison: &Comparison) -> Markup {
    let best = comparison.best();
    let pieces = [
        trust(best),
        encoder(best),
        leaks(comparison),
        labels(comparison),
        classes(best),
        automation(best),
    ]
    .concat();
    html! {
        @if !pieces.is_empty() {
            h3 { "What to do next" }
            ol { @for piece in pieces { li { (piece) } } }
        }
    }
}

fn encoder(best: &Evaluation) -> Vec<Markup> {
    let recipes = best
        .model
        .iter()
        .flat_map(|model| model.featurizer().recipes());
    let advise = |recipe: &Recipe| match recipe.omission.as_ref()? {
        Omission::NotFetched(name) => Some(
            html! { strong { "Train again with the encoder." } " " (name) " could not be fetched, and it often cuts the mistakes by a fifth or more. Featurize where the model hub can be reached, or give " code { "--encoder" } " its folder." },
        ),
        Omission::NotWorthIt(_) => None,
    };
    recipes.filter_map(advise).collect()
}

fn trust(best: &Evaluation) -> Vec<Markup> {
    let ((split, summary), primary, mut pieces) = (best.headline(), best.primary(), Vec::new());
    if split == "train" || 2 * summary.seen_in_training > summary.rows {
        pieces.push(html! { strong { "Score it on new rows." } " The model was fitted on these, so their score says little. " code { "quire-split" } " holds some out." });
    }
    if primary.interval[0] <= primary.baseline {
        pieces.push(html! { strong { "Do not ship this yet." } " It is not clearly better than the baseline. Check that the text holds the answer, and add labelled rows." });
    }
    if primary.interval[1] - primary.interval[0] > WIDE_INTERVAL {
        let (remedy, rule) = match summary.pairs {
            Some(_) => (
                "Test on more authors.",
                "More pairs of the same few people do not narrow it.",
            ),
            None => ("Test on more rows.", "Four times as many would halve it."),
        };
        pieces.push(html! { strong { (remedy) } " The interval is " (figure(primary.interval[1] - primary.interval[0])) " wide. " (rule) });
    }
    if let Some(error) = summary
        .calibration_error
        .filter(|&error| error > MISCALIBRATED && summary.rows as u64 >= 100 * FEW_ROWS)
    {
        pieces.push(html! { strong { "Do not take its probabilities at their word." } " They are off by " (figure(error)) " on average." });
    }
    if summary.pairs.is_some() {
        pieces.push(html! { strong { "Treat a verdict as a lead, never as proof." } " Scores assume even odds beforehand, and shared topics or correspondents can pass for shared style." });
    }
    pieces
}

fn leaks(comparison: &Comparison) -> Vec<Markup> {
    let mut pieces = Vec::new();
    if let Some(first) = comparison
        .audit
        .as_ref()
        .and_then(|audit| audit.giveaways.first())
        .filter(|word| word.score >= LEAK_SHARE)
    {
        pieces.push(html! {
            strong { "Check for a leak." } " “" (name(&first.text)) "” is in " (percent(first.score.into())) " of the rows of “" (name(&first.label))
            "” and hardly any others. If new texts will lack it, remove it and train again."
        });
    }
    if let Some((count, scores)) = comparison
        .without_near_copies
        .as_ref()
        .filter(|(_, scores)| scores[0] < comparison.best().primary().score - 0.005)
    {
        pieces.push(html! {
            strong { "Expect " (figure(scores[0])) " on texts that are really new." } " That is the score without the " (counted(*count, "scored row"))
            " that nearly copy a training row. " code { "quire-split --group" } " or " code { "--by-time" } " keeps such rows together."
        });
    }
    pieces
}

fn labels(comparison: &Comparison) -> Vec<Markup> {
    let (Some(audit), mut pieces) = (&comparison.audit, Vec::new()) else {
        return Vec::new();
    };
    if let Some(suspects) = audit
        .wrong_labels
        .as_ref()
        .filter(|suspects| !suspects.is_empty())
    {
        pieces.push(html! { strong { "Review the doubted labels." } " " a href="#audit" { "The audit" } " lists " (counted(suspects.len(), "training row")) ", the most suspect first. Some are only hard." });
    }
    if !audit.conflicts.is_empty() {
        pieces.push(html! { strong { "Settle the conflicting labels." } " On " (counted(audit.conflicts.len(), "row")) ", the same text has another label elsewhere. No model can get both right." });
    }
    pieces
}

fn classes(best: &Evaluation) -> Vec<Markup> {
    let (summary, mut pieces) = (best.headline().1, Vec::new());
    if summary.pairs.is_some() {
        return pieces;
    }
    let mistakes = (1.0 - summary.scores.accuracy) * summary.coverage * summary.rows as f64;
    if let Some(pair) = summary.most_confused.first().filter(|pair| {
        summary.classes.len() > 3
            && pair.rows >= FEW_ROWS
            && pair.rows as f64 >= CONFUSED_SHARE * mistakes
    }) {
        pieces.push(html! {
            strong { "Look at the commonest confusion." } " Taking “" (name(&pair.label)) "” for “" (name(&pair.predicted)) "” is "
            (percent(pair.rows as f64 / mistakes)) " of all mistakes. Add examples that tell them apart or, if they mean the same, merge them."
        });
    }
    let mut weak: Vec<_> = summary
        .classes
        .iter()
        .filter(|(_, class)| {
            class.support >= FEW_ROWS && class.scores.f1 < 0.8 * summary.scores.micro_f1
        })
        .collect();
    weak.sort_by(|a, b| {
        (b.1.support as f64 * (1.0 - b.1.scores.f1))
            .total_cmp(&(a.1.support as f64 * (1.0 - a.1.scores.f1)))
    });
    if !weak.is_empty() {
        pieces.push(html! {
            strong { "Add examples of the weak classes" } " that cost most: "
            @for (place, (class, evaluation)) in weak.iter().take(3).enumerate() {
                @if place > 0 { ", " } "“" (name(class)) "” (F1 " (format!("{:.2}", evaluation.scores.f1)) ")"
            } "."
        });
    }
    pieces
}

fn automation(best: &Evaluation) -> Vec<Markup> {
    let useful = best
        .headline()
        .1
        .automation
        .iter()
        .filter(|level| level.min_precision <= AIMED_PRECISION && level.coverage >= 0.05)
        .filter(|level| {
            level.precision >= level.min_precision - PRECISION_SLACK
                && best.predictions.pairs.is_none()
        });
    let advise = |level: &quire_evaluate::Automation| {
        html! {
            strong { "At " (format!("{:.0}%", 100.0 * level.min_precision)) " precision, " (format!("{:.0}%", 100.0 * level.coverage)) " of " "rows need no person." }
            " " code { "quire-predict --min-precision " (level.min_precision) } " answers those, and here " (percent(level.precision)) (if best.predictions.truth.multi_label { " of the labels given were right. A row may still lack a label that it should have." } else { " of them were right." })
        }
    };
    useful.rev().take(1).map(advise).collect()
}
