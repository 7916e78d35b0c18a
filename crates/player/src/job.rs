//! The loop that each thread of a search runs.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_net::Evaluation;
use kosumi_rules::{Color, Game};
use kosumi_search::{Leaf, Search, Step};

use crate::analysis::Details;
use crate::batch::Batch;
use crate::cache::lock;

/// A round tries this many descents for each position that it wants, since the cache answers some.
const DESCENTS_PER_POSITION: usize = 4;
/// There is at most one leaf in flight for every so many visits that the tree has.
const VISITS_PER_LEAF_IN_FLIGHT: usize = 4;
/// A search of up to this many visits evaluates one leaf at a time on each thread.
const SEQUENTIAL_BUDGET: usize = 100;
/// There is at most one leaf in flight for every so many visits of the budget beyond those.
const BUDGET_PER_LEAF_IN_FLIGHT: usize = 12;

/// A leaf that waits for the network.
pub(crate) struct PendingLeaf {
    leaf: Leaf,
    /// The index of the root's move above the leaf, if details are gathered.
    root_move: Option<usize>,
    /// The side to move at the leaf.
    mover: Color,
}

/// What the threads of one search share.
pub(crate) struct Job<'a> {
    pub search: &'a Mutex<Search>,
    pub details: Option<&'a Mutex<Details>>,
    pub game: &'a Game,
    pub white_advantage: f32,
    pub threads: usize,
    pub tree_bytes: usize,
    pub is_stopped: AtomicBool,
}

impl Job<'_> {
    /// Searches until there is nothing left to do, which it then reports, or until any thread's
    /// `must_stop` says so. The tree is locked only to descend and to back up, a hundredth of a
    /// visit's time.
    pub fn work(
        &self,
        batch: &mut Batch<PendingLeaf>,
        mut must_stop: impl FnMut() -> bool,
    ) -> bool {
        let mut game = self.game.clone();
        batch.set_ownership(self.details.is_some());
        batch.set_white_advantage(self.white_advantage);
        loop {
            let (visits, budget, bytes) = {
                let search = lock(self.search);
                (search.visits() as usize, search.budget() as usize, search.bytes())
            };
            if visits > 0 && bytes > self.tree_bytes {
                return true;
            }
            if visits > 0 && (self.is_stopped.load(Ordering::Relaxed) || must_stop()) {
                self.is_stopped.store(true, Ordering::Relaxed);
                return false;
            }
            let largest = batch.wanted_for_tree(self.game.size(), self.threads, visits);
            let wanted = (most_in_flight(visits, budget) / self.threads).clamp(1, largest);
            let mut is_done = false;
            for _ in 0..DESCENTS_PER_POSITION * wanted {
                let step = lock(self.search).next(&mut game);
                let Step::Evaluate(leaf) = step else {
                    is_done = step == Step::Done;
                    break;
                };
                if let Some((pending, evaluation)) = batch.request(&game, self.pending(leaf, &game))
                {
                    self.answer(pending, evaluation);
                } else if batch.waiting() == wanted {
                    break;
                }
            }
            match batch.waiting() {
                0 if is_done => return true,
                0 => std::thread::yield_now(),
                _ => batch.flush(|pending, evaluation| self.answer(pending, evaluation)),
            }
        }
    }

    fn pending(&self, leaf: Leaf, game: &Game) -> PendingLeaf {
        let first = self.details.and_then(|_| game.moves().nth(self.game.turn()));
        let root_move = first.map(|(_, mv)| game.size().move_index(mv));
        PendingLeaf { leaf, root_move, mover: game.to_move() }
    }

    fn answer(&self, pending: PendingLeaf, evaluation: &Evaluation) {
        lock(self.search).answer(pending.leaf, evaluation);
        if let Some((details, root_move)) = self.details.zip(pending.root_move) {
            lock(details).add(root_move, pending.mover, evaluation);
        }
    }
}

/// Leaves in flight are chosen blind to each other, so they stay a small part of the tree as it is,
/// and of the tree to come.
fn most_in_flight(visits: usize, budget: usize) -> usize {
    let by_budget = budget.saturating_sub(SEQUENTIAL_BUDGET) / BUDGET_PER_LEAF_IN_FLIGHT;
    (visits / VISITS_PER_LEAF_IN_FLIGHT).min(by_budget)
}
