//! Which rows a model is fitted on, and their classes.

use quire_core::wording::counted;
use quire_core::{Error, Labels, Result, Side};

/// A class is a 16-bit number in a model's weights.
const MAX_CLASSES: usize = 20_000;

/// The rows to train on and to validate on, out of some that may also hold test rows.
#[derive(Clone)]
pub struct TrainingRows {
    /// What messages call the rows.
    pub(crate) name: String,
    /// For every row, numbered over the classes of the training rows.
    pub(crate) labels: Labels,
    pub(crate) training: Vec<usize>,
    /// The `valid` rows that a model of these classes could get right.
    pub(crate) validation: Vec<usize>,
}

impl TrainingRows {
    /// Without `sides`, every labelled row trains. Refuses labels that no model can learn.
    pub fn new(name: &str, labels: &Labels, sides: Option<&[Option<Side>]>) -> Result<Self> {
        let training = Side::training_rows(name, labels.len(), sides, Some(labels))?;
        let classes = labels.select(&training).classes;
        check_classes(name, &classes, training.len(), labels.multi_label)?;
        let labels = labels.renumbered(classes, 0..labels.len());
        let is_known = |row: usize| {
            labels
                .of(row)
                .is_some_and(|classes| labels.multi_label || !classes.is_empty())
        };
        let sides = sides.unwrap_or_default();
        let validation = (0..sides.len())
            .filter(|&row| sides[row] == Some(Side::Valid) && is_known(row))
            .collect();
        Ok(Self {
            name: name.to_owned(),
            labels,
            training,
            validation,
        })
    }

    /// The numbers of the rows that are fitted on, rising.
    pub fn training(&self) -> &[usize] {
        &self.training
    }

    pub(crate) fn rows_per_class(&self) -> Vec<u64> {
        self.labels.select(&self.training).rows_per_class()
    }

    pub(crate) fn describe(&self) -> String {
        format!(
            "training on {} of {}",
            counted(self.training.len(), "row"),
            counted(self.labels.classes.len(), "class")
        )
    }
}

fn check_classes(name: &str, classes: &[String], rows: usize, multi_label: bool) -> Result<()> {
    let check = "check the label column, which quire-inspect shows for a file";
    let cause = match classes {
        [] => "has no labelled training rows".to_owned(),
        [only] if !multi_label => {
            format!(
                "has only one class among its training rows, \"{only}\"; a model needs two or more"
            )
        }
        _ if classes.len() > MAX_CLASSES => {
            format!(
                "has {} classes, and the limit is {MAX_CLASSES}",
                classes.len()
            )
        }
        _ if classes.len() == rows && rows > 100 && !multi_label => {
            "has a different label on every training row".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Error::data(format!("{name} {cause}")).hint(check))
}
