//! A match: pairs of games from shared openings, with colours swapped, on all threads.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use kosumi_player::Positions;
use kosumi_rules::{ByColor, Color, Setup};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::seat::Seat;
use crate::{Contestant, ContestantError, GameReport, Score, game};

/// Each asks for a position or two at a time, so it takes many to make a batch.
const GAMES_ON_A_DEVICE: usize = 64;

/// The terms of a match.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Arena {
    /// How a game begins. It ends at two passes, with no clean-up phases, and is adjudicated.
    pub setup: Setup,
    /// Where some pairs begin instead, with no random moves.
    pub positions: Positions,
    /// The most games to play.
    pub games: u32,
    /// Random moves that both games of a pair begin with.
    pub opening_moves: usize,
    /// Between networks that search by visits, the same seed gives the same games on any number of
    /// threads.
    pub seed: u64,
}

/// A match that was played.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Match {
    /// From the first contestant's side.
    pub score: Score,
    /// The games that count, in the order they began.
    pub games: Vec<GameReport>,
}

#[derive(Default)]
struct Ledger {
    score: Score,
    started: u32,
    /// Pairs that wait for an earlier one. Counting them first would favour short games.
    early: BTreeMap<u32, Vec<GameReport>>,
    is_closed: bool,
}

impl Arena {
    /// With an opening that suits the board.
    pub fn new(setup: Setup, games: u32, seed: u64) -> Arena {
        let opening_moves = match setup.board.size().area() {
            ..25 => 0,
            25..81 => 2,
            _ => 4,
        };
        Arena { setup, positions: Positions::default(), games, opening_moves, seed }
    }

    /// Plays on every thread of the current rayon pool. `goes_on` sees the score after each pair,
    /// and can end the match there.
    pub fn play(
        &self,
        contestants: [&Contestant; 2],
        goes_on: impl Fn(&Score) -> bool + Sync,
    ) -> Result<Match, ContestantError> {
        let games = Mutex::new(Vec::new());
        let score = self.resume(contestants, Score::default(), |score, pair| {
            lock(&games).extend_from_slice(pair);
            goes_on(score)
        })?;
        Ok(Match { score, games: std::mem::take(&mut lock(&games)) })
    }

    /// As [`Arena::play`], for a match that already has a `score`, which it returns grown. It keeps
    /// no games: `goes_on` sees those of each pair, in order.
    pub fn resume(
        &self,
        contestants: [&Contestant; 2],
        score: Score,
        goes_on: impl Fn(&Score, &[GameReport]) -> bool + Sync,
    ) -> Result<Score, ContestantError> {
        let started = score.games().div_ceil(2);
        let ledger = Mutex::new(Ledger { score, started, ..Ledger::default() });
        let work = || {
            self.work(contestants, &ledger, &goes_on)
                .inspect_err(|_| lock(&ledger).is_closed = true)
        };
        let results = match contestants.iter().all(|contestant| contestant.waits_on_device()) {
            false => rayon::broadcast(|_| work()),
            true => std::thread::scope(|scope| {
                let threads = Vec::from_iter((0..GAMES_ON_A_DEVICE).map(|_| scope.spawn(work)));
                threads.into_iter().map(|thread| thread.join().expect("no game panicked")).collect()
            }),
        };
        results.into_iter().collect::<Result<(), _>>()?;
        Ok(lock(&ledger).score)
    }

    fn work(
        &self,
        contestants: [&Contestant; 2],
        ledger: &Mutex<Ledger>,
        goes_on: impl Fn(&Score, &[GameReport]) -> bool,
    ) -> Result<(), ContestantError> {
        let mut seats = [None, None];
        loop {
            let Some(pair) = lock(ledger).next_pair(self.games) else { return Ok(()) };
            let games = self.pair(pair, contestants, &mut seats)?;
            lock(ledger).enter(pair, games, &goes_on);
        }
    }

    fn pair(
        &self,
        pair: u32,
        contestants: [&Contestant; 2],
        seats: &mut [Option<Box<dyn Seat>>; 2],
    ) -> Result<Vec<GameReport>, ContestantError> {
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ u64::from(pair));
        let chosen = self.positions.draw(&mut rng);
        let mut opening =
            chosen.unwrap_or_else(|| game::opening(self.setup, self.opening_moves, &mut rng));
        // Other programs know nothing of clean-up phases, and neither does a record. A net that
        // searches little may also pass through them, and leave dead stones to be counted as alive.
        opening.set_cleanup_phases(false);
        let setup = *opening.setup();

        let mut reports = Vec::new();
        for color in Color::BOTH.into_iter().take((self.games - 2 * pair) as usize) {
            let [first, second] = &mut *seats;
            let first = contestants[0].sit(first, &setup, rng.random())?;
            let second = contestants[1].sit(second, &setup, rng.random())?;
            let (black, white) =
                if color == Color::Black { (first, second) } else { (second, first) };
            let report = game::play(opening.clone(), color, ByColor { black, white });
            if report.forfeit.is_some() {
                seats[usize::from(report.outcome.winner() == Some(color))] = None;
            }
            reports.push(report);
        }
        Ok(reports)
    }
}

impl Ledger {
    fn next_pair(&mut self, games: u32) -> Option<u32> {
        let pair = (!self.is_closed && self.started < games.div_ceil(2)).then_some(self.started)?;
        self.started += 1;
        Some(pair)
    }

    fn enter(
        &mut self,
        pair: u32,
        games: Vec<GameReport>,
        goes_on: impl Fn(&Score, &[GameReport]) -> bool,
    ) {
        self.early.insert(pair, games);
        let score = &mut self.score;
        while !self.is_closed
            && let Some(games) = self.early.remove(&score.games().div_ceil(2))
        {
            score.add_pair(games.iter().map(|report| (report.first, report.outcome)));
            score.forfeits += games.iter().filter(|report| report.forfeit.is_some()).count() as u32;
            self.is_closed = !goes_on(score, &games);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panicked")
}
