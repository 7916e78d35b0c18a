//! Changes to a run's settings, as Python gives them.

use kosumi_pipeline::Overrides;
use pyo3::prelude::*;

use crate::errors::{exception, value_error};

/// What `kosumi._settings.Changes` holds.
#[derive(FromPyObject)]
pub struct Changes {
    presets: Vec<String>,
    /// For each change: the argument that gave it, its key, and its value as JSON.
    values: Vec<(String, String, String)>,
    seed: Option<u64>,
}

impl Changes {
    pub fn overrides(&self) -> PyResult<Overrides> {
        let mut overrides = Overrides::default();
        self.presets.iter().try_for_each(|name| overrides.add_preset(name)).map_err(exception)?;
        overrides.set_seed("seed", self.seed).map_err(exception)?;
        for (argument, key, json) in &self.values {
            let value: serde_json::Value = serde_json::from_str(json)
                .map_err(|_| value_error(format!("{argument}: `{key}` cannot be {json}")))?;
            overrides.set_by_flag(argument, key, Some(value)).map_err(exception)?;
        }
        Ok(overrides)
    }
}
