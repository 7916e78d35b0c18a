//! One game in progress, with its search and its rows so far.

use std::sync::Arc;

use kosumi_net::Evaluation;
use kosumi_player::{Batch, random_opening};
use kosumi_replay::{Episode, Row};
use kosumi_rules::{Game, Komi, Move, Outcome, Phase, Scoring, Size};
use kosumi_search::{Leaf, Search, Step};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Exp1, StandardNormal};

use crate::job::{FinishedGame, SelfPlayJob, Unfinished};
use crate::settings::SelfPlaySettings;
use crate::teacher::PlayingTeacher;

/// A search is one-sided if the result that it expects, from -1 to 1, is further than this from 0.
const ONE_SIDED_RESULT: f32 = 0.9;
/// A game is decided after this many one-sided searches in a row.
const ONE_SIDED_MOVES_TO_DECIDE: u32 = 3;
/// A game with a wide komi has this many times the usual spread.
const WIDE_KOMI_FACTOR: f32 = 5.0;
/// A random start has up to this many moves.
const MAX_RANDOM_START_MOVES: usize = 6;
/// A game is counted as it stands once it has this many moves for each point of its board. Only
/// games between untrained nets get so long.
const MAX_MOVES_PER_POINT: usize = 2;
/// A game in a clean-up phase of territory scoring may have this many moves for each point.
const MAX_MOVES_PER_POINT_IN_CLEANUP: usize = 3;
/// An odd number with well-mixed bits, which keeps a job's seed from cancelling a game's id.
const SEED_MULTIPLIER: u64 = 0x2545_f491_4f6c_dd1d;

/// How a move is chosen.
#[derive(Clone, Copy, PartialEq)]
enum MoveKind {
    /// The move is drawn from the policy.
    Opening,
    /// A short search chooses the move, and makes no row.
    Fast,
    /// A full search chooses the move, and makes a row.
    Full,
}

/// A position that one game of a batch wants evaluated.
pub(crate) struct Request {
    /// The game's index in its batch.
    pub game_index: usize,
    pub leaf: Leaf,
}

/// What a game has if a teacher plays it.
struct Lesson {
    teacher: Arc<str>,
    /// The teacher's opinion of the position in which it is to move.
    opinion: Evaluation,
}

/// A game that self-play has begun and not yet finished.
pub(crate) struct ActiveGame {
    id: u64,
    generation: u32,
    /// While a request waits for its answer, this stands at the search's leaf.
    game: Game,
    search: Search,
    settings: SelfPlaySettings,
    lesson: Option<Lesson>,
    /// The number of moves at the start that are drawn from the policy.
    opening_moves: usize,
    /// How the move that is being searched is chosen.
    move_kind: MoveKind,
    /// How many of the latest searches in a row were one-sided.
    one_sided_moves: u32,
    rows: Vec<Row>,
    /// The number of moves when the last search outside the clean-up phases began.
    snapshot_moves: usize,
    /// The number of rows when that search began.
    snapshot_rows: usize,
    /// The number of positions that the network has evaluated for this game.
    evaluations: u64,
    rng: Xoshiro256PlusPlus,
}

impl ActiveGame {
    /// Sets up the job's game with this `number`, and starts its first search.
    pub fn new(job: &SelfPlayJob, number: u64) -> ActiveGame {
        let id = job.id_of(number);
        let mut rng =
            Xoshiro256PlusPlus::seed_from_u64(job.seed.wrapping_mul(SEED_MULTIPLIER) ^ id);
        let (game, opening_moves) = draw_start(job, &mut rng);
        let search = Search::new(job.settings.search, rng.random());
        let mut active = ActiveGame {
            id,
            generation: job.generation,
            game,
            search,
            settings: job.settings,
            lesson: None,
            opening_moves,
            move_kind: MoveKind::Opening,
            one_sided_moves: 0,
            rows: Vec::new(),
            snapshot_moves: 0,
            snapshot_rows: 0,
            evaluations: 0,
            rng,
        };
        if let Some(Unfinished { game, rows }) = job.resumed.get(number as usize).cloned() {
            active.game = game;
            active.rows = rows;
            active.opening_moves = 0;
        } else if let Some(teacher) = &job.teacher
            && active.rng.random::<f64>() < teacher.share
        {
            active.lesson =
                Some(Lesson { teacher: teacher.name.clone(), opinion: Evaluation::default() });
            active.settings = PlayingTeacher::settings(job.settings);
            active.opening_moves = 0;
        }
        active.start_search();
        active
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn size(&self) -> Size {
        self.game.size()
    }

    /// Whether the job's teacher plays it.
    pub fn is_teachers(&self) -> bool {
        self.lesson.is_some()
    }

    /// A copy of the game as it stands, or as it stood before its clean-up phases.
    pub fn snapshot(&self) -> Unfinished {
        let mut game = self.game.clone();
        game.rewind_to(self.snapshot_moves);
        Unfinished { game, rows: self.rows[..self.snapshot_rows].to_vec() }
    }

    fn start_search(&mut self) {
        if self.game.phase() == Phase::Main {
            self.snapshot_moves = self.game.turn();
            self.snapshot_rows = self.rows.len();
        }
        self.move_kind = self.draw_move_kind();
        let simulations = match self.move_kind {
            MoveKind::Opening => 0,
            MoveKind::Fast => self.settings.fast_visits,
            MoveKind::Full => self.settings.visits,
        };
        self.search.set_noise(self.settings.search.noise && self.move_kind != MoveKind::Fast);
        // The root's own evaluation is one more visit.
        self.search.start(&self.game, simulations.saturating_add(1));
    }

    fn draw_move_kind(&mut self) -> MoveKind {
        if self.game.turn() < self.opening_moves {
            return MoveKind::Opening;
        }
        let mut fast_share = self.settings.fast_share;
        if self.one_sided_moves >= ONE_SIDED_MOVES_TO_DECIDE {
            fast_share = fast_share.max(self.settings.decided_fast_share);
        }
        if self.rng.random::<f32>() < fast_share { MoveKind::Fast } else { MoveKind::Full }
    }

    /// Plays on until the game has put a request into `batch`, or has ended with the outcome that
    /// is returned. The visits of each finished search are added to `visits`.
    pub fn advance(
        &mut self,
        game_index: usize,
        batch: &mut Batch<Request>,
        visits: &mut u64,
    ) -> Option<Outcome> {
        loop {
            match self.search.next(&mut self.game) {
                Step::Evaluate(leaf) => {
                    // The cache answers at once. Any other request waits for the network.
                    let (request, cached) =
                        batch.request(&self.game, Request { game_index, leaf })?;
                    self.take_in(request.leaf, cached);
                    continue;
                }
                Step::Wait => continue,
                Step::Done => {}
            }
            *visits += u64::from(self.search.visits());
            let mv = self.choose_move(batch);
            self.game.play_unchecked(mv);
            if let Some(outcome) = self.game.outcome() {
                return Some(outcome);
            }
            self.start_search();
            if self.search.is_settled() || self.game.turn() >= self.max_moves() {
                return Some(self.game.score());
            }
        }
    }

    fn max_moves(&self) -> usize {
        let is_cleaning_up =
            self.game.rules().scoring == Scoring::Territory && self.game.phase() != Phase::Main;
        let per_point =
            if is_cleaning_up { MAX_MOVES_PER_POINT_IN_CLEANUP } else { MAX_MOVES_PER_POINT };
        self.game.size().area() * per_point
    }

    /// The move that the finished search leads to. After a full search it also adds a row.
    fn choose_move(&mut self, batch: &mut Batch<Request>) -> Move {
        let (mut policy, value) = self.search.improved_policy();
        if self.move_kind == MoveKind::Opening {
            policy.retain(|(mv, _)| *mv != Move::Pass);
            return self.draw_from(&policy);
        }
        let mv = if self.is_teachers() { self.draw_from(&policy) } else { self.search.choice() };
        let is_one_sided = value.expected_result().abs() > ONE_SIDED_RESULT;
        self.one_sided_moves = if is_one_sided { self.one_sided_moves + 1 } else { 0 };
        if self.move_kind == MoveKind::Full {
            let features = batch.features(&self.game);
            self.rows.push(match &self.lesson {
                Some(lesson) => Row::taught(&self.game, features, &lesson.opinion, mv),
                None => Row::new(&self.game, features, &policy, value, mv),
            });
        }
        mv
    }

    fn draw_from(&mut self, policy: &[(Move, f32)]) -> Move {
        policy.choose_weighted(&mut self.rng, |(_, share)| *share).map_or(Move::Pass, |(mv, _)| *mv)
    }

    pub fn answer(&mut self, leaf: Leaf, evaluation: &Evaluation) {
        self.evaluations += 1;
        self.take_in(leaf, evaluation);
    }

    fn take_in(&mut self, leaf: Leaf, evaluation: &Evaluation) {
        if let Some(lesson) = &mut self.lesson {
            lesson.opinion.clone_from(evaluation);
        }
        self.search.answer(leaf, evaluation);
    }

    /// Gives the game's rows their targets.
    pub fn finish(self, outcome: Outcome) -> FinishedGame {
        let mut episode = Episode::new(self.id, self.generation, &self.game, outcome, self.rows);
        if let Some(lesson) = self.lesson {
            episode.credit(lesson.teacher);
        }
        FinishedGame { id: self.id, episode, game: self.game, evaluations: self.evaluations }
    }
}

/// Draws a new game's first position and komi, and the number of its opening moves.
fn draw_start(job: &SelfPlayJob, rng: &mut impl Rng) -> (Game, usize) {
    let settings = &job.settings;
    let has_wide_komi = rng.random::<f32>() < settings.wide_komi_share;
    let komi_spread = settings.komi_spread * if has_wide_komi { WIDE_KOMI_FACTOR } else { 1.0 };

    let position = job.positions.draw(rng);
    let opening_share = if position.is_some() { 0.0 } else { settings.opening_share };
    let mut game = position.unwrap_or_else(|| draw_new_game(job, rng));
    let komi = game.setup().komi.points() + komi_spread * rng.sample::<f32, _>(StandardNormal);
    game.set_komi(Komi::nearest(komi.into()));

    // The opening's length is exponentially distributed, and fills at most half of the board.
    let area = game.size().area() as f32;
    let opening_moves = (opening_share * area * rng.sample::<f32, _>(Exp1)).min(area / 2.0);
    (game, opening_moves as usize)
}

/// Draws a game of the job's mix, which may have a random start.
fn draw_new_game(job: &SelfPlayJob, rng: &mut impl Rng) -> Game {
    let setup = job.mix.draw(job.setup, rng);
    let share = job.settings.random_start_share;
    if share > 0.0 && rng.random::<f32>() < share {
        let moves = rng.random_range(1..=MAX_RANDOM_START_MOVES);
        return random_opening(setup, moves, rng);
    }
    Game::new(setup)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use kosumi_rules::{Rules, Setup};

    use super::*;

    #[test]
    fn a_share_of_the_games_has_a_random_start_of_one_to_six_moves() {
        let starts = |random_start_share| -> Vec<usize> {
            let settings = SelfPlaySettings { random_start_share, ..Default::default() };
            let job = SelfPlayJob::new(Setup::new(Size::NINE, Rules::CHINESE), settings, 0, 1);
            let turns = (0..400).map(|number| ActiveGame::new(&job, number).game.turn());
            turns.filter(|&turn| turn > 0).collect()
        };
        assert!(starts(0.0).is_empty());
        let lengths = starts(0.25);
        assert!((75..=125).contains(&lengths.len()), "{}", lengths.len());
        assert!(BTreeSet::from_iter(lengths).into_iter().eq(1..=6));
    }
}
