//! Answers in a terminal, for texts and files on the command line.

use std::path::Path;

use tables::console::{self, excerpt, grid, printable};
use tables::{Error, Result, files};

use super::pairs::Compared;
use super::{Job, Labelled};
use crate::model::{Head, Labeller};
use crate::verifier::Verifier;

const USUAL_TOP: usize = 3;

/// What one --say or --file gave.
struct Given {
    title: String,
    texts: Vec<String>,
}

impl Job<'_> {
    pub(super) fn say(&self) -> Result<()> {
        let said = self
            .settings
            .say
            .iter()
            .map(|text| Ok(Given { title: excerpt(text, 76), texts: vec![text.clone()] }));
        let given =
            said.chain(self.settings.file.iter().map(|path| self.read(path))).collect::<Result<Vec<_>>>()?;
        console::print(&match &self.model.head {
            Head::Labels(labeller) => self.say_labels(labeller, &given)?,
            Head::Pairs(verifier) => self.say_verdict(verifier, &given)?,
        })
    }

    fn read(&self, path: &Path) -> Result<Given> {
        let paths = if self.model.is_verifier() && path.is_dir() {
            files::list(path)?
        } else {
            vec![path.to_owned()]
        };
        if paths.is_empty() {
            return Err(Error::data(format!("{} holds no files", path.display()))
                .hint("put one author's texts in it"));
        }
        let texts = paths.iter().map(|path| ingest::read_text(path, self.settings.encoding));
        Ok(Given { title: path.display().to_string(), texts: texts.collect::<Result<_>>()? })
    }

    fn say_labels(&self, labeller: &Labeller, given: &[Given]) -> Result<String> {
        let texts: Vec<&str> = given.iter().map(|given| given.texts[0].as_str()).collect();
        let probabilities = self.model.probabilities(&texts).unwrap_or_default();
        let answers = Labelled::new(self.model, labeller, probabilities, self.least_certainty);
        let explanations = if self.settings.explain { answers.explain(&texts)? } else { Vec::new() };
        let mut shown = String::new();
        for (row, top) in answers.ranked(self.settings.top.unwrap_or(USUAL_TOP)).into_iter().enumerate() {
            if given.len() > 1 {
                shown += &format!("{}\n", printable(&given[row].title));
            }
            if !answers.is_answered(row) {
                shown += "  cannot tell: ask a person\n";
            }
            let lines =
                top.iter().map(|(class, probability)| vec![class.to_string(), format!("{probability:.3}")]);
            shown += &grid(&lines.collect::<Vec<_>>(), 1);
            shown
                .extend(explanations.get(row).map(|explanation| format!("\n{}", explanation.for_terminal())));
        }
        Ok(shown)
    }

    fn say_verdict(&self, verifier: &Verifier, given: &[Given]) -> Result<String> {
        let [a, b] = given else {
            return Err(Error::usage(format!(
                "a verifier compares two texts, and was given {}",
                given.len()
            ))
            .hint("give --say TEXT or --file FILE twice; a folder of files is one side"));
        };
        let pair = [[a, b].map(|side| side.texts.iter().map(String::as_str).collect())];
        let compared = Compared::new(self.model, verifier, &pair, self.least_certainty);
        let verdict = match compared.verdict(0) {
            Some(true) => "same author",
            Some(false) => "different authors",
            None => "cannot tell",
        };
        let mut shown =
            format!("{verdict}\n  probability of one author, from even odds: {:.3}\n", compared.score(0));
        for side in (0..2).filter(|_| self.settings.explain) {
            shown += &format!("\n{}", compared.explain(side)?[0].for_terminal());
        }
        Ok(shown)
    }
}
