//! Changes to a run's settings, from presets, files and the command line.

use std::fmt;
use std::path::Path;

use kosumi_rules::Size;
use kosumi_settings::Changes;

use super::{Config, FORMAT_VERSION, NET_SIZE};
use crate::error::Error;

/// A bound on a run's work.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Budget {
    /// Minutes of work.
    Minutes(f64),
    /// Generations.
    Generations(u32),
    /// Rows of self-play.
    Rows(i64),
    /// Evaluations in self-play.
    Evaluations(i64),
}

/// Every kind of bound, switched off.
const NO_BOUNDS: [Budget; 4] =
    [Budget::Minutes(0.0), Budget::Generations(0), Budget::Rows(0), Budget::Evaluations(0)];

/// Changes to a [`Config`]. Later ones win, and each remembers where it was given.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    changes: Changes<Config>,
    /// Whether the user gave a budget, which starts a new plan even if it equals the last one.
    replans: bool,
}

impl Overrides {
    /// Adds the settings in a TOML file.
    pub fn add_file(&mut self, path: &Path) -> Result<(), Error> {
        self.add_toml(&path.display().to_string(), &kosumi_settings::read_text(path)?)
    }

    /// Adds the settings in `text`, which errors call `source`.
    pub fn add_toml(&mut self, source: &str, text: &str) -> Result<(), Error> {
        Ok(self.changes.add_toml(source, text)?)
    }

    /// Adds one `KEY=VALUE`. A value that is not TOML is taken as a string.
    pub fn set(&mut self, assignment: &str) -> Result<(), Error> {
        Ok(self.changes.set(assignment)?)
    }

    /// Sets `key` as a `flag` asks, if that was given a `value`.
    pub fn set_by_flag(
        &mut self,
        flag: &str,
        key: &str,
        value: Option<impl serde::Serialize>,
    ) -> Result<(), Error> {
        let Some(value) = value else { return Ok(()) };
        Ok(self.changes.set_by_flag(flag, key, value)?)
    }

    /// Sets `run.seed` as a `flag` asks, if that was given a `seed`. It is folded to 32 bits, to fit a
    /// config file, whose integers are not as wide.
    pub fn set_seed(&mut self, flag: &str, seed: Option<u64>) -> Result<(), Error> {
        self.set_by_flag(flag, "run.seed", seed.map(|seed| (seed ^ (seed >> 32)) as u32))
    }

    /// Replaces the budget by these `bounds`, if there are any. On a run that exists they count
    /// from now.
    pub fn plan(&mut self, bounds: &[Budget]) {
        if bounds.is_empty() {
            return;
        }
        for &bound in NO_BOUNDS.iter().chain(bounds) {
            let (unit, amount) = match bound {
                Budget::Minutes(minutes) => ("minutes", minutes.into()),
                Budget::Generations(count) => ("generations", count.into()),
                Budget::Rows(count) => ("rows", count.into()),
                Budget::Evaluations(count) => ("evaluations", count.into()),
            };
            self.changes.put(&format!("--{unit}"), &format!("run.{unit}"), amount);
        }
        self.replans = true;
    }

    /// Each change's place, its key, and its value as one would type it after a flag.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &str, String)> {
        self.changes.texts()
    }

    /// Adds the `later` changes after these, so that they win.
    pub fn append(&mut self, later: &Overrides) {
        self.changes.append(&later.changes);
    }

    pub(crate) fn replans(&self) -> bool {
        self.replans
    }

    /// Whether these changes leave `net.size` with a schedule, even one of a single step.
    pub(crate) fn gives_net_schedule(&self) -> bool {
        self.changes.gives_schedule(NET_SIZE)
    }

    /// The boards that a new run with these changes plays on.
    pub fn sizes(&self) -> Result<Vec<Size>, Error> {
        Ok(self.preview(&Config::default())?.sizes())
    }

    /// The `base` with every change made, if each is known and they are possible together.
    pub fn apply(&self, base: &Config) -> Result<Config, Error> {
        let config = self.preview(base)?;
        config.check_net_schedule()?;
        Ok(config)
    }

    /// As [`Overrides::apply`], while the first shape of the net is not yet settled.
    pub(crate) fn preview(&self, base: &Config) -> Result<Config, Error> {
        let mut config = self.changes.apply(base)?;
        // A file of an earlier version may be among the changes.
        config.format_version = FORMAT_VERSION;
        config.check()?;
        Ok(config)
    }
}

/// Writes `KEY=VALUE` words, in order.
impl fmt::Display for Overrides {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.changes.fmt(f)
    }
}
