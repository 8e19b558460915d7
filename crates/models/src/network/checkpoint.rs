//! A run's state after its last whole epoch.

use std::path::{Path, PathBuf};

use neural::{Epoch, Progress};
use serde::{Deserialize, Serialize};
use tables::files::{self, Output};
use tables::saved::Saved;
use tables::{Error, Result, Tensor, console};

#[derive(Serialize, Deserialize)]
struct Stored {
    run: String,
    history: Vec<Epoch>,
    state: [Tensor<f32>; 3],
    best: Tensor<f32>,
}

impl Saved for Stored {
    const KIND: &str = "checkpoint";
    const MADE_BY: &str = "an interrupted quire-train";
}

pub(super) struct Checkpoint {
    /// None where the model goes to a pipe or a device.
    pub path: Option<PathBuf>,
    /// A fingerprint of the data and of every setting that shapes the run.
    run: String,
}

impl Checkpoint {
    pub fn beside(model: &Path, run: String) -> Self {
        let is_file = !files::is_pipe(model) && model.metadata().ok().is_none_or(|found| found.is_file());
        Self { path: is_file.then(|| model.with_added_extension("checkpoint")), run }
    }

    pub fn load(&self) -> Result<Option<Progress>> {
        let Some(path) = self.path.as_deref().filter(|path| path.exists()) else {
            console::notice("there is no checkpoint to resume, so training starts afresh");
            return Ok(None);
        };
        let (Stored { run, history, state, best }, _) = Stored::load(path)?;
        files::release(path);
        if run != self.run {
            return Err(Error::usage(format!(
                "{} is from a run with other features or settings",
                path.display()
            ))
            .hint("repeat that run's flags, or leave out --resume to start afresh"));
        }
        console::notice(format!("resuming after epoch {}", history.len()));
        Ok(Some(Progress { history, state: state.map(|values| values.to_vec()), best: best.to_vec() }))
    }

    pub fn save(&self, Progress { history, state, best }: Progress) -> Result<()> {
        let stored =
            Stored { run: self.run.clone(), history, state: state.map(Tensor::from), best: best.into() };
        self.path.as_deref().map_or(Ok(()), |path| stored.save(Output::create(path)?)?.0.commit())
    }
}
