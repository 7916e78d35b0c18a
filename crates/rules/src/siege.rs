//! Whether an enclosed group can capture the stones inside it and live, found by trying every line
//! of play on the real board.
//!
//! The shape of an eye space does not tell: a group that is short of liberties may be unable to
//! approach stones that look dead. It then lives with them in seki.

use std::collections::HashMap;

use crate::board::Board;
use crate::color::Color;
use crate::point_set::PointSet;

/// A group with more points to play on than this is not read.
const LARGEST_SPACE: usize = 8;
/// The defender has so many moves to make its group safe.
const DEFENDING_MOVES: u8 = 12;

impl Board {
    /// Those of the `dead` stones that the group around them cannot afford to capture, even if it
    /// moves first and wins every ko. Only groups that living stones enclose closely are read.
    pub fn uncapturable(&self, dead: PointSet) -> PointSet {
        let mut found = PointSet::EMPTY;
        for defender in Color::BOTH {
            let invaders = dead & self.stones(!defender);
            let besiegers = self.stones(!defender) - invaders;
            for enclosure in self.parts(self.connected(invaders, self.size().all() - besiegers)) {
                let space = enclosure - self.stones(defender);
                if space.len() > LARGEST_SPACE {
                    continue;
                }
                let mut siege = Siege { defender, space, besiegers, known: HashMap::new() };
                if !siege.lives_moving_first(*self, DEFENDING_MOVES) {
                    found |= invaders & space;
                }
            }
        }
        found
    }
}

/// The fight for one enclosed group.
struct Siege {
    defender: Color,
    /// The points on which both sides play.
    space: PointSet,
    /// The attacker's living stones.
    besiegers: PointSet,
    /// Whether the defender lives, by the board and the moves that it has left.
    known: HashMap<(Board, u8), bool>,
}

impl Siege {
    fn lives_moving_first(&mut self, board: Board, moves_left: u8) -> bool {
        if let Some(&lives) = self.known.get(&(board, moves_left)) {
            return lives;
        }
        let has_living_move = |this: &mut Siege| {
            this.defences(board).any(|after| this.lives_moving_second(after, moves_left - 1))
        };
        let lives = self.is_safe(&board) || (moves_left > 0 && has_living_move(self));
        self.known.insert((board, moves_left), lives);
        lives
    }

    fn lives_moving_second(&mut self, board: Board, moves_left: u8) -> bool {
        let after_a_pass = board;
        let mut replies = self.attacks(board).chain([after_a_pass]);
        self.is_safe(&board) || replies.all(|after| self.lives_moving_first(after, moves_left))
    }

    /// Whether the defender has two eyes, or has broken out by a capture.
    fn is_safe(&self, board: &Board) -> bool {
        let has_broken_out = !(self.besiegers - board.stones(!self.defender)).is_empty();
        has_broken_out || !(board.areas(false).pass_alive[self.defender] & self.space).is_empty()
    }

    /// The board after each of the defender's moves.
    fn defences(&self, board: Board) -> impl Iterator<Item = Board> + use<> {
        let defender = self.defender;
        (self.space & board.empty()).iter().filter_map(move |point| {
            let mut after = board;
            let placement = after.place(defender, point);
            placement.lost.is_empty().then_some(after)
        })
    }

    /// The board after each of the attacker's moves that takes no ko.
    fn attacks(&self, board: Board) -> impl Iterator<Item = Board> + use<> {
        let attacker = !self.defender;
        (self.space & board.empty()).iter().filter_map(move |point| {
            let mut after = board;
            let placement = after.place(attacker, point);
            (placement.lost.is_empty() && placement.ko.is_none()).then_some(after)
        })
    }
}
