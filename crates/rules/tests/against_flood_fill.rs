//! The bitboards against a plain board that floods one point at a time.

use std::collections::BTreeSet;

use kosumi_rules::{
    Board, Color, Game, KoRule, LadderMemory, Move, Phase, PointSet, Rules, Setup, Size, Symmetry,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

#[derive(Clone, PartialEq, Debug)]
struct Plain {
    width: usize,
    cells: Vec<Option<Color>>,
}

impl Plain {
    fn of(board: &Board) -> Plain {
        Plain {
            width: board.size().width(),
            cells: board.size().points().map(|point| board.get(point)).collect(),
        }
    }

    fn neighbours(&self, at: usize) -> Vec<usize> {
        let x = at % self.width;
        let width = self.width;
        let sides = [
            (x > 0).then(|| at - 1),
            (x + 1 < width).then_some(at + 1),
            at.checked_sub(width),
            Some(at + width),
        ];
        sides.into_iter().flatten().filter(|&next| next < self.cells.len()).collect()
    }

    fn flood(&self, start: usize, belongs: impl Fn(Option<Color>) -> bool) -> BTreeSet<usize> {
        let mut found = BTreeSet::from([start]);
        let mut open = vec![start];
        while let Some(at) = open.pop() {
            open.extend(
                self.neighbours(at)
                    .into_iter()
                    .filter(|&next| belongs(self.cells[next]) && found.insert(next)),
            );
        }
        found
    }

    fn chain(&self, at: usize) -> BTreeSet<usize> {
        self.flood(at, |cell| cell == self.cells[at])
    }

    fn liberties(&self, at: usize) -> BTreeSet<usize> {
        self.chain(at)
            .into_iter()
            .flat_map(|stone| self.neighbours(stone))
            .filter(|&next| self.cells[next].is_none())
            .collect()
    }

    /// The board after a move, unless the point is taken or the move is a forbidden suicide.
    fn after(&self, color: Color, at: usize, suicide: bool) -> Option<Plain> {
        let mut next = self.clone();
        next.cells[at].replace(color).is_none().then_some(())?;
        for stone in self
            .neighbours(at)
            .into_iter()
            .filter(|&stone| self.cells[stone] == Some(!color))
            .chain([at])
        {
            if next.cells[stone].is_some() && next.liberties(stone).is_empty() {
                let chain = next.chain(stone);
                (stone != at || (suicide && chain.len() > 1)).then_some(())?;
                chain.into_iter().for_each(|stone| next.cells[stone] = None);
            }
        }
        Some(next)
    }

    /// Benson's algorithm, as his paper states it.
    fn pass_alive(&self, color: Color, suicide: bool) -> BTreeSet<usize> {
        let is_own = |at: &usize| self.cells[*at] == Some(color);
        let mut chains: BTreeSet<_> =
            (0..self.cells.len()).filter(is_own).map(|at| self.chain(at)).collect();
        let mut regions: BTreeSet<_> = (0..self.cells.len())
            .filter(|at| !is_own(at))
            .map(|at| self.flood(at, |cell| cell != Some(color)))
            .collect();
        let touches = |at: usize, chain: &BTreeSet<usize>| {
            self.neighbours(at).iter().any(|next| chain.contains(next))
        };
        let is_vital = |region: &BTreeSet<usize>, chain: &BTreeSet<usize>| {
            region.iter().any(|&at| touches(at, chain))
                && region
                    .iter()
                    .all(|&at| touches(at, chain) || (self.cells[at].is_some() && !suicide))
        };
        while let Some(weak) = chains
            .iter()
            .find(|chain| regions.iter().filter(|region| is_vital(region, chain)).count() < 2)
            .cloned()
        {
            regions.retain(|region| !region.iter().any(|&at| touches(at, &weak)));
            chains.remove(&weak);
        }
        chains.into_iter().flatten().collect()
    }
}

fn indices(points: PointSet) -> BTreeSet<usize> {
    points.iter().map(|point| point.index()).collect()
}

/// Mostly small boards, where kos and repetitions are common.
fn sizes() -> impl Strategy<Value = Size> {
    let side = || prop_oneof![4 => 2..6_usize, 1 => 6..20_usize];
    (side(), side()).prop_map(|(width, height)| Size::new(width, height).unwrap())
}

fn rule_sets() -> impl Strategy<Value = Rules> {
    prop::sample::select(vec![
        Rules::CHINESE,
        Rules::JAPANESE,
        Rules::AGA,
        Rules::NEW_ZEALAND,
        Rules::TROMP_TAYLOR,
    ])
}

fn pick(game: &Game, choice: usize) -> Move {
    let legal = game.legal_points();
    legal.iter().nth(choice % (legal.len() + 1)).map_or(Move::Pass, Move::Play)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn legal_moves_and_captures(size in sizes(), rules in rule_sets(), choices in prop::collection::vec(0..1000_usize, 150)) {
        let mut game = Game::new(Setup::new(size, rules));
        let mut history = vec![(Plain::of(game.board()), Color::Black)];
        for choice in choices {
            let (board, mover) = history.last().unwrap().clone();
            let repeats = |next: &Plain| match rules.ko {
                KoRule::Simple => history.iter().nth_back(1).is_some_and(|(earlier, _)| earlier == next),
                KoRule::Positional => history.iter().any(|(earlier, _)| earlier == next),
                _ => history.iter().any(|(earlier, to_move)| earlier == next && *to_move != mover),
            };
            let after = |at| board.after(mover, at, rules.suicide).filter(|next| !repeats(next));
            let legal: BTreeSet<_> = (0..size.area()).filter(|&at| after(at).is_some()).collect();
            prop_assert_eq!(&indices(game.legal_points()), &legal, "{}", game.board());
            prop_assert_eq!(&indices(size.points().filter(|&point| game.check(Move::Play(point)).is_ok()).collect()), &legal);

            let mv = pick(&game, choice);
            let next = mv.point().map_or(board.clone(), |point| after(point.index()).unwrap());
            game.play(mv).unwrap();
            prop_assert_eq!(&Plain::of(game.board()), &next);
            history.push((next, !mover));
            if game.phase() != Phase::Main {
                break;
            }
        }
    }

    #[test]
    fn liberties_life_and_symmetry(size in sizes(), rules in rule_sets(), choices in prop::collection::vec(0..1000_usize, 0..800)) {
        let mut game = Game::new(Setup::new(size, rules));
        choices.into_iter().take(3 * size.area()).for_each(|choice| game.play(pick(&game, choice)).unwrap());
        let board = game.board();
let plain = Plain::of(game.board());
        let liberties = board.liberties();
        for (count, stones) in [(1, liberties.one), (2, liberties.two), (3, liberties.three)] {
            let expected: BTreeSet<_> = indices(board.occupied()).into_iter().filter(|&at| plain.liberties(at).len() == count).collect();
            prop_assert_eq!(indices(stones), expected);
        }
        for color in Color::BOTH {
            prop_assert_eq!(indices(game.areas().pass_alive[color] & board.stones(color)), plain.pass_alive(color, rules.suicide), "{}", board);
        }
        let summary = |board: &Board| {
            let score = Game::new(Setup::from_board(*board, Color::Black, rules)).score();
            (score, board.ladders(&board.liberties(), None).caught.len())
        };
        for symmetry in Symmetry::ALL {
            prop_assert_eq!(summary(&symmetry.of_board(board)), summary(board));
        }
    }

    #[test]
    fn remembered_ladders_are_those_that_are_read_anew(side in 12..20_usize, slots in 1..400_usize, choices in prop::collection::vec(0..1000_usize, 400)) {
        let mut game = Game::new(Setup::new(Size::square(side).unwrap(), Rules::CHINESE));
        let mut memory = LadderMemory::new(slots);
        for choice in choices {
            // As in a search, moves are taken back too.
            if choice % 16 == 0 {
                game.rewind_to(game.turn().saturating_sub(3));
            }
            game.play(pick(&game, choice)).unwrap();
            let (board, ko) = game.position_before(0);
            let liberties = board.liberties();
            prop_assert_eq!(memory.ladders(board, &liberties, ko), board.ladders(&liberties, ko), "{}", board);
        }
    }
}
