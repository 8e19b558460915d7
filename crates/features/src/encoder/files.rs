//! A pretrained model's files, from a folder or from the hub.

use std::path::{Path, PathBuf};

use quire_core::{Context, Error, IoContext, Result};
use quire_hub::{Failure, Pin, Repository};
use serde::de::DeserializeOwned;

pub(super) struct Files<'a> {
    /// The model's name on the hub, or its folder's.
    pub name: String,
    place: Place<'a>,
}

enum Place<'a> {
    Folder(PathBuf),
    Hub(Box<Repository<'a>>, &'a Context),
}

/// A folder in the hub's cache is named by its commit, and the model's name is further up.
pub(super) fn name_of(folder: &Path) -> String {
    let whole = folder.canonicalize().unwrap_or(folder.into());
    let parts = Vec::from_iter(whole.iter().map(|part| part.to_string_lossy()));
    match &parts[..] {
        [.., model, snapshots, _] if snapshots == "snapshots" => {
            model.trim_start_matches("models--").replace("--", "/")
        }
        parts => parts
            .last()
            .map(|last| last.to_string())
            .unwrap_or_default(),
    }
}

impl<'a> Files<'a> {
    pub fn folder(folder: &Path) -> Result<Self> {
        folder.read_dir().reading(folder).map_err(|error| {
            error.hint("--encoder takes a model's folder, or its name on the hub")
        })?;
        Ok(Self {
            name: name_of(folder),
            place: Place::Folder(folder.into()),
        })
    }

    pub fn named(name: &str, context: &'a Context) -> Result<Self> {
        Ok(Self {
            name: name.into(),
            place: Place::Hub(Repository::named(name, context)?.into(), context),
        })
    }

    pub fn pinned(pin: Pin, context: &'a Context) -> Result<Self, Failure> {
        let repository = Repository::pinned(pin, context).map_err(Failure::Unavailable)?;
        Ok(Self {
            name: pin.name.into(),
            place: Place::Hub(repository.into(), context),
        })
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.place, Place::Folder(_))
    }

    /// Nothing where the model has no such file.
    fn find(&mut self, file: &str) -> Result<Option<PathBuf>, Failure> {
        let (repository, context) = match &mut self.place {
            Place::Folder(folder) => {
                return Ok(Some(folder.join(file)).filter(|path| path.exists()));
            }
            Place::Hub(repository, context) => (repository, context),
        };
        match repository.optional_file(file) {
            // A whole download by another program leaves no record of what the model lacks.
            Err(Failure::Unavailable(_))
                if repository.is_cached("model.safetensors") && !repository.is_pinned() =>
            {
                context.warn(format!(
                    "{} has no {file} in the cache, and the hub cannot be asked for one",
                    self.name
                ));
                Ok(None)
            }
            outcome => outcome,
        }
    }

    pub fn require(&mut self, file: &str) -> Result<PathBuf, Failure> {
        let found = match &mut self.place {
            Place::Folder(_) => self.find(file)?,
            Place::Hub(repository, _) => repository.file(file)?,
        };
        found.ok_or_else(|| Error::data(format!("it has no {file}")).into())
    }

    pub fn json<T: DeserializeOwned>(&mut self, file: &str) -> Result<Option<T>, Failure> {
        let Some(path) = self.find(file)? else {
            return Ok(None);
        };
        let parsed = serde_json::from_slice(&std::fs::read(&path).reading(&path)?);
        Ok(parsed.map_err(|cause| Error::data(format!("its {file} cannot be read: {cause}")))?)
    }
}
