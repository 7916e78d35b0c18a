//! Nested TOML tables, addressed by dotted keys.

use serde::Serialize;
use toml::{Table, Value};

/// The `settings` as a table. They go by way of text, which keeps an `f32` of 0.05 from becoming
/// 0.05000000074.
pub(crate) fn to_table(settings: &impl Serialize) -> Table {
    let text = toml::to_string(settings).expect("every setting is a TOML value");
    text.parse().expect("TOML that was just written can be read")
}

pub(crate) fn get<'t>(table: &'t Table, key: &str) -> Option<&'t Value> {
    match key.split_once('.') {
        Some((section, rest)) => get(table.get(section)?.as_table()?, rest),
        None => table.get(key),
    }
}

/// Sets a declared `key`, whose sections are all in the `table`.
pub(crate) fn insert(table: &mut Table, key: &str, value: Value) {
    match key.split_once('.') {
        Some((section, rest)) => {
            let inner = table[section].as_table_mut().expect("a section is a table");
            insert(inner, rest, value);
        }
        None => {
            table.insert(key.to_owned(), value);
        }
    }
}

/// Every value in a `table` and in the tables inside it, by its dotted key. A table is not opened,
/// and counts as one value, if `is_whole` holds for its key and its contents.
pub(crate) fn flatten(
    table: &Table,
    is_whole: &dyn Fn(&str, &Table) -> bool,
) -> Vec<(String, Value)> {
    flatten_under("", table, is_whole)
}

fn flatten_under(
    prefix: &str,
    table: &Table,
    is_whole: &dyn Fn(&str, &Table) -> bool,
) -> Vec<(String, Value)> {
    let mut leaves = Vec::new();
    for (name, value) in table {
        let key = format!("{prefix}{name}");
        match value {
            Value::Table(inner) if !is_whole(&key, inner) => {
                leaves.extend(flatten_under(&format!("{key}."), inner, is_whole));
            }
            _ => leaves.push((key, value.clone())),
        }
    }
    leaves
}

/// The table that a `value` stands for. A list, or a single name, gives each name a 1.
pub(crate) fn as_named_numbers(value: &Value) -> Table {
    let with_one = |name| (unquoted(name), Value::Integer(1));
    match value {
        // TOML reads an unquoted `6.5 = 1` as `6 = { 5 = 1 }`, and flattening undoes that.
        Value::Table(table) => flatten(table, &|_, _| false).into_iter().collect(),
        Value::Array(names) => names.iter().map(with_one).collect(),
        name => Table::from_iter([with_one(name)]),
    }
}

/// A `value` as one would type it after a flag.
pub(crate) fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}

/// The number in a `value`, whether it was written as an integer or as a float.
pub fn as_number(value: &Value) -> Option<f64> {
    match *value {
        Value::Integer(integer) => Some(integer as f64),
        Value::Float(float) => Some(float),
        _ => None,
    }
}
