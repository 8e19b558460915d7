//! Finds a file's columns by what the user calls them.

use quire_core::wording::{closest, listed};
use quire_core::{Error, Result};
use quire_tables::columns;
use serde_json::Value;

use super::field_path::FieldPath;
use super::file::TableFile;
use super::header::{folded, position};

impl TableFile {
    /// The position of a column given by name, in any case, or by position.
    pub fn find(&self, column: &str) -> Option<usize> {
        let (names, wanted) = (columns::names(&self.schema), folded(column));
        position(column)
            .filter(|&index| index < names.len())
            .or_else(|| names.iter().position(|name| *name == column))
            .or_else(|| names.iter().position(|name| folded(name) == wanted))
    }

    /// Every column of that name, or the path that it spells. Empty where there is neither.
    pub(super) fn locate(&self, column: &str) -> Vec<FieldPath> {
        if let Some(first) = self.find(column) {
            let later = self
                .repeats
                .iter()
                .filter(|repeat| repeat.0 == first && position(column).is_none());
            return [first]
                .into_iter()
                .chain(later.map(|repeat| repeat.1))
                .map(FieldPath::whole)
                .collect();
        }
        let path = column.rmatch_indices('.').find_map(|(dot, _)| {
            Some(FieldPath {
                column: self.find(&column[..dot])?,
                keys: column[dot + 1..].split('.').map(String::from).collect(),
            })
        });
        path.into_iter().collect()
    }

    pub fn has(&self, column: &str) -> bool {
        !self.locate(column).is_empty()
    }

    /// As [`TableFile::locate`], for a column that must be there.
    pub(super) fn require(&self, column: &str, flag: &str) -> Result<Vec<FieldPath>> {
        let paths = self.locate(column);
        match paths.first() {
            None => Err(self.missing(column, flag)),
            Some(path) if !path.keys.is_empty() && !self.leads_anywhere(path)? => {
                Err(Error::usage(format!(
                    "{} has nothing at the path \"{column}\"",
                    self.name()
                ))
                .hint(format!(
                    "--{flag} takes a column and the keys inside it, with dots between them"
                )))
            }
            Some(_) => Ok(paths),
        }
    }

    /// Only rows that have something in the column can show a path to be wrong.
    pub(super) fn leads_anywhere(&self, path: &FieldPath) -> Result<bool> {
        let sample = self.sample()?;
        let is_empty =
            |value: &Value| value.is_null() || value.as_array().is_some_and(Vec::is_empty);
        Ok(!path.values(&sample)?.iter().all(is_empty)
            || FieldPath::whole(path.column)
                .values(&sample)?
                .iter()
                .all(is_empty))
    }

    pub fn missing(&self, column: &str, flag: &str) -> Error {
        let mut names = columns::names(&self.schema);
        names.retain(|&name| name != super::json::RECORD);
        let cure = match closest(column, names.iter().copied()) {
            Some(meant) if meant.contains(' ') => format!("did you mean --{flag} \"{meant}\"?"),
            Some(meant) => format!("did you mean --{flag} {meant}?"),
            None if self.is_json() => format!(
                "choose one with --{flag} NAME, or a path into one, such as --{flag} data.{flag}"
            ),
            None => format!("choose one with --{flag} NAME, or by position, such as --{flag} 1"),
        };
        Error::usage(format!("{} has no column \"{column}\"", self.name()))
            .hint(format!("its columns are: {}", listed(names)))
            .hint(cure)
    }

    /// The names that Hugging Face datasets keeps for a column of class numbers, or of lists of
    /// them.
    pub(super) fn class_names(&self, path: &FieldPath) -> Option<Vec<String>> {
        let description: Value = serde_json::from_str(self.huggingface.as_ref()?).ok()?;
        let column = &description["info"]["features"][self.schema.field(path.column).name()];
        let feature = path
            .keys
            .iter()
            .fold(column, |feature, key| &element(feature)[key]);
        serde_json::from_value(element(feature)["names"].clone()).ok()
    }
}

/// A list's feature is that of its elements.
fn element(feature: &Value) -> &Value {
    feature
        .get("feature")
        .or(feature.get(0))
        .map_or(feature, element)
}
