//! Featurizers and models on disk: one safetensors file, with a versioned JSON description in its header.

use std::io::Read;
use std::path::Path;

use arrow_buffer::Buffer;
use safetensors::SafeTensors;
use safetensors::tensor::TensorView;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::files::{self, Fingerprint, Output};
use crate::metadata::{self, damaged};
use crate::tensor::{Stored, with_store};
use crate::{Error, IoContext, Result};

/// A struct that is saved as a file of its own. Its [`crate::Tensor`] fields become the file's tensors.
pub trait Saved: Serialize + DeserializeOwned {
    const KIND: &'static str;
    /// The stage that writes it.
    const MADE_BY: &'static str;

    /// Writes the file, and returns it uncommitted with its fingerprint.
    fn save(&self, mut output: Output) -> Result<(Output, String)> {
        let (content, mut tensors) = with_store(Vec::new(), || serde_json::to_value(self));
        let mut content = content.map_err(Error::internal)?;
        name_tensors(&mut content, "", &mut tensors);
        let mut description = metadata::versioned(&json!({ "kind": Self::KIND, "content": content }));
        let fingerprint = checksum(&description, &mut tensors);
        description["checksum"] = fingerprint.clone().into();
        let views = tensors.iter().map(|Stored { name, dtype, bytes }| {
            let view = TensorView::new(*dtype, vec![bytes.len() * 8 / dtype.bitsize()], bytes);
            (name, view.expect("the shape follows from the length"))
        });
        let header = [(metadata::KEY.to_owned(), description.to_string())].into();
        output.put(&safetensors::serialize(views, Some(header)).map_err(Error::internal)?)?;
        output.fingerprint = Some(fingerprint.clone());
        Ok((output, fingerprint))
    }

    /// Loads the file, and returns it with its fingerprint.
    fn load(path: &Path) -> Result<(Self, String)> {
        let cure = format!("give the file that {} wrote", Self::MADE_BY);
        match SavedFile::open(path)? {
            Some(file) if file.kind() == Self::KIND => file.decode(),
            Some(file) => {
                Err(Error::data(format!("{} is a {}, not a {}", path.display(), file.kind(), Self::KIND))
                    .hint(cure))
            }
            None => Err(Error::data(format!("{} is not a Quire {}", path.display(), Self::KIND)).hint(cure)),
        }
    }
}

/// A saved file of any kind, checked against its checksum.
pub struct SavedFile<'a> {
    path: &'a Path,
    description: Value,
    tensors: Vec<Stored>,
    fingerprint: String,
}

impl<'a> SavedFile<'a> {
    /// Gives nothing for a file that is not one of ours.
    pub fn open(path: &'a Path) -> Result<Option<Self>> {
        const OPENING: &[u8] = br#"{"__metadata__":{"#;
        let mut file = files::open(path)?;
        let mut bytes = Vec::new();
        // Looking at the opening first spares reading a large foreign file.
        file.by_ref().take(8 + OPENING.len() as u64).read_to_end(&mut bytes).reading(path)?;
        if !bytes.ends_with(OPENING) {
            return Ok(None);
        }
        file.read_to_end(&mut bytes).reading(path)?;
        let bytes = aligned(bytes);
        let (header_length, header) =
            SafeTensors::read_metadata(&bytes).map_err(|cause| damaged(path, cause))?;
        let Some(json) = header.metadata().as_ref().and_then(|entries| entries.get(metadata::KEY)) else {
            return Ok(None);
        };
        let mut description = metadata::parse_versioned(json, path)?;
        let stored = |(name, info): (String, &safetensors::tensor::TensorInfo)| {
            let (start, end) = info.data_offsets;
            Stored {
                name,
                dtype: info.dtype,
                bytes: bytes.slice_with_length(8 + header_length + start, end - start),
            }
        };
        let mut tensors: Vec<Stored> = header.tensors().into_iter().map(stored).collect();
        let claimed = description.as_object_mut().and_then(|fields| fields.shift_remove("checksum"));
        let fingerprint = checksum(&description, &mut tensors);
        if claimed.as_ref().and_then(Value::as_str) != Some(&fingerprint) {
            return Err(damaged(path, "its content does not match its checksum"));
        }
        crate::summary::read(path.display(), &fingerprint);
        Ok(Some(Self { path, description, tensors, fingerprint }))
    }

    pub fn kind(&self) -> &str {
        self.description["kind"].as_str().unwrap_or_default()
    }

    pub fn decode<T: Saved>(self) -> Result<(T, String)> {
        let (content, _) =
            with_store(self.tensors, || metadata::decode(&self.description["content"], self.path));
        Ok((content?, self.fingerprint))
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
        if place.is_empty() { key.to_string() } else { format!("{place}.{key}") }
    };
    if let Some(Value::String(name)) = value.get_mut("tensor") {
        if let Some(stored) = tensors.iter_mut().find(|stored| stored.name == *name) {
            (stored.name, *name) = (place.to_owned(), place.to_owned());
        }
    } else if let Value::Object(fields) = value {
        fields.iter_mut().for_each(|(key, field)| name_tensors(field, &inner(key), tensors));
    } else if let Value::Array(items) = value {
        items.iter_mut().enumerate().for_each(|(index, item)| name_tensors(item, &inner(&index), tensors));
    }
}

fn checksum(description: &Value, tensors: &mut [Stored]) -> String {
    tensors.sort_by(|a, b| a.name.cmp(&b.name));
    let mut checksum = Fingerprint::default();
    checksum.add(description.to_string().as_bytes());
    for Stored { name, dtype, bytes } in tensors {
        checksum.add(format!("{name} {dtype} {}", bytes.len()).as_bytes()).add(bytes);
    }
    checksum.hex()
}
