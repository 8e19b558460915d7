//! A numeric array inside a saved struct. Its bytes go to the file's tensors, not into the JSON.

use std::cell::RefCell;

use arrow_buffer::{ArrowNativeType, Buffer, ScalarBuffer};
use safetensors::Dtype;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// A type that a [`Tensor`] can hold.
pub trait Number: ArrowNativeType {
    #[doc(hidden)]
    const DTYPE: Dtype;
}

macro_rules! numbers {
    ($($number:ty => $dtype:ident),*) => {
        $(impl Number for $number { const DTYPE: Dtype = Dtype::$dtype; })*
    };
}

numbers!(i8 => I8, u8 => U8, i16 => I16, u16 => U16, u32 => U32, u64 => U64, f32 => F32);

/// Numbers in row-major order, with their shape. Cheap to clone, and a view of the file's bytes
/// once loaded.
#[derive(Clone, Debug)]
pub struct Tensor<T: Number> {
    values: ScalarBuffer<T>,
    shape: Vec<usize>,
}

impl<T: Number> Tensor<T> {
    /// # Panics
    ///
    /// Where the shape does not hold exactly that many values.
    pub fn new(shape: impl Into<Vec<usize>>, values: Vec<T>) -> Self {
        let shape = shape.into();
        assert_eq!(
            size(&shape),
            Some(values.len()),
            "the values do not fill the shape {shape:?}"
        );
        Self {
            values: values.into(),
            shape,
        }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The length of the last axis.
    pub fn columns(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// The runs of values along the last axis.
    pub fn rows(&self) -> std::slice::ChunksExact<'_, T> {
        self.values.chunks_exact(self.columns().max(1))
    }
}

fn size(shape: &[usize]) -> Option<usize> {
    shape
        .iter()
        .try_fold(1usize, |size, &axis| size.checked_mul(axis))
}

impl<T: Number> From<Vec<T>> for Tensor<T> {
    fn from(values: Vec<T>) -> Self {
        Self::new([values.len()], values)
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
        &self.values
    }
}

#[derive(Clone)]
pub(crate) struct Stored {
    pub name: String,
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub bytes: Buffer,
}

impl Stored {
    pub fn length(&self) -> usize {
        self.bytes.len() * 8 / self.dtype.bitsize()
    }
}

thread_local! {
    // Serde passes no context, so this stands in for an argument: it is set only during one `with_store`.
    static STORE: RefCell<Option<Vec<Stored>>> = const { RefCell::new(None) };
}

/// Runs a (de)serialisation with `tensors` at hand, and returns them with any that it added.
pub(crate) fn with_store<R>(tensors: Vec<Stored>, work: impl FnOnce() -> R) -> (R, Vec<Stored>) {
    let outer = STORE.replace(Some(tensors));
    (work(), STORE.replace(outer).unwrap_or_default())
}

/// How the description refers to a tensor.
#[derive(Serialize, Deserialize)]
struct Reference {
    tensor: String,
    /// Left out where there is one axis. It stands here so that the file's checksum covers it.
    #[serde(skip_serializing_if = "Option::is_none")]
    shape: Option<Vec<usize>>,
}

impl<T: Number> Serialize for Tensor<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = STORE.with_borrow_mut(|store| {
            let store = store.as_mut()?;
            let (name, bytes) = (store.len().to_string(), self.values.inner().clone());
            store.push(Stored {
                name: name.clone(),
                dtype: T::DTYPE,
                shape: self.shape.clone(),
                bytes,
            });
            Some(name)
        });
        let tensor =
            name.ok_or_else(|| ser::Error::custom("a tensor can be saved only in a Quire file"))?;
        Reference {
            tensor,
            shape: (self.shape.len() != 1).then(|| self.shape.clone()),
        }
        .serialize(serializer)
    }
}

impl<'de, T: Number> Deserialize<'de> for Tensor<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Reference {
            tensor: name,
            shape,
        } = Reference::deserialize(deserializer)?;
        let found = STORE.with_borrow(|store| {
            let stored = store.as_ref()?.iter().find(|stored| stored.name == name)?;
            let shape = shape.unwrap_or_else(|| vec![stored.length()]);
            let fits = stored.dtype == T::DTYPE
                && size(&shape) == Some(stored.length())
                && stored.bytes.as_ptr().cast::<T>().is_aligned();
            fits.then(|| Self {
                values: stored.bytes.clone().into(),
                shape,
            })
        });
        found.ok_or_else(|| {
            de::Error::custom(format!(
                "it has no {} tensor {name} of that shape",
                T::DTYPE
            ))
        })
    }
}
