//! The flags that name a table's columns and its layout.

use serde::Serialize;

/// Which of the user's columns is which of ours. Each is a name, in any case, a position from 1, or
/// a path with dots.
#[derive(Clone, Default, clap::Args, Serialize)]
pub struct ColumnFlags {
    /// The text column, by name, position from 1 or path such as data.body; repeat it to join
    /// several [default: text]
    #[arg(long, value_name = "COLUMN")]
    pub text: Vec<String>,
    /// The label column, which may hold lists; repeat it for one yes/no column a label [default:
    /// label or labels, if there is one]
    #[arg(long, value_name = "COLUMN", visible_alias = "labels")]
    pub label: Vec<String>,
    /// The names of the positions, where each label cell is a vector of zeros and ones
    #[arg(long, value_name = "A,B,C", value_delimiter = ',', value_parser = clap::builder::NonEmptyStringValueParser::new())]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<String>,
    /// What separates several labels in one cell
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub label_separator: Option<String>,
    /// The column of unique ids [default: id, if there is one, else row numbers]
    #[arg(long, value_name = "COLUMN")]
    pub id: Option<String>,
    /// Number the rows, even if there is a column named id
    #[arg(long, conflicts_with = "id")]
    pub row_numbers: bool,
    /// A column whose equal values must stay on one side of a split
    #[arg(long, value_name = "COLUMN")]
    pub group: Option<String>,
    /// A column that already says train, valid or test
    #[arg(long, value_name = "COLUMN")]
    pub split: Option<String>,
}

/// Overrides for what is otherwise detected.
#[derive(Clone, Default, clap::Args, Serialize)]
pub struct LayoutFlags {
    /// The character between cells, or `tab` [default: detected]
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    pub delimiter: Option<char>,
    /// The first row names the columns [default: detected]
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// The first row is data; choose columns by position
    #[arg(long)]
    pub no_header: bool,
    /// The sheet of a workbook, by name or position [default: the one that has the columns]
    #[arg(long, value_name = "SHEET")]
    pub sheet: Option<String>,
}

/// What a reader of JSON needs of the values that it does not read itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Carried {
    Typed,
    /// Only their spelling, so that in a pipe a key's type may change from row to row.
    Spelled,
    /// Each whole object too, in the column [`RECORD`](super::RECORD).
    Records,
}

fn delimiter(spelled: &str) -> Result<char, &'static str> {
    match spelled.as_bytes() {
        b"tab" | br"\t" => Ok('\t'),
        &[byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(byte.into()),
        _ => Err("give one ASCII character, or tab"),
    }
}
