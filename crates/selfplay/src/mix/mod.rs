//! The boards, rules, komi and handicaps that games are drawn from.

mod shares;

pub use shares::Shares;

use kosumi_rules::{Komi, Rules, Setup, Size, max_fixed_handicap};
use kosumi_settings::{Fault, Value, setting, settings};
use rand::{Rng, RngExt};

/// What each handicap stone after the first is worth, in points of komi.
const POINTS_PER_HANDICAP_STONE: f32 = 13.0;
/// The komi of a handicap game in which White gets nothing for the stones.
const UNCOMPENSATED_KOMI: f32 = 0.5;
/// With fewer handicap stones than this, a game is even.
const MIN_HANDICAP: usize = 2;
const MAX_HANDICAP: u8 = 9;

settings! {
    /// How games differ from a job's own setup. An empty table leaves that part of the setup alone.
    pub struct Mix {
        /// The boards by weight, as in `{ 9 = 3, 13 = 1 }`.
        ///
        /// Weights count games, so larger boards make more of the rows.
        pub sizes: Shares<Size> =
            setting(Shares::default()).table().emptied_by("--size").scheduled(),
        /// The boards by weight at the start of a run, which give way to `sizes`.
        pub first_sizes: Shares<Size> = setting(Shares::default()).table(),
        /// The rows over which self-play's work moves from `first_sizes` to `sizes`.
        ///
        /// They are the run's first rows after `early.rows`, so an old run that is given new boards
        /// is usually past them.
        pub shift_rows: u64 = setting(240_000).sized(),
        /// The rule sets by weight, as in `{ japanese = 1, chinese = 1 }`.
        ///
        /// Unless `mix.komi` is given, komi moves with each rule set's usual komi.
        pub rules: Shares<Rules> = setting(Shares::default()).table().emptied_by("--rules"),
        /// The komi of even games by weight, as in `{ 7.5 = 9, 0.5 = 1 }`.
        ///
        /// `selfplay.komi_spread` then varies it.
        pub komi: Shares<Komi> = setting(Shares::default()).table().emptied_by("--komi"),
        /// The handicaps by weight, as in `{ 0 = 9, 2 = 1 }`.
        ///
        /// Each is from 0 to 9 stones, and is cut to half the board's shorter side.
        pub handicaps: Shares<u8> = setting(Shares::default())
            .table()
            .checked_by(check_handicaps)
            .emptied_by("--handicap"),
        /// The share of games with one of `handicaps` whose komi makes up for it.
        ///
        /// In those games White gets 13 points for each stone after the first, on top of the even
        /// komi, so that the result is in doubt. The others have a komi of 0.5.
        pub fair_handicap_share: f32 = setting(0.5).within(0.0..=1.0),
    }
}

fn check_handicaps(handicaps: &Value) -> Result<(), Fault> {
    let is_handicap = |name: &String| matches!(name.trim().parse(), Ok(0..=MAX_HANDICAP));
    if handicaps.as_table().is_some_and(|table| table.keys().all(is_handicap)) {
        return Ok(());
    }
    Err(Fault::refused(format_args!("a handicap must be from 0 to {MAX_HANDICAP} stones")))
}

/// The mean work in a game on these `sizes`, where one on 9x9 takes 1. Both an evaluation's cost and
/// a game's length grow with the board's area.
fn mean_cost(sizes: &Shares<Size>) -> f64 {
    let cost = |size: Size| (size.area() as f64 / Size::NINE.area() as f64).powi(2);
    sizes.scaled(1.0).map(|(size, share)| share * cost(size)).sum()
}

impl Mix {
    /// The mix once a run has made so many `rows`, if its own game is on a board of this `size`.
    pub fn after(&self, rows: u64, size: Size) -> Mix {
        if self.first_sizes.is_empty() || rows >= self.shift_rows {
            return self.clone();
        }
        let progress = rows as f64 / self.shift_rows as f64;
        let own_size = Shares::from_iter([(size, 1.0)]);
        let last_sizes = if self.sizes.is_empty() { &own_size } else { &self.sizes };
        let fading = self.first_sizes.scaled((1.0 - progress) / mean_cost(&self.first_sizes));
        let rising = last_sizes.scaled(progress / mean_cost(last_sizes));
        Mix { sizes: fading.chain(rising).collect(), ..self.clone() }
    }

    /// The setup of one game: the job's `own`, with the parts that the mix draws for it.
    pub(crate) fn draw(&self, own: Setup, rng: &mut impl Rng) -> Setup {
        let drawn_size = self.sizes.draw(rng);
        let drawn_rules = self.rules.draw(rng);
        let drawn_handicap = self.handicaps.draw(rng);
        let drawn_komi = self.komi.draw(rng);
        if drawn_size.is_none() && drawn_rules.is_none() && drawn_handicap.is_none() {
            return own.with_komi(drawn_komi.unwrap_or(own.komi));
        }

        let size = drawn_size.unwrap_or(own.board.size());
        let rules = drawn_rules.unwrap_or(own.rules);
        let half_side = size.width().min(size.height()) / 2;
        let handicap = drawn_handicap
            .map_or(own.handicap, |stones| usize::from(stones).min(half_side))
            .min(max_fixed_handicap(size));

        let komi_shift = rules.default_komi().points() - own.rules.default_komi().points();
        let mut komi = drawn_komi.map_or(own.komi.points() + komi_shift, Komi::points);
        if drawn_handicap.is_some() && handicap >= MIN_HANDICAP {
            let is_fair = rng.random::<f32>() < self.fair_handicap_share;
            let fair_komi = komi + POINTS_PER_HANDICAP_STONE * (handicap - 1) as f32;
            komi = if is_fair { fair_komi } else { UNCOMPENSATED_KOMI };
        }
        let setup = Setup::new(size, rules).with_komi(Komi::nearest(komi.into()));
        setup.with_fixed_handicap(handicap).expect("the board has that many star points")
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    fn draws(mix: &Mix) -> Vec<Setup> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        (0..2000).map(|_| mix.draw(Setup::new(Size::NINE, Rules::CHINESE), &mut rng)).collect()
    }

    #[test]
    fn the_work_and_not_the_games_moves_to_larger_boards_in_a_line() {
        let mix = Mix {
            first_sizes: [(Size::square(7).unwrap(), 5.0)].into_iter().collect(),
            sizes: [(Size::NINE, 1.0), (Size::NINETEEN, 3.0)].into_iter().collect(),
            shift_rows: 1000,
            ..Mix::default()
        };
        // A game of the last sizes is 41.4 times the work of one on 7x7.
        for (rows, expected) in [(0, [1.0, 0.0]), (950, [0.685, 0.236]), (5000, [0.0, 0.75])] {
            let setups = draws(&mix.after(rows, Size::NINE));
            for (side, expected) in [7, 19].into_iter().zip(expected) {
                let count = setups.iter().filter(|it| it.board.size().width() == side).count();
                assert!((count as f64 / 2000.0 - expected).abs() < 0.03, "{rows}, {side}: {count}");
            }
        }
    }

    #[test]
    fn komi_follows_the_rules_and_the_handicap_fits_the_board() {
        let mix = Mix {
            rules: [(Rules::JAPANESE, 1.0)].into_iter().collect(),
            handicaps: [(0, 1.0), (9, 1.0)].into_iter().collect(),
            ..Mix::default()
        };
        let mut kinds: Vec<_> =
            draws(&mix).iter().map(|setup| format!("{} {}", setup.handicap, setup.komi)).collect();
        kinds.sort();
        kinds.dedup();
        assert_eq!(kinds, ["0 6.5", "4 0.5", "4 45.5"]);
    }
}
