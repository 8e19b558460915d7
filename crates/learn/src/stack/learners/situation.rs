//! What a learner goes by in choosing its members for one view.

use std::sync::Arc;

use quire_features::View;
use serde::Serialize;

use crate::stack::learner::Learner;

/// How many members and folds `auto` tries.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    Fast,
    #[default]
    Normal,
    Best,
}

pub(crate) struct Situation<'a> {
    pub view: &'a View,
    pub rows: usize,
    pub classes: usize,
    pub multi_label: bool,
    pub effort: Effort,
    /// Whether the view is of style and stands beside the text itself, so that it can add only a
    /// little.
    pub is_side_view: bool,
}

impl Situation<'_> {
    /// The vocabulary, where each class's texts can be modelled by counting: they are whole, and of
    /// one class each.
    pub fn countable(&self) -> Option<&quire_text::Vocabulary> {
        let vocabulary = &*self.view.terms()?.vocabulary;
        (!self.multi_label && vocabulary.analyzer.head.is_none()).then_some(vocabulary)
    }
}

/// A member, and the least effort at which it is tried.
pub(crate) type Offer = (Effort, Arc<dyn Learner>);
