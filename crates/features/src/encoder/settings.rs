//! Which encoder to use.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use quire_core::{Error, Result};
use quire_hub::{Failure, Pin, Repository};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::choice;
use super::files::Files;
use super::fitted::FittedEncoder;
use super::load::load;
use crate::fitting::Fitting;

/// Where an encoder comes from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(into = "String")]
pub enum EncoderChoice {
    None,
    /// A model on the Hugging Face hub, such as `intfloat/e5-small-v2`.
    Name(String),
    Folder(PathBuf),
}

impl FromStr for EncoderChoice {
    type Err = &'static str;

    fn from_str(spelled: &str) -> Result<Self, Self::Err> {
        match spelled {
            "" => Err("give a model's name on the hub, a folder, or none"),
            _ if spelled.eq_ignore_ascii_case("none") => Ok(Self::None),
            _ if Repository::is_name(spelled) && !Path::new(spelled).exists() => {
                Ok(Self::Name(spelled.into()))
            }
            _ => Ok(Self::Folder(spelled.into())),
        }
    }
}

/// For a record, in which no path may stand.
impl From<EncoderChoice> for String {
    fn from(choice: EncoderChoice) -> Self {
        match choice {
            EncoderChoice::None => "none".into(),
            EncoderChoice::Name(name) => name,
            EncoderChoice::Folder(folder) => super::files::name_of(&folder),
        }
    }
}

impl<'de> Deserialize<'de> for EncoderChoice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

/// A pretrained sentence encoder's vector for each text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default)]
pub struct Encoder {
    /// A sentence encoder: its name on the Hugging Face hub, or a folder. `auto` also takes none
    /// [default: one that suits the texts' language, downloaded once]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME|FOLDER"))]
    pub encoder: Option<EncoderChoice>,
    /// Put this before each text that the encoder reads [default: the model's own, such as E5's
    /// "query: "]
    #[cfg_attr(feature = "clap", arg(long, value_name = "TEXT"))]
    pub prefix: Option<String>,
}

impl Encoder {
    pub(crate) fn check(&self) -> Result<()> {
        if self.encoder == Some(EncoderChoice::None) {
            return Err(
                Error::usage("this featurizer is an encoder, so it cannot have none")
                    .hint("name one, or leave out --encoder"),
            );
        }
        Ok(())
    }

    /// The one that was named, which must load, or else the first that suits the texts.
    pub(crate) fn fit(&self, training: &Fitting) -> Result<FittedEncoder> {
        let files = match &self.encoder {
            Some(EncoderChoice::Folder(folder)) => Files::folder(folder)?,
            Some(EncoderChoice::Name(name)) => match choice::pin_of(name) {
                Some(pin) => Files::pinned(pin, training.context)?,
                None => Files::named(name, training.context)?,
            },
            _ => Files::pinned(choice::for_texts(training.texts)[0], training.context)?,
        };
        Ok(self.load(files, training)?)
    }

    pub(super) fn pinned(&self, pin: Pin, training: &Fitting) -> Result<FittedEncoder, Failure> {
        self.load(Files::pinned(pin, training.context)?, training)
    }

    fn load(&self, files: Files, training: &Fitting) -> Result<FittedEncoder, Failure> {
        load(files, self.prefix.clone(), training.texts, training.context)
    }
}
