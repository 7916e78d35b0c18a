//! Shows a net a game under rules that it knows.
//!
//! The weights of an input that training never varied are as good as random. A net that knows only
//! Chinese rules would misjudge a Japanese game by a hundred points, although the two hardly differ.

use std::borrow::Cow;

use kosumi_rules::{Color, Game, Rules, Scoring, Setup, Size};

use crate::features::{
    GLOBALS, KOMI_UNIT, MAX_HISTORY, global, hides_first_pass, komi_parity, plane, show_rules,
};
use crate::inputs::Inputs;
use crate::shown::Shown;
use crate::weights::Provenance;

/// Territory scoring charges a point for each stone. From here to the end of the game, the side to
/// move will play this many more than its opponent, on average.
const MOVERS_EXTRA_STONES: f32 = 0.5;

/// The planes that depend on how the game is counted.
const COUNTING_PLANES: u32 = 1 << plane::KO_BLOCKED
    | 1 << plane::OWN_AREA
    | 1 << plane::OPPONENT_AREA
    | 1 << plane::OWN_STONES_AT_SECOND_CLEANUP
    | 1 << plane::OPPONENT_STONES_AT_SECOND_CLEANUP;
const LAST_MOVE_PLANES: u32 = ((1 << MAX_HISTORY) - 1) << plane::LAST_MOVE;
const EARLIER_LADDER_PLANES: u32 =
    1 << plane::LADDERED_ONE_MOVE_AGO | 1 << plane::LADDERED_TWO_MOVES_AGO;

impl Provenance {
    /// The rules `met`, where each rule that the net has never trained on is replaced by one that it
    /// has. A net that was imported does not say all that it was trained on, and is taken to know every rule.
    pub(crate) fn familiar_rules(&self, met: Rules) -> Rules {
        let (Some(&first), None) = (self.rules.first(), &self.name) else { return met };
        let known = |is_alike: &dyn Fn(&Rules) -> bool| self.rules.iter().copied().find(is_alike);
        let counting = known(&|rules| (rules.scoring, rules.tax) == (met.scoring, met.tax))
            .or_else(|| known(&|rules| rules.scoring == met.scoring))
            .unwrap_or(first);
        Rules {
            ko: known(&|rules| rules.ko == met.ko).unwrap_or(first).ko,
            suicide: known(&|rules| rules.suicide == met.suicide).unwrap_or(first).suicide,
            scoring: counting.scoring,
            tax: counting.tax,
            button: met.button && known(&|rules| rules.button).is_some(),
            ..met
        }
    }

    fn has_seen_first_passes(&self) -> bool {
        !self.rules.iter().copied().all(hides_first_pass)
    }
}

impl Inputs {
    /// The same positions, each under the nearest rules that a net of this `provenance` knows.
    pub fn familiar_to(&self, provenance: &Provenance) -> Cow<'_, Inputs> {
        let size = self.size();
        let mut familiar = Cow::Borrowed(self);
        for index in 0..self.len() {
            let met = self.shown(index).rules();
            let known = provenance.familiar_rules(met);
            if known != met {
                let (planes, globals) = familiar.to_mut().parts_mut(index);
                show_rules(known, globals);
                globals[global::BUTTON] = f32::from(known.button);
                if (known.scoring, known.tax) != (met.scoring, met.tax) {
                    recount(size, planes, globals, met.scoring);
                }
                if globals[global::PASS_ENDS_PHASE] != 0.0 && !provenance.has_seen_first_passes() {
                    hide_history(planes, globals);
                }
            }
        }
        familiar
    }
}

/// Makes a position's inputs agree with the rules in its `globals`, where they were made for a game
/// with the `earlier` kind of scoring.
fn recount(size: Size, planes: &mut [u32], globals: &mut [f32; GLOBALS], earlier: Scoring) {
    let shown = Shown { size, planes, globals };
    let rules = shown.rules();
    let is_main_phase = globals[global::CLEANUP] == 0.0;
    let komi = match (earlier, rules.scoring) {
        (Scoring::Territory, Scoring::Territory) => return,
        (Scoring::Territory, Scoring::Area) if is_main_phase => {
            shown.own_komi() - MOVERS_EXTRA_STONES
        }
        (Scoring::Area, Scoring::Territory) => shown.own_komi() + MOVERS_EXTRA_STONES,
        (_, Scoring::Area) => shown.own_komi(),
    };
    let own = Color::Black;
    let board = shown.board(own);

    planes.iter_mut().for_each(|bits| *bits &= !COUNTING_PLANES);
    globals[global::KOMI] = komi / KOMI_UNIT;
    globals[global::CLEANUP] = 0.0;
    globals[global::SECOND_CLEANUP] = 0.0;
    globals[global::KOMI_PARITY] = 0.0;
    if rules.scoring == Scoring::Area {
        let game = Game::new(Setup::from_board(board, own, rules));
        let scoring_map = game.scoring_map(&game.areas());
        for (color, plane) in [(own, plane::OWN_AREA), (!own, plane::OPPONENT_AREA)] {
            scoring_map[color].iter().for_each(|point| planes[point.index()] |= 1 << plane);
        }
        globals[global::KOMI_PARITY] = komi_parity(komi, size);
    }
}

/// Takes the last moves out of a position's inputs, as the rules that hide a first pass do.
fn hide_history(planes: &mut [u32], globals: &mut [f32; GLOBALS]) {
    for bits in planes {
        let is_laddered = *bits >> plane::LADDERED & 1 == 1;
        *bits &= !(LAST_MOVE_PLANES | EARLIER_LADDER_PLANES);
        if is_laddered {
            *bits |= EARLIER_LADDER_PLANES;
        }
    }
    globals[global::LAST_MOVE_PASSED..][..MAX_HISTORY].fill(0.0);
    globals[global::PASS_ENDS_PHASE] = 0.0;
}

#[cfg(test)]
mod tests {
    use kosumi_rules::{Komi, Move, Symmetry};
    use rand::SeedableRng;
    use rand::rngs::StdRng;
    use rand::seq::IteratorRandom;

    use super::*;
    use crate::{Encoder, Query};

    /// A game of so many random `moves`, which are the same under all rules.
    fn game_after(moves: usize, rules: &str, komi: f64) -> Game {
        let size = Size::square(7).unwrap();
        let mut rng = StdRng::seed_from_u64(1);
        let mut plain = Game::new(Setup::new(size, Rules::CHINESE));
        let mut game = Game::new(Setup::new(size, rules.parse().unwrap()));
        game.set_komi(Komi::new(komi).unwrap());
        for _ in 0..moves {
            let point = plain.legal_points().iter().choose(&mut rng).unwrap();
            plain.play(Move::Play(point)).unwrap();
            game.play(Move::Play(point)).unwrap();
        }
        game
    }

    fn inputs_after(moves: usize, rules: &str, komi: f64) -> Inputs {
        inputs_of(&game_after(moves, rules, komi))
    }

    fn inputs_of(game: &Game) -> Inputs {
        let mut inputs = Inputs::new(game.size());
        inputs.push(Encoder::remembering(1).encode(game, &Query::new(game)), Symmetry::IDENTITY);
        inputs
    }

    fn knowing(rules: &[&str]) -> Provenance {
        let rules = rules.iter().map(|name| name.parse().unwrap()).collect();
        Provenance { rules, ..Provenance::default() }
    }

    #[test]
    fn a_net_sees_what_it_would_have_seen_under_its_own_rules() {
        for (met, komi, known, known_komi) in [
            ("japanese", 6.5, "chinese", 7.0),
            ("chinese", 7.5, "japanese", 7.0),
            ("tromp-taylor", 7.5, "chinese", 7.5),
            ("chinese,tax=all", 7.5, "chinese", 7.5),
            ("chinese", 7.5, "chinese,tax=all", 7.5),
            ("japanese,tax=none", 6.5, "japanese", 6.5),
            ("aga,button=true", 7.0, "chinese", 7.0),
        ] {
            for moves in 0..40 {
                let inputs = inputs_after(moves, met, komi);
                let seen = inputs.familiar_to(&knowing(&[known]));
                let expected = inputs_after(moves, known, known_komi);
                assert_eq!(seen.planes, expected.planes, "{met} as {known}, move {moves}");
                assert_eq!(seen.globals, expected.globals, "{met} as {known}, move {moves}");
            }
        }
    }

    #[test]
    fn a_net_that_has_never_been_shown_a_first_pass_is_not_shown_one() {
        let after_a_pass = |rules| {
            let mut game = game_after(30, rules, 7.5);
            game.play(Move::Pass).unwrap();
            inputs_of(&game)
        };
        let inputs = after_a_pass("tromp-taylor");
        for known in ["chinese", "chinese,friendlyPassOk=false"] {
            let seen = inputs.familiar_to(&knowing(&[known]));
            let expected = after_a_pass(known);
            assert_eq!((&seen.planes, &seen.globals), (&expected.planes, &expected.globals));
        }
    }

    #[test]
    fn a_net_that_knows_each_rule_or_does_not_say_is_shown_the_game_as_it_is() {
        let inputs = inputs_after(20, "japanese,ko=positional", 6.5);
        let fine_tuned = Provenance { name: Some("public".into()), ..knowing(&["chinese"]) };
        for provenance in [knowing(&["japanese", "tromp-taylor"]), knowing(&[]), fine_tuned] {
            assert!(matches!(inputs.familiar_to(&provenance), Cow::Borrowed(_)));
        }
    }
}
