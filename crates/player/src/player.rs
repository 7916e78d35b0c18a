//! A network that plays: any number of threads on one tree, which is kept from move to move.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use kosumi_net::{Evaluation, Network, Query, evaluate};
use kosumi_rules::{Game, Move, Symmetry};
use kosumi_search::{Candidate, Leaf, Search, Settings, Step};

use crate::cache::lock;
use crate::{Batch, Cache};

/// A search stops when its tree fills this much memory.
const MAX_TREE_BYTES: usize = 1 << 30;

/// How a [`Player`] is built.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The search's constants.
    pub settings: Settings,
    /// Threads on the tree. With one, the same seed gives the same moves.
    pub threads: usize,
    /// Fixes the symmetries and any noise.
    pub seed: u64,
    /// The size of the evaluation cache.
    pub cache_entries: usize,
}

impl Options {
    /// For match play.
    pub fn new(threads: usize, seed: u64) -> Options {
        Options { settings: Settings::MATCH, threads, seed, cache_entries: 1 << 15 }
    }
}

/// When a search ends: at whichever bound comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limit {
    /// Visits to the root, those kept from earlier searches included.
    pub visits: u32,
    /// Time to think.
    pub time: Option<Duration>,
}

impl Limit {
    /// By visits alone.
    pub fn visits(visits: u32) -> Limit {
        Limit { visits, time: None }
    }

    /// By time alone.
    pub fn time(time: Duration) -> Limit {
        Limit { visits: u32::MAX, time: Some(time) }
    }

    /// These visits, in no more than `time`.
    pub fn within(self, time: Duration) -> Limit {
        Limit { time: Some(self.time.map_or(time, |own| own.min(time))), ..self }
    }
}

/// A network with a search.
pub struct Player {
    search: Mutex<Search>,
    /// One for each thread.
    batches: Vec<Batch<Leaf>>,
    cache: Cache,
    /// The game at the root of the tree.
    root: Option<Game>,
}

impl Player {
    /// A player of `network`.
    pub fn new(network: &dyn Network, options: Options) -> Player {
        let cache = Cache::new(options.cache_entries);
        let batch = |thread| Batch::new(network, cache.clone(), options.seed.wrapping_add(thread));
        let batches = (1..=options.threads.max(1) as u64).map(batch).collect();
        Player {
            search: Mutex::new(Search::new(options.settings, options.seed)),
            batches,
            cache,
            root: None,
        }
    }

    /// Searches the present position of `game` and returns the best move.
    pub fn choose(&mut self, game: &Game, limit: Limit) -> Move {
        let deadline = limit.time.and_then(|time| Instant::now().checked_add(time));
        // Where people would agree on dead stones, the search foresees the same by cleaning up.
        let mut game = game.clone();
        game.set_cleanup_phases(true);
        if self.root.take().is_some_and(|root| leads_to(root, &game)) {
            lock(&self.search).advance(&game, limit.visits);
        } else {
            lock(&self.search).start(&game, limit.visits);
        }

        let job = Job { search: &self.search, game: &game, deadline, threads: self.batches.len() };
        let (own, others) = self.batches.split_first_mut().expect("there is a thread");
        std::thread::scope(|scope| {
            for batch in others {
                scope.spawn(|| job.work(batch));
            }
            job.work(own);
        });
        self.root = Some(game);
        lock(&self.search).choice()
    }

    /// The moves that the last search looked at, best first.
    pub fn candidates(&self) -> Vec<Candidate> {
        lock(&self.search).candidates()
    }

    /// The visits in the last search's tree.
    pub fn visits(&self) -> u32 {
        lock(&self.search).visits()
    }

    /// The positions that the network has evaluated for searches.
    pub fn evaluations(&self) -> u64 {
        self.batches.iter().map(Batch::evaluations).sum()
    }

    /// The network's own view of a position, ownership included, with no search and no cache.
    pub fn evaluate(&mut self, game: &Game, symmetry: Symmetry) -> Evaluation {
        evaluate(self.batches[0].evaluator(), game, symmetry)
    }

    /// Drops the tree and the cache.
    pub fn forget(&mut self) {
        self.root = None;
        self.cache.clear();
    }
}

/// Whether `game` is `root` with more moves played in turn, and nothing else changed.
fn leads_to(mut root: Game, game: &Game) -> bool {
    root.setup() == game.setup()
        && root.moves().eq(game.moves().take(root.turn()))
        && game
            .moves()
            .skip(root.turn())
            .all(|(color, mv)| color == root.to_move() && root.play(mv).is_ok())
        && Query::new(&root).key() == Query::new(game).key()
}

struct Job<'a> {
    search: &'a Mutex<Search>,
    game: &'a Game,
    deadline: Option<Instant>,
    threads: usize,
}

impl Job<'_> {
    /// The tree is locked only to descend and to back up, a hundredth of a visit's time.
    fn work(&self, batch: &mut Batch<Leaf>) {
        let (mut game, largest) = (self.game.clone(), Batch::best_len(self.game.size()));
        loop {
            let (visits, bytes) = {
                let search = lock(self.search);
                (search.visits() as usize, search.bytes())
            };
            let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if visits > 0 && (is_late || bytes > MAX_TREE_BYTES) {
                return;
            }
            // Leaves in flight are chosen blind to each other, so they stay a small part of the tree.
            let wanted = (visits / (4 * self.threads)).clamp(1, largest);
            let mut is_done = false;
            for _ in 0..4 * wanted {
                let step = lock(self.search).next(&mut game);
                let Step::Evaluate(leaf) = step else {
                    is_done = step == Step::Done;
                    break;
                };
                if let Some((leaf, evaluation)) = batch.request(&game, leaf) {
                    lock(self.search).answer(leaf, evaluation);
                } else if batch.waiting() == wanted {
                    break;
                }
            }
            match batch.waiting() {
                0 if is_done => return,
                0 => std::thread::yield_now(),
                _ => batch.flush(|leaf, evaluation| lock(self.search).answer(leaf, evaluation)),
            }
        }
    }
}
