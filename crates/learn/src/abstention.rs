//! Leaving the rows that a model is unsure of to a person.

/// The certainty from which a row is answered. [`Model::abstention`](crate::Model::abstention)
/// finds the one for a precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Abstention(f32);

impl Abstention {
    /// Every row is answered.
    pub const NEVER: Self = Self(0.0);

    /// Without a threshold, no row is answered.
    pub fn below(threshold: Option<f32>) -> Self {
        Self(threshold.unwrap_or(f32::INFINITY))
    }

    pub fn answers(self, certainty: f32) -> bool {
        certainty >= self.0
    }
}
