//! One model's files, at one commit.

use std::path::PathBuf;

use quire_core::wording::byte_size;
use quire_core::{Context, Error, Fault, Result};

use crate::cache::{self, Cache, variable};
use crate::client::{Client, Failure, LARGE_FILE, Listing, retried};

/// A model at a commit that is known in advance.
#[derive(Clone, Copy, Debug)]
pub struct Pin {
    pub name: &'static str,
    pub commit: &'static str,
    /// Those of its files that may be asked for. It has no other, so a cached copy needs no request.
    pub files: &'static [&'static str],
    /// Files with their SHA-256, whatever the hub says of them.
    pub checksums: &'static [(&'static str, &'static str)],
}

pub struct Repository<'a> {
    name: String,
    /// Once it is known, every file comes from it.
    commit: Option<String>,
    pin: Option<Pin>,
    cache: Cache,
    client: Client,
    /// Whether the hub has served anything in this run.
    answered: bool,
    /// Why it could not be reached, so that it is not waited for again.
    unreachable: Option<Error>,
    context: &'a Context,
}

impl<'a> Repository<'a> {
    /// The main branch of `owner/model`. Requests carry the user's token, for a private model.
    pub fn named(name: &str, context: &'a Context) -> Result<Self> {
        let stored = || std::fs::read_to_string(cache::home()?.join("token")).ok();
        let token = variable("HF_TOKEN").or_else(stored);
        Self::new(name, token.map(|token| token.trim().to_owned()), context)
    }

    /// A public model. No token is sent.
    pub fn pinned(pin: Pin, context: &'a Context) -> Result<Self> {
        Ok(Self {
            commit: Some(pin.commit.to_owned()),
            pin: Some(pin),
            ..Self::new(pin.name, None, context)?
        })
    }

    fn new(name: &str, token: Option<String>, context: &'a Context) -> Result<Self> {
        if !Self::is_name(name) {
            return Err(Error::usage(format!(
                "\"{name}\" is not the name of a model on the hub"
            )));
        }
        let cache = Cache::of(name)?;
        Ok(Self {
            name: name.to_owned(),
            commit: cache.main_commit(),
            pin: None,
            cache,
            client: Client::new(token),
            answered: false,
            unreachable: None,
            context,
        })
    }

    /// Whether it has the form of a name on the hub.
    pub fn is_name(name: &str) -> bool {
        is_plain_path(name) && name.split('/').count() <= 2
    }

    /// Where the file is in the cache, or nothing if the model has no such file. That is remembered.
    pub fn optional_file(&mut self, file: &str) -> Result<Option<PathBuf>, Failure> {
        let is_absent = match (self.pin, &self.commit) {
            (Some(pin), _) => !pin.files.contains(&file),
            (None, Some(commit)) => is_plain_path(file) && self.cache.is_known_absent(commit, file),
            (None, None) => false,
        };
        if is_absent {
            return Ok(None);
        }
        let found = self.file(file)?;
        // A mirror that lacks the whole model says the same, and may have it tomorrow.
        if let (None, Some(commit), true) = (&found, &self.commit, self.answered) {
            self.cache.note_absent(commit, file)?;
        }
        Ok(found)
    }

    pub fn is_pinned(&self) -> bool {
        self.pin.is_some()
    }

    pub fn is_cached(&self, file: &str) -> bool {
        self.commit
            .as_ref()
            .is_some_and(|commit| self.cache.snapshot(commit, file).exists())
    }

    /// The same, but one that is not in the cache is always asked for.
    pub fn file(&mut self, file: &str) -> Result<Option<PathBuf>, Failure> {
        if !is_plain_path(file) {
            return Err(Error::data(format!("{} names a file \"{file}\"", self.name)).into());
        }
        let revision = self.commit.as_deref().unwrap_or("main");
        if self.is_cached(file) {
            return Ok(Some(self.cache.snapshot(revision, file)));
        }
        let url = format!("/{}/resolve/{revision}/{file}", self.name);
        let listing = match self.answered {
            true => retried(self.context, || self.client.look_up(&url))?,
            false => self.first_look_up(&url).map_err(Failure::Unavailable)?,
        };
        let Some(mut listing) = listing else {
            let lacking = Error::new(Fault::Io, format!("the model hub does not have its {file}"));
            return self
                .pin
                .map_or(Ok(None), |_| Err(Failure::Unavailable(lacking)));
        };
        let mut checksums = self.pin.iter().flat_map(|pin| pin.checksums);
        if let Some((_, checksum)) = checksums.find(|(known, _)| *known == file) {
            listing.etag = (*checksum).to_owned();
        }
        let (blob, _lock) = self
            .cache
            .lock_blob(&listing.etag)
            .map_err(Failure::Unavailable)?;
        self.answered = true;
        if !blob.exists() {
            if let Some(size) = listing.size.filter(|&size| size >= LARGE_FILE) {
                let size = byte_size(size as usize);
                self.context
                    .notice(format!("downloading {file} of {}, {size}, once", self.name));
            }
            self.client.download(&url, &listing, &blob, self.context)?;
        }
        let commit = self.settle_commit(&listing)?;
        Ok(Some(self.cache.link(&commit, file, &listing.etag)?))
    }

    /// Tried once, so that a closed network costs seconds.
    fn first_look_up(&mut self, url: &str) -> Result<Option<Listing>> {
        let offline = variable("HF_HUB_OFFLINE").unwrap_or_default();
        if ["1", "true", "yes", "on"].contains(&&*offline.to_lowercase()) {
            return Err(Error::new(
                Fault::Io,
                "it is not all in the cache, and HF_HUB_OFFLINE is set",
            ));
        }
        if let Some(error) = &self.unreachable {
            return Err(error.clone());
        }
        let outcome = self.client.look_up(url).map_err(Error::from);
        outcome.inspect_err(|error| self.unreachable = Some(error.clone()))
    }

    fn settle_commit(&mut self, listing: &Listing) -> Result<String> {
        if let Some(commit) = &self.commit {
            return Ok(commit.clone());
        }
        let unnamed = || {
            Error::new(
                Fault::Io,
                "the model hub did not say which commit it serves",
            )
        };
        let commit = listing.commit.clone().ok_or_else(unnamed)?;
        self.cache.set_main_commit(&commit)?;
        Ok(self.commit.insert(commit).clone())
    }
}

/// Safe in a URL, and under a folder.
fn is_plain_path(path: &str) -> bool {
    path.split('/').all(|part| {
        part.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '_')
            && part
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    })
}
