//! Runs one batch given as JSON on standard input, so that another framework can be held against
//! the engine. Prints where each parameter lies, the weights (seeded), the logits, the mean loss
//! and its gradient.

use quire_neural::{Architecture, Example};

#[derive(serde::Deserialize)]
struct Request {
    architecture: Architecture,
    rows: Vec<Row>,
}

#[derive(serde::Deserialize)]
struct Row {
    indices: Vec<u32>,
    values: Vec<f32>,
    classes: Vec<u32>,
}

fn main() {
    let Request { architecture, rows } =
        serde_json::from_reader(std::io::stdin().lock()).expect("a request");
    let (examples, classes): (Vec<_>, Vec<_>) = rows
        .iter()
        .map(|row| {
            (
                Example {
                    indices: &row.indices,
                    values: &row.values,
                },
                row.classes.as_slice(),
            )
        })
        .unzip();
    // Biases start at zero, which would hide a mistake in them.
    let weights: Vec<f32> = (0..)
        .zip(architecture.initial_weights(0))
        .map(|(place, weight)| weight + 0.05 * (place as f32).sin())
        .collect();
    let logits =
        quire_neural::Predictor::new(&architecture, weights.clone().into()).logits(&examples);
    let (loss, gradient) =
        quire_neural::gradient(&architecture, &weights, &examples, &classes, None);
    let (parameters, table) = (architecture.parameters(), architecture.table());
    let answer = serde_json::json!({ "parameters": parameters, "table": table, "weights": weights, "logits": logits, "loss": loss, "gradient": gradient });
    println!("{answer}");
}
