//! Finds, in a new table, the columns that a model was trained on.

use quire_core::wording::listed;
use quire_core::{Result, SourceColumns};
use quire_tables::columns::{self, GROUP, ID, LABEL, LABELS, SPLIT, TEXT};

use super::file::TableFile;
use super::flags::ColumnFlags;
use super::header::{folded, position};

impl ColumnFlags {
    /// Fills in what no flag gave from the columns that a model was trained on, as far as `file`
    /// has them. A table that Quire wrote has them under our names instead.
    pub fn fall_back_on(&mut self, trained: &SourceColumns, file: &TableFile) {
        if file.is_ours() && file.has(TEXT) {
            return;
        }
        let is_present = |column: &String| {
            let leads = file.locate(column).first().is_some_and(|path| {
                path.keys.is_empty() || file.leads_anywhere(path).unwrap_or(false)
            });
            leads && !(file.named && position(column).is_some())
        };
        let has_trained_text = trained.text.iter().all(|column| file.has(column));
        // A position means little in a file with a header of its own, or with other columns.
        let by_position = trained.text.iter().any(|column| position(column).is_some());
        if self.text.is_empty() && (!file.has(TEXT) || has_trained_text && !by_position) {
            let only_column = file.schema.fields().len() == 1 && by_position;
            self.text = if only_column {
                vec!["1".into()]
            } else {
                trained.text.clone()
            };
        }
        let is_text = |column: &String| {
            let mut texts = self.text.iter().map(String::as_str).chain([TEXT]);
            texts.any(|text| file.locate(text) == file.locate(column))
        };
        let labels = Vec::from_iter(trained.label.iter().chain(&trained.more_labels).cloned());
        if self.label.is_empty()
            && labels
                .iter()
                .all(|column| is_present(column) && !is_text(column))
        {
            self.label = labels;
        }
        if self.classes.is_empty() && self.label == trained.label.as_slice() {
            self.classes.clone_from(&trained.classes);
        }
        self.id = self.id.take().or(trained.id.clone().filter(is_present));
        self.label_separator = self
            .label_separator
            .take()
            .or(trained.label_separator.clone());
    }

    /// After [`ColumnFlags::fall_back_on`], speaks up where `text` is about to stand in for a
    /// trained column, and may be something else.
    pub fn check_stand_in(&self, trained: &SourceColumns, file: &TableFile) -> Result<()> {
        let named = trained
            .text
            .iter()
            .filter(|column| position(column).is_none() && folded(column) != TEXT);
        let (present, absent): (Vec<&String>, Vec<&String>) =
            named.partition(|column| file.has(column));
        if !self.text.is_empty() || absent.is_empty() || file.is_ours() {
            return Ok(());
        }
        if !present.is_empty() {
            return Err(file.missing(absent[0], "text").hint(format!(
                "the model was trained on {}",
                listed(&trained.text)
            )));
        }
        let is_expected = |name: &&str| {
            let mut known = [TEXT, ID, LABEL, LABELS, GROUP, SPLIT]
                .into_iter()
                .chain(self.label.iter().chain(&self.id).map(String::as_str));
            known.any(|known| folded(known) == folded(name))
        };
        if !columns::names(&file.schema).iter().all(is_expected) {
            file.job().warn(format!(
                "{} has no column \"{}\", which the model was trained on, so \"text\" is read; \
                 --text names the right one",
                file.name(),
                absent[0]
            ));
        }
        Ok(())
    }
}
