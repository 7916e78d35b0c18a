//! A network that plays: any number of threads on one tree, which is kept from move to move.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use kosumi_net::{Evaluation, Network, Query, Value, evaluate};
use kosumi_rules::{Game, Move, Symmetry};
use kosumi_search::{Candidate, Search, Settings};

use crate::analysis::Details;
use crate::cache::lock;
use crate::job::{Job, Ticket};
use crate::{Analysis, Batch, Cache};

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
    /// A search stops when its tree fills this much memory. Moving on copies a part of it.
    pub tree_bytes: usize,
}

impl Options {
    /// For match play.
    pub fn new(threads: usize, seed: u64) -> Options {
        Options {
            settings: Settings::MATCH,
            threads,
            seed,
            cache_entries: 1 << 15,
            tree_bytes: 500 << 20,
        }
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

/// What a search is asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Request {
    /// When it ends.
    pub limit: Limit,
    /// Moves that the root leaves alone.
    pub barred: Vec<Move>,
    /// Whether it gathers what an [`Analysis`] forecasts, which is otherwise the network's glance.
    pub detailed: bool,
}

impl Request {
    /// For the best of all moves.
    pub fn new(limit: Limit) -> Request {
        Request { limit, barred: Vec::new(), detailed: false }
    }
}

/// A network with a search.
pub struct Player {
    search: Mutex<Search>,
    details: Mutex<Details>,
    /// One for each thread.
    batches: Vec<Batch<Ticket>>,
    cache: Cache,
    tree_bytes: usize,
    root: Option<Root>,
}

/// What the tree is about.
struct Root {
    game: Game,
    barred: Vec<Move>,
    /// The network's full view of it, once an analysis has needed that.
    evaluation: Option<Evaluation>,
}

impl Player {
    /// A player of `network`.
    pub fn new(network: &dyn Network, options: Options) -> Player {
        Player::with_cache(network, options, Cache::new(options.cache_entries))
    }

    /// So many `players`, each with a tree of its own, that share one cache.
    pub fn team(network: &dyn Network, options: Options, players: usize) -> Vec<Player> {
        let cache = Cache::new(options.cache_entries);
        (0..players).map(|_| Player::with_cache(network, options, cache.clone())).collect()
    }

    fn with_cache(network: &dyn Network, options: Options, cache: Cache) -> Player {
        let batch = |thread| Batch::new(network, cache.clone(), options.seed.wrapping_add(thread));
        Player {
            search: Mutex::new(Search::new(options.settings, options.seed)),
            details: Mutex::default(),
            batches: (1..=options.threads.max(1) as u64).map(batch).collect(),
            cache,
            tree_bytes: options.tree_bytes,
            root: None,
        }
    }

    /// Searches the present position of `game` and returns the best move.
    pub fn choose(&mut self, game: &Game, limit: Limit) -> Move {
        self.search(game, &Request::new(limit), || false);
        self.choice()
    }

    /// Searches the present position of `game`, going on from what earlier searches found. It stops
    /// early if `must_stop` says so, which is asked after every batch. Returns whether it has spent
    /// its visits or its memory, so that more time would not help.
    pub fn search(
        &mut self,
        game: &Game,
        request: &Request,
        mut must_stop: impl FnMut() -> bool,
    ) -> bool {
        let deadline = request.limit.time.and_then(|time| Instant::now().checked_add(time));
        let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
        // Where people would agree on dead stones, the search foresees the same by cleaning up.
        let mut game = game.clone();
        game.set_cleanup_phases(true);
        self.aim_at(&game, request);

        let job = Job {
            search: &self.search,
            details: request.detailed.then_some(&self.details),
            game: &game,
            threads: self.batches.len(),
            tree_bytes: self.tree_bytes,
            is_stopped: false.into(),
        };
        let (own, others) = self.batches.split_first_mut().expect("there is a thread");
        std::thread::scope(|scope| {
            for batch in others {
                scope.spawn(|| job.work(batch, is_late));
            }
            job.work(own, || is_late() || must_stop())
        })
    }

    fn aim_at(&mut self, game: &Game, Request { limit, barred, .. }: &Request) {
        let mut search = lock(&self.search);
        let kept = |root: &&Root| root.barred == *barred && leads_to(root.game.clone(), game);
        match self.root.as_ref().filter(kept) {
            Some(root) if root.game.turn() == game.turn() => return search.extend(limit.visits),
            Some(_) if barred.is_empty() => search.advance(game, limit.visits),
            _ => search.start_without(game, limit.visits, barred),
        }
        *lock(&self.details) = Details::default();
        self.root = Some(Root { game: game.clone(), barred: barred.clone(), evaluation: None });
    }

    /// The last search's best move.
    pub fn choice(&mut self) -> Move {
        lock(&self.search).choice()
    }

    /// All that the last search found, unless it has been forgotten.
    pub fn analysis(&mut self) -> Option<Analysis> {
        let Root { game, evaluation, .. } = self.root.as_mut()?;
        let own = evaluation
            .get_or_insert_with(|| evaluate(self.batches[0].evaluator(), game, Symmetry::IDENTITY));
        Some(lock(&self.details).analysis(&lock(&self.search), game.size(), game.to_move(), own))
    }

    /// The moves that the last search looked at, best first.
    pub fn candidates(&self) -> Vec<Candidate> {
        lock(&self.search).candidates()
    }

    /// The outlook after the best of those, or else before any move.
    pub fn outlook(&self) -> Value {
        self.candidates().first().map_or_else(|| lock(&self.search).value(), |best| best.value)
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

    /// Makes the next search begin afresh, but for the cache.
    pub fn drop_tree(&mut self) {
        self.root = None;
    }

    /// Drops the tree and the cache.
    pub fn forget(&mut self) {
        self.drop_tree();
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
