//! Trains on texts in memory, scores the model on rows that it has not seen, and asks it.
//!
//! `cargo run --release --example train_and_predict -- model.safetensors`

mod tickets;

use quire::Event;
use quire::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = Context::new().threads(2).on_event(|event| {
        if let Event::Warning(message) = event {
            eprintln!("warning: {message}");
        }
    });
    let (texts, queues) = tickets::read()?;
    let documents = Documents::new(&texts).with_labels(Labels::single(&queues));
    let [train, _, test] = Holdout::default().split(&documents, &context)?;

    let model = Auto::default().fit(&train, &context)?;
    let score = Scoring::default().score(&model, &test, &context)?.primary();
    let ([low, high], baseline) = (score.interval, score.baseline);
    println!(
        "accuracy {:.3} ({low:.3} to {high:.3}), baseline {baseline:.3}",
        score.score
    );

    let answers = model.predict(&["My card was charged twice"], &context)?;
    println!("{:?}", answers.top(0, 2));

    if let Some(path) = std::env::args().nth(1) {
        model.save(path)?;
    }
    Ok(())
}
