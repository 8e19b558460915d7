//! Finds, in a new table, the columns that a model was trained on.

use quire_core::SourceColumns;
use quire_tables::{Content, columns};

use super::file::TableFile;
use super::flags::ColumnFlags;
use super::header::position;

impl ColumnFlags {
    /// Fills in what no flag gave from the columns that a model was trained on, as far as `file`
    /// has them. A table that Quire wrote has them under our names instead.
    pub fn fall_back_on(&mut self, trained: &SourceColumns, file: &TableFile) {
        if file.metadata.content != Content::Unknown && file.find(columns::TEXT).is_some() {
            return;
        }
        let present = |column: &Option<String>| {
            column.clone().filter(|column| {
                file.find(column).is_some() && !(file.named && position(column).is_some())
            })
        };
        let has_trained_text = trained
            .text
            .iter()
            .all(|column| file.find(column).is_some());
        let has_text = file.find(columns::TEXT).is_some();
        // A position means little in a file with a header of its own, or with other columns.
        let by_position = trained.text.iter().any(|column| position(column).is_some());
        if self.text.is_empty() && (!has_text || has_trained_text && !by_position) {
            let only_column = file.schema.fields().len() == 1 && by_position;
            self.text = if only_column {
                vec!["1".into()]
            } else {
                trained.text.clone()
            };
        }
        let is_text = |column: &String| {
            self.text
                .iter()
                .map(String::as_str)
                .chain([columns::TEXT])
                .any(|text| file.find(text) == file.find(column))
        };
        self.label = self
            .label
            .take()
            .or(present(&trained.label).filter(|column| !is_text(column)));
        self.id = self.id.take().or(present(&trained.id));
        self.label_separator = self
            .label_separator
            .take()
            .or(trained.label_separator.clone());
    }
}
