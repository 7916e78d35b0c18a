//! The defaults that depend on a run's budget. `docs/training.md` has the reasons.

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

impl Overrides {
    /// The settings of a new run on so many `threads`: defaults that suit its minutes, with every
    /// change. Under any other kind of budget, the defaults do not depend on the machine.
    pub fn for_new_run(&self, threads: usize) -> Result<Config, Error> {
        self.sized(threads, true)
    }

    /// The same, for a net that `is_untrained` or not.
    pub(crate) fn sized(&self, threads: usize, is_untrained: bool) -> Result<Config, Error> {
        let (mut base, asked) = (Config::default(), self.apply(&Config::default())?);
        if asked.run.minutes == 0.0 {
            return Ok(asked);
        }
        // Both an evaluation's cost and a game's length grow with the board.
        let cost = (asked.game.size.area() as f64 / 81.0).powi(2).max(1.0);
        let effort = asked.run.minutes * threads as f64 / cost;
        let rung = LADDER.partition_point(|&(from, ..)| from <= effort) - 1;
        let (_, net, visits, batch) = LADDER[rung];
        (base.net.size, base.selfplay.visits) = (net.into(), visits);
        base.train.batch = batch.max(SAMPLES_PER_THREAD * threads);
        base.run.rows_per_generation = ROWS_PER_THREAD * threads as u64;
        let (size, (least, rows_per_minute, most)) = (asked.game.size, SMALL_START);
        let has_room = size.width().min(size.height()) >= 9 && asked.game.handicap == 0;
        if is_untrained && has_room && effort >= least {
            base.early.rows = most.min((effort * rows_per_minute) as u64);
            base.early.size = Size::square(7).ok();
        }
        self.apply(&base)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(settings: &str, threads: usize) -> (String, u64) {
        let mut overrides = Overrides::default();
        settings.split_whitespace().for_each(|setting| overrides.set(setting).unwrap());
        let config = overrides.for_new_run(threads).unwrap();
        (config.net.size, config.run.rows_per_generation)
    }

    #[test]
    fn minutes_and_cores_choose_what_the_user_has_not() {
        let early_rows =
            |is_untrained| Overrides::default().sized(2, is_untrained).unwrap().early.rows;
        assert_eq!([true, false].map(early_rows), [100_000, 0]);
        assert_eq!(chosen("run.minutes=2", 2), ("4x32".into(), 8000));
        assert_eq!(chosen("run.minutes=30", 16), ("6x64".into(), 64_000));
        assert_eq!(chosen("run.minutes=30 net.size=2x16", 16), ("2x16".into(), 64_000));
        assert_eq!(chosen("run.minutes=0 run.generations=9", 16), chosen("", 2));
    }
}
