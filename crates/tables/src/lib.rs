//! What every stage shares: the table contract, saved files, errors and whole-or-nothing output.

pub mod columns;
pub mod console;
mod csv_writer;
mod error;
mod features;
pub mod files;
pub mod flags;
mod labels;
pub mod memory;
mod metadata;
mod parquet_writer;
mod parts;
mod pipe;
mod reader;
pub mod saved;
mod seal;
mod side;
pub mod summary;
mod tensor;
pub mod workers;
mod writer;

pub use error::{Error, Fault, IoContext, Result, closest};
pub use features::{DenseRows, Features, Row, Shape, SparseBuilder, SparseRows, TokenRows};
pub use labels::Labels;
pub use metadata::{FORMAT_VERSION, FeaturizerStamp, Metadata, SourceColumns, Step};
pub use pipe::ArrowStream;
pub use reader::{Batches, Table};
pub use side::Side;
pub use tensor::Tensor;
pub use writer::{Destination, Format, TableWriter};
