//! Settings as tables for a page of reference.

use toml::Value;

use crate::schema::{Declaration, Schema, Section};
use crate::values;

/// A heading and a table for each section of `T`, with every setting's default, range and help.
pub fn markdown<T: Section>() -> String {
    let defaults = values::to_table(&T::defaults());
    let mut text = String::new();
    for group in Schema::of::<T>().groups {
        if !group.key.is_empty() {
            text += &format!("\n## {}\n\n{}\n", group.key, group.help.full_text());
        }
        if !group.declarations.is_empty() {
            text += "\n| Key | Default | Range | Meaning |\n|---|---|---|---|\n";
        }
        for declaration in &group.declarations {
            text += &row(declaration, values::get(&defaults, &declaration.key));
        }
    }
    text
}

fn row(declaration: &Declaration, default: Option<&Value>) -> String {
    let properties = &declaration.properties;
    let mut default = match default {
        Some(value) => format!("`{}`", declaration.spell(value)),
        None => "none".into(),
    };
    if properties.is_sized {
        default += ", sized";
    }
    if properties.is_scheduled {
        default += ", schedulable";
    }
    let range = properties.range.map(|range| range.to_string()).unwrap_or_default();
    let mut meaning = declaration.help.full_text().replace('|', r"\|");
    if let Some(flag) = properties.emptied_by {
        meaning += &format!(" `{flag}` empties it.");
    }
    format!("| `{}` | {default} | {range} | {meaning} |\n", declaration.key)
}
