//! Every setting of a run, grouped by the part that it belongs to.

pub(crate) mod overrides;
mod presets;
mod recipe;
mod reference;
mod saved;
mod schedules;
mod sections;

pub(crate) use recipe::TAUGHT_REUSE;
pub(crate) use schedules::as_successor;
pub use sections::{
    EarlySettings, GameSettings, GateMode, GateSettings, GrowSettings, NetSettings,
    PositionSettings, ProblemSettings, RatingSettings, RunSettings, TeacherSettings,
    WorkerSettings,
};

use std::collections::BTreeMap;

use kosumi_data::{Observer, Problem, Teacher, load_problems};
use kosumi_player::Positions;
use kosumi_rules::{Rules, Setup, Size};
use kosumi_runs::Work;
use kosumi_selfplay::{Mix, SelfPlayJob, Shares};
use kosumi_settings::{Fault, Section, Value, section, setting, settings};

use crate::context::Context;
use crate::error::{Error, SettingError};
use crate::positions::load_positions;
use crate::teacher::load_teacher;

/// Version 2 has schedules.
const FORMAT_VERSION: u32 = 2;
const MAX_FOLLOWED_PROBLEMS: usize = 500;
const MIX_SIZES: &str = "mix.sizes";
pub(crate) const NET_SIZE: &str = "net.size";

settings! {
    /// Every setting of a run. A setting that follows a schedule has its value at 0 rows here, and
    /// [`Config::at`] gives the later ones.
    pub struct Config {
        /// The version of this file's format.
        ///
        /// A file from a later Kosumi is refused.
        format_version: u32 = setting(FORMAT_VERSION).checked_by(check_format_version),
        /// The budget, the length of a generation, and the files that are kept.
        ///
        /// A run stops at the first bound that it reaches.
        pub run: RunSettings = section(),
        /// The game that is learned, and in which nets are tested and rated.
        pub game: GameSettings = section(),
        /// Other games for self-play; an empty table keeps that part of `game`.
        ///
        /// Each game draws its board, rules, komi and handicap by the weights in these tables.
        /// Matches always keep to `game`.
        pub mix: Mix = section(),
        /// Games that begin from positions in records.
        pub positions: PositionSettings = section(),
        /// The shape of the run's net.
        pub net: NetSettings = section(),
        /// Larger nets, which train on the same rows until they can take over.
        pub grow: GrowSettings = section(),
        /// How self-play plays the games that make rows.
        pub selfplay: kosumi_selfplay::SelfPlaySettings = section().scheduled(),
        /// Cheaper games at the start of a run.
        pub early: EarlySettings = section(),
        /// A stronger net that labels the first games.
        pub teacher: TeacherSettings = section(),
        /// Self-play in other processes, which `kosumi worker` starts.
        pub workers: WorkerSettings = section(),
        /// The window of recent rows that training draws from.
        pub replay: kosumi_replay::ReplaySettings = section(),
        /// How the net learns from the rows.
        pub train: kosumi_trainer::TrainSettings = section().scheduled(),
        /// The matches in which a new net plays the best one so far.
        pub gate: GateSettings = section(),
        /// The matches that rate nets, against anchors and earlier nets.
        pub rating: RatingSettings = section(),
        /// Problems on which every new net is tested, beside the lessons.
        pub problems: ProblemSettings = section(),
        ..schedules
    }
}

fn check_format_version(version: &Value) -> Result<(), Fault> {
    if version.as_integer().is_some_and(|version| version > FORMAT_VERSION.into()) {
        return Err(Fault::refused(format_args!(
            "this Kosumi reads up to version {FORMAT_VERSION}; upgrade Kosumi"
        )));
    }
    Ok(())
}

impl Config {
    /// These settings as a file that [`Overrides::add_toml`](crate::Overrides::add_toml) reads.
    pub(crate) fn to_toml(&self) -> String {
        kosumi_settings::bare_listing(self)
    }

    /// Each setting by its key, as one would type it after a flag.
    pub fn texts(&self) -> BTreeMap<String, String> {
        let mut all = overrides::Overrides::default();
        all.add_toml("the settings", &self.to_toml()).expect("written settings can be read");
        all.texts().map(|(_, key, text)| (key.to_owned(), text)).collect()
    }

    /// The boards that the mix has at any time, and then the game's own.
    pub fn sizes(&self) -> Vec<Size> {
        let mut sizes = Vec::new();
        for (_, config) in self.at_each_step(MIX_SIZES) {
            sizes.extend(config.mix.sizes.choices());
        }
        sizes.push(self.game.size);
        sizes
    }

    /// The problems that the run follows, which may be none.
    pub(crate) fn load_problems(&self, observer: Observer) -> Result<Vec<Problem>, Error> {
        let place = &self.problems.folder;
        if place.as_os_str().is_empty() {
            return Ok(Vec::new());
        }
        let problems = load_problems(place, observer)?;
        if problems.is_empty() {
            return Err(Error::file(place, "it holds no problem with a marked answer"));
        }
        let gap = problems.len().div_ceil(MAX_FOLLOWED_PROBLEMS);
        Ok(problems.into_iter().step_by(gap).collect())
    }

    /// The teacher, unless the run has none or has outgrown it after so many `rows`.
    pub(crate) fn load_teacher(
        &self,
        rows: u64,
        context: &Context,
    ) -> Result<Option<Teacher>, Error> {
        let is_needed = self.teacher.share_at(rows) > 0.0;
        is_needed.then(|| load_teacher(&self.teacher.model, 1, context)).transpose()
    }

    /// The value of `run.seed`, or a fresh seed if there is none.
    pub(crate) fn seed_or_random(&self) -> u64 {
        self.run.seed.unwrap_or_else(rand::random).into()
    }

    /// The training steps that so many new `rows` pay for.
    pub(crate) fn steps_for(&self, rows: u64) -> u64 {
        (rows as f64 * self.train.reuse / self.train.batch as f64).round().max(1.0) as u64
    }

    /// Each board that self-play ends up on, with each rule set.
    pub(crate) fn kinds_of_game(&self) -> Vec<(Size, Rules)> {
        let sizes = choices_or(&self.mix.sizes, self.game.size);
        let rule_sets = choices_or(&self.mix.rules, self.game.rules);
        let with_rules = |size| rule_sets.iter().map(move |&rules| (size, rules));
        sizes.into_iter().flat_map(with_rules).collect()
    }

    /// The self-play of a `generation`, once a run has made so many `rows`.
    pub(crate) fn job(&self, generation: u32, rows: u64, seed: u64) -> Result<SelfPlayJob, Error> {
        let mut game = self.game;
        let mut selfplay = self.selfplay;
        let mut mix = self.mix.after(rows.saturating_sub(self.early.rows), game.size);
        if rows < self.early.rows {
            selfplay.visits = selfplay.visits.min(self.early.visits);
            if let Some(size) = self.early.size {
                game.size = size;
                mix.sizes = Shares::default();
            }
        }
        let mut job = SelfPlayJob::new(game.setup()?, selfplay, generation, seed);
        job.mix = mix;
        job.records = self.run.saved_games;
        Ok(job)
    }

    /// The chosen positions, if there is a folder of them.
    pub(crate) fn load_positions(&self, notice: &dyn Fn(&str)) -> Result<Positions, Error> {
        let PositionSettings { folder, moves, .. } = &self.positions;
        if folder.as_os_str().is_empty() {
            return Ok(Positions::default());
        }
        load_positions(folder, (*moves > 0).then_some(*moves), &self.game.setup()?, notice)
    }

    /// Refuses settings that cannot go together. It also checks each range again, for the values
    /// that code chose, so that no run saves a file which it would refuse to read.
    fn check(&self) -> Result<(), Error> {
        self.validate().map_err(SettingError::Invalid)?;
        // The handicap must fit both the game's board and the early one.
        self.game.setup()?;
        self.job(0, 0, 0)?;
        let GateSettings { elo0, elo1, .. } = self.gate;
        if elo0 >= elo1 {
            return Err(SettingError::GateBounds { elo0, elo1 }.into());
        }
        Ok(())
    }
}

/// The choices in a table of the mix, or the game's `own` if that table is empty.
fn choices_or<T: Copy>(shares: &Shares<T>, own: T) -> Vec<T> {
    let choices: Vec<T> = shares.choices().collect();
    if choices.is_empty() { vec![own] } else { choices }
}

impl RunSettings {
    /// The bounds of a plan with these settings.
    pub fn budget(&self) -> Work {
        Work {
            seconds: 60.0 * self.minutes,
            generations: self.generations.into(),
            rows: self.rows as f64,
            evaluations: self.evaluations as f64,
        }
    }
}

impl GameSettings {
    /// The position and the terms with which a game begins.
    pub fn setup(&self) -> Result<Setup, Error> {
        let setup = Setup::new(self.size, self.rules)
            .with_komi(self.komi.unwrap_or(self.rules.default_komi()));
        Ok(setup.with_fixed_handicap(self.handicap).map_err(SettingError::Handicap)?)
    }
}
