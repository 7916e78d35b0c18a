//! Weak play, by drawing moves from a flattened policy.

use kosumi_net::Evaluation;
use kosumi_rules::{Move, Point, Size};
use rand::Rng;
use rand::seq::IndexedRandom;

/// A careless move avoids the points whose ownership is this far from even.
const DECIDED: f32 = 0.9;

/// What stands for a `temperature` of 9x9 on a board of this `size`. A larger board has more poor
/// moves to draw and more turns to draw them in, so a smaller change weakens a player as much.
pub(crate) fn temperature_on(size: Size, temperature: f32) -> f32 {
    let side_ratio = (Size::NINE.area() as f32 / size.area() as f32).sqrt();
    temperature.powf(side_ratio.min(1.0))
}

/// A move from the policy of an `evaluation`. It leaves alone what is clearly decided, so that the
/// player fills no eyes of its own and the game comes to an end. The search's `best` move may be drawn
/// wherever it is, since a network takes a group for safe if one move will save it.
pub(crate) fn draw(
    evaluation: &Evaluation,
    temperature: f32,
    best: Move,
    rng: &mut impl Rng,
) -> Move {
    let is_undecided = |point: Point| evaluation.ownership[point.index()].abs() < DECIDED;
    let weight = |&(mv, share): &(Move, f32)| {
        let may_be_drawn = mv == best || mv.point().is_some_and(is_undecided);
        if may_be_drawn { share.powf(temperature.recip()) } else { 0.0 }
    };
    evaluation.policy.choose_weighted(rng, weight).map_or(best, |&(mv, _)| mv)
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn of_the_decided_points_only_the_best_move_is_drawn() {
        let [saving, wasted, open] =
            ["A1", "B2", "C3"].map(|name| Size::NINE.parse_move(name).unwrap());
        let mut evaluation = Evaluation {
            policy: vec![(saving, 0.4), (wasted, 0.4), (open, 0.1), (Move::Pass, 0.1)],
            ownership: vec![0.95; Size::NINE.area()],
            ..Evaluation::default()
        };
        evaluation.ownership[open.point().unwrap().index()] = 0.0;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let drawn: Vec<Move> = (0..300).map(|_| draw(&evaluation, 2.0, saving, &mut rng)).collect();
        let count = |mv| drawn.iter().filter(|&&other| other == mv).count();
        // At a temperature of 2, shares of 4 to 1 are drawn as 2 to 1.
        assert!((175..225).contains(&count(saving)), "{}", count(saving));
        assert_eq!(count(saving) + count(open), drawn.len());
    }

    #[test]
    fn a_temperature_is_nearer_to_one_on_boards_larger_than_9x9() {
        let on = |side, temperature| temperature_on(Size::square(side).unwrap(), temperature);
        assert_eq!([on(5, 9.0), on(9, 9.0)], [9.0, 9.0]);
        assert_eq!([on(18, 9.0), on(18, 1.0), on(18, 0.25)], [3.0, 1.0, 0.5]);
    }
}
