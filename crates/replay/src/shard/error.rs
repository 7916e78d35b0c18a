//! Why a shard could not be read or written.

use super::metadata::FORMAT_VERSION;

/// Why a shard could not be read or written. The caller knows the file's name and should add it.
#[derive(Debug, thiserror::Error)]
pub enum ShardError {
    /// The file is not Parquet, or is cut short.
    #[error("not a readable Parquet file ({0})")]
    Parquet(String),
    /// A later Kosumi wrote the file, in the format version that is given.
    #[error(
        "its format version is {0}, and this Kosumi reads up to {FORMAT_VERSION}; upgrade Kosumi"
    )]
    Newer(String),
    /// The file is past a limit.
    #[error("too large to read: {0}")]
    TooLarge(String),
    /// A column is missing or has another type.
    #[error("not Kosumi's rows: column `{0}` is missing or has the wrong type")]
    Column(&'static str),
    /// The temporary file in which rows are sorted cannot be used.
    #[error("cannot sort the rows in a temporary file under {folder}: {0}", folder = std::env::temp_dir().display())]
    Temporary(#[from] std::io::Error),
    /// A value is impossible.
    #[error("row {row}, column `{column}`: {reason}")]
    Value {
        /// The row's number in the file, counted from 1.
        row: usize,
        /// The column's name.
        column: &'static str,
        /// What is wrong with the value.
        reason: String,
    },
}

impl From<parquet::errors::ParquetError> for ShardError {
    fn from(error: parquet::errors::ParquetError) -> ShardError {
        ShardError::Parquet(error.to_string())
    }
}

impl From<arrow_schema::ArrowError> for ShardError {
    fn from(error: arrow_schema::ArrowError) -> ShardError {
        ShardError::Parquet(error.to_string())
    }
}
