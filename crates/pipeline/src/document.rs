//! Small JSON files that carry a `format_version`.

use kosumi_store::Store;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// Reads the file `name`, unless its version is above `newest`.
pub(crate) fn read_json<T: DeserializeOwned>(
    store: &Store,
    name: &str,
    newest: u64,
) -> Result<T, Error> {
    let wrong = |cause: String| Error::file(store.path(name), cause);
    let damaged = |error| wrong(format!("the file is damaged: {error}"));
    let bytes = store.get(name)?;
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let json: serde_json::Value = serde_json::from_slice(bytes).map_err(damaged)?;
    match json["format_version"].as_u64() {
        Some(version) if version > newest => Err(wrong(format!(
            "its format version is {version}, and this Kosumi reads up to {newest}; upgrade Kosumi"
        ))),
        _ => serde_json::from_slice(bytes).map_err(damaged),
    }
}

pub(crate) fn write_json(store: &Store, name: &str, value: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value).expect("a document is plain data");
    Ok(store.put(name, (json + "\n").as_bytes())?)
}
