//! `report.html`: one file that fetches nothing. The templates escape all users' text, and the page's policy
//! lets no script run but its own.

mod advice;
mod audit;
mod chart;
mod classes;
mod curves;
mod data;
mod model;
mod table;
mod verdict;

use base64::Engine;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::Digest;

use crate::contest::Contest;

const SCRIPT: &str = include_str!("sort.js");

pub(crate) fn page(contests: &[Contest]) -> String {
    let hash = base64::engine::general_purpose::STANDARD.encode(sha2::Sha256::digest(SCRIPT));
    let policy =
        format!("default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{hash}'");
    let (models, data) =
        rayon::join(|| models(contests), || html! { @for contest in contests { (data::section(contest)) } });
    let has_audit = contests.iter().any(|contest| contest.audit.is_some());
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
                @for contest in contests {
                    section.verdict { (verdict::section(contest)) (advice::section(contest)) }
                }
                h2 #models { "Models" }
                (models)
                @if has_audit {
                    h2 #audit { "Audit" }
                    @for contest in contests { (audit::section(contest)) }
                    h2 #data { "Data" }
                    (data)
                }
                h2 #made { "How it was made" }
                @for entrant in contests.iter().flat_map(|contest| &contest.entrants) { (model::provenance(entrant)) }
                script { (PreEscaped(SCRIPT)) }
            }
        }
    };
    page.into_string()
}

fn models(contests: &[Contest]) -> Markup {
    html! {
        @for contest in contests {
            @for (place, entrant) in contest.entrants.iter().enumerate() {
                details.model open[place == 0] {
                    summary { bdi { (entrant.name) } }
                    (model::section(contest, entrant))
                }
            }
        }
    }
}
