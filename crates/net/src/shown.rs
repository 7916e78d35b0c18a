//! The way back from a network's inputs to a game, for rows that come without their moves.

use kosumi_rules::{
    Board, Color, Game, KoRule, Komi, Move, PointSet, Rules, Scoring, Setup, Size, Tax,
};

use crate::features::{GLOBALS, KOMI_UNIT, MAX_HISTORY, global, plane};

/// A position as a network is shown it, in the layout of [`Features`](crate::Features).
#[derive(Clone, Copy, Debug)]
pub struct Shown<'a> {
    /// The size of the board.
    pub size: Size,
    /// The planes at each point.
    pub planes: &'a [u32],
    /// The global inputs.
    pub globals: &'a [f32; GLOBALS],
}

impl Shown<'_> {
    /// The rules that the inputs tell of.
    pub fn rules(&self) -> Rules {
        let is_set = |index: usize| self.globals[index] != 0.0;
        let ko = match self.globals[global::SUPERKO_KIND] {
            kind if kind > 0.0 => KoRule::Positional,
            kind if kind < 0.0 => KoRule::Situational,
            _ => KoRule::Simple,
        };
        let tax = match (is_set(global::SEKI_TAX), is_set(global::GROUP_TAX)) {
            (_, true) => Tax::All,
            (true, false) => Tax::Seki,
            (false, false) => Tax::None,
        };
        let is_territory = is_set(global::TERRITORY_SCORING);
        Rules {
            ko,
            scoring: if is_territory { Scoring::Territory } else { Scoring::Area },
            tax,
            suicide: is_set(global::SUICIDE),
            button: is_set(global::BUTTON) && !is_territory,
            ..Rules::TROMP_TAYLOR
        }
    }

    /// All that the side to move gets besides the board, in points.
    pub fn own_komi(&self) -> f32 {
        self.globals[global::KOMI] * KOMI_UNIT
    }

    /// The empty points that ko does not forbid. A suicide may be among them.
    pub fn open_points(&self) -> PointSet {
        let stones = self.marked(plane::OWN_STONES) | self.marked(plane::OPPONENT_STONES);
        self.size.all() - stones - self.marked(plane::KO_BANS)
    }

    /// A game under these `rules` that has reached the position, with the side `to_move`. It has
    /// the last moves, as far back as no stones but a ko's were captured, and no clean-up phase.
    pub fn game(&self, to_move: Color, rules: Rules) -> Game {
        let board = self.board(to_move);
        let last_moves: Vec<_> = (0..MAX_HISTORY).map_while(|ago| self.move_before(ago)).collect();
        let with_history = |moves| self.replayed(board, to_move, rules, &last_moves[..moves]);
        let mut game = (1..=last_moves.len())
            .rev()
            .find_map(with_history)
            .unwrap_or_else(|| Game::new(Setup::from_board(board, to_move, rules)));

        let missing = to_move.sign() * self.own_komi() - game.effective_komi();
        let points = f64::from(game.setup().komi.points() + missing);
        game.set_komi(Komi::new((2.0 * points).round() / 2.0).unwrap_or_default());
        game
    }

    /// The stones, if this side is `to_move`.
    pub(crate) fn board(&self, to_move: Color) -> Board {
        let mut board = Board::new(self.size);
        board.set(self.marked(plane::OWN_STONES), Some(to_move));
        board.set(self.marked(plane::OPPONENT_STONES), Some(!to_move));
        board
    }

    /// The game in which the `last_moves`, newest first, lead to this `board`, if there is one.
    fn replayed(
        &self,
        board: Board,
        to_move: Color,
        rules: Rules,
        last_moves: &[Move],
    ) -> Option<Game> {
        let mut earlier = board;
        let just_played = last_moves[0].point().map_or(PointSet::EMPTY, PointSet::from);
        earlier.set(self.marked(plane::KO_BANS) & board.around(just_played), Some(to_move));
        for point in last_moves.iter().filter_map(|mv| mv.point()) {
            earlier.set(point, None);
        }
        let first = if last_moves.len().is_multiple_of(2) { to_move } else { !to_move };
        let mut game = Game::new(Setup::from_board(earlier, first, rules));
        last_moves.iter().rev().try_for_each(|&mv| game.play(mv)).ok()?;
        (*game.board() == board && game.ending().is_none()).then_some(game)
    }

    /// The move that was played so many moves `ago` before the last, if it is shown.
    fn move_before(&self, ago: usize) -> Option<Move> {
        let passed = self.globals[global::LAST_MOVE_PASSED + ago] != 0.0;
        self.marked(plane::LAST_MOVE + ago).first().map(Move::Play).or(passed.then_some(Move::Pass))
    }

    fn marked(&self, plane: usize) -> PointSet {
        self.size.points().filter(|point| self.planes[point.index()] >> plane & 1 == 1).collect()
    }
}
