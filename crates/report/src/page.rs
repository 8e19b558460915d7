//! The sections in their order.

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use quire_core::{Context, Result};
use quire_evaluate::Comparison;
use sha2::Digest;

use crate::{advice, audit, data, model, verdict};

const SCRIPT: &str = include_str!("sort.js");

/// The whole page.
pub fn page(comparisons: &[Comparison], context: &Context) -> Result<String> {
    let hash = base64::engine::general_purpose::STANDARD.encode(sha2::Sha256::digest(SCRIPT));
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{hash}'"
    );
    let data = || html! { @for comparison in comparisons { (data::section(comparison, context)) } };
    let (models, data) =
        context.install(|| Ok(rayon::join(|| models(comparisons, context), data)))?;
    // A section that was cancelled is left incomplete.
    context.check_cancelled()?;
    let has_audit = comparisons
        .iter()
        .any(|comparison| comparison.audit.is_some());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(policy);
                title { "Quire report" }
                // Without an icon, a browser asks the server for one.
                link rel="icon" href="data:,";
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header {
                    h1 { "Quire report" }
                    nav {
                        a href="#models" { "Models" }
                        @if has_audit { a href="#audit" { "Audit" } a href="#data" { "Data" } }
                        a href="#made" { "How it was made" }
                    }
                }
                @for comparison in comparisons {
                    section.verdict { (verdict::section(comparison)) (advice::section(comparison)) }
                }
                h2 #models { "Models" }
                (models)
                @if has_audit {
                    h2 #audit { "Audit" }
                    @for comparison in comparisons { (audit::section(comparison)) }
                    h2 #data { "Data" }
                    (data)
                }
                h2 #made { "How it was made" }
                @for evaluation in comparisons.iter().flat_map(|comparison| &comparison.evaluations) { (model::provenance(evaluation)) }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    Ok(page.into_string())
}

fn models(comparisons: &[Comparison], context: &Context) -> Markup {
    html! {
        @for comparison in comparisons {
            @for (place, evaluation) in comparison.evaluations.iter().enumerate() {
                details.model open[place == 0] {
                    summary { bdi { (evaluation.name) } }
                    (model::section(comparison, evaluation, context))
                }
            }
        }
    }
}
