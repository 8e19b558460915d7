//! The scores as plain text.

use std::fmt::Write;

use quire_core::wording::{counted, excerpt, grid, printable};
use quire_evaluate::wording::{figure, p_value, percent, range};
use quire_evaluate::{Evaluation, LENGTH, Metrics, PairScores, Slice};

const SHOWN_CLASSES: usize = 20;
const MATRIX_CLASSES: usize = 8;
const SHOWN_CONFUSIONS: usize = 5;

pub(crate) fn tables(evaluation: &[Evaluation]) -> String {
    match evaluation {
        [only] if only.predictions.pairs.is_none() => {
            format!(
                "{}\n{}\n{}",
                scores(only),
                classes(only.headline().1),
                confusions(only.headline().1)
            )
            .trim_end()
            .to_owned()
                + "\n"
        }
        multi_label => multi_label
            .iter()
            .map(scores)
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

fn scores(evaluation: &Evaluation) -> String {
    let ((split, summary), multi_label) = (
        evaluation.headline(),
        evaluation.predictions.truth.multi_label,
    );
    let others: Vec<_> = evaluation
        .splits
        .iter()
        .filter(|(name, _)| **name != split)
        .collect();
    let mut header: Vec<String> = ["", split, "95% interval", "baseline"]
        .map(String::from)
        .into();
    header.extend(summary.without_seen.map(|_| "without seen".into()));
    header.extend(others.iter().map(|(name, _)| name.to_string()));
    let mut rows = vec![header];
    for (index, (name, score)) in summary.scores.shown(multi_label).into_iter().enumerate() {
        let mut row = vec![
            name.into(),
            figure(score),
            range(summary.intervals.shown(multi_label)[index].1),
        ];
        let compared = [summary.baseline.scores]
            .into_iter()
            .chain(summary.without_seen)
            .chain(others.iter().map(|other| other.1.scores));
        row.extend(compared.map(|scores| figure(scores.shown(multi_label)[index].1)));
        rows.push(row);
    }
    rows.extend(
        summary
            .pairs
            .iter()
            .flat_map(PairScores::shown)
            .map(|(name, score)| vec![name.into(), figure(score)]),
    );
    let mut text = format!(
        "{}: {}\n{}",
        printable(&evaluation.name),
        counted(summary.rows, &format!("{split} {}", evaluation.unit())).replace("all ", ""),
        grid(&rows, 1)
    );
    let _ = writeln!(
        text,
        "  The baseline always answers \"{}\".",
        printable(&summary.baseline.class)
    );
    if summary.seen_in_training > 0 && split != "train" {
        let _ = writeln!(
            text,
            "  The model was fitted on the text of {}.",
            counted(summary.seen_in_training, "scored row")
        );
    }
    if summary.coverage < 1.0 {
        let _ = writeln!(
            text,
            "  {} over the {} of rows that were answered.",
            if summary.pairs.is_some() {
                "Accuracy, precision, recall and F1 are"
            } else {
                "The scores are"
            },
            percent(summary.coverage)
        );
    }
    if let Some(test) = &summary.against_best {
        let _ = writeln!(
            text,
            "  Against {}: {:+.3} ({}; {}, paired).",
            printable(&test.best),
            test.difference,
            range(test.interval),
            p_value(test.p_value)
        );
    }
    for (column, slices) in summary
        .slices
        .iter()
        .filter(|(column, _)| *column != LENGTH || summary.pairs.is_some())
    {
        let header = [column, "rows", evaluation.primary().measure, "95% interval"]
            .map(String::from)
            .to_vec();
        let row = |slice: &Slice| {
            vec![
                excerpt(&slice.value, 44),
                slice.rows.to_string(),
                figure(slice.score),
                range(slice.interval),
            ]
        };
        text += &format!(
            "\n{}",
            grid(
                &[header]
                    .into_iter()
                    .chain(slices.iter().map(row))
                    .collect::<Vec<_>>(),
                1
            )
        );
    }
    text
}

fn classes(summary: &Metrics) -> String {
    let mut classes: Vec<_> = summary.classes.iter().collect();
    classes.sort_by_key(|(_, class)| std::cmp::Reverse(class.support));
    let mut rows = vec![
        ["class", "precision", "recall", "F1", "rows"]
            .map(String::from)
            .to_vec(),
    ];
    for (name, class) in classes.iter().take(SHOWN_CLASSES) {
        rows.push(vec![
            excerpt(name, 40),
            figure(class.scores.precision),
            figure(class.scores.recall),
            figure(class.scores.f1),
            class.support.to_string(),
        ]);
    }
    let smaller = classes.len().saturating_sub(SHOWN_CLASSES);
    grid(&rows, 1)
        + &if smaller > 0 {
            format!("  and {}\n", counted(smaller, "smaller class"))
        } else {
            String::new()
        }
}

fn confusions(summary: &Metrics) -> String {
    let names = || summary.classes.keys().map(|name| excerpt(name, 14));
    match &summary.confusion_matrix {
        Some(matrix) if matrix.len() <= MATRIX_CLASSES => {
            let header = ["true \\ predicted".to_owned()]
                .into_iter()
                .chain(names())
                .collect();
            let rows = names().zip(matrix).map(|(name, counts)| {
                [name]
                    .into_iter()
                    .chain(counts.iter().map(u64::to_string))
                    .collect()
            });
            grid(&[header].into_iter().chain(rows).collect::<Vec<_>>(), 1)
        }
        _ if summary.most_confused.is_empty() => String::new(),
        _ => {
            let header = ["true", "mistaken for", "rows"].map(String::from).to_vec();
            let pairs = summary.most_confused.iter().take(SHOWN_CONFUSIONS);
            let rows = pairs.map(|pair| {
                vec![
                    excerpt(&pair.label, 40),
                    excerpt(&pair.predicted, 40),
                    pair.rows.to_string(),
                ]
            });
            grid(&[header].into_iter().chain(rows).collect::<Vec<_>>(), 2)
        }
    }
}
