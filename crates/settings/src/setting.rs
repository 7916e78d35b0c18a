//! What can be declared about one setting.

use std::fmt;
use std::ops::RangeInclusive;

use serde::de::DeserializeOwned;
use toml::Value;

use crate::error::{Fault, MAX_TABLE_ENTRIES};
use crate::values::as_number;

/// Tells whether a setting's Rust type can be read from a value.
pub(crate) type Accepts = fn(&Value) -> bool;
type Check = fn(&Value) -> Result<(), Fault>;
type ChangeField = fn(&Value, &str, &str) -> Result<Value, Fault>;

/// A setting's default, and whatever else has been declared about it.
pub struct Setting<T> {
    pub(crate) default: T,
    pub(crate) properties: Properties,
}

/// A setting or a nested section, without its Rust type. The macros make these.
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) doc_lines: &'static [&'static str],
    pub(crate) properties: Properties,
    pub(crate) accepts: Accepts,
}

/// The methods of [`Setting`] explain these.
#[derive(Default)]
pub(crate) struct Properties {
    pub range: Option<Range>,
    pub check: Option<Check>,
    pub is_sized: bool,
    pub is_scheduled: bool,
    pub example: Option<&'static str>,
    pub value_name: Option<&'static str>,
    pub is_table: bool,
    pub emptied_by: Option<&'static str>,
    pub change_field: Option<ChangeField>,
    pub nested_fields: Option<fn() -> Vec<Field>>,
}

/// The numbers that a setting may take. Both ends are allowed.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    low: f64,
    high: f64,
    /// Whether the ends were declared as integers.
    pub has_integer_ends: bool,
}

/// Begins the declaration of a setting with this `default`.
pub fn setting<T>(default: T) -> Setting<T> {
    Setting { default, properties: Properties::default() }
}

impl<T> Setting<T> {
    /// Allows only numbers in this `range`. If its ends are integers, a whole value is listed as
    /// `30` and not as `30.0`, whatever the field's type.
    pub fn within<N: Into<Value>>(mut self, range: RangeInclusive<N>) -> Setting<T> {
        let (low, high) = range.into_inner();
        let low = low.into();
        let high = high.into();
        let end = |value| as_number(value).expect("a range's ends are numbers");
        self.properties.range =
            Some(Range { low: end(&low), high: end(&high), has_integer_ends: low.is_integer() });
        self
    }

    /// Allows only the values that pass a `check`. It sees a value before `serde` does, so the
    /// value may be of any type.
    pub fn checked_by(mut self, check: Check) -> Setting<T> {
        self.properties.check = Some(check);
        self
    }

    /// Marks a setting whose default the program adapts to the work at hand. The mark only informs
    /// the user; the adapting is up to the program.
    pub fn sized(mut self) -> Setting<T> {
        self.properties.is_sized = true;
        self
    }

    /// Lets the setting follow a [`schedule`](crate::schedule()). On a section, this holds for every
    /// setting in it. The program must ask for the [`settings_at`](crate::settings_at) each count.
    pub fn scheduled(mut self) -> Setting<T> {
        self.properties.is_scheduled = true;
        self
    }

    /// Names the value in the help of this setting's [`Flag`](crate::Flag), as in `--log <FILE>`.
    pub fn value_name(mut self, name: &'static str) -> Setting<T> {
        self.properties.value_name = Some(name);
        self
    }

    /// Makes this a table whose keys the user chooses. It is set as a whole. A list, or a single
    /// name, stands for a table that gives each name a 1.
    pub fn table(mut self) -> Setting<T> {
        self.properties.is_table = true;
        self
    }

    /// Empties this table whenever a `flag`, such as `--size`, changes any setting.
    pub fn emptied_by(mut self, flag: &'static str) -> Setting<T> {
        self.properties.emptied_by = Some(flag);
        self
    }

    /// Lets `KEY.FIELD=TEXT` change a part of the value. `change` takes the present value, the
    /// field and the text, and returns the new value.
    pub fn with_fields(mut self, change: ChangeField) -> Setting<T> {
        self.properties.change_field = Some(change);
        self
    }

    #[doc(hidden)]
    pub fn into_default(self) -> T {
        self.default
    }

    #[doc(hidden)]
    pub fn into_field(self, name: &'static str, doc_lines: &'static [&'static str]) -> Field
    where
        T: DeserializeOwned,
    {
        let accepts = |value: &Value| T::deserialize(value.clone()).is_ok();
        Field { name, doc_lines, properties: self.properties, accepts }
    }
}

impl<T> Setting<Option<T>> {
    /// Gives the TOML that a listing shows, commented out, while the setting has no value.
    pub fn example(mut self, toml: &'static str) -> Setting<Option<T>> {
        self.properties.example = Some(toml);
        self
    }
}

impl Properties {
    /// Refuses a `value` that is impossible whatever the other settings are. A value of the wrong
    /// type may pass, since `serde` refuses it later.
    pub fn check(&self, value: &Value) -> Result<(), Fault> {
        if value.as_table().is_some_and(|table| table.len() > MAX_TABLE_ENTRIES) {
            return Err(Fault::TooManyEntries);
        }
        if let Some(Range { low, high, .. }) = self.range {
            let number = as_number(value).ok_or(Fault::NotANumber { low, high })?;
            if !(low..=high).contains(&number) {
                return Err(Fault::OutOfRange { low, high });
            }
        }
        self.check.map_or(Ok(()), |check| check(value))
    }
}

/// For the reference, where a long run of zeros is easier to read as a power of ten.
impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let short = |end: f64| {
            let plain = end.to_string();
            if plain.contains("00000") { format!("{end:e}") } else { plain }
        };
        write!(f, "{} to {}", short(self.low), short(self.high))
    }
}
