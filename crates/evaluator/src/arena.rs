//! A match: pairs of games from shared openings, with colours swapped, on all threads.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use kosumi_player::{Abandon, Agent, GAMES_ON_A_DEVICE, Positions};
use kosumi_rules::{ByColor, Color, Setup};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::contestant::{Contestant, ContestantError};
use crate::game::{self, GameReport};
use crate::score::Score;

/// The terms of a match.
#[derive(Clone, Debug)]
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
pub struct Match {
    /// The score from the first contestant's side.
    pub score: Score,
    /// The games and forfeits that the score counts, in the order they began.
    pub games: Vec<GameReport>,
}

/// Whose the cores are that a match is played on.
enum Cores<F> {
    Ours,
    /// Other work wants them too, and this function claims one.
    Shared(F),
}

impl Cores<fn()> {
    const ALL_OURS: Self = Cores::Ours;
}

impl<Claim, F: Fn() -> Claim> Cores<F> {
    fn claim(&self) -> Option<Claim> {
        match self {
            Cores::Ours => None,
            Cores::Shared(claim_core) => Some(claim_core()),
        }
    }

    /// Whether the `contestants` should play many more games at once than there are cores, so that a
    /// device gets full batches.
    fn allow_a_crowd(&self, contestants: [&Contestant; 2]) -> bool {
        let [first, second] = contestants.map(Contestant::waits_on_device);
        match self {
            Cores::Ours => (first || second) && contestants.iter().all(|one| one.bears_a_crowd()),
            Cores::Shared(_) => first && second,
        }
    }
}

/// What the threads of a match share.
struct MatchState {
    score: Score,
    /// The number of the next pair to begin.
    next_pair: u32,
    /// The games that have not begun.
    games_left: u32,
    /// The number of the next pair to be counted.
    counted: u32,
    /// Pairs that wait for an earlier one. Counting them first would favour short games.
    early: BTreeMap<u32, Vec<GameReport>>,
}

impl Arena {
    /// A match with as many opening moves as suit the board.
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
        self.play_until(contestants, &|| false, goes_on)
    }

    /// Plays like [`Arena::play`], but the match ends in mid-game as soon as `abandon` says so.
    pub fn play_until(
        &self,
        contestants: [&Contestant; 2],
        abandon: Abandon,
        goes_on: impl Fn(&Score) -> bool + Sync,
    ) -> Result<Match, ContestantError> {
        self.play_and_keep(contestants, abandon, Cores::ALL_OURS, goes_on)
    }

    /// Plays like [`Arena::play_until`], on cores that other work wants too. Each thread calls
    /// `claim_core` before its first game, and drops the result as soon as no game is left for it.
    /// Games that only wait for a device claim nothing.
    pub fn play_sharing<Claim>(
        &self,
        contestants: [&Contestant; 2],
        abandon: Abandon,
        claim_core: impl Fn() -> Claim + Sync,
        goes_on: impl Fn(&Score) -> bool + Sync,
    ) -> Result<Match, ContestantError> {
        self.play_and_keep(contestants, abandon, Cores::Shared(claim_core), goes_on)
    }

    fn play_and_keep<Claim>(
        &self,
        contestants: [&Contestant; 2],
        abandon: Abandon,
        cores: Cores<impl Fn() -> Claim + Sync>,
        goes_on: impl Fn(&Score) -> bool + Sync,
    ) -> Result<Match, ContestantError> {
        let games = Mutex::new(Vec::new());
        let start = Score::default();
        let score = self.play_pairs(contestants, start, abandon, cores, |score, pair| {
            lock(&games).extend_from_slice(pair);
            goes_on(score)
        })?;
        Ok(Match { score, games: std::mem::take(&mut lock(&games)) })
    }

    /// Goes on with a match that already has a `score`, and returns the new score.
    /// Earlier forfeits are made up for. It keeps no games: `goes_on` sees those of each pair, in
    /// order.
    pub fn resume(
        &self,
        contestants: [&Contestant; 2],
        score: Score,
        abandon: Abandon,
        goes_on: impl Fn(&Score, &[GameReport]) -> bool + Sync,
    ) -> Result<Score, ContestantError> {
        self.play_pairs(contestants, score, abandon, Cores::ALL_OURS, goes_on)
    }

    fn play_pairs<Claim>(
        &self,
        contestants: [&Contestant; 2],
        score: Score,
        abandon: Abandon,
        cores: Cores<impl Fn() -> Claim + Sync>,
        goes_on: impl Fn(&Score, &[GameReport]) -> bool + Sync,
    ) -> Result<Score, ContestantError> {
        let first_pair = (score.games() + score.forfeits).div_ceil(2);
        let state = Mutex::new(MatchState {
            score,
            next_pair: first_pair,
            games_left: self.games.saturating_sub(score.games()),
            counted: first_pair,
            early: BTreeMap::new(),
        });
        let is_closed = AtomicBool::new(false);
        let close = || is_closed.store(true, Ordering::Relaxed);
        let is_over = || {
            if abandon() {
                close();
            }
            is_closed.load(Ordering::Relaxed)
        };
        let work = || {
            let mut agents = [None, None];
            loop {
                let Some((pair, games)) = lock(&state).begin_pair() else { return Ok(()) };
                let reports = match self.pair(pair, games, contestants, &mut agents, &is_over) {
                    Ok(Some(reports)) => reports,
                    Err(error) if !is_closed.swap(true, Ordering::Relaxed) => return Err(error),
                    _ => return Ok(()),
                };
                let mut state = lock(&state);
                state.early.insert(pair, reports);
                while !is_closed.load(Ordering::Relaxed)
                    && let Some(reports) = state.count_next()
                {
                    if !goes_on(&state.score, &reports) {
                        close();
                    }
                }
            }
        };
        let results = match cores.allow_a_crowd(contestants) {
            false => rayon::broadcast(|_| {
                let _core = cores.claim();
                work()
            }),
            true => std::thread::scope(|scope| {
                let threads = Vec::from_iter((0..GAMES_ON_A_DEVICE).map(|_| scope.spawn(work)));
                threads.into_iter().map(|thread| thread.join().expect("no game panicked")).collect()
            }),
        };
        results.into_iter().collect::<Result<(), _>>()?;
        Ok(lock(&state).score)
    }

    /// Plays so many `games`, one or two, from the opening of this `pair`, unless they are abandoned.
    fn pair(
        &self,
        pair: u32,
        games: u32,
        contestants: [&Contestant; 2],
        agents: &mut [Option<Box<dyn Agent>>; 2],
        abandon: Abandon,
    ) -> Result<Option<Vec<GameReport>>, ContestantError> {
        if abandon() {
            return Ok(None);
        }
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ u64::from(pair));
        let chosen = self.positions.draw(&mut rng);
        let mut opening = chosen.unwrap_or_else(|| {
            kosumi_player::random_opening(self.setup, self.opening_moves, &mut rng)
        });
        // Other programs know nothing of clean-up phases, and neither does a record. A net that
        // searches little may also pass through them, and leave dead stones to be counted as alive.
        opening.set_cleanup_phases(false);
        let setup = *opening.setup();

        let mut reports = Vec::new();
        for color in Color::BOTH.into_iter().take(games as usize) {
            let [first, second] = &mut *agents;
            let first = contestants[0].ready(first, &setup, rng.random(), abandon)?;
            let second = contestants[1].ready(second, &setup, rng.random(), abandon)?;
            let (black, white) =
                if color == Color::Black { (first, second) } else { (second, first) };
            let players = ByColor { black, white };
            let Some(report) = game::play(opening.clone(), color, players, abandon) else {
                return Ok(None);
            };
            if let Some((loser, _)) = report.forfeit() {
                agents[loser] = None;
            }
            reports.push(report);
        }
        Ok(Some(reports))
    }
}

impl MatchState {
    /// The number of the next pair and its games, unless all have begun.
    fn begin_pair(&mut self) -> Option<(u32, u32)> {
        let games = self.games_left.min(2);
        if games == 0 {
            return None;
        }
        self.games_left -= games;
        self.next_pair += 1;
        Some((self.next_pair - 1, games))
    }

    /// Adds the next pair in order to the score, if it has been played.
    fn count_next(&mut self) -> Option<Vec<GameReport>> {
        let reports = self.early.remove(&self.counted)?;
        self.counted += 1;
        let finished = reports.iter().filter_map(|report| Some((report.first, report.outcome()?)));
        self.score.add_pair(finished);
        for (loser, _) in reports.iter().filter_map(GameReport::forfeit) {
            self.score.forfeits += 1;
            self.score.own_forfeits += u32::from(loser == 0);
        }
        Some(reports)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panicked")
}
