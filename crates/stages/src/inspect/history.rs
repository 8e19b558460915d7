//! The steps that made a file.

use quire_core::Step;
use quire_core::wording::printable;

pub(super) fn provenance<'a>(steps: impl Iterator<Item = &'a Step>) -> String {
    let line = |step: &Step| {
        let command = format!("quire-{} {}", step.stage, step.settings_in_words());
        format!(
            "  {}\n    read {}\n",
            printable(command.trim_end()),
            printable(&step.inputs.join(", "))
        )
    };
    match steps.map(line).collect::<String>() {
        lines if lines.is_empty() => "Made by\n  another program\n".into(),
        lines => format!("Made by\n{lines}"),
    }
}
