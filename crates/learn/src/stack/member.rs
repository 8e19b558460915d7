//! A fitted member of a stack.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize, Serializer, ser};
use serde_json::Value;

use super::rows::Rows;

/// Anything that scores the rows of one view. It is saved in the model's file, and its
/// [`Tensor`](quire_core::Tensor) fields become the file's tensors. Other fields are saved as JSON,
/// which has no NaN or infinity, so keep those in a tensor.
pub trait Member: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Its name in a file, by which [`MemberKinds`](crate::MemberKinds) finds its type again.
    const KIND: &'static str;

    /// Writes each row's score for each class, row after row, into `scores`, which start at zero. A
    /// row's scores must not depend on the other rows.
    fn score(&self, rows: &Rows, scores: &mut [f32]);

    /// How many numbers it holds, for a description of the model.
    fn parameters(&self) -> usize;
}

/// A [`Member`] of any type.
pub(super) trait AnyMember: Send + Sync {
    fn score(&self, rows: &Rows, scores: &mut [f32]);
    fn parameters(&self) -> usize;
    fn store(&self) -> serde_json::Result<Stored>;
}

impl<M: Member> AnyMember for M {
    fn score(&self, rows: &Rows, scores: &mut [f32]) {
        Member::score(self, rows, scores);
    }

    fn parameters(&self) -> usize {
        Member::parameters(self)
    }

    fn store(&self) -> serde_json::Result<Stored> {
        Ok(Stored {
            kind: M::KIND.to_owned(),
            state: serde_json::to_value(self)?,
        })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Stored {
    pub kind: String,
    pub state: Value,
}

/// A member is plain JSON only while its model is being loaded.
#[derive(Deserialize)]
#[serde(from = "Stored")]
pub(super) enum Slot {
    Stored(Stored),
    Ready(Box<dyn AnyMember>),
}

impl Slot {
    pub fn get(&self) -> &dyn AnyMember {
        match self {
            Self::Ready(member) => &**member,
            Self::Stored(_) => unreachable!("`Model::decode` restores every member"),
        }
    }
}

impl From<Stored> for Slot {
    fn from(stored: Stored) -> Self {
        Self::Stored(stored)
    }
}

impl Serialize for Slot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get()
            .store()
            .map_err(ser::Error::custom)?
            .serialize(serializer)
    }
}
