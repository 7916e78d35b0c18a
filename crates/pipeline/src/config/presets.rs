//! The files of settings that are built in.

use std::path::Path;

use super::overrides::Overrides;
use crate::error::{Error, SettingError};

const PRESETS: [(&str, &str); 7] = [
    ("9x9", include_str!("../../../../configs/9x9.toml")),
    ("13x13", include_str!("../../../../configs/13x13.toml")),
    ("19x19", include_str!("../../../../configs/19x19.toml")),
    ("general", include_str!("../../../../configs/general.toml")),
    ("gpu", include_str!("../../../../configs/gpu.toml")),
    ("alphazero", include_str!("../../../../configs/alphazero.toml")),
    ("smoke", include_str!("../../../../configs/smoke.toml")),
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
