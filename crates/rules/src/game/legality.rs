//! Which moves the rules allow: suicide, ko, superko, and the ko rules of the clean-up phases.

use super::{Game, Phase};
use crate::board::Board;
use crate::geometry::{Move, Point};
use crate::point_set::PointSet;
use crate::ruleset::KoRule;

/// Why a move is not allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum IllegalMove {
    /// The point belongs to a larger board.
    #[error("the point is off the board")]
    OffBoard,
    /// There is a stone there.
    #[error("the point is occupied")]
    Occupied,
    /// The stone would have no liberty.
    #[error("it would be suicide")]
    Suicide,
    /// It retakes a ko at once.
    #[error("it retakes the ko at once")]
    Ko,
    /// It breaks superko, or repeats a ko capture in a clean-up phase.
    #[error("it repeats an earlier position")]
    Repetition,
}

impl Game {
    /// Plays a move for the side to move.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        self.check(mv)?;
        self.play_unchecked(mv);
        Ok(())
    }

    /// Whether the side to move may play `mv`, and if not, why.
    pub fn check(&self, mv: Move) -> Result<(), IllegalMove> {
        let Move::Play(point) = mv else { return Ok(()) };
        if point.index() >= self.size().area() {
            return Err(IllegalMove::OffBoard);
        }
        if self.block_lifted_by(point).is_some() {
            return Ok(());
        }
        let mut after = *self.board();
        if after.get(point).is_some() {
            return Err(IllegalMove::Occupied);
        }
        if self.now().ko == Some(point) {
            return Err(IllegalMove::Ko);
        }
        let lost = after.place(self.to_move(), point).lost.len();
        if lost == 1 || (lost > 1 && !self.rules().suicide) {
            return Err(IllegalMove::Suicide);
        }
        let repeats = match self.phase() {
            Phase::Main => self.superko_forbids(&after),
            _ => self.repeated_ko_captures().contains(point),
        };
        if repeats { Err(IllegalMove::Repetition) } else { Ok(()) }
    }

    /// Every point where the side to move may play. Passing is always legal too.
    pub fn legal_points(&self) -> PointSet {
        let ataris = self.board().liberties().one;
        self.legal_points_given(ataris, self.ko_bans(ataris))
    }

    /// [`Game::legal_points`], for a caller that already has the stones in atari and the ko bans.
    pub fn legal_points_given(&self, ataris: PointSet, ko_bans: PointSet) -> PointSet {
        let mut playable = self.breathing_points(ataris);
        if self.rules().suicide {
            playable |= self.board().liberties_of(self.board().stones(self.to_move()));
        }
        let mut legal = playable - ko_bans;
        if !self.ko_blocked().is_empty() {
            let candidates = self.ko_blocked() | self.board().around(self.ko_blocked());
            legal |=
                candidates.iter().filter(|&point| self.block_lifted_by(point).is_some()).collect();
        }
        legal
    }

    /// The points forbidden to the side to move by a ko rule alone, given the stones in `ataris`.
    pub fn ko_bans(&self, ataris: PointSet) -> PointSet {
        if self.phase() != Phase::Main {
            return self.repeated_ko_captures();
        }
        let mut bans = self.now().ko.map_or(PointSet::EMPTY, PointSet::from);
        if self.rules().ko == KoRule::Simple {
            return bans;
        }
        // A move that is not suicide keeps all the mover's stones and adds one, so it can only
        // recreate a board on which those and one more stood.
        let own = self.board().stones(self.to_move());
        let mut suspects = PointSet::EMPTY;
        let stones = self.census().stones(self.to_move()) + 1;
        for (_, state) in self.states_with(self.to_move(), stones, self.now().memory_start) {
            let earlier = state.board.stones(self.to_move());
            if (own - earlier).is_empty() {
                suspects |= earlier - own;
            }
        }
        if self.rules().suicide {
            suspects |= self.board().empty() - self.breathing_points(ataris);
        }
        bans |= (suspects.iter())
            .filter(|&point| self.check(Move::Play(point)) == Err(IllegalMove::Repetition))
            .collect();
        bans
    }

    /// The empty points where a stone of the side to move would have a liberty.
    fn breathing_points(&self, ataris: PointSet) -> PointSet {
        let board = self.board();
        let mover = self.to_move();
        let liberty_sources =
            board.empty() | (board.stones(mover) - ataris) | (board.stones(!mover) & ataris);
        board.liberties_of(liberty_sources)
    }

    fn superko_forbids(&self, after: &Board) -> bool {
        let ko = self.rules().ko;
        let stones = after.stones(self.to_move()).len();
        ko != KoRule::Simple
            && self.states_with(self.to_move(), stones, self.now().memory_start).any(
                |(_, state)| {
                    state.board == *after
                        && (ko == KoRule::Positional || state.to_move != self.to_move())
                },
            )
    }

    /// The ko captures that the mover has already made from this same board in this phase.
    fn repeated_ko_captures(&self) -> PointSet {
        let now = self.now();
        (self.states[now.memory_start..].windows(2))
            .filter(|pair| pair[0].to_move == now.to_move && pair[0].board == now.board)
            .filter_map(|pair| {
                let point = pair[1].last_move?.point()?;
                pair[1].ko_blocked.contains(point).then_some(point)
            })
            .collect()
    }

    /// The blocked stone that a move at `point` frees for capture, placing no stone: the move is
    /// either the ko capture of that stone, or names the stone itself.
    pub(super) fn block_lifted_by(&self, point: Point) -> Option<Point> {
        if self.phase() == Phase::Main {
            return None;
        }
        let mut board = *self.board();
        let stone = match board.get(point) {
            None => board.place(self.to_move(), point).ko?,
            Some(color) if color == self.to_move() => return None,
            Some(_)
                if board.chain(point).len() == 1 && board.liberties_of(point.into()).len() == 1 =>
            {
                point
            }
            Some(_) => return None,
        };
        self.ko_blocked().contains(stone).then_some(stone)
    }
}
