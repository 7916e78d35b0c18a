//! Layers of changes to settings, from files and the command line.

use std::fmt;
use std::marker::PhantomData;

use serde::Serialize;
use toml::{Table, Value};

use crate::error::{Error, Fault, InvalidValue};
use crate::hint::hint;
use crate::schedule::{Schedules, Steps, parse_steps};
use crate::schema::{Declaration, Schema, Section};
use crate::text::{Change, parse_toml};
use crate::values;

/// Changes to the settings `T`. Later ones win, and each remembers where it was given.
#[derive(Clone, Debug)]
pub struct Changes<T> {
    list: Vec<Change>,
    settings: PhantomData<T>,
}

impl<T> Default for Changes<T> {
    fn default() -> Changes<T> {
        Changes { list: Vec::new(), settings: PhantomData }
    }
}

impl<T: Section> Changes<T> {
    /// Adds the settings in a TOML `text`, which errors call `name`.
    pub fn add_toml(&mut self, name: &str, text: &str) -> Result<(), Error> {
        self.list.extend(parse_toml(name, text, &Schema::of::<T>())?);
        Ok(())
    }

    /// Adds the `KEY=VALUE` that follows `--set`. A value that is not TOML is taken as a string.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        let syntax_error = |cause| Error::Syntax { place: format!("--set {assignment}"), cause };
        let Some((key, text)) = assignment.split_once('=') else {
            return Err(syntax_error("write KEY=VALUE, as in selfplay.visits=32".into()));
        };
        let value = parse_argument(text.trim()).map_err(|error| {
            syntax_error(format!(
                r#"{}; write {{NAME=NUMBER,...}}, or a schedule as {{0=VALUE,...}}, with quotes around a name such as "7.5" or "6x64+mish""#,
                error.message().trim()
            ))
        })?;
        self.put("--set", key.trim(), value);
        Ok(())
    }

    /// Adds the `value` that a `flag` gives to a `key`.
    pub fn set_by_flag(
        &mut self,
        flag: &str,
        key: &str,
        value: impl Serialize,
    ) -> Result<(), Error> {
        let value = Value::try_from(value)
            .map_err(|error| Error::Syntax { place: flag.to_owned(), cause: error.to_string() })?;
        self.put(flag, key, value);
        Ok(())
    }

    /// Adds a value that has no type of its own, such as the `text` after a flag. A setting that can
    /// be a string takes the text as it is, so that a version of `1.10` does not become `1.1`.
    pub fn put_text(&mut self, place: &str, key: &str, text: &str) {
        let string = Value::from(text);
        let schema = Schema::of::<T>();
        let accepts_string = schema.find(key).is_some_and(|setting| (setting.accepts)(&string));
        let value = if accepts_string { string } else { parse_scalar(text).unwrap_or(string) };
        self.put(place, key, value);
    }

    /// Adds a `value` for a `key`, which errors will say was given at `place`.
    pub fn put(&mut self, place: &str, key: &str, value: Value) {
        self.list.push(Change { place: place.to_owned(), key: key.to_owned(), value });
    }

    /// Adds changes that overrule these.
    pub fn append(&mut self, later: &Changes<T>) {
        self.list.extend_from_slice(&later.list);
    }

    /// Each change's place, its key, and its value as one would type it after a flag.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str, String)> {
        self.list.iter().map(|Change { place, key, value }| {
            (place.as_str(), key.as_str(), values::unquoted(value))
        })
    }

    /// Whether the last change to the setting with this `key` is written as a schedule.
    pub fn gives_schedule(&self, key: &str) -> bool {
        let last = self.list.iter().rfind(|change| change.key == key);
        let schema = Schema::of::<T>();
        let declared = last.zip(schema.find(key));
        declared
            .is_some_and(|(change, declaration)| declaration.schedule_in(&change.value).is_some())
    }

    /// The `base` with every change made. It fails at the first change that is unknown or
    /// impossible, even if a later one would overrule it.
    pub fn apply(&self, base: &T) -> Result<T, Error> {
        let schema = Schema::of::<T>();
        let mut table = values::to_table(base);
        let mut settings = base.clone();
        let mut schedules = base.schedules().cloned().unwrap_or_default();
        for change in &self.list {
            change.write_into::<T>(&mut table, &mut schedules, &schema)?;
            // Converting after each change tells which one has a value of the wrong type.
            settings = table
                .clone()
                .try_into()
                .map_err(|error: toml::de::Error| change.error(Fault::refused(error.message())))?;
        }
        if let Some(own) = settings.schedules_mut() {
            *own = schedules;
        }
        Ok(settings)
    }
}

/// Writes `KEY=VALUE` words, in order. Folders store this text to tell whether a later command asks
/// for the same settings, so its form must not change.
impl<T> fmt::Display for Changes<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = |change: &Change| format!("{}={}", change.key, change.value);
        let words: Vec<String> = self.list.iter().map(word).collect();
        f.write_str(&words.join(" "))
    }
}

/// The value in an argument's `text`. Only a malformed table is an error.
fn parse_argument(text: &str) -> Result<Value, toml::de::Error> {
    if text.starts_with('{') {
        return text.parse();
    }
    // TOML would take the net size `0x48` for a number in hexadecimal.
    if text.starts_with("0x") {
        return Ok(text.into());
    }
    // Rust reads some numbers that TOML does not, such as `.5`.
    let as_float = |_| text.parse().map(Value::Float);
    Ok(text.parse::<Value>().or_else(as_float).unwrap_or_else(|_| text.into()))
}

/// The integer, float or switch that a `text` spells, if it spells one.
fn parse_scalar(text: &str) -> Option<Value> {
    let integer = text.parse().map(Value::Integer).ok();
    let float = text.parse().map(Value::Float).ok();
    let switch = text.parse().map(Value::Boolean).ok();
    integer.or(float).or(switch)
}

/// A plain `value` in the form that its setting reads, if its `declaration` allows it.
fn checked(value: &Value, declaration: &Declaration) -> Result<Value, Fault> {
    let value = if declaration.properties.is_table {
        Value::Table(values::as_named_numbers(value))
    } else {
        value.clone()
    };
    declaration.properties.check(&value)?;
    Ok(value)
}

impl Change {
    /// Checks this change against its declaration, and makes it in the `table` of all settings and
    /// in their `schedules`.
    fn write_into<T: Section>(
        &self,
        table: &mut Table,
        schedules: &mut Schedules,
        schema: &Schema,
    ) -> Result<(), Error> {
        if let Some(declaration) = schema.find(&self.key) {
            let mut steps = match declaration.schedule_in(&self.value) {
                Some(schedule) => self.checked_steps::<T>(schedule, declaration, table)?,
                None => {
                    let value = checked(&self.value, declaration);
                    Steps::from([(0, value.map_err(|fault| self.error(fault))?)])
                }
            };
            let first_count = steps.keys().next().copied().unwrap_or(0);
            if let Some(first) = steps.remove(&0) {
                values::insert(table, &self.key, first);
            }
            schedules.replace_from(&self.key, first_count, steps);
        } else if let Some((declaration, field)) = schema.find_enclosing(&self.key)
            && let Some(change_field) = declaration.properties.change_field
            && let Some(present) = values::get(table, &declaration.key)
        {
            let text = values::unquoted(&self.value);
            let value = change_field(present, field, &text).map_err(|fault| self.error(fault))?;
            values::insert(table, &declaration.key, value);
        } else {
            let hint = hint(&self.key, schema);
            return Err(Error::UnknownKey {
                place: self.place.clone(),
                key: self.key.clone(),
                hint,
            });
        }

        for declaration in schema.declarations() {
            if declaration.properties.emptied_by == Some(self.place.as_str()) {
                values::insert(table, &declaration.key, Table::new().into());
                schedules.remove(&declaration.key);
            }
        }
        Ok(())
    }

    /// The steps of this change's `schedule`. Each is tried in the `table` of all settings, and
    /// comes back as the setting's type writes it, so that equal schedules compare as equal.
    fn checked_steps<T: Section>(
        &self,
        schedule: &Table,
        declaration: &Declaration,
        table: &Table,
    ) -> Result<Steps, Error> {
        if !declaration.properties.is_scheduled || T::defaults().schedules().is_none() {
            return Err(self.error(Fault::NotScheduled));
        }
        let as_written_by_type = |value: &Value| {
            let mut trial = table.clone();
            values::insert(&mut trial, &self.key, checked(value, declaration)?);
            let settings: T = trial
                .try_into()
                .map_err(|error: toml::de::Error| Fault::refused(error.message()))?;
            let written = values::to_table(&settings);
            Ok(values::get(&written, &self.key).unwrap_or(value).clone())
        };
        let mut steps = parse_steps(schedule).map_err(|fault| self.error(fault))?;
        for (&count, value) in &mut steps {
            *value =
                as_written_by_type(value).map_err(|fault| self.step_error(count, value, fault))?;
        }
        Ok(steps)
    }

    fn step_error(&self, count: u64, value: &Value, fault: Fault) -> Error {
        let value = format!("{value} from {count} on");
        let invalid = InvalidValue { key: self.key.clone(), value, fault };
        Error::Value { place: self.place.clone(), invalid }
    }

    fn error(&self, fault: Fault) -> Error {
        let invalid = InvalidValue::new(&self.key, &self.value, fault);
        Error::Value { place: self.place.clone(), invalid }
    }
}
