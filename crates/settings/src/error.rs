//! Why settings could not be read or used.

use std::fmt::Display;
use std::path::PathBuf;

use toml::Value;

/// The most entries in a setting that is a table.
pub(crate) const MAX_TABLE_ENTRIES: usize = 400;

/// Why settings could not be read or used. A `place` is a file with its line, or a flag.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file cannot be read, or is too large to be one of settings.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// Why it cannot be read.
        cause: std::io::Error,
    },
    /// A file or an argument is not written as it should be.
    #[error("{place}: {cause}")]
    Syntax {
        /// Where the mistake is.
        place: String,
        /// What the mistake is.
        cause: String,
    },
    /// No setting has this key.
    #[error("{place}: unknown key `{key}`; {hint}")]
    UnknownKey {
        /// Where the key was given.
        place: String,
        /// The key as it was given.
        key: String,
        /// What the user may have meant.
        hint: String,
    },
    /// A setting cannot have the value that it was given.
    #[error("{place}: {invalid}")]
    Value {
        /// Where the value was given.
        place: String,
        /// The setting, the value and the reason.
        invalid: InvalidValue,
    },
}

/// A value that a setting cannot have.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("`{key}` cannot be {value}: {fault}")]
pub struct InvalidValue {
    /// The setting's dotted key.
    pub key: String,
    /// The value, as TOML.
    pub value: String,
    /// Why the setting cannot have it.
    pub fault: Fault,
}

/// What is wrong with a value.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    /// A number is outside its range.
    #[error("it must be from {low} to {high}")]
    OutOfRange {
        /// The least number that is allowed.
        low: f64,
        /// The greatest number that is allowed.
        high: f64,
    },
    /// A setting with a range was given something other than a number.
    #[error("it must be a number from {low} to {high}")]
    NotANumber {
        /// The least number that is allowed.
        low: f64,
        /// The greatest number that is allowed.
        high: f64,
    },
    /// A table is too long.
    #[error("it may have up to {MAX_TABLE_ENTRIES} entries")]
    TooManyEntries,
    /// A setting that keeps one value was given a schedule.
    #[error("it takes one value, and cannot follow a schedule")]
    NotScheduled,
    /// A schedule has no steps.
    #[error("a schedule needs an entry, as in {{ 0 = VALUE, 1000 = VALUE }}")]
    EmptySchedule,
    /// A schedule has this name where a count should be.
    #[error("each entry of a schedule begins with a whole number from 0 up, and `{0}` is not one")]
    NotACount(String),
    /// A schedule has this count twice, in two spellings.
    #[error("the schedule has two entries for {0}")]
    RepeatedCount(u64),
    /// The setting's type or its own check refused the value, in these words.
    #[error("{0}")]
    Refused(String),
}

impl InvalidValue {
    pub(crate) fn new(key: &str, value: &Value, fault: Fault) -> InvalidValue {
        InvalidValue { key: key.to_owned(), value: value.to_string(), fault }
    }
}

impl Fault {
    /// A refusal for this `reason`, which will follow "`KEY` cannot be VALUE: ".
    pub fn refused(reason: impl Display) -> Fault {
        Fault::Refused(reason.to_string().trim().to_owned())
    }
}
