//! Writing episodes as the columns of a Parquet file.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, PrimitiveBuilder, StringBuilder};
use arrow_array::types::{Float32Type, Int8Type, UInt8Type, UInt32Type, UInt64Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, Float32Array, PrimitiveArray, RecordBatch, StringArray,
    UInt32Array,
};
use half::f16;
use half::slice::HalfFloatSliceExt;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::schema::types::ColumnPath;

use super::error::ShardError;
use super::metadata::{FORMAT_VERSION, LABEL_KEY, SELF_PLAY_VERSION, VERSION_KEY};
use crate::episode::Episode;
use crate::row::{Label, Row};

/// This many rows are turned into columns at a time, which bounds the memory that writing takes.
const ROWS_AT_ONCE: usize = 512;
/// These columns have a number for each point. Their statistics help nobody. Dictionaries of them
/// save some space, but take longer than it takes to make a record's rows.
const LONG_LISTS: [&str; 5] =
    ["planes", "policy", "white_ownership", "taught_ownership", "taught_reply"];

/// The contents of a shard that holds `episodes`.
pub fn write(episodes: &[Episode]) -> Result<Vec<u8>, ShardError> {
    encode(episodes, None)
}

/// As [`write()`], with a `label` that [`read_labelled`](super::read_labelled) gives back.
pub fn write_labelled(episodes: &[Episode], label: &str) -> Result<Vec<u8>, ShardError> {
    encode(episodes, Some(KeyValue::new(LABEL_KEY.into(), label.to_owned())))
}

fn encode(episodes: &[Episode], label: Option<KeyValue>) -> Result<Vec<u8>, ShardError> {
    let is_self_play = episodes.iter().all(|episode| episode.teacher().is_none());
    let number = if is_self_play { SELF_PLAY_VERSION } else { FORMAT_VERSION };
    let version = KeyValue::new(VERSION_KEY.into(), number.to_string());
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_key_value_metadata(Some([version].into_iter().chain(label).collect()));
    for column in
        LONG_LISTS.map(|name| ColumnPath::new([name, "list", "item"].map(String::from).into()))
    {
        properties = properties
            .set_column_statistics_enabled(column.clone(), EnabledStatistics::None)
            .set_column_dictionary_enabled(column, is_self_play);
    }
    let properties = properties.build();
    let mut writer =
        ArrowWriter::try_new(Vec::new(), columns(&[], number)?.schema(), Some(properties))?;
    let rows = episodes.iter().flat_map(|game| game.rows.iter().map(move |row| (game, row)));
    for rows in rows.collect::<Vec<_>>().chunks(ROWS_AT_ONCE) {
        writer.write(&columns(rows, number)?)?;
    }
    Ok(writer.into_inner()?)
}

/// The columns that a shard of this `version` has for some `rows`.
fn columns(rows: &[(&Episode, &Row)], version: u64) -> Result<RecordBatch, ShardError> {
    let build = ColumnBuilder(rows);
    let margins: Float32Array =
        rows.iter().map(|(game, row)| game.outcome.margin(row.to_move)).collect();
    let rows_after: UInt32Array = rows.iter().map(|(_, row)| row.rows_after).collect();
    let mut columns: Vec<(&str, ArrayRef)> = vec![
        ("game", build.numbers::<UInt64Type>(|game, _| game.id)),
        ("generation", build.numbers::<UInt32Type>(|game, _| game.generation)),
        ("move_number", build.numbers::<UInt32Type>(|_, row| row.move_number)),
        ("width", build.numbers::<UInt8Type>(|game, _| game.size.width() as u8)),
        ("height", build.numbers::<UInt8Type>(|game, _| game.size.height() as u8)),
        ("rules", build.game_texts(|game| game.rules.to_string())),
        ("komi", build.numbers::<Float32Type>(|game, _| game.komi.points())),
        ("to_move", build.texts(|_, row| row.to_move.letter().into())),
        ("move", build.texts(|game, row| game.size.move_name(row.played))),
        ("result", build.game_texts(|game| game.outcome.to_string())),
        ("margin", Arc::new(margins)),
        ("root_value", build.numbers::<Float32Type>(|_, row| row.root_value)),
        ("root_score", build.numbers::<Float32Type>(|_, row| row.root_score)),
        ("planes", build.lists::<UInt32Type>(|_, row| row.planes.to_vec())),
        ("globals", build.lists::<Float32Type>(|_, row| row.globals.to_vec())),
        ("policy", build.lists::<Float32Type>(|_, row| widened(&row.policy))),
        ("white_ownership", build.lists::<Int8Type>(|game, _| game.ownership.to_vec())),
        ("rows_after", Arc::new(rows_after)),
    ];
    if version > SELF_PLAY_VERSION {
        columns.extend(teaching_columns(&build));
    }
    let is_nullable = |name| ["margin", "rows_after", "taught_spread"].contains(&name);
    let fields = columns.into_iter().map(|(name, column)| (name, column, is_nullable(name)));
    let batch = RecordBatch::try_from_iter_with_nullable(fields)?;
    let version = [(VERSION_KEY.to_owned(), version.to_string())];
    let schema = (*batch.schema()).clone().with_metadata(std::collections::HashMap::from(version));
    Ok(batch.with_schema(Arc::new(schema))?)
}

/// The columns that say where a row's targets are from, and that hold a teacher's.
fn teaching_columns(build: &ColumnBuilder) -> [(&'static str, ArrayRef); 7] {
    let labelled = |part: fn(&Label) -> Vec<f32>| {
        build.lists::<Float32Type>(|_, row| row.label.as_deref().map(part).unwrap_or_default())
    };
    let spreads: Float32Array =
        build.0.iter().map(|(_, row)| row.label.as_ref()?.score_spread).collect();
    [
        ("source", build.texts(|game, _| game.source.name().into())),
        ("teacher", build.texts(|game, _| game.teacher.as_deref().unwrap_or_default().into())),
        (
            "taught_value",
            labelled(|Label { value, .. }| vec![value.win, value.loss, value.score, value.lead]),
        ),
        (
            "taught_short_term",
            labelled(|label| [&label.short_term.values[..], &[label.short_term.score]].concat()),
        ),
        ("taught_ownership", labelled(|label| widened(&label.ownership))),
        ("taught_reply", labelled(|label| widened(&label.reply))),
        ("taught_spread", Arc::new(spreads)),
    ]
}

fn widened(numbers: &[f16]) -> Vec<f32> {
    numbers.to_f32_vec()
}

/// Makes a column from some rows, each of which comes with its game.
struct ColumnBuilder<'a>(&'a [(&'a Episode, &'a Row)]);

impl ColumnBuilder<'_> {
    fn numbers<T: ArrowPrimitiveType>(
        &self,
        cell: impl Fn(&Episode, &Row) -> T::Native,
    ) -> ArrayRef {
        Arc::new(PrimitiveArray::<T>::from_iter_values(
            self.0.iter().map(|(game, row)| cell(game, row)),
        ))
    }

    fn texts(&self, cell: impl Fn(&Episode, &Row) -> String) -> ArrayRef {
        Arc::new(StringArray::from_iter_values(self.0.iter().map(|(game, row)| cell(game, row))))
    }

    /// As [`ColumnBuilder::texts`], for a text that is made once for each game.
    fn game_texts(&self, cell: impl Fn(&Episode) -> String) -> ArrayRef {
        let mut texts = StringBuilder::new();
        for rows in self.0.chunk_by(|(one, _), (next, _)| std::ptr::eq(*one, *next)) {
            let (game, _) = rows[0];
            texts.append_value_n(cell(game), rows.len());
        }
        Arc::new(texts.finish())
    }

    fn lists<T: ArrowPrimitiveType>(
        &self,
        cell: impl Fn(&Episode, &Row) -> Vec<T::Native>,
    ) -> ArrayRef {
        let first_len = self.0.first().map_or(0, |(game, row)| cell(game, row).len());
        let numbers = PrimitiveBuilder::<T>::with_capacity(first_len * self.0.len());
        let mut lists = ListBuilder::new(numbers);
        for (game, row) in self.0 {
            lists.values().append_slice(&cell(game, row));
            lists.append(true);
        }
        Arc::new(lists.finish())
    }
}
