//! Settings whose values change in steps as some count rises, such as the rows that a run has made.
//!
//! A schedule is written as a table, as in `{ 0 = 16, 2_000_000 = 32 }`. Each value holds from its
//! count on. The setting's own field has the value at 0, and [`Schedules`] has the later ones, so
//! code that knows nothing of schedules sees the settings as they are at the start.

use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::error::{Fault, MAX_TABLE_ENTRIES};
use crate::schema::Section;
use crate::values;

/// A setting's values, by the count from which each holds.
pub(crate) type Steps = BTreeMap<u64, Value>;

/// The steps after 0 of each setting that has any, by the setting's dotted key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schedules(BTreeMap<String, Steps>);

impl Schedules {
    /// The keys of the settings that change at some count.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// The counts at which the setting with this `key` changes, in order.
    pub fn counts(&self, key: &str) -> impl Iterator<Item = u64> + use<'_> {
        self.0.get(key).into_iter().flat_map(|steps| steps.keys().copied())
    }

    /// Has the setting with this `key` keep its value at 0 for ever.
    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// Gives the setting with this `key` the steps that it has in some `other` schedules.
    pub fn copy(&mut self, key: &str, other: &Schedules) {
        self.replace_from(key, 0, other.0.get(key).cloned().unwrap_or_default());
    }

    /// Replaces the steps of the setting with this `key` from a `count` on, by the `later` ones.
    pub(crate) fn replace_from(&mut self, key: &str, count: u64, later: Steps) {
        let mut steps = self.0.remove(key).unwrap_or_default();
        steps.retain(|&from, _| from < count);
        steps.extend(later);
        if !steps.is_empty() {
            self.0.insert(key.to_owned(), steps);
        }
    }

    /// All steps of the setting with this `key`, if it has a schedule. It begins with the `first`.
    pub(crate) fn steps(&self, key: &str, first: Option<&Value>) -> Option<Steps> {
        let mut steps = self.0.get(key)?.clone();
        steps.extend(first.map(|value| (0, value.clone())));
        Some(steps)
    }
}

/// The `settings` with the values that hold at a `count`, and with no schedules.
pub fn settings_at<T: Section>(settings: &T, count: u64) -> T {
    let Some(schedules) = settings.schedules().filter(|all| !all.0.is_empty()) else {
        return settings.clone();
    };
    let mut table = values::to_table(settings);
    for (key, steps) in &schedules.0 {
        if let Some((_, value)) = steps.range(..=count).next_back() {
            values::insert(&mut table, key, value.clone());
        }
    }
    table.try_into().expect("each step was checked when it was given")
}

/// Each schedule of the `settings` by its key, as the table that would give it.
pub fn schedule_tables<T: Section>(settings: &T) -> Vec<(&str, Value)> {
    let Some(schedules) = settings.schedules() else { return Vec::new() };
    let plain = values::to_table(settings);
    let with_table = |key| Some((key, schedule(schedules.steps(key, values::get(&plain, key))?)));
    schedules.keys().filter_map(with_table).collect()
}

/// The table that gives a setting these `steps`, each a count and the value from there on.
pub fn schedule<V: Into<Value>>(steps: impl IntoIterator<Item = (u64, V)>) -> Value {
    let entries = steps.into_iter().map(|(count, value)| (count.to_string(), value.into()));
    Value::Table(entries.collect())
}

/// Whether a `table` has entries, and counts for all of its names.
pub(crate) fn has_counts_for_names(table: &Table) -> bool {
    !table.is_empty() && table.keys().all(|name| parse_count(name).is_some())
}

/// The steps that a `table` stands for. Their values are not checked.
pub(crate) fn parse_steps(table: &Table) -> Result<Steps, Fault> {
    if table.len() > MAX_TABLE_ENTRIES {
        return Err(Fault::TooManyEntries);
    }
    if table.is_empty() {
        return Err(Fault::EmptySchedule);
    }
    let mut steps = Steps::new();
    for (name, value) in table {
        let count = parse_count(name).ok_or_else(|| Fault::NotACount(name.clone()))?;
        if steps.insert(count, value.clone()).is_some() {
            return Err(Fault::RepeatedCount(count));
        }
    }
    Ok(steps)
}

/// TOML takes a key for a string, so underscores between its digits are still there.
fn parse_count(name: &str) -> Option<u64> {
    name.replace('_', "").parse().ok()
}
