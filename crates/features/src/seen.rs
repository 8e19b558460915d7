//! The texts that something was fitted on.

use quire_core::Tensor;
use quire_text::normalize::copy_key;
use serde::{Deserialize, Serialize};

/// Hashes of texts, with case and spacing folded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Seen(Tensor<u64>);

impl Seen {
    pub fn new(mut copy_keys: Vec<u64>) -> Self {
        copy_keys.sort_unstable();
        copy_keys.dedup();
        Self(copy_keys.into())
    }

    pub fn keys(&self) -> &[u64] {
        &self.0
    }

    pub fn contains(&self, text: &str) -> bool {
        self.0.binary_search(&copy_key(text)).is_ok()
    }
}
