//! Answers texts with a saved model, says why, and leaves those that it is unsure of to a person.
//!
//! `cargo run --release --example load_model -- model.safetensors "My card was charged twice"`

use quire::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let model = Model::load(
        arguments
            .next()
            .ok_or("give a model, and then some texts")?,
    )?;
    let (texts, context) = (Vec::from_iter(arguments), Context::new());

    let abstention = model.abstention(0.9, &context)?;
    let answers = model.predict(&texts, &context)?.abstaining(abstention);
    for (row, explanation) in model.explain(&texts, &context)?.iter().enumerate() {
        let strongest = explanation
            .ranked()
            .first()
            .map(|span| explanation.text_of(span));
        match (answers.label(row), strongest) {
            (Some(label), Some(word)) => println!("{label}, because of \"{word}\""),
            _ => println!("ask a person"),
        }
    }
    Ok(())
}
