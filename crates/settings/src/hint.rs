//! What to tell a user who gave an unknown key.

use strsim::normalized_damerau_levenshtein as similarity;

use crate::schema::Schema;

/// Only so much of a key is compared, since the comparison takes quadratic time.
const MAX_COMPARED_CHARACTERS: usize = 100;
/// A known key is suggested only if its [`likeness`] is above this.
const MIN_LIKENESS: f64 = 1.0;

/// Advice on an unknown `key`.
pub(crate) fn hint(key: &str, schema: &Schema) -> String {
    if let Some((enclosing, _)) = schema.find_enclosing(key)
        && enclosing.properties.is_table
    {
        let table = &enclosing.key;
        return format!("`{table}` is set as a whole, as in {table}='{{ NAME = NUMBER, ... }}'");
    }
    if let Some((enclosing, _)) = schema.find_enclosing(key)
        && enclosing.properties.is_scheduled
    {
        let setting = &enclosing.key;
        return format!("a schedule is set as a whole, as in {setting}='{{ 0 = VALUE, ... }}'");
    }
    let key: String = key.chars().take(MAX_COMPARED_CHARACTERS).collect();
    let closest = schema
        .declarations()
        .map(|known| (known.key(), likeness(&key, known.key())))
        .filter(|&(_, likeness)| likeness > MIN_LIKENESS)
        .max_by(|(_, a), (_, b)| a.total_cmp(b));
    match closest {
        Some((known, _)) => format!("did you mean `{known}`?"),
        None if schema.has_sections() => "`kosumi config` lists them all".into(),
        None => {
            let keys: Vec<&str> = schema.declarations().map(|known| known.key()).collect();
            format!("the keys are {}", keys.join(", "))
        }
    }
}

/// How alike two keys are, from 0 to 2. The last part of each counts a second time, so that `batch`
/// is close to `train.batch`.
fn likeness(a: &str, b: &str) -> f64 {
    let last_part = |key: &str| key.rsplit('.').next().unwrap_or(key).to_ascii_lowercase();
    similarity(a, b) + similarity(&last_part(a), &last_part(b))
}
