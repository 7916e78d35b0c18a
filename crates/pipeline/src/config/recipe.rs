//! The defaults that depend on a run's budget and on its first net. `docs/training.md` has the reasons.

use kosumi_net::Weights;
use kosumi_rules::Size;

use super::{Config, Overrides};
use crate::Error;

/// From so many minutes of one core on 9x9: the net, the simulations for each move, and the batch.
const LADDER: [(f64, &str, u32, usize); 4] = [
    (0.0, "4x32", 16, 64),
    (20.0, "4x48", 16, 64),
    (240.0, "6x64", 24, 128),
    (2000.0, "8x96", 32, 128),
];

/// With fewer, a thread spends its step on the weights and not on the samples.
const SAMPLES_PER_THREAD: usize = 16;

/// A generation ends with its threads waiting for the last games, so each gets many to play.
const ROWS_PER_THREAD: u64 = 4000;

/// A run of at least these minutes of one core begins on 7x7, for so many rows a minute, up to a cap.
const SMALL_START: (f64, f64, u64) = (2.0, 10_000.0, 100_000);

/// A mix's first boards give way over this many rows for each minute of one core: about half of a run.
const SHIFT_ROWS_PER_MINUTE: f64 = 4000.0;

impl Config {
    /// The defaults for training these `weights` further. A net that has learned something gets a
    /// lower rate and a longer window, so that it does not forget it on the first few games.
    pub fn continuing(weights: &Weights) -> Config {
        let mut config = Config::default();
        let (train, replay) = (&mut config.train, &mut config.replay);
        match (&weights.provenance.name, weights.provenance.samples) {
            (None, 0) => return config,
            (None, _) => (train.rate, replay.window) = (0.001, 50_000),
            (Some(_), _) => (train.rate, replay.window, train.batch) = (0.00005, 100_000, 128),
        }
        (train.warmup_steps, config.mix.shift_rows) = (200, 0);
        config
    }
}

impl Overrides {
    /// The settings of a new run on so many `threads`, `from` a net or from random weights: defaults
    /// that suit its minutes, with every change. Under any other kind of budget, the defaults do not
    /// depend on the machine.
    pub fn for_new_run(&self, threads: usize, from: Option<&Weights>) -> Result<Config, Error> {
        let mut base = from.map_or_else(Config::default, Config::continuing);
        let (is_untrained, mut asked) = (base == Config::default(), self.apply(&base)?);
        if asked.run.minutes > 0.0 {
            base.size_for(&asked, threads, is_untrained);
            asked = self.apply(&base)?;
        }
        if let Some(weights) = from {
            asked.net.size = weights.architecture().to_string();
        }
        Ok(asked)
    }
}

impl Config {
    fn size_for(&mut self, asked: &Config, threads: usize, is_untrained: bool) {
        // Both an evaluation's cost and a game's length grow with the board.
        let cost = (asked.game.size.area() as f64 / 81.0).powi(2).max(1.0);
        let minutes = asked.run.minutes * threads as f64;
        let effort = minutes / cost;
        let rung = LADDER.partition_point(|&(from, ..)| from <= effort) - 1;
        let (_, net, visits, batch) = LADDER[rung];
        (self.net.size, self.selfplay.visits) = (net.into(), visits);
        self.train.batch = batch.max(self.train.batch).max(SAMPLES_PER_THREAD * threads);
        self.run.rows_per_generation = ROWS_PER_THREAD * threads as u64;
        if !is_untrained {
            return;
        }
        self.mix.shift_rows = (minutes * SHIFT_ROWS_PER_MINUTE) as u64;
        let (size, (least, rows_per_minute, most)) = (asked.game.size, SMALL_START);
        if size.width().min(size.height()) >= 9 && asked.game.handicap == 0 && effort >= least {
            self.early.rows = most.min((effort * rows_per_minute) as u64);
            self.early.size = Size::square(7).ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(settings: &str, threads: usize) -> (String, u64) {
        let mut overrides = Overrides::default();
        settings.split_whitespace().for_each(|setting| overrides.set(setting).unwrap());
        let config = overrides.for_new_run(threads, None).unwrap();
        (config.net.size, config.run.rows_per_generation)
    }

    #[test]
    fn minutes_and_cores_choose_what_the_user_has_not() {
        assert_eq!(chosen("run.minutes=2", 2), ("4x32".into(), 8000));
        assert_eq!(chosen("run.minutes=30", 16), ("6x64".into(), 64_000));
        assert_eq!(chosen("run.minutes=30 net.size=2x16", 16), ("2x16".into(), 64_000));
        assert_eq!(chosen("run.minutes=0 run.generations=9", 16), chosen("", 2));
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
