//! A numeric array inside a saved struct. Its bytes go to the file's tensors, not into the JSON.

use std::cell::RefCell;

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use safetensors::Dtype;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub trait Number: ArrowNativeType {
    const DTYPE: Dtype;
}

macro_rules! numbers {
    ($($number:ty => $dtype:ident),*) => {
        $(impl Number for $number { const DTYPE: Dtype = Dtype::$dtype; })*
    };
}
numbers!(u8 => U8, i16 => I16, u16 => U16, u32 => U32, u64 => U64, f32 => F32);

/// Cheap to clone, and a view of the file's bytes once loaded.
#[derive(Clone, Debug)]
pub struct Tensor<T: Number>(ScalarBuffer<T>);

impl<T: Number> From<Vec<T>> for Tensor<T> {
    fn from(values: Vec<T>) -> Self {
        Self(values.into())
    }
}

impl<T: Number> FromIterator<T> for Tensor<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Vec::from_iter(values).into()
    }
}

impl<T: Number> Default for Tensor<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Number> std::ops::Deref for Tensor<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

pub(crate) struct Stored {
    pub name: String,
    pub dtype: Dtype,
    pub bytes: Buffer,
}

thread_local! {
    // Serde passes no context, so the tensors of the file being saved or loaded wait here.
    static STORE: RefCell<Vec<Stored>> = const { RefCell::new(Vec::new()) };
}

/// Runs a (de)serialisation with `tensors` at hand, and returns them with any that it added.
pub(crate) fn with_store<R>(tensors: Vec<Stored>, work: impl FnOnce() -> R) -> (R, Vec<Stored>) {
    STORE.set(tensors);
    (work(), STORE.take())
}

/// How the description refers to a tensor: `{"tensor": NAME}`.
#[derive(Serialize, Deserialize)]
struct Reference {
    tensor: String,
}

impl<T: Number> Serialize for Tensor<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = STORE.with_borrow_mut(|store| {
            let name = store.len().to_string();
            store.push(Stored { name: name.clone(), dtype: T::DTYPE, bytes: self.0.inner().clone() });
            name
        });
        Reference { tensor: name }.serialize(serializer)
    }
}

impl<'de, T: Number> Deserialize<'de> for Tensor<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Reference { tensor: name } = Reference::deserialize(deserializer)?;
        STORE.with_borrow(|store| {
            let stored = store.iter().find(|stored| stored.name == name && stored.dtype == T::DTYPE);
            match stored.filter(|stored| stored.bytes.as_ptr().cast::<T>().is_aligned()) {
                Some(stored) => Ok(Self(stored.bytes.clone().into())),
                None => Err(de::Error::custom(format!("it has no {} tensor {name}", T::DTYPE))),
            }
        })
    }
}
