//! Opponents from very weak to the network's full strength.

use std::str::FromStr;

use kosumi_player::{Limit, Player};
use kosumi_rules::{Game, Move, Symmetry};
use rand::Rng;
use rand::seq::IndexedRandom;

/// The weak levels draw from the policy at these temperatures.
const TEMPERATURES: [f32; 5] = [4.0, 2.5, 1.7, 1.1, 0.6];
/// The others search with these visits.
const VISITS: [u32; 5] = [1, 8, 40, 200, 1600];

/// How hard the engine tries, from 1 to 10.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(pub(super) usize);

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Level, &'static str> {
        let number = text.parse().ok().filter(|number| (1..=Level::TOP.0).contains(number));
        number.map(Level).ok_or("it must be from 1 to 10")
    }
}

impl Level {
    /// For a beginner.
    pub const EASY: Level = Level(4);
    /// The strongest.
    pub const TOP: Level = Level(TEMPERATURES.len() + VISITS.len());

    pub(super) fn is_careless(self) -> bool {
        self.0 <= TEMPERATURES.len()
    }

    /// A careless level still searches a little, to know when to pass and to resign.
    pub(super) fn limit(self) -> Limit {
        Limit::visits(if self.is_careless() { 8 } else { VISITS[self.0 - TEMPERATURES.len() - 1] })
    }

    /// A careless move in place of a considered one. It leaves alone what is clearly decided, so
    /// that it fills no eyes of its own and the game comes to an end.
    pub(super) fn whim(self, player: &mut Player, game: &Game, rng: &mut impl Rng) -> Option<Move> {
        let temperature = TEMPERATURES.get(self.0 - 1)?;
        let evaluation = player.evaluate(game, Symmetry::IDENTITY);
        let weight = |&(mv, share): &(Move, f32)| match mv.point() {
            Some(point) if evaluation.ownership[point.index()].abs() < 0.9 => {
                share.powf(temperature.recip())
            }
            _ => 0.0,
        };
        evaluation.policy.choose_weighted(rng, weight).ok().map(|&(mv, _)| mv)
    }
}
