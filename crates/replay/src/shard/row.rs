//! One row of a shard's columns, with every value checked.

use std::fmt::Display;
use std::ops::RangeInclusive;

use arrow_array::{Array, StringArray};
use half::f16;
use kosumi_net::{AUXILIARY_VALUES, GLOBALS, Value};
use kosumi_rules::{Color, Komi, Outcome, Size};

use super::columns::{Column, ColumnReader, Lists};
use super::error::ShardError;
use crate::episode::{Episode, Source};
use crate::row::{Label, Row, ShortTerm};

/// The range of an input or a score. It is far wider than any real one, and narrow enough that no
/// loss overflows.
const NUMBER_RANGE: RangeInclusive<f64> = -1e4..=1e4;
/// The range of a probability, with room for rounding.
const PROBABILITY_RANGE: RangeInclusive<f64> = 0.0..=1.001;
/// The range of an expected result, with room for rounding.
const VALUE_RANGE: RangeInclusive<f64> = -1.001..=1.001;
/// The range of a score's standard deviation.
const SPREAD_RANGE: RangeInclusive<f64> = 0.0..=1e4;
const U32_RANGE: RangeInclusive<f64> = 0.0..=u32::MAX as f64;

pub(super) struct Columns {
    game: Column<Vec<Option<u64>>>,
    generation: Column<Vec<f64>>,
    move_number: Column<Vec<f64>>,
    /// Files of the first release lack this column.
    rows_after: Option<Column<Vec<f64>>>,
    width: Column<Vec<f64>>,
    height: Column<Vec<f64>>,
    rules: Column<StringArray>,
    komi: Column<Vec<f64>>,
    to_move: Column<StringArray>,
    played: Column<StringArray>,
    result: Column<StringArray>,
    root_value: Column<Vec<f64>>,
    root_score: Column<Vec<f64>>,
    planes: Column<Lists>,
    globals: Column<Lists>,
    policy: Column<Lists>,
    white_ownership: Column<Lists>,
    /// A shard of plain self-play lacks these.
    teaching: Option<TeachingColumns>,
}

struct TeachingColumns {
    source: Column<StringArray>,
    teacher: Column<StringArray>,
    value: Column<Lists>,
    short_term: Column<Lists>,
    ownership: Column<Lists>,
    reply: Column<Lists>,
    spread: Option<Column<Vec<f64>>>,
}

impl TeachingColumns {
    fn of(table: &ColumnReader) -> Result<TeachingColumns, ShardError> {
        Ok(TeachingColumns {
            source: table.texts("source")?,
            teacher: table.texts("teacher")?,
            value: table.lists("taught_value")?,
            short_term: table.lists("taught_short_term")?,
            ownership: table.lists("taught_ownership")?,
            reply: table.lists("taught_reply")?,
            spread: optional_numbers(table, "taught_spread")?,
        })
    }
}

impl Columns {
    pub fn of(table: &ColumnReader) -> Result<Columns, ShardError> {
        Ok(Columns {
            game: table.ids("game")?,
            generation: table.numbers("generation")?,
            move_number: table.numbers("move_number")?,
            rows_after: optional_numbers(table, "rows_after")?,
            width: table.numbers("width")?,
            height: table.numbers("height")?,
            rules: table.texts("rules")?,
            komi: table.numbers("komi")?,
            to_move: table.texts("to_move")?,
            played: table.texts("move")?,
            result: table.texts("result")?,
            root_value: table.numbers("root_value")?,
            root_score: table.numbers("root_score")?,
            planes: table.lists("planes")?,
            globals: table.lists("globals")?,
            policy: table.lists("policy")?,
            white_ownership: table.lists("white_ownership")?,
            teaching: table.has("taught_value").then(|| TeachingColumns::of(table)).transpose()?,
        })
    }
}

fn optional_numbers(
    table: &ColumnReader,
    name: &'static str,
) -> Result<Option<Column<Vec<f64>>>, ShardError> {
    table.has(name).then(|| table.numbers(name)).transpose()
}

/// Reads and checks the values of one row of the file.
pub(super) struct RowReader<'a> {
    pub columns: &'a Columns,
    /// The row's index in the columns.
    pub index: usize,
    /// The row's number in the file, counted from 1.
    pub row_number: usize,
}

impl RowReader<'_> {
    /// What the row says of its game, as an episode that has no rows yet.
    pub fn game(&self) -> Result<Episode, ShardError> {
        let columns = self.columns;
        let id = columns.game.values[self.index];
        let width = self.count(&columns.width)? as usize;
        let height = self.count(&columns.height)? as usize;
        let size = Size::new(width, height).map_err(|error| self.bad_value("width", error))?;
        let komi = self.number(&columns.komi, NUMBER_RANGE)?;
        let outcome = |text: &str| Outcome::parse(text).ok_or("not a result such as B+3.5");
        let teaching = self.teaching();
        let source = |text: &str| Source::named(text).ok_or("not selfplay, record or unfinished");
        let source = teaching.map(|columns| self.text(&columns.source, source)).transpose()?;
        let teacher = teaching.map(|columns| columns.teacher.values.value(self.index));
        let has_owners = teaching.is_none() || self.has_list(&columns.white_ownership);
        let points = if has_owners { size.area() } else { 0 };
        let owners = self.whole_list(&columns.white_ownership, points, -1.0..=1.0)?;
        Ok(Episode {
            id: id.ok_or_else(|| self.bad_value("game", "it is missing, or not a whole number"))?,
            generation: self.count(&columns.generation)?,
            size,
            rules: self.text(&columns.rules, str::parse)?,
            komi: Komi::new(komi).map_err(|error| self.bad_value("komi", error))?,
            outcome: self.text(&columns.result, outcome)?,
            source: source.unwrap_or(Source::SelfPlay),
            teacher: teacher.filter(|name| !name.is_empty()).map(Into::into),
            ownership: owners.iter().map(|&owner| owner as i8).collect(),
            rows: Vec::new(),
        })
    }

    pub fn row(&self, size: Size) -> Result<Row, ShardError> {
        let columns = self.columns;
        let planes = self.whole_list(&columns.planes, size.area(), U32_RANGE)?;
        let globals = self.list(&columns.globals, GLOBALS, NUMBER_RANGE)?;
        let policy = self.list(&columns.policy, size.area() + 1, PROBABILITY_RANGE)?;
        let rows_after = columns.rows_after.as_ref().filter(|column| self.has_number(column));
        Ok(Row {
            move_number: self.count(&columns.move_number)?,
            rows_after: rows_after.map(|column| self.count(column)).transpose()?,
            to_move: self.text(&columns.to_move, |text| Color::parse(text).ok_or("not B or W"))?,
            played: self.text(&columns.played, |text| size.parse_move(text))?,
            planes: planes.iter().map(|&bits| bits as u32).collect(),
            globals: std::array::from_fn(|index| globals[index] as f32),
            policy: narrowed(policy),
            root_value: self.number(&columns.root_value, VALUE_RANGE)? as f32,
            root_score: self.number(&columns.root_score, NUMBER_RANGE)? as f32,
            short_term: None,
            label: self.label(size)?.map(Box::new),
        })
    }

    /// The columns of teaching, unless the row has none. In a table that was joined from several
    /// shards, the rows of plain self-play have nulls there.
    fn teaching(&self) -> Option<&TeachingColumns> {
        self.columns.teaching.as_ref().filter(|columns| !columns.source.values.is_null(self.index))
    }

    fn label(&self, size: Size) -> Result<Option<Label>, ShardError> {
        let Some(columns) = self.teaching().filter(|columns| self.has_list(&columns.value)) else {
            return Ok(None);
        };
        let value = self.list(&columns.value, 4, NUMBER_RANGE)?;
        self.check_range(columns.value.name, &value[..2], PROBABILITY_RANGE)?;
        let [win, loss, score, lead] = std::array::from_fn(|index| value[index] as f32);
        let short_term = self.list(&columns.short_term, AUXILIARY_VALUES + 1, NUMBER_RANGE)?;
        self.check_range(columns.short_term.name, &short_term[..AUXILIARY_VALUES], VALUE_RANGE)?;
        let optional = |column, len, range| {
            let len = if self.has_list(column) { len } else { 0 };
            self.list(column, len, range).map(narrowed)
        };
        let spread = columns.spread.as_ref().filter(|column| self.has_number(column));
        let spread = spread.map(|column| self.number(column, SPREAD_RANGE)).transpose()?;
        Ok(Some(Label {
            value: Value { win, loss, score, lead },
            score_spread: spread.map(|spread| spread as f32),
            short_term: ShortTerm {
                values: std::array::from_fn(|horizon| short_term[horizon] as f32),
                score: short_term[AUXILIARY_VALUES] as f32,
            },
            ownership: optional(&columns.ownership, size.area(), VALUE_RANGE)?,
            reply: optional(&columns.reply, size.area() + 1, PROBABILITY_RANGE)?,
        }))
    }

    fn has_number(&self, column: &Column<Vec<f64>>) -> bool {
        !column.values[self.index].is_nan()
    }

    fn has_list(&self, column: &Column<Lists>) -> bool {
        !column.values.get(self.index).is_empty()
    }

    fn bad_value(&self, column: &'static str, reason: impl Display) -> ShardError {
        ShardError::Value { row: self.row_number, column, reason: reason.to_string() }
    }

    fn check_range(
        &self,
        column: &'static str,
        numbers: &[f64],
        range: RangeInclusive<f64>,
    ) -> Result<(), ShardError> {
        match numbers.iter().find(|number| !range.contains(number)) {
            Some(number) if number.is_nan() => {
                Err(self.bad_value(column, "a value is missing or NaN"))
            }
            Some(number) => Err(self.bad_value(column, format!("{number} is out of range"))),
            None => Ok(()),
        }
    }

    fn check_whole(&self, column: &'static str, numbers: &[f64]) -> Result<(), ShardError> {
        match numbers.iter().find(|&&number| number as i64 as f64 != number) {
            Some(number) => Err(self.bad_value(column, format!("{number} is not a whole number"))),
            None => Ok(()),
        }
    }

    fn number(
        &self,
        column: &Column<Vec<f64>>,
        range: RangeInclusive<f64>,
    ) -> Result<f64, ShardError> {
        let number = column.values[self.index];
        self.check_range(column.name, &[number], range)?;
        Ok(number)
    }

    fn count(&self, column: &Column<Vec<f64>>) -> Result<u32, ShardError> {
        let number = self.number(column, U32_RANGE)?;
        self.check_whole(column.name, &[number])?;
        Ok(number as u32)
    }

    fn text<T, E: Display>(
        &self,
        column: &Column<StringArray>,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, ShardError> {
        if column.values.is_null(self.index) {
            return Err(self.bad_value(column.name, "the value is missing"));
        }
        parse(column.values.value(self.index)).map_err(|error| self.bad_value(column.name, error))
    }

    fn list<'a>(
        &self,
        column: &'a Column<Lists>,
        len: usize,
        range: RangeInclusive<f64>,
    ) -> Result<&'a [f64], ShardError> {
        let list = column.values.get(self.index);
        if list.len() != len {
            let reason = format!("it has {} values and needs {len}", list.len());
            return Err(self.bad_value(column.name, reason));
        }
        self.check_range(column.name, list, range)?;
        Ok(list)
    }

    fn whole_list<'a>(
        &self,
        column: &'a Column<Lists>,
        len: usize,
        range: RangeInclusive<f64>,
    ) -> Result<&'a [f64], ShardError> {
        let list = self.list(column, len, range)?;
        self.check_whole(column.name, list)?;
        Ok(list)
    }
}

fn narrowed(numbers: &[f64]) -> Box<[f16]> {
    numbers.iter().map(|&number| f16::from_f32(number as f32)).collect()
}
