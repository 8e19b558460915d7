//! Answers in a terminal, for texts and files on the command line.

use std::path::Path;

use quire_core::wording::{excerpt, grid, printable};
use quire_core::{Documents, Error, Result};
use quire_tables::files;

use super::explanation::for_terminal;
use super::request::Request;
use crate::terminal;

const USUAL_TOP: usize = 3;

/// What one --say or --file gave.
struct Given {
    title: String,
    texts: Vec<String>,
}

impl Request<'_> {
    pub(super) fn say(&self) -> Result<()> {
        let said = self.args.say.iter().map(|text| {
            Ok(Given {
                title: excerpt(text, 76),
                texts: vec![text.clone()],
            })
        });
        let given = said
            .chain(self.args.file.iter().map(|path| self.read(path)))
            .collect::<Result<Vec<_>>>()?;
        terminal::print(&if self.model.is_verifier() {
            self.say_verdict(&given)?
        } else {
            self.say_labels(&given)?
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
        let texts = paths
            .iter()
            .map(|path| quire_ingest::read_text(path, self.args.encoding, self.job));
        Ok(Given {
            title: path.display().to_string(),
            texts: texts.collect::<Result<_>>()?,
        })
    }

    fn say_labels(&self, given: &[Given]) -> Result<String> {
        let texts: Vec<&str> = given.iter().map(|given| given.texts[0].as_str()).collect();
        let answers = self.answers(&Documents::new(&texts))?;
        self.warn_of_truncation(self.truncated(&texts));
        let explanations = if self.args.explain {
            self.model.explain(&texts, self.job)?
        } else {
            Vec::new()
        };
        let mut shown = String::new();
        for row in 0..given.len() {
            let top = answers.top(row, self.args.top.unwrap_or(USUAL_TOP));
            if given.len() > 1 {
                shown += &format!("{}\n", printable(&given[row].title));
            }
            if !answers.is_answered(row) {
                shown += "  cannot tell: ask a person\n";
            }
            let lines = top
                .iter()
                .map(|(class, probability)| vec![class.to_string(), format!("{probability:.3}")]);
            shown += &grid(&lines.collect::<Vec<_>>(), 1);
            shown.extend(
                explanations
                    .get(row)
                    .map(|explanation| format!("\n{}", for_terminal(explanation))),
            );
        }
        Ok(shown)
    }

    fn say_verdict(&self, given: &[Given]) -> Result<String> {
        let [a, b] = given else {
            return Err(Error::usage(format!(
                "a verifier compares two texts, and was given {}",
                given.len()
            ))
            .hint("give --say TEXT or --file FILE twice; a folder of files is one side"));
        };
        let pair = [[a, b].map(|side| side.texts.iter().map(String::as_str).collect())];
        let compared = self.verdicts(&pair)?;
        let verdict = match compared.same_author(0) {
            Some(true) => "same author",
            Some(false) => "different authors",
            None => "cannot tell",
        };
        let mut shown = format!(
            "{verdict}\n  probability of one author, from even odds: {:.3}\n",
            compared.score(0)
        );
        if self.args.explain {
            let explained = self.model.explain_pairs(&pair, self.job)?;
            shown.extend(
                explained[0]
                    .iter()
                    .map(|side| format!("\n{}", for_terminal(side))),
            );
        }
        Ok(shown)
    }
}
