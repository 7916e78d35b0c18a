//! A Parquet file to episodes, unless its footer is past the limits.

use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::RecordBatch;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::ParquetMetaData;

use super::columns::ColumnReader;
use super::error::ShardError;
use super::metadata::{FORMAT_VERSION, LABEL_KEY, VERSION_KEY};
use super::row::{Columns, RowReader};
use crate::episode::Episode;
use crate::regroup::{Gaps, regroup};

/// The most rows in a file, which is twice the most that a generation may be set to make.
const MAX_ROWS: i64 = 20_000_000;
/// The length of the longest list in a row, which is the policy on 19x19.
const MAX_VALUES_IN_A_ROW: i64 = 362;
/// No type of number takes more bytes than this.
const MAX_BYTES_PER_VALUE: i64 = 16;
/// A column may take this many bytes besides its values, for page headers and dictionaries.
const MAX_COLUMN_OVERHEAD: i64 = 1 << 20;

/// The episodes in the contents of a shard that holds whole games, as those of a run do.
pub fn read(bytes: Vec<u8>) -> Result<Vec<Episode>, ShardError> {
    Ok(read_labelled(bytes)?.0)
}

/// As [`read`], but it also returns the shard's label if it has one.
pub fn read_labelled(bytes: Vec<u8>) -> Result<(Vec<Episode>, Option<String>), ShardError> {
    let mut pieces = Vec::new();
    let label = read_pieces(bytes, &[], |more| {
        pieces.extend(more);
        Ok(())
    })?;
    Ok((regroup(pieces, Gaps::AreFastMoves), label))
}

/// Hands the rows to `take`, a thousand or so at a time, with neighbouring rows of one game
/// together in a piece. Returns the shard's label.
pub(crate) fn read_pieces(
    bytes: Vec<u8>,
    partition: &[(String, String)],
    take: impl FnMut(Vec<Episode>) -> Result<(), ShardError>,
) -> Result<Option<String>, ShardError> {
    // The decoder trusts the pages that the footer points to, and some damage there makes it panic.
    catch_unwind(AssertUnwindSafe(|| decode(bytes, partition, take)))
        .unwrap_or_else(|_| Err(ShardError::Parquet("a page is damaged".into())))
}

fn decode(
    bytes: Vec<u8>,
    partition: &[(String, String)],
    mut take: impl FnMut(Vec<Episode>) -> Result<(), ShardError>,
) -> Result<Option<String>, ShardError> {
    // Without the writer's own schema, dictionaries, views and large lists all read as plain ones.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let reader =
        ParquetRecordBatchReaderBuilder::try_new_with_options(bytes::Bytes::from(bytes), options)?;
    check_version(reader.metadata())?;
    check_sizes(reader.metadata())?;
    let label = metadata_value(reader.metadata(), LABEL_KEY);

    let mut rows_before = 0;
    for batch in reader.build()? {
        let batch = batch?;
        take(pieces_of(&batch, partition, rows_before)?)?;
        rows_before += batch.num_rows();
    }
    Ok(label)
}

/// The rows of a `batch` that has so many `rows_before` it in its file. Neighbouring rows of one
/// game form a piece.
fn pieces_of(
    batch: &RecordBatch,
    partition: &[(String, String)],
    rows_before: usize,
) -> Result<Vec<Episode>, ShardError> {
    let columns = Columns::of(&ColumnReader { batch, partition })?;
    let mut pieces: Vec<Episode> = Vec::new();
    for index in 0..batch.num_rows() {
        let reader = RowReader { columns: &columns, index, row_number: rows_before + index + 1 };
        let mut game = reader.game()?;
        let row = reader.row(game.size)?;
        match pieces.last_mut().filter(|last| last.is_same_game(&game)) {
            Some(last) => last.rows.push(row),
            None => {
                game.rows = vec![row];
                pieces.push(game);
            }
        }
    }
    Ok(pieces)
}

fn metadata_value(metadata: &ParquetMetaData, key: &str) -> Option<String> {
    let entries = metadata.file_metadata().key_value_metadata()?;
    entries.iter().filter(|entry| entry.key == key).find_map(|entry| entry.value.clone())
}

/// Refuses a file of a later format. One that another program wrote may have no version at all.
fn check_version(metadata: &ParquetMetaData) -> Result<(), ShardError> {
    let is_readable = |version: &str| version.parse().is_ok_and(|own: u64| own <= FORMAT_VERSION);
    match metadata_value(metadata, VERSION_KEY) {
        Some(version) if !is_readable(&version) => Err(ShardError::Newer(version)),
        _ => Ok(()),
    }
}

/// Refuses a file whose footer asks for more memory than its rows could need, before any is read.
fn check_sizes(metadata: &ParquetMetaData) -> Result<(), ShardError> {
    let mut rows: i64 = 0;
    for group in metadata.row_groups() {
        rows = rows.saturating_add(group.num_rows());
        if group.num_rows() < 0 || rows > MAX_ROWS {
            return Err(ShardError::TooLarge(format!("it has over {MAX_ROWS} rows")));
        }
        let max_values = group.num_rows() * MAX_VALUES_IN_A_ROW;
        let max_bytes = MAX_BYTES_PER_VALUE * max_values + MAX_COLUMN_OVERHEAD;
        for column in group.columns() {
            if column.num_values() > max_values || column.uncompressed_size() > max_bytes {
                return Err(ShardError::TooLarge(format!(
                    "column {} holds more than {} rows on 19x19 could",
                    column.column_path(),
                    group.num_rows()
                )));
            }
        }
    }
    Ok(())
}
