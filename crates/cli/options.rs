//! Flags that several commands share.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, value_parser};
use kosumi_models::{Model, PlayerSpec};
use kosumi_net::{Kernel, Network};
use kosumi_pipeline::{Config, Context, Device, Error, Event, Overrides, SettingError};
use kosumi_player::Limit;
use kosumi_rules::{Komi, Rules, Setup, Size};

use crate::terminal::{cancel_on_signal, quoted, say};

/// The most minutes or seconds that a flag may give.
const MAX_POSITIVE: f64 = 1e7;

/// A mistake in the command line that only shows after it is parsed.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

/// Why a flag cannot have the value that it was given. clap adds the flag and the value.
#[derive(Debug, thiserror::Error)]
pub enum FlagError {
    #[error("it must be from 0 to 1")]
    Share,
    #[error("it must be a whole number from 1 to {}", u32::MAX)]
    Count,
    #[error("it must be a number above 0, and at most {MAX_POSITIVE}")]
    Positive,
    #[error("write two rising Elo differences within 1000, as in 0,35")]
    Sprt,
    #[error("it must be black or white")]
    Color,
}

#[derive(Args)]
#[command(next_help_heading = "For every command")]
pub struct Shared {
    /// Print the result as one JSON value
    #[arg(long, global = true)]
    pub json: bool,
    /// Threads to work on [default: all cores]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Makes one-threaded work repeatable [default: a fresh one]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    /// Where networks run, once `--device` has been opened.
    #[arg(skip)]
    pub opened_device: Device,
}

impl Shared {
    pub fn start_threads(&self) -> anyhow::Result<()> {
        Kernel::from_environment()?;
        Ok(rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads.unwrap_or(0).into())
            .build_global()?)
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or_else(rand::random)
    }

    /// The options for one search on all threads.
    pub fn search_options(&self) -> kosumi_player::PlayerOptions {
        kosumi_player::PlayerOptions::new(rayon::current_num_threads(), self.seed())
    }

    pub fn model(&self, name: &str) -> anyhow::Result<Model> {
        Ok(Model::load(name, self.seed())?)
    }

    /// Makes a `model` ready to play on the chosen device.
    pub fn network(&self, model: Model) -> Arc<dyn Network> {
        model.network(&self.opened_device)
    }

    /// The context for work that cannot be stopped part of the way, and has nothing to tell.
    pub fn plain_context(&self) -> Context<'static> {
        Context::default().with_device(self.opened_device.clone())
    }

    /// The context for long work, which Ctrl-C cancels and whose events go to the `listener`.
    pub fn context<'a>(&self, listener: &'a (dyn Fn(Event) + Sync)) -> anyhow::Result<Context<'a>> {
        Ok(self.plain_context().with_cancellation(cancel_on_signal()?).with_listener(listener))
    }

    /// Prints `json` or `text`, whichever was asked for.
    pub fn report(&self, json: serde_json::Value, text: impl fmt::Display) -> anyhow::Result<()> {
        if self.json { say(json) } else { say(text) }
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "The game")]
pub struct GameFlags {
    /// The board, as 13 or 9x13 [default: 9]
    #[arg(long)]
    pub size: Option<Size>,
    /// chinese, japanese, korean, aga, new-zealand, tromp-taylor and others; fields may follow, as in
    /// chinese,ko=positional [default: chinese]
    #[arg(long)]
    pub rules: Option<Rules>,
    /// White's komi [default: the rule set's]
    #[arg(long, allow_negative_numbers = true)]
    pub komi: Option<Komi>,
    /// Black stones on the star points, with White to move
    #[arg(long, value_name = "STONES")]
    pub handicap: Option<u8>,
}

impl GameFlags {
    pub fn setup(&self, default_size: Size) -> Result<Setup, Usage> {
        let setup =
            Setup::new(self.size.unwrap_or(default_size), self.rules.unwrap_or(Rules::CHINESE));
        let setup = setup.with_komi(self.komi.unwrap_or(setup.komi));
        setup
            .with_fixed_handicap(self.handicap.unwrap_or(0).into())
            .map_err(|cause| Usage(format!("--handicap: {cause}")))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Chosen positions")]
pub struct PositionFlags {
    /// Begin games from the last position of each game in this file, archive or folder of records
    #[arg(long, value_name = "DIR")]
    pub positions: Option<PathBuf>,
    /// Take each position after this many moves instead
    #[arg(long, value_name = "N", value_parser = count)]
    pub positions_after: Option<u32>,
    /// The share of games that begin there [default: 0.5 in self-play, and 1 in eval]
    #[arg(long, value_name = "SHARE", value_parser = share)]
    pub positions_share: Option<f32>,
}

impl PositionFlags {
    pub fn add_to(&self, overrides: &mut Overrides) -> Result<(), Error> {
        overrides.set_by_flag("--positions", "positions.folder", self.positions.as_ref())?;
        overrides.set_by_flag("--positions-after", "positions.moves", self.positions_after)?;
        overrides.set_by_flag("--positions-share", "positions.selfplay_share", self.positions_share)
    }
}

fn share(text: &str) -> Result<f32, FlagError> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or(FlagError::Share)
}

#[derive(Args)]
pub struct SettingFlags {
    /// Change a setting, as in train.batch=256; `kosumi config` lists them
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl SettingFlags {
    /// The changes that `presets`, then flags, then `--set` make.
    pub fn overrides(
        &self,
        presets: &[String],
        game: &GameFlags,
        shared: &Shared,
    ) -> anyhow::Result<Overrides> {
        let mut overrides = Overrides::default();
        presets.iter().try_for_each(|name| add_preset(&mut overrides, name))?;
        overrides.set_by_flag("--size", "game.size", game.size)?;
        overrides.set_by_flag("--rules", "game.rules", game.rules)?;
        overrides.set_by_flag("--komi", "game.komi", game.komi)?;
        overrides.set_by_flag("--handicap", "game.handicap", game.handicap)?;
        overrides.set_seed("--seed", shared.seed)?;
        self.set.iter().try_for_each(|setting| overrides.set(setting))?;
        Ok(overrides)
    }

    /// The defaults with these changes, and with `--visits` for self-play.
    pub fn config(
        &self,
        game: &GameFlags,
        visits: Option<u32>,
        shared: &Shared,
    ) -> anyhow::Result<Config> {
        let mut overrides = self.overrides(&[], game, shared)?;
        overrides.set_by_flag("--visits", "selfplay.visits", visits)?;
        Ok(overrides.apply(&Config::default())?.at(0))
    }
}

/// Adds the preset of this `name`, or else the file.
pub fn add_preset(overrides: &mut Overrides, name: &str) -> anyhow::Result<()> {
    match overrides.add_preset(name) {
        Err(Error::Setting(mistake @ SettingError::FolderAsPreset(_))) => {
            let advice = format!("to go on with a run, write `kosumi run --dir {}`", quoted(name));
            Err(Usage(format!("{mistake}; {advice}")).into())
        }
        added => Ok(added?),
    }
}

/// Parses the `names` of players. A mistake in one is wrong usage.
pub fn players(names: &[String]) -> Result<Vec<PlayerSpec>, Error> {
    names.iter().map(|name| Ok(PlayerSpec::parse(name)?)).collect()
}

/// Reads a count of 1 or more.
pub fn count(text: &str) -> Result<u32, FlagError> {
    text.parse().ok().filter(|&count| count > 0).ok_or(FlagError::Count)
}

/// Reads a number above 0, of minutes or seconds.
pub fn positive(text: &str) -> Result<f64, FlagError> {
    text.parse()
        .ok()
        .filter(|number| (f64::MIN_POSITIVE..=MAX_POSITIVE).contains(number))
        .ok_or(FlagError::Positive)
}

pub fn seconds(text: &str) -> Result<Duration, FlagError> {
    positive(text).map(Duration::from_secs_f64)
}

#[derive(Args, Default)]
pub struct Thinking {
    /// Visits for each move of a network [default: 400, or no limit with --seconds or a clock]
    #[arg(long, value_name = "N", value_parser = count)]
    pub visits: Option<u32>,
    /// Time for each move of a network
    #[arg(long, value_name = "S", value_parser = seconds)]
    pub seconds: Option<Duration>,
}

impl Thinking {
    pub fn given(&self) -> Option<Limit> {
        let visits = self.visits.map(Limit::visits);
        self.seconds.map(|time| visits.unwrap_or(Limit::time(time)).within(time)).or(visits)
    }

    pub fn limit(&self) -> Limit {
        self.given().unwrap_or(Limit::visits(kosumi_engine::EngineOptions::DEFAULT_VISITS))
    }
}
