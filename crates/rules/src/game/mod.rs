//! A game in progress: turns, history, passes and the ending.

mod census;
pub(crate) mod legality;
mod score;

use self::census::{Census, turns_with};
use crate::board::Board;
use crate::color::{ByColor, Color};
use crate::geometry::{Move, Point, Size};
use crate::komi::Komi;
use crate::point_set::PointSet;
use crate::ruleset::{KoRule, Rules, Scoring};
use crate::setup::Setup;

/// The stage of a game. Area scoring has only the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Phase {
    /// Ordinary play.
    Main,
    /// Kos are settled: one can be retaken only after a turn spent on that very ko.
    FirstCleanup,
    /// Kos are settled as in the first clean-up, but stones cost nothing, so dead ones can be captured without loss.
    SecondCleanup,
}

/// Why a game is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// The players passed.
    Passes,
    /// The same situation came up a third time.
    Cycle,
}

/// The game after some number of moves.
#[derive(Clone, Copy, Debug)]
struct State {
    board: Board,
    to_move: Color,
    last_move: Option<Move>,
    ko: Option<Point>,
    /// In the clean-up phases, stones that took a ko and cannot be retaken yet.
    ko_blocked: PointSet,
    phase: Phase,
    passes: u32,
    button: Button,
    prisoners: ByColor<usize>,
    /// Under territory scoring, Black's stones played so far minus White's, up to the last phase.
    stone_balance: i32,
    ending: Option<Ending>,
    /// The turn that the last pass led to, or 0.
    last_pass: usize,
    /// The turn at which this phase began.
    phase_start: usize,
    /// The states before this turn do not count as repetitions.
    memory_start: usize,
    /// The moves before this turn are not shown to the network.
    history_start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Button {
    Absent,
    Open,
    Taken(Color),
}

impl State {
    fn same_situation(&self, other: &State) -> bool {
        self.to_move == other.to_move
            && self.board == other.board
            && self.ko_blocked == other.ko_blocked
    }

    fn forget_before(&mut self, turn: usize) {
        self.memory_start = turn;
        self.history_start = turn;
        self.passes = 0;
        self.ko = None;
    }
}

/// A game: its setup and every position since. Moves are cheap to play and to take back.
#[derive(Clone, Debug)]
pub struct Game {
    setup: Setup,
    states: Vec<State>,
    /// There is one for each of the states.
    censuses: Vec<Census>,
}

impl Game {
    /// A game before its first move.
    pub fn new(setup: Setup) -> Game {
        let played =
            |color: Color| (setup.board.stones(color).len() + setup.prisoners[!color]) as i32;
        let start = State {
            board: setup.board,
            to_move: setup.to_move,
            last_move: None,
            ko: None,
            ko_blocked: PointSet::EMPTY,
            phase: Phase::Main,
            passes: 0,
            button: if setup.rules.button { Button::Open } else { Button::Absent },
            prisoners: setup.prisoners,
            stone_balance: played(Color::Black) - played(Color::White),
            ending: None,
            last_pass: 0,
            phase_start: 0,
            memory_start: 0,
            history_start: 0,
        };
        Game { setup, states: vec![start], censuses: vec![Census::of(&setup.board)] }
    }

    #[inline]
    fn now(&self) -> &State {
        &self.states[self.states.len() - 1]
    }

    fn census(&self) -> Census {
        self.censuses[self.turn()]
    }

    /// The states from the turn `since` on in which a `color` had so many `stones`, each with its turn.
    fn states_with(
        &self,
        color: Color,
        stones: usize,
        since: usize,
    ) -> impl Iterator<Item = (usize, &State)> {
        turns_with(&self.censuses, color, stones, since).map(|turn| (turn, &self.states[turn]))
    }

    /// How the game began.
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The rule set.
    pub fn rules(&self) -> Rules {
        self.setup.rules
    }

    /// The board's size.
    pub fn size(&self) -> Size {
        self.setup.board.size()
    }

    /// The stones now.
    pub fn board(&self) -> &Board {
        &self.now().board
    }

    /// Whose turn it is.
    pub fn to_move(&self) -> Color {
        self.now().to_move
    }

    /// The number of moves played, passes included.
    pub fn turn(&self) -> usize {
        self.states.len() - 1
    }

    /// The moves played, and by whom.
    pub fn moves(&self) -> impl DoubleEndedIterator<Item = (Color, Move)> {
        self.states.windows(2).filter_map(|pair| Some((pair[0].to_move, pair[1].last_move?)))
    }

    /// The board and its simple-ko point `moves` moves ago.
    ///
    /// # Panics
    /// If fewer moves were played.
    pub fn position_before(&self, moves: usize) -> (&Board, Option<Point>) {
        let state = &self.states[self.turn() - moves];
        (&state.board, state.ko)
    }

    /// How many of the last moves belong to the present stretch of play, which a new phase, an
    /// ending or a move out of turn starts afresh.
    pub fn recent_moves(&self) -> usize {
        self.turn() - self.now().history_start
    }

    /// The stage of the game.
    pub fn phase(&self) -> Phase {
        self.now().phase
    }

    /// The board when this phase began.
    pub fn board_at_phase_start(&self) -> &Board {
        &self.states[self.now().phase_start].board
    }

    /// The passes in a row that count towards ending this phase.
    pub fn passes(&self) -> u32 {
        self.now().passes
    }

    /// Whether the next pass takes the button.
    pub fn button_is_open(&self) -> bool {
        self.now().button == Button::Open
    }

    /// Who took the button.
    pub(crate) fn button_holder(&self) -> Option<Color> {
        match self.now().button {
            Button::Taken(color) => Some(color),
            _ => None,
        }
    }

    /// In the clean-up phases, the stones that took a ko and cannot be retaken yet.
    pub fn ko_blocked(&self) -> PointSet {
        self.now().ko_blocked
    }

    /// The stones that each player has captured. A suicide counts for the opponent.
    pub fn prisoners(&self) -> ByColor<usize> {
        self.now().prisoners
    }

    /// Why the game is over, if it is. Playing on resumes it.
    pub fn ending(&self) -> Option<Ending> {
        self.now().ending
    }

    /// Plays a move that is known to be legal, or at least to be on an empty point.
    pub fn play_unchecked(&mut self, mv: Move) {
        let now = self.now();
        let mut next =
            State { to_move: !now.to_move, last_move: Some(mv), ko: None, ending: None, ..*now };
        let mut census = self.census();
        match mv {
            Move::Pass => self.pass(&mut next),
            Move::Play(point) => self.put_stone(point, &mut next, &mut census),
        }
        if next.ending.is_some() {
            next.history_start = self.turn();
        }
        self.states.push(next);
        self.censuses.push(census);
    }

    /// Takes back moves until only `turn` of them remain.
    pub fn rewind_to(&mut self, turn: usize) {
        self.states.truncate(turn + 1);
        self.censuses.truncate(turn + 1);
    }

    /// Makes it `color`'s turn. If it was not, the position becomes a new start, with no ko and no
    /// memory of repetitions.
    pub fn give_turn(&mut self, color: Color) {
        let turn = self.turn();
        let now = &mut self.states[turn];
        if now.to_move != color {
            now.to_move = color;
            now.ending = None;
            now.forget_before(turn);
        }
    }

    /// Changes [`Setup::cleanup_phases`] for the passes still to come.
    pub fn set_cleanup_phases(&mut self, cleanup_phases: bool) {
        self.setup.cleanup_phases = cleanup_phases;
    }

    /// Changes the komi.
    pub fn set_komi(&mut self, komi: Komi) {
        self.setup.komi = komi;
    }

    /// Changes the handicap that the rules compensate White for.
    pub fn set_handicap(&mut self, stones: usize) {
        self.setup.handicap = stones;
    }

    /// Whether passes have ended an area game whose players must still agree on the dead stones,
    /// and would play on if they could not.
    pub fn awaits_agreement(&self) -> bool {
        self.ending() == Some(Ending::Passes)
            && self.rules().scoring == Scoring::Area
            && self.rules().friendly_pass
            && self.areas().settled() != self.size().all()
    }

    /// Takes up a game that has ended as if nobody had passed. A superko rule still remembers the
    /// earlier boards.
    pub fn resume(&mut self) {
        let turn = self.turn();
        let memory_start = if self.cycles_are_legal() { turn } else { self.now().memory_start };
        let now = &mut self.states[turn];
        now.forget_before(turn);
        now.memory_start = memory_start;
        now.ending = None;
    }

    /// Whether a pass now would end the phase or the game.
    pub fn pass_would_end_phase(&self) -> bool {
        !self.button_is_open() && (self.passes() >= 1 || self.pass_would_repeat())
    }

    /// Whether the player has passed in this same situation before. Where no superko forbids such
    /// cycles, doing so again ends the phase.
    pub fn pass_would_repeat(&self) -> bool {
        let now = self.now();
        let has_passed_at = |turn: usize| {
            self.states.get(turn + 1).is_some_and(|next| next.last_move == Some(Move::Pass))
        };
        let stones = self.census().stones(now.to_move);
        self.cycles_are_legal()
            && (self.states_with(now.to_move, stones, now.memory_start))
                .any(|(turn, state)| has_passed_at(turn) && state.same_situation(now))
    }

    fn cycles_are_legal(&self) -> bool {
        self.rules().ko == KoRule::Simple || self.phase() != Phase::Main
    }

    fn pass(&self, next: &mut State) {
        let turn = self.turn() + 1;
        next.last_pass = turn;
        if self.button_is_open() {
            next.button = Button::Taken(self.to_move());
            next.memory_start = turn;
            return;
        }
        next.passes += 1;
        if !self.pass_would_end_phase() {
            return;
        }
        let cleans_up = self.rules().scoring == Scoring::Territory && self.setup.cleanup_phases;
        next.phase = match self.phase() {
            Phase::Main if cleans_up => Phase::FirstCleanup,
            Phase::FirstCleanup => Phase::SecondCleanup,
            _ => {
                next.ending = Some(Ending::Passes);
                return;
            }
        };
        next.phase_start = turn;
        next.ko_blocked = PointSet::EMPTY;
        next.forget_before(turn);
    }

    fn put_stone(&self, point: Point, next: &mut State, census: &mut Census) {
        let mover = self.to_move();
        next.passes = 0;
        if let Some(blocked) = self.block_lifted_by(point) {
            next.ko_blocked -= blocked.into();
        } else {
            let placement = next.board.place(mover, point);
            *census = census.after(mover, &placement);
            if !(placement.captured | placement.lost).is_empty() {
                next.prisoners[mover] += placement.captured.len();
                next.prisoners[!mover] += placement.lost.len();
                next.ko_blocked = next.ko_blocked & next.board.occupied();
            }
            if next.phase != Phase::SecondCleanup {
                next.stone_balance -= mover.sign() as i32;
            }
            match placement.ko {
                Some(_) if next.phase != Phase::Main => next.ko_blocked.insert(point),
                ko => next.ko = ko,
            }
        }
        if self.cycles_are_legal() && self.occurrences_since_pass(next, census) >= 2 {
            next.ending = Some(Ending::Cycle);
        }
    }

    /// How often the next `situation`, which has this `census`, has come up since the last pass.
    fn occurrences_since_pass(&self, situation: &State, census: &Census) -> usize {
        let mover = self.to_move();
        let since = situation.memory_start.max(situation.last_pass);
        let alike = self.states_with(mover, census.stones(mover), since);
        alike.filter(|(_, state)| state.same_situation(situation)).count()
    }
}
