//! Featurizers and models as files: safetensors, with a versioned JSON description in the header.

use std::fmt;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::Buffer;
use safetensors::SafeTensors;
use safetensors::tensor::{TensorInfo, TensorView};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, IoContext, Result};
use crate::fingerprint::Fingerprint;
use crate::scratch::{self, Scratch};
use crate::tensor::{Stored, with_store};
use crate::{format, migration};

/// What follows the header's length in every file of ours.
const OPENING: &[u8] = br#"{"__metadata__":{"#;

/// What a saved file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Featurizer,
    Model,
    Checkpoint,
}

impl FileKind {
    fn name(self) -> &'static str {
        match self {
            Self::Featurizer => "featurizer",
            Self::Model => "model",
            Self::Checkpoint => "checkpoint",
        }
    }

    /// Refuses the file `name`, which `is` something else.
    fn refusal(self, name: impl fmt::Display, is: &str) -> Error {
        let made_by = match self {
            Self::Featurizer => "quire-featurize",
            Self::Model => "quire-train",
            Self::Checkpoint => "an interrupted quire-train",
        };
        Error::data(format!("{name} is {is} {}", self.name()))
            .hint(format!("give the file that {made_by} wrote"))
    }
}

/// The bytes of a saved file, and the fingerprint that other files know it by.
pub struct Encoded {
    pub bytes: Vec<u8>,
    pub fingerprint: String,
}

impl Encoded {
    /// The [`Tensor`](crate::Tensor) fields of `content` become the file's tensors, and the rest
    /// JSON.
    pub fn new(kind: FileKind, content: &impl Serialize) -> Result<Self> {
        let (content, mut tensors) = with_store(Vec::new(), || serde_json::to_value(content));
        let mut content = content.map_err(Error::internal)?;
        name_tensors(&mut content, "", &mut tensors);
        let mut description =
            format::versioned(&json!({ "kind": kind.name(), "content": content }));
        let fingerprint = checksum(&description, &mut tensors);
        description["checksum"] = fingerprint.clone().into();
        let views = tensors.iter().map(
            |Stored {
                 name,
                 dtype,
                 shape,
                 bytes,
             }| {
                (
                    name,
                    TensorView::new(*dtype, shape.clone(), bytes)
                        .expect("a tensor fills its shape"),
                )
            },
        );
        let header = [(format::KEY.to_owned(), description.to_string())].into();
        Ok(Self {
            bytes: safetensors::serialize(views, Some(header)).map_err(Error::internal)?,
            fingerprint,
        })
    }

    /// The file appears whole or not at all.
    pub fn save(&self, path: &Path) -> Result<()> {
        let save = || {
            let target = scratch::resolve(path)?;
            let staged = Scratch::beside(&target)?;
            staged.file()?.write_all(&self.bytes)?;
            staged.persist(&target)
        };
        save().writing(path)
    }
}

/// A saved file of any kind, checked against its checksum and brought into today's layout.
pub struct SavedFile {
    /// What messages call it.
    pub name: String,
    /// The format version in which it was written.
    pub version: u64,
    pub fingerprint: String,
    kind: String,
    content: Value,
    tensors: Vec<Stored>,
}

impl SavedFile {
    /// Reads a file that must be of `kind`.
    pub fn load(path: &Path, kind: FileKind) -> Result<Self> {
        Self::require(Self::read(path)?, path.display(), kind)
    }

    /// As [`SavedFile::load`], but the tensors stay in the file, and processes that map it share
    /// its pages.
    ///
    /// # Safety
    ///
    /// Nothing may write into the file or cut it short while a tensor from it lives. Replacing it
    /// by a rename, as Quire does, is safe.
    pub unsafe fn map(path: &Path, kind: FileKind) -> Result<Self> {
        if !path.is_file() {
            return Self::load(path, kind);
        }
        let file = File::open(path).reading(path)?;
        // SAFETY: the caller promises that the file does not change.
        let Ok(map) = (unsafe { memmap2::Mmap::map(&file) }) else {
            return Self::load(path, kind);
        };
        let (start, length) = (NonNull::from(&*map).cast(), map.len());
        // SAFETY: the buffer owns the map, whose `length` bytes stay at `start` until it is
        // dropped.
        let bytes = unsafe { Buffer::from_custom_allocation(start, length, Arc::new(map)) };
        Self::require(
            Self::parse(path.display().to_string(), bytes)?,
            path.display(),
            kind,
        )
    }

    pub fn from_bytes(bytes: Vec<u8>, kind: FileKind) -> Result<Self> {
        const NAME: &str = "the buffer";
        Self::require(Self::parse(NAME.into(), aligned(bytes))?, NAME, kind)
    }

    /// Reads a file of any kind, and gives nothing for one that is not ours.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let (mut file, mut bytes) = (File::open(path).reading(path)?, Vec::new());
        // Looking at the opening first spares reading a large foreign file.
        (&mut file)
            .take(8 + OPENING.len() as u64)
            .read_to_end(&mut bytes)
            .reading(path)?;
        if bytes.ends_with(OPENING) {
            file.read_to_end(&mut bytes).reading(path)?;
        }
        Self::parse(path.display().to_string(), aligned(bytes))
    }

    fn require(file: Option<Self>, name: impl fmt::Display, kind: FileKind) -> Result<Self> {
        file.ok_or_else(|| kind.refusal(name, "not a Quire"))
            .and_then(|file| file.check(kind).map(|()| file))
    }

    fn check(&self, kind: FileKind) -> Result<()> {
        if self.is(kind) {
            Ok(())
        } else {
            Err(kind.refusal(&self.name, &format!("a {}, not a", self.kind)))
        }
    }

    fn parse(name: String, bytes: Buffer) -> Result<Option<Self>> {
        if !bytes
            .get(8..)
            .is_some_and(|header| header.starts_with(OPENING))
        {
            return Ok(None);
        }
        let (header_length, header) =
            SafeTensors::read_metadata(&bytes).map_err(|cause| Error::damaged(&name, cause))?;
        let Some(json) = header
            .metadata()
            .as_ref()
            .and_then(|entries| entries.get(format::KEY))
        else {
            return Ok(None);
        };
        let (mut description, version) = format::parse(json, &name)?;
        let stored = |(name, info): (String, &TensorInfo)| {
            let (start, end) = info.data_offsets;
            let bytes = bytes.slice_with_length(8 + header_length + start, end - start);
            Stored {
                name,
                dtype: info.dtype,
                shape: info.shape.clone(),
                bytes,
            }
        };
        let mut tensors: Vec<Stored> = header.tensors().into_iter().map(stored).collect();
        let claimed = description
            .as_object_mut()
            .and_then(|fields| fields.shift_remove("checksum"));
        let fingerprint = checksum(&description, &mut tensors);
        if claimed.as_ref().and_then(Value::as_str) != Some(&fingerprint) {
            return Err(Error::damaged(
                name,
                "its content does not match its checksum",
            ));
        }
        let kind = description["kind"].as_str().unwrap_or_default().to_owned();
        let mut content = description["content"].take();
        let length = |name: &str| {
            tensors
                .iter()
                .find(|stored| stored.name == name)
                .map(Stored::length)
        };
        migration::saved(&kind, &mut content, version, &length).ok_or_else(|| {
            Error::damaged(
                &name,
                format!("it is not laid out as format version {version}"),
            )
        })?;
        Ok(Some(Self {
            name,
            version,
            fingerprint,
            kind,
            content,
            tensors,
        }))
    }

    pub fn is(&self, kind: FileKind) -> bool {
        self.kind == kind.name()
    }

    /// What was saved, which must be of `kind`.
    pub fn content<T: DeserializeOwned>(&self, kind: FileKind) -> Result<T> {
        self.check(kind)?;
        self.decode(&self.content)
    }

    /// A part of the content that was first decoded as plain JSON.
    pub fn decode<T: DeserializeOwned>(&self, part: &Value) -> Result<T> {
        let (decoded, _) = with_store(self.tensors.clone(), || T::deserialize(part));
        decoded.map_err(|cause| Error::damaged(&self.name, cause))
    }
}

/// Allocators align large blocks in practice, but a vector of bytes does not promise it.
fn aligned(bytes: Vec<u8>) -> Buffer {
    if bytes.as_ptr().cast::<u64>().is_aligned() {
        Buffer::from_vec(bytes)
    } else {
        Buffer::from_slice_ref(&bytes)
    }
}

/// Names each tensor after its place in the description, such as `featurizer.idf`.
fn name_tensors(value: &mut Value, place: &str, tensors: &mut [Stored]) {
    let inner = |key: &dyn std::fmt::Display| {
        if place.is_empty() {
            key.to_string()
        } else {
            format!("{place}.{key}")
        }
    };
    if let Some(Value::String(name)) = value.get_mut("tensor") {
        if let Some(stored) = tensors.iter_mut().find(|stored| stored.name == *name) {
            (stored.name, *name) = (place.to_owned(), place.to_owned());
        }
    } else if let Value::Object(fields) = value {
        fields
            .iter_mut()
            .for_each(|(key, field)| name_tensors(field, &inner(key), tensors));
    } else if let Value::Array(items) = value {
        items
            .iter_mut()
            .enumerate()
            .for_each(|(index, item)| name_tensors(item, &inner(&index), tensors));
    }
}

fn checksum(description: &Value, tensors: &mut [Stored]) -> String {
    tensors.sort_by(|a, b| a.name.cmp(&b.name));
    let mut checksum = Fingerprint::default();
    checksum.add(description.to_string().as_bytes());
    for Stored {
        name, dtype, bytes, ..
    } in tensors
    {
        checksum
            .add(format!("{name} {dtype} {}", bytes.len()).as_bytes())
            .add(bytes);
    }
    checksum.hex()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::Tensor;

    #[test]
    fn a_tensor_keeps_its_shape_whether_read_or_mapped() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("saved");
        let saved = (
            Tensor::new([2, 3], vec![-128i8, -1, 0, 1, 2, 127]),
            Tensor::from(vec![0.5f32]),
        );
        Encoded::new(FileKind::Model, &saved)
            .unwrap()
            .save(&path)
            .unwrap();

        let bytes = std::fs::read(&path).unwrap();
        assert_eq!(
            SafeTensors::deserialize(&bytes)
                .unwrap()
                .tensor("0")
                .unwrap()
                .shape(),
            [2, 3]
        );
        // SAFETY: nothing else knows of the file.
        let mapped = unsafe { SavedFile::map(&path, FileKind::Model) };
        for file in [
            mapped,
            SavedFile::load(&path, FileKind::Model),
            SavedFile::from_bytes(bytes, FileKind::Model),
        ] {
            let (matrix, flat): (Tensor<i8>, Tensor<f32>) =
                file.unwrap().content(FileKind::Model).unwrap();
            assert_eq!(Vec::from_iter(matrix.rows()), [[-128, -1, 0], [1, 2, 127]]);
            assert_eq!((flat.shape(), &*flat), (&[1][..], &[0.5][..]));
        }
    }

    #[test]
    fn other_serialisers_cannot_lose_a_tensor_unseen() {
        assert!(serde_json::to_string(&Tensor::from(vec![1u8])).is_err());
    }
}
