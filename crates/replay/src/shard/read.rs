//! Columns to episodes, with every value checked.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Int8Type, UInt8Type, UInt32Type, UInt64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, RecordBatch};
use half::f16;
use kosumi_net::GLOBALS;
use kosumi_rules::{Color, Komi, Outcome, Size};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::file::metadata::ParquetMetaData;

use super::{FORMAT_VERSION, LABEL_KEY, ShardError, VERSION_KEY};
use crate::episode::Source;
use crate::{Episode, Row};

/// Far above any input or score, and low enough that no loss overflows.
const LARGEST_NUMBER: f32 = 1e4;
/// Twice the most that a generation may be set to make.
const MAX_ROWS: i64 = 20_000_000;
/// The longest list in a row: the policy on 19x19.
const MAX_VALUES_IN_A_ROW: i64 = 362;

/// The episodes in the contents of a shard. One that another program has filtered or rewritten
/// reads too, as long as the columns keep their names and types.
pub fn read(bytes: Vec<u8>) -> Result<Vec<Episode>, ShardError> {
    Ok(read_labelled(bytes)?.0)
}

/// The same, and the shard's label if it has one.
pub fn read_labelled(bytes: Vec<u8>) -> Result<(Vec<Episode>, Option<String>), ShardError> {
    // The decoder trusts the pages that the footer points to, and some damage there makes it panic.
    catch_unwind(AssertUnwindSafe(|| decode(bytes)))
        .unwrap_or_else(|_| Err(ShardError::Parquet("a page is damaged".into())))
}

fn decode(bytes: Vec<u8>) -> Result<(Vec<Episode>, Option<String>), ShardError> {
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let reader =
        ParquetRecordBatchReaderBuilder::try_new_with_options(bytes::Bytes::from(bytes), options)?;
    let [version, label] = [VERSION_KEY, LABEL_KEY].map(|key| {
        let entries = reader.metadata().file_metadata().key_value_metadata()?;
        entries.iter().filter(|entry| entry.key == key).find_map(|entry| entry.value.clone())
    });
    if let Some(version) =
        version.filter(|version| !version.parse().is_ok_and(|number: u64| number <= FORMAT_VERSION))
    {
        return Err(ShardError::Newer(version));
    }

    check_sizes(reader.metadata())?;

    let (mut games, mut earlier) = (Vec::<(Episode, Vec<Row>)>::new(), 0);
    for batch in reader.build()? {
        let batch = batch?;
        for index in 0..batch.num_rows() {
            let cells = Cells { batch: &batch, index, row: earlier + index + 1 };
            let (id, move_number) =
                (cells.number::<UInt64Type>("game")?, cells.number::<UInt32Type>("move_number")?);
            let goes_on = |(game, rows): &(Episode, Vec<Row>)| {
                game.id == id && rows.last().is_some_and(|last| last.move_number < move_number)
            };
            if !games.last().is_some_and(goes_on) {
                games.push((cells.episode(id)?, Vec::new()));
            }
            if let Some((game, rows)) = games.last_mut() {
                rows.push(cells.row(game.size, move_number)?);
            }
        }
        earlier += batch.num_rows();
    }
    let whole = |(game, rows): (Episode, Vec<Row>)| {
        Episode { rows: rows.into(), ..game }.with_short_term_values()
    };
    Ok((games.into_iter().map(whole).collect(), label))
}

/// Refuses a file whose footer asks for more memory than its rows could need, before any is read.
fn check_sizes(metadata: &ParquetMetaData) -> Result<(), ShardError> {
    let mut rows: i64 = 0;
    for group in metadata.row_groups() {
        rows = rows.saturating_add(group.num_rows());
        if group.num_rows() < 0 || rows > MAX_ROWS {
            return Err(ShardError::TooLarge(format!("it has over {MAX_ROWS} rows")));
        }
        let values = group.num_rows() * MAX_VALUES_IN_A_ROW;
        for column in group.columns() {
            if column.num_values() > values || column.uncompressed_size() > 16 * values + (1 << 20)
            {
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

/// One row of the file.
struct Cells<'a> {
    batch: &'a RecordBatch,
    index: usize,
    row: usize,
}

impl Cells<'_> {
    fn episode(&self, id: u64) -> Result<Episode, ShardError> {
        let (width, height) =
            (self.number::<UInt8Type>("width")?, self.number::<UInt8Type>("height")?);
        let size =
            Size::new(width.into(), height.into()).map_err(|error| self.wrong("width", error))?;
        let komi = self.number::<Float32Type>("komi")?;
        Ok(Episode {
            id,
            generation: self.number::<UInt32Type>("generation")?,
            size,
            rules: self.text("rules", str::parse)?,
            komi: Komi::new(komi.into()).map_err(|error| self.wrong("komi", error))?,
            outcome: self
                .text("result", |text| Outcome::parse(text).ok_or("not a result such as B+3.5"))?,
            source: Source::SelfPlay,
            ownership: self
                .list::<Int8Type>("white_ownership", size.area(), |owner| {
                    (-1..=1).contains(&owner)
                })?
                .into(),
            rows: Box::default(),
        })
    }

    fn row(&self, size: Size, move_number: u32) -> Result<Row, ShardError> {
        let bounded = |column, bound: f32| {
            let number = self.number::<Float32Type>(column)?;
            if number.abs() <= bound {
                Ok(number)
            } else {
                Err(self.wrong(column, format!("{number} is out of range")))
            }
        };
        let policy = self.list::<Float32Type>("policy", size.area() + 1, |share| {
            (0.0..=1.001).contains(&share)
        })?;
        let globals =
            self.list::<Float32Type>("globals", GLOBALS, |global| global.abs() <= LARGEST_NUMBER)?;
        Ok(Row {
            move_number,
            to_move: self.text("to_move", |text| Color::parse(text).ok_or("not B or W"))?,
            played: self.text("move", |text| size.parse_move(text))?,
            planes: self.list::<UInt32Type>("planes", size.area(), |_| true)?.into(),
            globals: std::array::from_fn(|index| globals[index]),
            policy: policy.iter().copied().map(f16::from_f32).collect(),
            root_value: bounded("root_value", 1.001)?,
            root_score: bounded("root_score", LARGEST_NUMBER)?,
            short_term: Default::default(),
        })
    }

    fn wrong(&self, column: &'static str, reason: impl Display) -> ShardError {
        ShardError::Value { row: self.row, column, reason: reason.to_string() }
    }

    fn column(&self, name: &'static str) -> Result<&ArrayRef, ShardError> {
        let column = self.batch.column_by_name(name).ok_or(ShardError::Column(name))?;
        if column.is_null(self.index) {
            Err(self.wrong(name, "the value is missing"))
        } else {
            Ok(column)
        }
    }

    fn number<T: ArrowPrimitiveType>(&self, name: &'static str) -> Result<T::Native, ShardError> {
        Ok(self
            .column(name)?
            .as_primitive_opt::<T>()
            .ok_or(ShardError::Column(name))?
            .value(self.index))
    }

    fn text<T, E: Display>(
        &self,
        name: &'static str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, ShardError> {
        let texts = self.column(name)?.as_string_opt::<i32>().ok_or(ShardError::Column(name))?;
        parse(texts.value(self.index)).map_err(|error| self.wrong(name, error))
    }

    fn list<T: ArrowPrimitiveType>(
        &self,
        name: &'static str,
        len: usize,
        is_possible: impl Fn(T::Native) -> bool,
    ) -> Result<&[T::Native], ShardError> {
        let lists = self.column(name)?.as_list_opt::<i32>().ok_or(ShardError::Column(name))?;
        let values = lists.values().as_primitive_opt::<T>().ok_or(ShardError::Column(name))?;
        let offsets = &lists.value_offsets()[self.index..];
        let list = &values.values()[offsets[0] as usize..offsets[1] as usize];
        if list.len() != len {
            return Err(self.wrong(name, format!("it has {} values and needs {len}", list.len())));
        }
        match list.iter().find(|&&value| !is_possible(value)) {
            Some(value) => Err(self.wrong(name, format!("{value:?} is out of range"))),
            None => Ok(list),
        }
    }
}
