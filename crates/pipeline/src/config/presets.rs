//! The files of settings that are built in.

use std::path::Path;

use super::overrides::Overrides;
use crate::error::{Error, SettingError};

const PRESETS: [(&str, &str); 7] = [
    ("9x9", include_str!("../../presets/9x9.toml")),
    ("13x13", include_str!("../../presets/13x13.toml")),
    ("19x19", include_str!("../../presets/19x19.toml")),
    ("general", include_str!("../../presets/general.toml")),
    ("gpu", include_str!("../../presets/gpu.toml")),
    ("alphazero", include_str!("../../presets/alphazero.toml")),
    ("smoke", include_str!("../../presets/smoke.toml")),
];

impl Overrides {
    /// Adds the settings of the preset with this `name`, or else of the file.
    pub fn add_preset(&mut self, name: &str) -> Result<(), Error> {
        match PRESETS.iter().find(|(preset, _)| *preset == name) {
            Some((_, text)) => self.add_toml(&format!("preset {name}"), text),
            None if Path::new(name).is_dir() => {
                Err(SettingError::FolderAsPreset(name.into()).into())
            }
            None if Path::new(name).exists() => self.add_file(Path::new(name)),
            None => {
                let known = PRESETS.map(|(preset, _)| preset).join(", ");
                Err(SettingError::UnknownPreset { name: name.into(), known }.into())
            }
        }
    }
}
