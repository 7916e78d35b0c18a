//! A network that plays: any number of threads on one tree, which is kept from move to move.

use std::sync::Mutex;
use std::time::Instant;

use kosumi_net::{Evaluation, Network, Query, Value, evaluate};
use kosumi_rules::{Game, Move, Rules, Size, Symmetry};
use kosumi_search::{Candidate, Search, SearchSettings};

use crate::analysis::{Analysis, Details};
use crate::batch::Batch;
use crate::cache::{Cache, lock};
use crate::even_game::EvenGame;
use crate::job::{Job, PendingLeaf};
use crate::request::{Limit, Request};

const DEFAULT_CACHE_ENTRIES: usize = 1 << 15;
/// A short search needs no more cache than this many entries for each of its visits.
const CACHE_ENTRIES_PER_VISIT: u32 = 16;
const DEFAULT_TREE_BYTES: usize = 500 << 20;

/// How a [`Player`] is built.
#[derive(Clone, Copy, Debug)]
pub struct PlayerOptions {
    /// The number of threads on the tree. With one, the same seed gives the same moves.
    pub threads: usize,
    /// The seed fixes the symmetries and any noise.
    pub seed: u64,
    /// The number of evaluations that the cache holds.
    pub cache_entries: usize,
    /// A search stops when its tree fills this much memory. Moving on copies a part of it.
    pub tree_bytes: usize,
}

impl PlayerOptions {
    /// The options for match play.
    pub fn new(threads: usize, seed: u64) -> PlayerOptions {
        PlayerOptions {
            threads,
            seed,
            cache_entries: DEFAULT_CACHE_ENTRIES,
            tree_bytes: DEFAULT_TREE_BYTES,
        }
    }

    /// The same options, with no more cache than searches up to this `limit` need.
    pub fn with_cache_for(self, limit: Limit) -> PlayerOptions {
        let enough = limit.visits.saturating_mul(CACHE_ENTRIES_PER_VISIT) as usize;
        PlayerOptions { cache_entries: self.cache_entries.min(enough), ..self }
    }
}

/// A network with a search.
pub struct Player {
    progress: Progress,
    /// There is one batch for each thread.
    batches: Vec<Batch<PendingLeaf>>,
    cache: Cache,
    options: PlayerOptions,
    /// The board and the rules under which the network has shown that it can tell whose a point is.
    pub(crate) judges_well: Option<(Size, Rules)>,
}

/// A search as far as it has come. A player can set one aside, and take it up again later.
pub struct Progress {
    search: Mutex<Search>,
    details: Mutex<Details>,
    root: Option<Root>,
}

/// What the tree is about.
struct Root {
    game: Game,
    request: Request,
    /// What is searched in place of the game, if its komi is extreme.
    even: Option<EvenGame>,
    /// The network's full view of it, once an analysis has needed that.
    evaluation: Option<Evaluation>,
}

impl Root {
    fn searched_game(&self) -> &Game {
        self.even.as_ref().map_or(&self.game, |even| &even.game)
    }
}

impl Progress {
    fn new(options: &PlayerOptions) -> Progress {
        let search = Mutex::new(Search::new(SearchSettings::MATCH, options.seed));
        Progress { search, details: Mutex::default(), root: None }
    }

    /// The memory that its tree fills.
    pub fn bytes(&self) -> usize {
        lock(&self.search).bytes()
    }

    fn even_game(&self) -> Option<&EvenGame> {
        self.root.as_ref()?.even.as_ref()
    }
}

impl Player {
    /// A player of `network`.
    pub fn new(network: &dyn Network, options: PlayerOptions) -> Player {
        let cache = Cache::new(options.cache_entries);
        let batch = |thread| Batch::new(network, cache.clone(), options.seed.wrapping_add(thread));
        Player {
            progress: Progress::new(&options),
            batches: (1..=options.threads.max(1) as u64).map(batch).collect(),
            cache,
            options,
            judges_well: None,
        }
    }

    /// The threads that it has.
    pub fn threads(&self) -> usize {
        self.batches.len()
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
        self.prepare(game, request);

        let threads = request.threads.clamp(1, self.batches.len());
        let Progress { search, details, root } = &self.progress;
        let job = Job {
            search,
            details: request.detailed.then_some(details),
            game: root.as_ref().expect("the search was prepared").searched_game(),
            white_advantage: request.white_advantage,
            threads,
            tree_bytes: self.options.tree_bytes,
            is_stopped: false.into(),
        };
        let (own, others) = self.batches[..threads].split_first_mut().expect("there is a thread");
        std::thread::scope(|scope| {
            for batch in others {
                scope.spawn(|| job.work(batch, is_late));
            }
            job.work(own, || is_late() || must_stop())
        })
    }

    /// Brings the tree to the present position of `game`, as a search does first, so that
    /// [`Player::visits`] tells how many visits that search would inherit.
    pub fn prepare(&mut self, game: &Game, request: &Request) {
        // Where people would agree on dead stones, the search foresees the same by cleaning up.
        let mut game = game.clone();
        game.set_cleanup_phases(true);
        if request.scope.resumes && game.awaits_agreement() {
            game.resume();
        }

        let mut search = lock(&self.progress.search);
        search.set_wide_root_noise(request.wide_root_noise);
        let earlier = self.progress.root.as_ref().filter(|root| {
            root.request.shares_tree_with(request) && leads_to(root.game.clone(), &game)
        });
        if earlier.is_some_and(|root| root.game.turn() == game.turn()) {
            return search.extend(request.limit.visits);
        }
        let evaluator = self.batches[0].evaluator();
        let settings = SearchSettings::for_match(evaluator.is_self_taught(game.size()));
        let even = request.evens_komi.then(|| EvenGame::new(&game, evaluator)).flatten();
        let root = Root { game, request: request.clone(), even, evaluation: None };
        let searched = root.searched_game();
        search.set_scope(&request.scope);
        if earlier.is_some_and(|earlier| earlier.searched_game().setup() == searched.setup()) {
            search.advance(searched, request.limit.visits);
        } else {
            search.set_settings(settings);
            search.start(searched, request.limit.visits);
        }
        *lock(&self.progress.details) = Details::default();
        self.progress.root = Some(root);
    }

    /// Hands over the last search. The next begins afresh, but for the cache.
    pub fn set_aside(&mut self) -> Progress {
        std::mem::replace(&mut self.progress, Progress::new(&self.options))
    }

    /// Makes a search that was set aside the last one.
    pub fn take_up(&mut self, progress: Progress) {
        self.progress = progress;
    }

    /// Makes another search and `read`s its result, and leaves the last search as it was.
    pub(crate) fn search_aside<T>(
        &mut self,
        game: &Game,
        request: &Request,
        read: impl FnOnce(&mut Player) -> T,
    ) -> T {
        let progress = self.set_aside();
        self.search(game, request, || false);
        let result = read(self);
        self.take_up(progress);
        result
    }

    /// The last search's best move.
    pub fn choice(&mut self) -> Move {
        lock(&self.progress.search).choice()
    }

    /// All that the last search found, unless it has been forgotten.
    pub fn analysis(&mut self) -> Option<Analysis> {
        let root = self.progress.root.as_mut()?;
        if root.evaluation.is_none() {
            self.batches[0].set_white_advantage(root.request.white_advantage);
            root.evaluation = Some(self.batches[0].evaluate_alone(root.searched_game()));
        }
        let search = lock(&self.progress.search);
        let details = lock(&self.progress.details);
        let mut analysis = details.analysis(&search, &root.game, root.evaluation.as_ref()?);
        if let Some(even) = &root.even {
            even.restore_analysis(&mut analysis);
        }
        Some(analysis)
    }

    /// The moves that the last search looked at, best first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let mut candidates = lock(&self.progress.search).candidates();
        if let Some(even) = self.progress.even_game() {
            candidates.iter_mut().for_each(|candidate| even.restore_candidate(candidate));
        }
        candidates
    }

    /// The value for the side to move after the last search's best move, or else before any move.
    pub fn outlook(&self) -> Value {
        let search = lock(&self.progress.search);
        let value = search.candidates().first().map_or_else(|| search.value(), |best| best.value);
        self.progress.even_game().map_or(value, |even| even.restored(value))
    }

    /// The visits in the last search's tree.
    pub fn visits(&self) -> u32 {
        lock(&self.progress.search).visits()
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
        self.progress.root = None;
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
