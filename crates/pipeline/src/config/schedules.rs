//! A run's settings over time. Every schedule counts the rows that the run has made.

use kosumi_net::{Activation, Architecture, Weights};
use kosumi_settings::{Changes, Section, Value, schedule, schedule_tables, settings_at};

use super::{Config, NET_SIZE, NetSettings};
use crate::error::{Error, SettingError};

impl Config {
    /// The plain settings of the generation that begins once a run has made so many `rows`.
    pub fn at(&self, rows: u64) -> Config {
        settings_at(self, rows)
    }

    /// Gives the setting with this `key` a schedule as its default. Each of the `steps` is a number
    /// of rows and the value from there on. A user's value replaces all of them, and a user's schedule
    /// those from its first entry on.
    ///
    /// # Panics
    /// If a step is impossible, or if the setting is not declared as both `scheduled` and `sized`.
    /// The `9x9` preset gives every setting that is not sized a plain value.
    pub fn set_default_schedule<V: Into<Value>>(
        &mut self,
        key: &str,
        steps: impl IntoIterator<Item = (u64, V)>,
    ) {
        assert!(Config::is_sized(key), "`{key}` must be sized to have a default schedule");
        let mut changes = Changes::default();
        changes.put("a default", key, schedule(steps));
        *self = changes.apply(self).expect("a default schedule is valid");
    }

    /// These settings as JSON, where a schedule is an object with the rows as its keys.
    pub fn to_json(&self) -> serde_json::Value {
        // Going by way of text keeps an `f32` of 0.05 from becoming 0.05000000074.
        let text = serde_json::to_string(self).expect("every setting is a JSON value");
        let mut json: serde_json::Value =
            serde_json::from_str(&text).expect("JSON that was just written can be read");
        for (key, table) in schedule_tables(self) {
            let setting = key.split('.').fold(&mut json, |section, name| &mut section[name]);
            *setting = serde_json::json!(table);
        }
        json
    }

    /// Whether the net's shape changes at some number of rows.
    pub(crate) fn has_net_schedule(&self) -> bool {
        self.schedules.counts(NET_SIZE).next().is_some()
    }

    /// Makes `net.size` this `shape`, with no schedule.
    pub(crate) fn fix_net_size(&mut self, shape: &Architecture) {
        self.net.size = shape.to_string();
        self.schedules.remove(NET_SIZE);
    }

    /// Makes `net.size` what it is in some `other` settings, with its schedule.
    pub(crate) fn copy_net_size(&mut self, other: &Config) {
        self.net.size.clone_from(&other.net.size);
        self.schedules.copy(NET_SIZE, &other.schedules);
    }

    /// The plain settings at the start, and wherever the setting with this `key` changes.
    pub(super) fn at_each_step(&self, key: &str) -> Vec<(u64, Config)> {
        let counts = std::iter::once(0).chain(self.schedules.counts(key));
        counts.map(|rows| (rows, self.at(rows))).collect()
    }

    /// Refuses a schedule of `net.size` in which a net cannot grow into the next shape.
    pub(super) fn check_net_schedule(&self) -> Result<(), Error> {
        let mut before = self.net.shape();
        for (rows, step) in self.at_each_step(NET_SIZE).into_iter().skip(1) {
            let after = as_successor(step.net.shape(), &before);
            if Weights::random(before.clone(), 0).grown(&after, 0).is_none() {
                let before = before.to_string();
                return Err(SettingError::NoRoom { before, after: step.net.size, rows }.into());
            }
            before = after;
        }
        Ok(())
    }
}

impl NetSettings {
    /// The architecture that `size` names.
    pub(crate) fn shape(&self) -> Architecture {
        self.size.parse().expect("the settings were checked")
    }
}

/// What a `shape` means when it follows an `earlier` net. It has that net's outputs, and after a
/// net with Mish it has Mish too, whether or not its name says so. Only then can it take over that
/// net's weights.
pub(crate) fn as_successor(mut shape: Architecture, earlier: &Architecture) -> Architecture {
    if earlier.activation == Activation::Mish {
        shape.activation = Activation::Mish;
    }
    if earlier.value.errors.is_none() {
        shape.value.errors = None;
        shape.policy.outputs = earlier.policy.outputs;
    }
    shape
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Overrides;

    fn with(settings: &[&str], defaults: &Config) -> Result<Config, Error> {
        let mut overrides = Overrides::default();
        for setting in settings {
            overrides.set(setting)?;
        }
        overrides.apply(defaults)
    }

    fn scheduled_defaults() -> Config {
        let mut defaults = Config::default();
        defaults.set_default_schedule("selfplay.visits", [(0, 12), (1000, 32)]);
        defaults
    }

    #[test]
    fn a_default_schedule_gives_way_to_the_users_value_but_not_to_the_default_preset() {
        let visits = |config: Config| [999, 1000].map(|rows| config.at(rows).selfplay.visits);
        let defaults = scheduled_defaults();
        assert_eq!(visits(with(&["selfplay.visits=20"], &defaults).unwrap()), [20, 20]);

        let mut preset = Overrides::default();
        preset.add_toml("9x9", &Config::default_preset()).unwrap();
        assert_eq!(visits(preset.apply(&defaults).unwrap()), [12, 32]);
    }

    #[test]
    #[should_panic = "must be sized"]
    fn a_default_schedule_that_the_preset_would_replace_is_a_bug() {
        Config::default().set_default_schedule("train.clip", [(1000, 1.0)]);
    }

    #[test]
    fn every_setting_of_self_play_and_training_takes_a_schedule() {
        let mut listed = Overrides::default();
        listed.add_toml("defaults", &Config::default().to_toml()).unwrap();
        let others =
            ["net.size", "replay.window", "replay.growth", "replay.exponent", "replay.largest"];
        for (_, key, text) in listed.texts().filter(|(_, _, text)| !text.starts_with('{')) {
            let value = text.parse().unwrap_or(Value::from(text.as_str()));
            let setting = format!("{key}={}", schedule([(5, value)]));
            let is_allowed =
                key.starts_with("selfplay.") || key.starts_with("train.") || others.contains(&key);
            match with(&[&setting], &Config::default()) {
                Ok(config) => assert!(is_allowed && config.at(5) == Config::default(), "{key}"),
                Err(error) => {
                    let is_clear = error.to_string().contains("cannot follow a schedule");
                    assert!(!is_allowed && is_clear, "{error}");
                }
            }
        }
    }

    #[test]
    fn the_boards_of_a_mix_can_follow_a_schedule() {
        let config = with(&["mix.sizes={0=[7],500={9=1,13=2}}"], &Config::default()).unwrap();
        let boards = |rows| config.at(rows).mix.sizes.choices().count();
        assert_eq!([boards(499), boards(500)], [1, 2]);
        assert!(config.sizes().iter().any(|size| size.width() == 13));
    }

    #[test]
    fn each_shape_needs_room_for_the_one_before() {
        let sizes = |text: &str| with(&[&format!("net.size={text}")], &Config::default());
        assert!(sizes(r#"{0="4x32",10="4x48",20="6x64",30="8x96"}"#).is_ok());
        assert!(sizes(r#"{0="4x32+mish",10="4x48",20="6x64+mish"}"#).is_ok());
        for later in ["4x32", "3x64", "4x64+mish"] {
            let refusal = sizes(&format!(r#"{{0="4x48",10="{later}"}}"#)).unwrap_err();
            assert!(refusal.is_usage() && refusal.to_string().contains("no room"), "{refusal}");
        }
    }

    #[test]
    fn a_first_net_keeps_its_shape_unless_the_user_gives_a_schedule() {
        let weights = Weights::random("1x16".parse().unwrap(), 1);
        let shapes = |setting: &str| {
            let mut overrides = Overrides::default();
            overrides.set(setting).unwrap();
            let config = overrides.for_new_run(2, Some(&weights)).unwrap();
            [0, u64::MAX].map(|rows| config.at(rows).net.size)
        };
        assert_eq!(shapes("run.minutes=600"), ["1x16", "1x16"]);
        assert_eq!(shapes("net.size=2x32"), ["1x16", "1x16"]);
        assert_eq!(shapes(r#"net.size={10="2x32"}"#), ["1x16", "2x32"]);
        assert_eq!(shapes(r#"net.size={0="2x32"}"#), ["2x32", "2x32"]);
    }
}
