//! Settings as a TOML file that explains itself.

use toml::Table;

use crate::schema::{Declaration, Help, Schema, Section};
use crate::values;

/// Comments begin after this many characters, where the line leaves room.
const COMMENT_COLUMN: usize = 27;

/// The `settings` as TOML, each with the first paragraph of its help. A setting is commented out if
/// it has no value, or if `is_left_open` holds for it.
pub fn listing<T: Section>(settings: &T, is_left_open: impl Fn(&Declaration) -> bool) -> String {
    let table = values::to_table(settings);
    let mut text = String::new();
    for group in Schema::of::<T>().groups {
        if !group.key.is_empty() {
            text += "\n";
            text += &commented_line(&format!("[{}]", group.key), "", &group.help);
        }
        for declaration in &group.declarations {
            let name = declaration.name;
            let assignment = match spell(settings, &table, declaration) {
                Some(value) if is_left_open(declaration) => format!("# {name} = {value}"),
                Some(value) => format!("{name} = {value}"),
                None => format!("# {name} = {}", declaration.properties.example.unwrap_or("...")),
            };
            let mark = if declaration.is_sized() { "sized: " } else { "" };
            text += &commented_line(&assignment, mark, &declaration.help);
        }
    }
    text
}

/// The `settings` that have values as TOML, with no comments.
pub fn bare_listing<T: Section>(settings: &T) -> String {
    let table = values::to_table(settings);
    let mut text = String::new();
    for group in Schema::of::<T>().groups {
        if !group.key.is_empty() {
            text += &format!("\n[{}]\n", group.key);
        }
        for declaration in &group.declarations {
            if let Some(value) = spell(settings, &table, declaration) {
                text += &format!("{} = {value}\n", declaration.name);
            }
        }
    }
    text
}

/// One setting's schedule, or else its value if it has one. `table` holds the plain `settings`.
fn spell(settings: &impl Section, table: &Table, declaration: &Declaration) -> Option<String> {
    let key = declaration.key();
    let value = values::get(table, key);
    match settings.schedules().and_then(|schedules| schedules.steps(key, value)) {
        Some(steps) => Some(declaration.spell_steps(&steps)),
        None => value.map(|value| declaration.spell(value)),
    }
}

fn commented_line(toml: &str, mark: &str, help: &Help) -> String {
    format!("{toml:<COMMENT_COLUMN$} # {mark}{}\n", help.summary())
}
