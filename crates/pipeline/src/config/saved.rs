//! The settings that a run has saved in its `config.toml`, whichever version wrote them.

use kosumi_runs::layout::CONFIG;
use kosumi_settings::Changes;
use kosumi_store::Store;

use super::{Config, FORMAT_VERSION};
use crate::error::Error;

/// For each setting that files of version 1 lack, the `KEY=VALUE` under which a run behaves as it
/// did then. Without an entry, such a run would get today's default when it is resumed.
const VERSION_1_VALUES: &[&str] = &[
    "selfplay.random_start_share=0",
    "selfplay.search.optimism=false",
    "selfplay.search.usual_error=0",
    "selfplay.search.spread_share=0",
    "selfplay.search.doubts_score=false",
    "selfplay.search.policy_temperature=1",
    "teacher.model=''",
    "teacher.rows=4000000",
    "teacher.played_share=0.5",
    "train.taught_policy=4",
    "problems.folder=''",
    "train.loss.own_error=0.001",
    "train.loss.optimistic_policy=0.001",
];

impl Config {
    /// The settings that the run in `store` saved.
    pub fn saved(store: &Store) -> Result<Config, Error> {
        let text = kosumi_settings::decode(&store.get(CONFIG)?);
        read(&store.path(CONFIG).display().to_string(), &text, VERSION_1_VALUES)
    }
}

/// The settings in a saved `text`, which errors call `name`. They are laid over the declared
/// defaults, which have no schedules, and in version 1 over the `version_1_values`.
fn read(name: &str, text: &str, version_1_values: &[&str]) -> Result<Config, Error> {
    let mut saved = Changes::default();
    saved.add_toml(name, text)?;
    let mut config = saved.apply(&Config::default())?;
    if config.format_version == 1 {
        let mut layers = Changes::default();
        for setting in version_1_values {
            layers.set(setting)?;
        }
        layers.append(&saved);
        config = layers.apply(&Config::default())?;
    }
    config.format_version = FORMAT_VERSION;
    config.check()?;
    Ok(config)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    const VERSION_1: &str = include_str!("../../../../tests/fixtures/run-v1/config.toml");
    const VERSION_2: &str = include_str!("../../../../tests/fixtures/config-v2.toml");

    fn keys(text: &str) -> BTreeSet<String> {
        let mut changes = Changes::<Config>::default();
        changes.add_toml("a file", text).unwrap();
        changes.texts().map(|(_, key, _)| key.to_owned()).collect()
    }

    #[test]
    fn every_setting_that_version_1_lacks_has_a_value_for_it() {
        let mut lacking = &keys(&Config::default().to_toml()) - &keys(VERSION_1);
        for setting in VERSION_1_VALUES {
            let (key, _) = setting.split_once('=').unwrap();
            lacking.remove(key);
        }
        assert!(lacking.is_empty(), "add {lacking:?} to VERSION_1_VALUES");
        assert!(read("a file", VERSION_1, VERSION_1_VALUES).is_ok());
    }

    #[test]
    fn those_values_fill_only_the_gaps_and_only_in_version_1() {
        let values = ["train.clip=77", "train.batch=77"];
        let train = |version: u32| {
            let text = format!("format_version = {version}\ntrain.batch = 8");
            let config = read("a file", &text, &values).unwrap();
            assert_eq!(config.format_version, FORMAT_VERSION);
            (config.train.clip, config.train.batch)
        };
        assert_eq!(train(1), (77.0, 8));
        assert_eq!(train(2), (Config::default().train.clip, 8));
    }

    #[test]
    fn a_saved_run_has_the_schedules_in_its_file_and_no_others() {
        let first = read("a file", VERSION_1, VERSION_1_VALUES).unwrap();
        assert_eq!(first.at(u64::MAX), first);

        let second = read("a file", VERSION_2, VERSION_1_VALUES).unwrap();
        let scheduled = ["mix.sizes", "net.size", "selfplay.visits", "train.loss.value"];
        assert!(second.schedules.keys().eq(scheduled));
        assert_eq!(second.at(2_000_000).selfplay.visits, 32);
        assert_eq!(read("a file", &second.to_toml(), &[]).unwrap(), second);
    }
}
