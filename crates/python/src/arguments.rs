//! Arguments that several functions share, checked and turned into Kosumi's types.

use std::ops::RangeInclusive;
use std::time::Duration;

use kosumi_engine::EngineOptions;
use kosumi_player::Limit;
use kosumi_rules::{Color, Komi, Rules, Setup, Size};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::errors::value_error;

const SECONDS: RangeInclusive<f64> = 1e-6..=1e7;

/// A board's size, as `9`, `(9, 13)` or `"9x13"`.
#[derive(Clone, Copy)]
pub struct BoardSize(pub Size);

impl FromPyObject<'_, '_> for BoardSize {
    type Error = PyErr;

    fn extract(size: Borrowed<PyAny>) -> PyResult<BoardSize> {
        let text = if let Ok(side) = size.extract::<i64>() {
            side.to_string()
        } else if let Ok((width, height)) = size.extract::<(i64, i64)>() {
            format!("{width}x{height}")
        } else {
            let advice = "a size is a number, (width, height), or text such as '9x13'";
            size.extract().map_err(|_| PyTypeError::new_err(advice))?
        };
        text.parse().map(BoardSize).map_err(value_error)
    }
}

pub fn rules(name: &str) -> PyResult<Rules> {
    name.parse().map_err(value_error)
}

pub fn setup(size: BoardSize, rules: &str, komi: Option<f64>, handicap: i64) -> PyResult<Setup> {
    let mut setup = Setup::new(size.0, self::rules(rules)?);
    if let Some(points) = komi {
        setup.komi = Komi::new(points).map_err(value_error)?;
    }
    let stones = whole("handicap", handicap, 0..=u8::MAX.into())?;
    setup.with_fixed_handicap(stones).map_err(value_error)
}

/// The `number` that was given for the argument of this `name`, if it is in the `range`.
pub fn whole(name: &str, number: i64, range: RangeInclusive<usize>) -> PyResult<usize> {
    let (least, most) = (range.start(), range.end());
    let checked = usize::try_from(number).ok().filter(|number| range.contains(number));
    checked.ok_or_else(|| {
        value_error(format!("{name} is {number}, and must be from {least} to {most}"))
    })
}

/// The same for a count of 1 or more.
pub fn count(name: &str, number: i64) -> PyResult<u32> {
    Ok(whole(name, number, 1..=u32::MAX as usize)? as u32)
}

/// The same for an amount of time.
pub fn positive(name: &str, number: f64) -> PyResult<f64> {
    if SECONDS.contains(&number) {
        return Ok(number);
    }
    Err(value_error(format!(
        "{name} is {number}, and must be above 0 and at most {}",
        SECONDS.end()
    )))
}

/// The limit of a search, which ends at whichever bound it reaches first.
pub fn limit(visits: Option<i64>, seconds: Option<f64>) -> PyResult<Limit> {
    let visits = visits.map(|visits| count("visits", visits)).transpose()?;
    let Some(seconds) = seconds else {
        return Ok(Limit::visits(visits.unwrap_or(EngineOptions::DEFAULT_VISITS)));
    };
    let time = Duration::from_secs_f64(positive("seconds", seconds)?);
    Ok(Limit::visits(visits.unwrap_or(u32::MAX)).within(time))
}

pub fn seed_or_random(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(rand::random)
}

pub fn color_name(color: Color) -> &'static str {
    match color {
        Color::Black => "black",
        Color::White => "white",
    }
}

/// The number that stands for a `color` in an array.
pub fn color_number(color: Color) -> i8 {
    match color {
        Color::Black => 1,
        Color::White => -1,
    }
}
