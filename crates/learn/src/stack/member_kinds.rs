//! Finds a saved member's type from its name.

use quire_core::{Error, Result, SavedFile};
use serde_json::Value;

use super::learners::{FittedKernelRidge, FittedNeighbours};
use super::member::{AnyMember, Member, Slot, Stored};
use super::weights::Weights;

type Decode = fn(&SavedFile, &Value) -> Result<Box<dyn AnyMember>>;

/// The types of [`Member`] that loading knows. By default, Quire's own.
#[derive(Clone)]
pub struct MemberKinds(Vec<(&'static str, Decode)>);

impl Default for MemberKinds {
    fn default() -> Self {
        Self(Vec::new())
            .with::<Weights>()
            .with::<FittedNeighbours>()
            .with::<FittedKernelRidge>()
    }
}

impl MemberKinds {
    pub fn with<M: Member>(mut self) -> Self {
        self.0.push((M::KIND, |file, state| {
            Ok(Box::new(file.decode::<M>(state)?))
        }));
        self
    }

    pub(super) fn restore(&self, slot: &mut Slot, file: &SavedFile) -> Result<()> {
        let Slot::Stored(Stored { kind, state }) = slot else {
            return Ok(());
        };
        let (_, decode) = self
            .0
            .iter()
            .find(|(known, _)| known == kind)
            .ok_or_else(|| {
                Error::data(format!(
                    "{} has a member of the kind \"{kind}\", which this program does not know",
                    file.name
                ))
                .hint(
                    "open it with the program that trained it, which gives that type to \
                     `Model::load_with`",
                )
            })?;
        *slot = Slot::Ready(decode(file, state)?);
        Ok(())
    }
}
