//! The charts of one model.

use maud::{Markup, html};
use quire_evaluate::{Evaluation, Metrics};

use crate::chart::{Chart, Mark, Scale};

const DIAGONAL: Option<[[f64; 2]; 2]> = Some([[0.0; 2], [1.0; 2]]);

fn one(points: Vec<[f64; 2]>) -> Vec<(String, Vec<[f64; 2]>)> {
    vec![(String::new(), points)]
}

pub(crate) fn calibration(summary: &Metrics) -> Markup {
    let labels = if summary.pairs.is_some() {
        ["score", "pairs with one author"]
    } else {
        ["confidence", "rows whose top class is right"]
    };
    Chart {
        title: "Calibration",
        note: "Each dot is a tenth of the rows. On the dashed line, a probability means what it \
               says.",
        axes: labels.map(|label| (label, Scale::Percent)),
        mark: Mark::LineWithDots,
        series: one(summary
            .calibration
            .iter()
            .map(|bin| [bin.confidence, bin.accuracy])
            .collect()),
        guide: DIAGONAL,
    }
    .draw()
}

pub(crate) fn automation(evaluation: &Evaluation) -> Markup {
    /// The precision of fewer rows than this is noise, and would set the scale.
    const LEAST_ROWS: usize = 20;
    let summary = evaluation.headline().1;
    let curve = evaluation.automation_curve();
    let steady = curve
        .iter()
        .filter(|cut| cut.rows >= LEAST_ROWS.min(summary.rows / 4));
    Chart {
        title: "Automation",
        note: "Precision when only the surest rows are answered. The dashed line is 95%.",
        axes: [
            ("rows answered", Scale::Percent),
            ("precision", Scale::Percent),
        ],
        series: one(steady
            .map(|cut| [cut.rows as f64 / summary.rows as f64, cut.precision()])
            .collect()),
        guide: Some([[0.0, 0.95], [1.0, 0.95]]),
        ..Chart::default()
    }
    .draw()
}

pub(crate) fn ranking(evaluation: &Evaluation) -> Markup {
    let Some(pairs) = &evaluation.predictions.pairs else {
        return html! {};
    };
    let ranking = pairs.ranking(
        &evaluation.predictions.truth,
        &evaluation.headline().1.members,
    );
    let precisions = ranking.precision_recall();
    let chance = precisions
        .last()
        .map(|&[_, share]| [[0.0, share], [1.0, share]]);
    let chart = |title, labels: [&'static str; 2], points, guide| {
        let axes = labels.map(|label| (label, Scale::Percent));
        Chart {
            title,
            note: "The dashed line is guessing.",
            axes,
            series: one(points),
            guide,
            ..Chart::default()
        }
        .draw()
    };
    html! {
        (chart("ROC curve", ["two authors taken for one", "one author recognised"], ranking.roc(), DIAGONAL))
        (chart("Precision and recall", ["recall", "precision"], precisions, chance))
    }
}

pub(crate) fn training(curves: &quire_learn::Curves) -> Markup {
    let by_epoch = |name: &str, loss: fn(&quire_neural::Epoch) -> Option<f32>| {
        let points = (1..)
            .zip(curves.epochs)
            .filter_map(|(number, epoch)| Some([f64::from(number), loss(epoch)?.into()]));
        (name.to_owned(), points.collect())
    };
    let learning = Chart {
        title: "Learning curves",
        axes: [("epoch", Scale::Whole), ("loss", Scale::Linear)],
        mark: Mark::LineWithDots,
        series: vec![
            by_epoch("train", |epoch| Some(epoch.train_loss)),
            by_epoch("validation", |epoch| epoch.valid_loss),
        ],
        ..Chart::default()
    };
    let rates = Chart {
        title: "Loss by learning rate",
        axes: [("learning rate", Scale::Log), ("loss", Scale::Linear)],
        series: one(curves
            .rates
            .iter()
            .map(|&(rate, loss)| [f64::from(rate).log10(), loss.into()])
            .collect()),
        ..Chart::default()
    };
    html! { (learning.draw()) (rates.draw()) }
}
