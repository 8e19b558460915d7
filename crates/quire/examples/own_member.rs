//! Adds a member of one's own to the stack: the nearest class centroid, on a dense view.
//!
//! `cargo run --release --example own_member`

mod tickets;

use std::sync::Arc;

use quire::features::{AutoFeatures, Tfidf, View};
use quire::learn::{Learned, Learner, Member, MemberKinds, Rows, Scores, Task};
use quire::prelude::*;
use quire::{Featurizer, FileKind, SavedFile, Shape, Tensor};

struct NearestCentroid;

/// One row for each class.
#[derive(serde::Serialize, serde::Deserialize)]
struct Centroids(Tensor<f32>);

impl Learner for NearestCentroid {
    fn name(&self) -> String {
        "nearest centroid".into()
    }

    fn accepts(&self, view: &View) -> bool {
        view.shape() == Shape::Dense
    }

    fn scores(&self) -> Scores {
        Scores::Relative
    }

    fn learn(&self, rows: &Rows, view: &View, task: &Task) -> quire::Result<Learned> {
        let (classes, width) = (task.classes(), view.width());
        Learned::cross_fit(rows, task, |rows, labels| {
            let (mut means, mut sizes) = (vec![0.0; classes * width], vec![0.0; classes]);
            for (row, labels) in rows.dense().iter().zip(labels) {
                for class in labels.iter().map(|&class| class as usize) {
                    sizes[class] += 1.0;
                    for (mean, value) in means[class * width..].iter_mut().zip(*row) {
                        *mean += (value - *mean) / sizes[class];
                    }
                }
            }
            Ok(Centroids(Tensor::new([classes, width], means)))
        })
    }
}

impl Member for Centroids {
    const KIND: &str = "centroids";

    fn score(&self, rows: &Rows, scores: &mut [f32]) {
        let pairs = rows
            .dense()
            .iter()
            .flat_map(|row| self.0.rows().map(move |mean| (row, mean)));
        for (score, (row, mean)) in scores.iter_mut().zip(pairs) {
            *score = -row
                .iter()
                .zip(mean)
                .map(|(a, b)| (a - b).powi(2))
                .sum::<f32>();
        }
    }

    fn parameters(&self) -> usize {
        self.0.len()
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let ((texts, queues), context) = (tickets::read()?, Context::new());
    let documents = Documents::new(&texts).with_labels(Labels::single(&queues));

    let dense = Tfidf {
        svd: Some(100),
        ..Tfidf::default()
    };
    let featurizer = Featurizer::fit(AutoFeatures::default(), &documents, &context)?
        .union(Featurizer::fit(dense, &documents, &context)?);
    let settings = Auto {
        learners: vec![Arc::new(NearestCentroid)],
        ..Auto::default()
    };
    let model = settings.fit_with(featurizer, &documents, &context)?;
    print!("{}", model.describe());

    // The file names the member's kind, and the program that opens it supplies the type.
    let file = SavedFile::from_bytes(model.encode()?.bytes, FileKind::Model)?;
    let model = Model::decode(&file, &MemberKinds::default().with::<Centroids>())?;
    println!(
        "{:?}",
        model
            .predict(&["My card was charged twice"], &context)?
            .top(0, 1)
    );
    Ok(())
}
