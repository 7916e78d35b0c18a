//! All the declarations of a struct of settings, by their dotted keys.

use serde::Serialize;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use crate::error::InvalidValue;
use crate::schedule::{Schedules, Steps, has_counts_for_names};
use crate::setting::{Accepts, Field, Properties, Setting};
use crate::values;

/// A struct of settings, which is one table of a TOML file. [`settings!`](crate::settings!)
/// implements this.
pub trait Section: Clone + Serialize + DeserializeOwned {
    /// Every setting at its declared default.
    fn defaults() -> Self;

    /// The declarations, in the order of the struct's fields.
    fn fields() -> Vec<Field>;

    /// The later values of its settings, if it has a field for them.
    fn schedules(&self) -> Option<&Schedules> {
        None
    }

    /// As [`Section::schedules`], to change them.
    fn schedules_mut(&mut self) -> Option<&mut Schedules> {
        None
    }

    /// Whether a setting has this `key`, and was declared as [`sized`](Setting::sized).
    fn is_sized(key: &str) -> bool {
        Schema::of::<Self>().find(key).is_some_and(Declaration::is_sized)
    }

    /// Checks every value against its declaration, for settings that code has put together.
    fn validate(&self) -> Result<(), InvalidValue> {
        let table = values::to_table(self);
        for declaration in Schema::of::<Self>().declarations() {
            let Some(value) = values::get(&table, &declaration.key) else { continue };
            let invalid = |fault| InvalidValue::new(&declaration.key, value, fault);
            declaration.properties.check(value).map_err(invalid)?;
        }
        Ok(())
    }
}

/// Declares that a field is a section of further settings, which has its own defaults.
pub fn section<T: Section>() -> Setting<T> {
    let properties = Properties { nested_fields: Some(T::fields), ..Properties::default() };
    Setting { default: T::defaults(), properties }
}

/// A section and all the sections in it, each one before those that it holds.
pub(crate) struct Schema {
    pub groups: Vec<Group>,
}

/// The settings that stand under one heading of a TOML file.
pub(crate) struct Group {
    /// The heading, such as `train.loss`. It is empty for the settings before the first heading.
    pub key: String,
    pub help: Help,
    pub declarations: Vec<Declaration>,
}

/// One setting, in its place among all the others.
pub struct Declaration {
    pub(crate) key: String,
    pub(crate) name: &'static str,
    pub(crate) help: Help,
    pub(crate) properties: Properties,
    pub(crate) accepts: Accepts,
}

/// The paragraphs of a doc comment, each on one line.
#[derive(Default)]
pub(crate) struct Help {
    paragraphs: Vec<String>,
}

impl Schema {
    pub fn of<T: Section>() -> Schema {
        let mut schema = Schema { groups: Vec::new() };
        schema.add_group(String::new(), Help::default(), T::fields(), false);
        schema
    }

    /// Adds a section's `fields`, all of which may follow schedules if the section `is_scheduled`.
    fn add_group(&mut self, key: String, help: Help, fields: Vec<Field>, is_scheduled: bool) {
        let prefix = if key.is_empty() { String::new() } else { format!("{key}.") };
        let index = self.groups.len();
        self.groups.push(Group { key, help, declarations: Vec::new() });
        for Field { name, doc_lines, mut properties, accepts } in fields {
            properties.is_scheduled |= is_scheduled;
            let key = format!("{prefix}{name}");
            let help = Help::from_doc_lines(doc_lines);
            if let Some(nested_fields) = properties.nested_fields {
                self.add_group(key, help, nested_fields(), properties.is_scheduled);
            } else {
                let declaration = Declaration { key, name, help, properties, accepts };
                self.groups[index].declarations.push(declaration);
            }
        }
    }

    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.groups.iter().flat_map(|group| &group.declarations)
    }

    pub fn find(&self, key: &str) -> Option<&Declaration> {
        self.declarations().find(|declaration| declaration.key == key)
    }

    /// The setting that `key` lies inside, and the rest of the key. For `game.rules.ko` these are
    /// `game.rules` and `ko`.
    pub fn find_enclosing<'k>(&self, key: &'k str) -> Option<(&Declaration, &'k str)> {
        self.declarations().find_map(|declaration| {
            let rest = key.strip_prefix(&declaration.key)?.strip_prefix('.')?;
            Some((declaration, rest))
        })
    }

    /// Whether any of the settings are in nested sections.
    pub fn has_sections(&self) -> bool {
        self.groups.len() > 1
    }

    /// Whether a file's `table` under this `key` is one setting's value, and not further keys.
    pub fn is_one_value(&self, key: &str, table: &Table) -> bool {
        self.find(key).is_some_and(|Declaration { properties, .. }| {
            properties.is_table || properties.is_scheduled || has_counts_for_names(table)
        })
    }
}

impl Declaration {
    /// The key that `--set` takes, such as `train.batch`.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Whether it was declared as [`sized`](crate::Setting::sized).
    pub fn is_sized(&self) -> bool {
        self.properties.is_sized
    }

    /// The table in a `value`, if that is meant as a schedule for this setting.
    pub(crate) fn schedule_in<'v>(&self, value: &'v Value) -> Option<&'v Table> {
        let table = value.as_table()?;
        let is_schedule = if self.properties.is_table {
            // The setting's own entries are numbers, and those of its schedule are tables or lists.
            let has_number = table.values().any(|entry| values::as_number(entry).is_some());
            self.properties.is_scheduled && has_counts_for_names(table) && !has_number
        } else {
            self.properties.is_scheduled || has_counts_for_names(table)
        };
        is_schedule.then_some(table)
    }

    /// A schedule of this setting, as TOML on one line.
    pub(crate) fn spell_steps(&self, steps: &Steps) -> String {
        let entry = |(count, value)| format!("{count} = {}", self.spell(value));
        let entries: Vec<String> = steps.iter().map(entry).collect();
        format!("{{ {} }}", entries.join(", "))
    }

    /// A `value` of this setting, as TOML on one line.
    pub(crate) fn spell(&self, value: &Value) -> String {
        let has_integer_ends = self.properties.range.is_some_and(|range| range.has_integer_ends);
        match value {
            // Rust, unlike TOML, writes a whole float with no point.
            Value::Float(number) if has_integer_ends => number.to_string(),
            _ => value.to_string(),
        }
    }
}

impl Help {
    fn from_doc_lines(lines: &[&str]) -> Help {
        let lines: Vec<&str> = lines.iter().map(|line| line.trim()).collect();
        let paragraphs = lines.split(|line| line.is_empty()).map(|lines| lines.join(" "));
        Help { paragraphs: paragraphs.collect() }
    }

    /// The first paragraph.
    pub fn summary(&self) -> &str {
        self.paragraphs.first().map_or("", String::as_str)
    }

    /// All the paragraphs, run together.
    pub fn full_text(&self) -> String {
        self.paragraphs.join(" ")
    }
}
