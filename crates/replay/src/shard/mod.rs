//! Shards: Parquet files of rows. Kosumi writes each game's rows together and in order, and reads
//! them in any order.

mod columns;
mod error;
mod metadata;
mod read;
mod row;
mod write;

pub use error::ShardError;
pub(crate) use read::read_pieces;
pub use read::{read, read_labelled};
pub use write::{write, write_labelled};
