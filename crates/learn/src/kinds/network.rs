//! What makes settings those of a network.

use quire_core::{Result, check};
use serde::Serialize;

use crate::dataset::Dataset;
use crate::estimator::Learn;
use crate::head::Head;
use crate::model::Kind;
use crate::network::{self, Design};
use crate::training::{Fit, Training};

/// The kinds of network differ only in their design.
pub trait NetworkKind: Serialize + Sync {
    const KIND: Kind;

    fn design(&self, data: &Dataset) -> Result<Design<'_>>;
}

impl<N: NetworkKind> Learn for N {
    fn record(&self) -> (Kind, serde_json::Value) {
        (N::KIND, serde_json::json!(self))
    }

    fn learn(&self, training: Training) -> Result<Fit<Head>> {
        network::train(training, self.design(training.data)?).map(Head::of_network)
    }
}

/// `dropouts` are of a recurrent layer's input, of its carried state, and after the dense layers.
pub(super) fn check_recurrent(units: usize, layers: usize, dropouts: [f64; 3]) -> Result<()> {
    check::count("--units", units, 4096)?;
    check::count("--layers", layers, 16)?;
    let flags = ["--dropout", "--recurrent-dropout", "--hidden-dropout"];
    flags
        .into_iter()
        .zip(dropouts)
        .try_for_each(|(flag, share)| check::share_below_one(flag, share))
}
