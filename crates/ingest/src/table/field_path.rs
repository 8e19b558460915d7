//! A column of a file, or a path into the objects that it holds.

use arrow_array::{RecordBatch, StringArray};
use quire_core::Result;
use quire_tables::{columns, json};
use serde_json::Value;

use super::header::folded;
use crate::literal;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct FieldPath {
    /// A position among the file's columns.
    pub column: usize,
    pub keys: Vec<String>,
}

impl FieldPath {
    pub fn whole(column: usize) -> Self {
        Self {
            column,
            keys: Vec::new(),
        }
    }

    pub fn is(&self, column: usize) -> bool {
        self.column == column && self.keys.is_empty()
    }

    /// Each row's value, null where it has none. A path through a list gives a list.
    pub fn values(&self, batch: &RecordBatch) -> Result<Vec<Value>> {
        let column = batch.column(self.column);
        let is_nested = column.data_type().is_nested();
        let cells = if is_nested {
            json::texts(column)?
        } else {
            columns::to_strings(column)?
        };
        let value = |cell: Option<&str>| {
            let value = literal::parse(cell?).unwrap_or_else(|| cell.into());
            follow(value, &self.keys)
        };
        Ok(cells
            .iter()
            .map(|cell| value(cell).unwrap_or_default())
            .collect())
    }

    /// Each row's text. The strings of a list are a line each.
    pub fn strings(&self, batch: &RecordBatch) -> Result<StringArray> {
        if self.keys.is_empty() {
            return columns::to_strings(batch.column(self.column))
                .map_err(|error| error.within(self.place(batch)));
        }
        Ok(self.values(batch)?.into_iter().map(spelled).collect())
    }

    pub fn name(&self, column_name: &str) -> String {
        let keys = self.keys.iter().map(String::as_str);
        Vec::from_iter([column_name].into_iter().chain(keys)).join(".")
    }

    pub fn place(&self, batch: &RecordBatch) -> String {
        format!(
            "column \"{}\"",
            self.name(batch.schema_ref().field(self.column).name())
        )
    }
}

fn spelled(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        Value::Array(items) => {
            Some(Vec::from_iter(items.into_iter().filter_map(spelled)).join("\n"))
        }
        other => Some(other.to_string()),
    }
}

fn follow(value: Value, keys: &[String]) -> Option<Value> {
    let Some((key, rest)) = keys.split_first() else {
        return Some(value);
    };
    match value {
        // Label Studio keeps the ticks of a task that was skipped, and Argilla those of one that
        // was discarded.
        Value::Object(entries)
            if entries.get("was_cancelled") == Some(&Value::Bool(true))
                || key == "value"
                    && entries
                        .get("status")
                        .is_some_and(|status| status == "discarded") =>
        {
            None
        }
        Value::Object(mut entries) => {
            let exact = entries.remove(key);
            let in_any_case = || {
                Some(
                    entries
                        .into_iter()
                        .find(|entry| folded(&entry.0) == folded(key))?
                        .1,
                )
            };
            follow(exact.or_else(in_any_case)?, rest)
        }
        Value::Array(items) => {
            // `labels.name` of no labels is none. With more of the path to go, as where nobody has
            // annotated a task, it is unknown.
            let has_none = items.is_empty() && rest.is_empty();
            let found: Vec<Value> = items
                .into_iter()
                .filter_map(|item| follow(item, keys))
                .collect();
            (has_none || !found.is_empty()).then(|| found.into())
        }
        Value::String(printed) => follow(literal::parse(&printed)?, keys),
        _ => None,
    }
}
