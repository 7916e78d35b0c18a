//! The defaults that depend on a run's board, on its budget and on its first net.
//!
//! A run's *core-minutes* are its minutes times its threads. Its *effort* is the core-minutes that
//! would buy as many games on 9x9. [`Config::set_default_schedule`] makes a default change as the
//! run goes on.

use kosumi_net::Weights;
use kosumi_rules::Size;
use kosumi_settings::Value;

use super::overrides::Overrides;
use super::{Config, GateMode};
use crate::error::Error;

/// The settings that suit the runs from some effort up. An untrained net goes through the earlier
/// tiers first, since a small net learns the first things sooner.
pub(super) struct Tier {
    pub min_effort: f64,
    /// The rows at which such a net reaches this tier.
    pub first_row: u64,
    pub net: &'static str,
    pub visits: u32,
    /// The batch of a net that has learned something. [`MATURING`] has an untrained net's.
    pub batch: usize,
}

pub(super) const TIERS: [Tier; 4] = [
    Tier { min_effort: 0.0, first_row: 0, net: "4x32+mish", visits: 16, batch: 64 },
    Tier { min_effort: 50.0, first_row: 1_000_000, net: "4x48+mish", visits: 16, batch: 64 },
    Tier { min_effort: 300.0, first_row: 5_000_000, net: "6x64+mish", visits: 24, batch: 128 },
    Tier { min_effort: 3000.0, first_row: 20_000_000, net: "8x96+mish", visits: 32, batch: 128 },
];

/// A default that changes once, as an untrained net matures.
pub(super) struct Maturing {
    pub key: &'static str,
    /// The value at first, as TOML.
    pub young: &'static str,
    /// The rows after which it changes.
    pub rows: u64,
    /// The value from then on, as TOML.
    pub mature: &'static str,
}

/// A young net's policy knows nothing, and it gains from any step. Later the noise of the search's
/// values and of small batches holds it back.
pub(super) const MATURING: [Maturing; 5] = [
    Maturing { key: "selfplay.search.value_scale", young: "2.5", rows: 200_000, mature: "0.8" },
    Maturing { key: "train.batch", young: "64", rows: 500_000, mature: "256" },
    Maturing { key: "train.reuse", young: "2.0", rows: 500_000, mature: "3.0" },
    Maturing { key: "train.rate", young: "0.003", rows: 500_000, mature: "0.002" },
    Maturing { key: "train.edge_rate", young: "1.5", rows: 500_000, mature: "1.0" },
];

/// A teacher's label costs far more than a step on it, and has little noise to learn by heart.
pub(crate) const TAUGHT_REUSE: f64 = 8.0;
/// A taught run takes about this many times the steps and the time for each row, so it matures in
/// that many times fewer rows. It also fills a net as if it had that many times the minutes.
pub(super) const TAUGHT_PACE: u64 = 4;
/// A teacher who leaves after so many rows is worth an effort of 1, however long the run.
pub(super) const TEACHER_ROWS_PER_EFFORT: f64 = 8000.0;
/// While a teacher gives all the targets, the search only has to make varied games.
pub(super) const TAUGHT_VISITS: u32 = 4;
/// A teacher's labels do not go stale, so the window keeps every row until it has this many.
pub(super) const TAUGHT_WINDOW: u64 = 200_000;

/// A generation grows with the threads, so that it takes the same time on any machine, and its
/// saving and its matches the same share of that.
pub(super) const ROWS_PER_THREAD: u64 = 4000;

/// A mix's first boards give way over this many rows for each core-minute, which is most of a run
/// on 19x19.
pub(super) const SHIFT_ROWS_PER_CORE_MINUTE: f64 = 16_000.0;

/// The side of the small board on which an untrained net plays its first games.
pub(super) const EARLY_SIDE: usize = 7;
/// A run with fewer core-minutes than this has no early games.
pub(super) const EARLY_MIN_CORE_MINUTES: f64 = 2.0;
/// Neither has a run whose own board has a side below this.
pub(super) const EARLY_MIN_GAME_SIDE: usize = 9;
pub(super) const EARLY_ROWS_PER_CORE_MINUTE: f64 = 10_000.0;
pub(super) const EARLY_MAX_ROWS: u64 = 100_000;

/// How a net that has learned something is trained further. A lower rate and a longer window keep
/// it from forgetting what it knows on the first few games.
pub(super) struct FineTuning {
    rate: f64,
    warmup_steps: u64,
    window: u64,
    /// The least batch, where the default is too small.
    batch: Option<usize>,
}

/// For a net that Kosumi trained from random weights.
pub(super) const OWN_NET: FineTuning =
    FineTuning { rate: 0.001, warmup_steps: 200, window: 50_000, batch: None };

/// For a net in KataGo's format, or one that was trained from such a net.
pub(super) const IMPORTED_NET: FineTuning =
    FineTuning { rate: 0.00005, warmup_steps: 200, window: 100_000, batch: Some(128) };

impl FineTuning {
    /// The defaults, with these settings in them.
    pub(super) fn config(&self) -> Config {
        let mut config = Config::default();
        config.train.rate = self.rate;
        config.train.warmup_steps = self.warmup_steps;
        config.train.batch = self.batch.unwrap_or(config.train.batch);
        config.replay.window = self.window;
        config.mix.shift_rows = 0;
        config
    }
}

impl Overrides {
    /// The settings of a new run on so many `threads`, `from` a net or from random weights: the
    /// defaults that suit its minutes, with every change. Under any other kind of budget, the
    /// defaults do not depend on the machine.
    pub fn for_new_run(&self, threads: usize, from: Option<&Weights>) -> Result<Config, Error> {
        let mut defaults = from.map_or_else(Config::default, Config::continuing);
        let is_untrained = defaults == Config::default();
        let asked = self.preview(&defaults)?;
        if asked.run.minutes > 0.0 {
            defaults.size_for(&asked, threads);
            if is_untrained {
                defaults.go_through_tiers(&asked, threads);
                defaults.begin_on_small_boards(&asked, threads);
            }
        }
        if asked.gate.mode != GateMode::Strict {
            defaults.gate.every = (f64::from(defaults.gate.every) * asked.relative_area()) as u32;
        }
        let is_taught = !asked.teacher.model.is_empty();
        let taught_rows = asked.taught_rows();
        if is_untrained {
            defaults.begin_young(taught_rows);
        }
        if is_taught {
            defaults.begin_taught(taught_rows);
        }
        let Some(weights) = from else { return self.apply(&defaults) };
        defaults.fix_net_size(weights.architecture());
        let mut config = self.apply(&defaults)?;
        if !self.gives_net_schedule() {
            config.fix_net_size(weights.architecture());
        }
        Ok(config)
    }

    /// The `saved` settings of a run, with every change. The defaults that last for as long as its
    /// teacher labels every game follow a change of that time.
    pub(crate) fn for_saved_run(&self, saved: &Config) -> Result<Config, Error> {
        let before = saved.taught_rows().max(1);
        let now = self.apply(saved)?.taught_rows().max(1);
        let ends_with_teacher = |key| now != before && saved.schedules.counts(key).eq([before]);
        let [first, last] = [0, before].map(|rows| saved.at(rows));
        let mut defaults = saved.clone();
        if ends_with_teacher("selfplay.visits") && first.selfplay.visits == TAUGHT_VISITS {
            let steps = [(0, TAUGHT_VISITS), (now, last.selfplay.visits)];
            defaults.set_default_schedule("selfplay.visits", steps);
        }
        if ends_with_teacher("train.reuse") && first.train.reuse == TAUGHT_REUSE {
            let steps = [(0, TAUGHT_REUSE), (now, last.train.reuse)];
            defaults.set_default_schedule("train.reuse", steps);
        }
        self.apply(&defaults)
    }
}

impl Config {
    /// The rows for which a teacher labels every game.
    fn taught_rows(&self) -> u64 {
        if self.teacher.model.is_empty() { 0 } else { self.teacher.rows / 2 }
    }

    /// The defaults for training these `weights` further.
    pub(crate) fn continuing(weights: &Weights) -> Config {
        let provenance = &weights.provenance;
        if provenance.name.is_some() {
            IMPORTED_NET.config()
        } else if provenance.samples > 0 {
            OWN_NET.config()
        } else {
            Config::default()
        }
    }

    fn core_minutes(&self, threads: usize) -> f64 {
        self.run.minutes * threads as f64
    }

    /// The area of the run's board, where 9x9 and all smaller boards count as 1.
    fn relative_area(&self) -> f64 {
        (self.game.size.area() as f64 / Size::NINE.area() as f64).max(1.0)
    }

    /// What a game on the run's board costs, in games on 9x9. Both an evaluation's cost and a game's
    /// length grow with the area.
    pub(crate) fn relative_game_cost(&self) -> f64 {
        self.relative_area().powi(2)
    }

    fn effort(&self, threads: usize) -> f64 {
        let core_minutes = self.core_minutes(threads);
        let own = core_minutes / self.relative_game_cost();
        if self.teacher.model.is_empty() {
            return own;
        }
        // Each position has a label of its own, so the length of a game does not matter.
        let taught = TAUGHT_PACE as f64 * core_minutes / self.relative_area();
        let most_taught = self.teacher.rows as f64 / TEACHER_ROWS_PER_EFFORT;
        own.max(taught.min(most_taught))
    }

    /// Fits these defaults to the budget and the board that the user has `asked` for.
    fn size_for(&mut self, asked: &Config, threads: usize) {
        let effort = asked.effort(threads);
        let tier = TIERS.iter().rfind(|tier| tier.min_effort <= effort).unwrap_or(&TIERS[0]);
        self.net.size = tier.net.into();
        self.selfplay.visits = tier.visits;
        self.train.batch = tier.batch.max(self.train.batch);
        self.run.rows_per_generation = ROWS_PER_THREAD * threads as u64;
    }

    /// Has an untrained net go through every tier that the budget which the user `asked` for reaches.
    fn go_through_tiers(&mut self, asked: &Config, threads: usize) {
        let effort = asked.effort(threads);
        let tiers = || TIERS.iter().filter(|tier| tier.min_effort <= effort);
        let nets = tiers().map(|tier| (tier.first_row, tier.net));
        let visits = tiers().map(|tier| (tier.first_row, tier.visits));
        self.set_default_schedule("net.size", changes_only(nets));
        self.set_default_schedule("selfplay.visits", changes_only(visits));
    }

    /// Gives each setting in [`MATURING`] its schedule, for a run with so many `taught_rows`.
    fn begin_young(&mut self, taught_rows: u64) {
        let value = |text: &str| text.parse::<Value>().expect("the table holds TOML");
        for Maturing { key, young, rows, mature } in MATURING {
            let rows = rows_for_the_same_work(rows, taught_rows);
            self.set_default_schedule(key, [(0, value(young)), (rows, value(mature))]);
        }
    }

    /// Suits the defaults to a teacher who labels every game for so many `rows`.
    fn begin_taught(&mut self, rows: u64) {
        let last = self.at(u64::MAX);
        let rows = rows.max(1);
        self.set_default_schedule("net.size", [(0, last.net.size.as_str())]);
        self.set_default_schedule(
            "selfplay.visits",
            [(0, TAUGHT_VISITS), (rows, last.selfplay.visits)],
        );
        self.set_default_schedule("train.reuse", [(0, TAUGHT_REUSE), (rows, last.train.reuse)]);
        self.replay.window = TAUGHT_WINDOW;
        self.early.rows = 0;
        self.mix.shift_rows = self.mix.shift_rows.saturating_sub(TAUGHT_PACE.saturating_mul(rows));
    }

    /// Decides how long an untrained net plays on smaller boards than the user has `asked` for.
    fn begin_on_small_boards(&mut self, asked: &Config, threads: usize) {
        let core_minutes = asked.core_minutes(threads);
        self.mix.shift_rows = (core_minutes * SHIFT_ROWS_PER_CORE_MINUTE) as u64;
        let shorter_side = asked.game.size.width().min(asked.game.size.height());
        let is_even = asked.game.handicap == 0;
        if shorter_side >= EARLY_MIN_GAME_SIDE && is_even && core_minutes >= EARLY_MIN_CORE_MINUTES
        {
            self.early.rows =
                EARLY_MAX_ROWS.min((core_minutes * EARLY_ROWS_PER_CORE_MINUTE) as u64);
            self.early.size = Size::square(EARLY_SIDE).ok();
        }
    }
}

/// The rows that take as much work as so many `plain_rows` of self-play, in a run that begins with
/// so many `taught_rows`.
fn rows_for_the_same_work(plain_rows: u64, taught_rows: u64) -> u64 {
    let taught_rows = taught_rows.min(plain_rows / TAUGHT_PACE);
    plain_rows - (TAUGHT_PACE - 1) * taught_rows
}

/// The `steps` of a schedule, without those that repeat the value before.
fn changes_only<V: PartialEq>(steps: impl Iterator<Item = (u64, V)>) -> Vec<(u64, V)> {
    let mut steps: Vec<_> = steps.collect();
    steps.dedup_by(|(_, later), (_, earlier)| later == earlier);
    steps
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(settings: &str, threads: usize) -> (String, u64) {
        let mut overrides = Overrides::default();
        for setting in settings.split_whitespace() {
            overrides.set(setting).unwrap();
        }
        let config = overrides.for_new_run(threads, None).unwrap();
        (config.at(u64::MAX).net.size, config.run.rows_per_generation)
    }

    #[test]
    fn minutes_and_cores_choose_what_the_user_has_not() {
        assert_eq!(chosen("run.minutes=2", 2), ("4x32+mish".into(), 8000));
        assert_eq!(chosen("run.minutes=30", 16), ("6x64+mish".into(), 64_000));
        assert_eq!(chosen("run.minutes=30 net.size=2x16", 16), ("2x16".into(), 64_000));
        assert_eq!(chosen("run.minutes=0 run.generations=9", 16), chosen("", 2));
    }

    #[test]
    fn the_batch_follows_the_effort_and_not_the_threads() {
        let batch = |minutes: u32, threads| {
            let mut overrides = Overrides::default();
            overrides.set(&format!("run.minutes={minutes}")).unwrap();
            let mut weights = Weights::random("1x16".parse().unwrap(), 1);
            weights.provenance.samples = 1;
            overrides.for_new_run(threads, Some(&weights)).unwrap().train.batch
        };
        assert_eq!([batch(64, 1), batch(1, 64)], [64, 64]);
        assert_eq!([batch(640, 1), batch(10, 64)], [128, 128]);
    }

    #[test]
    fn an_untrained_net_grows_as_far_as_its_budget_pays_and_comes_to_trust_its_policy() {
        let config = Overrides::default().for_new_run(16, None).unwrap();
        let stages = [0, 200_000, 1_000_000, 5_000_000, 20_000_000].map(|rows| {
            let Config { net, selfplay, .. } = config.at(rows);
            format!("{} {} {}", net.size, selfplay.visits, selfplay.search.value_scale)
        });
        let last = "6x64+mish 24 0.8";
        assert_eq!(
            stages,
            ["4x32+mish 16 2.5", "4x32+mish 16 0.8", "4x48+mish 16 0.8", last, last]
        );
    }

    #[test]
    fn a_taught_run_matures_in_fewer_rows_and_begins_on_its_own_board() {
        let mut overrides = Overrides::default();
        let own = overrides.for_new_run(2, None).unwrap();
        overrides.set("teacher.model=builtin").unwrap();
        let taught = overrides.for_new_run(2, None).unwrap();
        assert_eq!([own.mix.shift_rows, taught.mix.shift_rows], [960_000, 0]);
        assert_eq!([own, taught].map(|config| config.at(125_000).train.batch), [64, 256]);

        overrides.set("teacher.rows=20000").unwrap();
        let briefly_taught = overrides.for_new_run(2, None).unwrap();
        assert_eq!(briefly_taught.mix.shift_rows, 920_000);
        assert_eq!([469_999, 470_000].map(|rows| briefly_taught.at(rows).train.batch), [64, 256]);
    }

    #[test]
    fn a_saved_runs_taught_defaults_end_when_its_teacher_does() {
        let changes = |settings: &str| {
            let mut overrides = Overrides::default();
            settings.split(' ').for_each(|setting| overrides.set(setting).unwrap());
            overrides
        };
        let after = |first: &str, later: &str, rows: u64| {
            let saved = changes(first).for_new_run(2, None).unwrap();
            let config = changes(later).for_saved_run(&saved).unwrap().at(rows);
            (config.selfplay.visits, config.train.reuse)
        };
        let taught = "teacher.model=builtin";
        assert_eq!(after(taught, "teacher.rows=1000", 499), (4, 8.0));
        assert_eq!(after(taught, "teacher.rows=1000", 500), (16, 3.0));
        assert_eq!(after(taught, "teacher.rows=9000000", 4_000_000), (4, 8.0));
        assert_eq!(after(taught, "teacher.model=\"\"", 500), (16, 3.0));
        assert_eq!(after(taught, "teacher.rows=1000 selfplay.visits=9", 500), (9, 3.0));
        assert_eq!(
            after("teacher.model=builtin train.reuse=5", "teacher.rows=1000", 500),
            (16, 5.0)
        );
    }

    #[test]
    fn a_teacher_pays_for_a_larger_net() {
        let net = |settings: &str| chosen(settings, 2).0;
        assert_eq!(net("game.size=19"), "4x32+mish");
        assert_eq!(net("game.size=19 teacher.model=builtin"), "4x48+mish");
        assert_eq!(net("run.minutes=60 teacher.model=builtin"), "6x64+mish");
        assert_eq!(net("run.minutes=60 teacher.model=builtin teacher.rows=20000"), "4x48+mish");
    }

    #[test]
    fn matches_are_rarer_on_larger_boards_under_any_budget() {
        let every = |settings: &[&str]| {
            let mut overrides = Overrides::default();
            for setting in settings {
                overrides.set(setting).unwrap();
            }
            overrides.for_new_run(2, None).unwrap().gate.every
        };
        assert_eq!(["game.size=5", "game.size=9"].map(|size| every(&[size])), [40, 40]);
        assert_eq!(["game.size=13", "game.size=19"].map(|size| every(&[size])), [83, 178]);
        assert_eq!(every(&["game.size=19", "run.minutes=0", "run.generations=9"]), 178);
        assert_eq!(every(&["game.size=19", "gate.every=5"]), 5);
        assert_eq!(every(&["game.size=19", "gate.mode=strict"]), 40);
    }

    #[test]
    fn a_quarter_of_an_hour_on_two_cores_does_not_pay_for_a_larger_net() {
        assert_eq!(chosen("run.minutes=15", 2).0, "4x32+mish");
        assert_eq!(chosen("run.minutes=30", 2).0, "4x48+mish");
    }

    #[test]
    fn a_net_that_has_learned_has_the_last_tier_from_the_start() {
        let mut weights = Weights::random("1x16".parse().unwrap(), 1);
        weights.provenance.samples = 1;
        let config = Overrides::default().for_new_run(16, Some(&weights)).unwrap();
        assert_eq!((config.selfplay.visits, config.selfplay.search.value_scale), (24, 0.8));
        assert_eq!(config.at(u64::MAX), config);
    }

    #[test]
    fn a_net_that_has_learned_starts_gently_and_on_the_full_board() {
        let mut weights = Weights::random("1x16".parse().unwrap(), 1);
        let start = |weights: &Weights| {
            let config = Overrides::default().for_new_run(2, Some(weights)).unwrap();
            (config.early.rows, config.replay.window, config.train.rate)
        };
        let untrained = start(&weights);
        weights.provenance.samples = 1;
        let own = start(&weights);
        weights.provenance.name = Some("public".into());
        let public = start(&weights);
        assert_eq!([untrained.0, own.0, public.0], [100_000, 0, 0]);
        assert!(untrained.1 < own.1 && untrained.2 > own.2 && own.2 > public.2);
    }
}
