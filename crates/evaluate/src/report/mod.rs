//! `report.html`: one file, with no script and nothing fetched. The templates escape all users' text.

mod chart;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use tables::console::counted;

use self::chart::Chart;
use crate::Scored;
use crate::summary::{Summary, figure, range};

const MATRIX_CLASSES: usize = 15;

pub(crate) fn page(scored: &[Scored]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Quire report" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                h1 { "Quire report" }
                @for each in scored { (verdict(each)) }
                @for each in scored {
                    @let (split, summary) = each.headline();
                    h2 { (each.name) }
                    (scores(each))
                    h3 { "Classes (" (split) ")" }
                    (classes(summary))
                    (confusions(split, summary))
                    @if let Some(model) = &each.model { (curves(&model.curves())) }
                    h3 { "How it was made" }
                    (provenance(each))
                }
            }
        }
    };
    page.into_string()
}

fn verdict(scored: &Scored) -> Markup {
    let ((split, summary), several) = (scored.headline(), scored.predictions.truth.several);
    let (measure, score) = summary.scores.shown(several)[0];
    html! {
        p.verdict {
            strong { (scored.name) } " reaches " (measure) " " strong { (figure(score)) }
            " (95% interval " (range(summary.intervals.shown(several)[0].1)) ") on " (counted(summary.rows, "row")) " (" (split) "). "
            "Always answering “" bdi { (summary.baseline.class) } "” scores " (figure(summary.baseline.scores.shown(several)[0].1)) "."
            @if summary.seen_in_training > 0 {
                " The model was fitted on the text of " (summary.seen_in_training) " of these rows"
                @if let Some(unseen) = summary.without_seen { "; without them it scores " (figure(unseen.shown(several)[0].1)) }
                "."
            }
        }
    }
}

fn scores(scored: &Scored) -> Markup {
    let (headline, several) = (scored.headline().1, scored.predictions.truth.several);
    html! {
        div.scroll { table {
            thead { tr { th.words { "Split" } th { "Rows" } @for (measure, _) in headline.scores.shown(several) { th { (measure) } } } }
            tbody {
                @for (split, summary) in scored.splits.iter().rev() {
                    tr {
                        th.words { (split) } td { (summary.rows) }
                        @for ((_, score), (_, interval)) in summary.scores.shown(several).into_iter().zip(summary.intervals.shown(several)) {
                            td { (figure(score)) small { (range(interval)) } }
                        }
                    }
                }
                tr.note { th.words { "baseline" } td { (headline.rows) } @for (_, score) in headline.baseline.scores.shown(several) { td { (figure(score)) } } }
            }
        } }
    }
}

fn classes(summary: &Summary) -> Markup {
    let mut classes: Vec<_> = summary.classes.iter().collect();
    classes.sort_by_key(|(_, class)| std::cmp::Reverse(class.support));
    html! {
        div.scroll { table {
            thead { tr { th.words { "Class" } th { "Rows" } th { "Precision" } th { "Recall" } th { "F1" } } }
            tbody { @for (name, class) in classes {
                tr { th.words { (name) } td { (class.support) } @for score in [class.scores.precision, class.scores.recall, class.scores.f1] { td { (figure(score)) } } }
            } }
        } }
    }
}

fn confusions(split: &str, summary: &Summary) -> Markup {
    let shade = |right: bool, rows: u64, of: u64| {
        format!(
            "background: rgb(var(--{}) / {:.2})",
            if right { "good" } else { "bad" },
            0.6 * (rows as f64 / of.max(1) as f64).sqrt()
        )
    };
    html! {
        @if let Some(matrix) = summary.confusion_matrix.as_ref().filter(|matrix| matrix.len() <= MATRIX_CLASSES) {
            h3 { "Confusion matrix (" (split) ")" }
            div.scroll { table {
                thead { tr { th.words.note { "true ↓ predicted →" } @for name in summary.classes.keys() { th { bdi { (name) } } } } }
                tbody { @for (truth, ((name, class), counts)) in summary.classes.iter().zip(matrix).enumerate() {
                    tr { th.words { (name) } @for (predicted, &rows) in counts.iter().enumerate() { td style=(shade(truth == predicted, rows, class.support)) { (rows) } } }
                } }
            } }
        } @else if !summary.most_confused.is_empty() {
            h3 { "Most confused pairs (" (split) ")" }
            div.scroll { table {
                thead { tr { th.words { "True class" } th.words { "Mistaken for" } th { "Rows" } } }
                tbody { @for pair in &summary.most_confused { tr { td.words { (pair.label) } td.words { (pair.predicted) } td { (pair.rows) } } } }
            } }
        }
    }
}

fn curves(curves: &models::Curves) -> Markup {
    let by_epoch = |losses: Vec<Option<f32>>| {
        (1..)
            .zip(losses)
            .filter_map(|(epoch, loss)| Some([f64::from(epoch), loss?.into()]))
            .collect::<Vec<_>>()
    };
    let train = by_epoch(curves.epochs.iter().map(|epoch| Some(epoch.train_loss)).collect());
    let valid = by_epoch(curves.epochs.iter().map(|epoch| epoch.valid_loss).collect());
    let lines =
        [("train", train), ("validation", valid)].into_iter().filter(|line| !line.1.is_empty()).collect();
    let by_rate = curves.rates.iter().map(|&(rate, loss)| [f64::from(rate).log10(), loss.into()]).collect();
    html! {
        @if !curves.epochs.is_empty() {
            h3 { "Learning curves" }
            (Chart { x_label: "epoch", y_label: "loss", log_x: false, lines }.draw())
        }
        @if !curves.rates.is_empty() {
            h3 { "Loss by learning rate" }
            (Chart { x_label: "learning rate", y_label: "loss", log_x: true, lines: vec![("train", by_rate)] }.draw())
        }
    }
}

fn provenance(scored: &Scored) -> Markup {
    html! {
        ol { @for step in scored.predictions.table.metadata.steps() {
            li.words { code { "quire-" (step.stage) } " " (step.settings_in_words()) div.note { "read " (step.inputs.join(", ")) } }
        } }
    }
}
