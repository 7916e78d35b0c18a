//! One search: down to a leaf, out for an evaluation, and back up.

use kosumi_net::{Evaluation, Query, Value};
use kosumi_rules::{Color, Game, Move, PointSet, Size};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::gumbel::Halving;
use crate::scope::{MoveSet, Scope};
use crate::settings::{SearchMethod, SearchSettings};
use crate::tree::{Edge, Finding, LinkId, NodeId, ROOT, Tree};
use crate::utility::Utility;
use crate::{agreement, puct};

/// The most visits in one step, of those that need no evaluation. The limit lets the caller look at
/// the clock when the rules answer every visit.
const MAX_VISITS_PER_STEP: usize = 2000;
/// The most that a visit counts for, where the network is sure or the game is over.
const MAX_WEIGHT: f32 = 8.0;
/// An odd number with well-mixed bits, which spreads the turn over a node's key.
const TURN_MULTIPLIER: u64 = 0x9e37_79b9_7f4a_7c15;

/// A position that waits for its evaluation.
#[derive(Debug, PartialEq, Eq)]
pub struct Leaf {
    /// The links from the root to the position.
    path: Vec<LinkId>,
    /// Whether the game ends there if the evaluation leaves nothing to dispute.
    may_be_agreed: bool,
}

/// What a search needs next.
#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    /// It needs an evaluation of the position that the game has been brought to.
    Evaluate(Leaf),
    /// It needs another step, after any answers that it has already asked for.
    Wait,
    /// It needs nothing more, since its visits are spent.
    Done,
}

/// A search tree and the plan for growing it.
#[derive(Debug)]
pub struct Search {
    pub(crate) settings: SearchSettings,
    pub(crate) tree: Tree,
    pub(crate) utility: Utility,
    pub(crate) halving: Halving,
    pub(crate) rng: Xoshiro256PlusPlus,
    size: Size,
    /// The number of moves in the game at the root.
    root_turn: usize,
    /// All that White gets besides the board at the root, in points.
    komi: f32,
    /// The visits at which the search is done.
    budget: u32,
    /// Points that are settled for good, where the root never plays.
    settled: PointSet,
    scope: Scope,
    /// See [`Search::set_wide_root_noise`].
    wide_root_noise: f32,
    /// Whether visits count by the errors that the network expects, which takes a network that can tell.
    weighs_by_error: bool,
    /// The last path that was backed up. The next visit reuses its memory.
    spare_path: Vec<LinkId>,
}

impl Search {
    /// A search that has yet to [`start`](Search::start). `seed` fixes its noise.
    pub fn new(settings: SearchSettings, seed: u64) -> Search {
        let mut tree = Tree::default();
        tree.reset(Color::Black);
        Search {
            settings,
            tree,
            utility: Utility::default(),
            halving: Halving::default(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            size: Size::NINE,
            root_turn: 0,
            komi: 0.0,
            budget: 0,
            settled: PointSet::EMPTY,
            scope: Scope::default(),
            wide_root_noise: 0.0,
            weighs_by_error: false,
            spare_path: Vec::new(),
        }
    }

    /// Changes its constants. New ones need a new [`start`](Search::start).
    pub fn set_settings(&mut self, settings: SearchSettings) {
        self.settings = settings;
    }

    /// Switches the root's exploration on or off, from the next search.
    pub fn set_noise(&mut self, noise: bool) {
        self.settings.noise = noise;
    }

    /// Makes a PUCT root spread its visits over more moves, at some cost in strength. With 0 it does
    /// not, 0.04 suits a study of the position, and 1 tries nearly every move.
    pub fn set_wide_root_noise(&mut self, noise: f32) {
        self.wide_root_noise = noise;
    }

    /// Chooses the lines that it may follow. A new scope needs a new [`start`](Search::start).
    pub fn set_scope(&mut self, scope: &Scope) {
        self.scope.clone_from(scope);
    }

    /// Begins afresh at the present position of `game`. The root's own evaluation is one of the
    /// `visits`, so a single visit plays straight from the policy.
    pub fn start(&mut self, game: &Game, visits: u32) {
        self.tree.reset(game.to_move());
        self.set_root(game, visits);
    }

    /// Lets a PUCT search go on from where it is, up to `visits` in all.
    pub fn extend(&mut self, visits: u32) {
        self.budget = visits.max(1);
    }

    /// As [`Search::start`], for a `game` that has only moved on since the last search. A PUCT
    /// search without noise keeps what it knew of the new position, and counts it in `visits`.
    pub fn advance(&mut self, game: &Game, visits: u32) {
        let Some(node) = self.reusable_node(game) else {
            return self.start(game, visits);
        };
        self.set_root(game, visits);
        let expected_score = self.tree.node(node).estimate.value.score;
        self.utility = Utility::new(&self.settings, self.size, game.to_move(), expected_score);
        self.tree = self.tree.subtree(node, &self.utility);

        // The root's untried edges are taken in order, so those on settled points must come last.
        let tried = usize::from(self.tree.node(ROOT).tried);
        let settled = self.settled;
        let rank = |edge: &Edge| if is_on(edge.mv, settled) { -1.0 } else { edge.prior };
        self.tree.edges_mut(ROOT)[tried..].sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    }

    /// The node of the present position of `game`, if the tree has one that can become the root.
    fn reusable_node(&self, game: &Game) -> Option<NodeId> {
        let mut id = ROOT;
        for (_, mv) in game.moves().skip(self.root_turn) {
            id = self.tree.branches(id).find(|branch| branch.edge.mv == mv)?.link.child;
        }
        let node = self.tree.node(id);
        // A node that was found by another line may have had other moves barred by the ko rule.
        let is_same_position = node.key.is_some() && node.key == self.transposition_key(game);
        (!self.is_restricted() && node.is_expanded() && is_same_position).then_some(id)
    }

    fn is_restricted(&self) -> bool {
        !self.scope.restrictions.is_empty()
    }

    fn set_root(&mut self, game: &Game, visits: u32) {
        self.size = game.size();
        self.root_turn = game.turn();
        self.budget = visits.max(1);
        self.komi = game.effective_komi();
        self.settled = game.areas().settled();
    }

    /// Takes the next step. `game` must be the root's, give or take the moves of earlier steps; it
    /// is left at the leaf to evaluate, or else at the root.
    pub fn next(&mut self, game: &mut Game) -> Step {
        for _ in 0..MAX_VISITS_PER_STEP {
            game.rewind_to(self.root_turn);
            let root = self.tree.node(ROOT);
            let is_spent = root.visits + root.in_flight >= self.budget || self.is_move_forced();
            // Sequential halving needs the result of each visit before it chooses the next.
            if root.in_flight > 0 && (is_spent || self.settings.method == SearchMethod::Gumbel) {
                return Step::Wait;
            }
            if is_spent {
                return Step::Done;
            }
            let mut path = std::mem::take(&mut self.spare_path);
            self.descend(game, &mut path);
            let node = *self.tree.node(self.tree.end_of(&path));
            if node.visits == 0 && node.in_flight > 0 {
                // An earlier visit already waits for the evaluation of this position.
                self.spare_path = path;
                break;
            }
            self.tree.reserve(&path);
            let is_below_root = !path.is_empty();
            let result = if node.visits > 0 {
                // The visit passes on what is already known there.
                None
            } else if let Some(outcome) = game.outcome().filter(|_| is_below_root) {
                Some(self.certain(Value::of_outcome(outcome, node.mover)))
            } else {
                let may_be_agreed = self.scope.resumes && is_below_root && agreement::is_due(game);
                return Step::Evaluate(Leaf { path, may_be_agreed });
            };
            self.tree.back_up(&path, result, &self.utility);
            self.spare_path = path;
        }
        game.rewind_to(self.root_turn);
        Step::Wait
    }

    /// Whether the root has only one move, and has visited it. A restricted search goes on even so,
    /// since its caller wants to know about that move.
    fn is_move_forced(&self) -> bool {
        let second_move = self.tree.edges(ROOT).iter().filter(|edge| self.allows(edge)).nth(1);
        second_move.is_none() && !self.is_restricted() && self.tree.node(ROOT).visits > 1
    }

    /// Goes down to a new position, a finished one, or one that other lines have searched more.
    fn descend(&mut self, game: &mut Game, path: &mut Vec<LinkId>) {
        path.clear();
        let mut node = ROOT;
        while self.tree.node(node).is_expanded() {
            let index = self.select(node);
            // A move onto a stone lifts a ko block, which another line to this node may have had.
            let mv = self.tree.edges(node)[index].mv;
            if mv.point().is_none_or(|point| game.board().get(point).is_none()) {
                game.play_unchecked(mv);
            } else if game.play(mv).is_err() {
                return;
            }
            if self.scope.resumes && game.awaits_agreement() {
                game.resume();
            }
            let is_new = index == usize::from(self.tree.node(node).tried);
            let key = if is_new { self.transposition_key(game) } else { None };
            let link_id = self.tree.follow(node, index, key);
            path.push(link_id);
            let link = self.tree.link(link_id);
            node = link.child;
            let is_known_from_other_lines =
                link.visits + link.in_flight < self.tree.node(node).visits;
            if is_known_from_other_lines || game.ending().is_some() {
                return;
            }
        }
    }

    /// The index of the edge that a visit follows from `node`.
    fn select(&mut self, node: NodeId) -> usize {
        if node != ROOT {
            return puct::select(&self.tree, node, &self.settings, |_| true);
        }
        if self.settings.method == SearchMethod::Gumbel {
            return self.halving.select(&self.tree, &self.settings);
        }
        let settled = self.settled;
        let allowed = |edge: &Edge| !is_on(edge.mv, settled);
        let noise = self.wide_root_noise;
        if noise > 0.0 {
            puct::select_widely(&self.tree, &self.settings, allowed, noise, &mut self.rng)
        } else {
            puct::select(&self.tree, ROOT, &self.settings, allowed)
        }
    }

    /// The key by which lines that reach the present position of `game` share its node. A search
    /// that explores shares no nodes. The turn is a part of the key, so no line can come back to
    /// a node of its own.
    fn transposition_key(&self, game: &Game) -> Option<u64> {
        let shares = self.settings.method == SearchMethod::Puct && !self.settings.noise;
        let turn = (game.turn() as u64).wrapping_mul(TURN_MULTIPLIER);
        (shares && game.ending().is_none()).then(|| Query::new(game).key() ^ turn)
    }

    /// Gives the search the `evaluation` that it asked for.
    pub fn answer(&mut self, Leaf { path, may_be_agreed }: Leaf, evaluation: &Evaluation) {
        let leaf = self.tree.end_of(&path);
        let mover = self.tree.node(leaf).mover;
        let agreed_result = if may_be_agreed {
            agreement::count(&evaluation.ownership, mover, self.komi)
        } else {
            None
        };
        if agreed_result.is_none() {
            self.expand(leaf, path.len(), evaluation);
        }
        let found = match agreed_result {
            Some(result) => self.certain(result),
            None => self.estimated(evaluation),
        };
        self.tree.back_up(&path, Some(found), &self.utility);
        self.spare_path = path;
    }

    /// The finding of a game that is over, with this `result`.
    fn certain(&self, result: Value) -> Finding {
        Finding { value: result, score_spread: 0.0, weight: self.weight_for(0.0) }
    }

    /// The finding of a position with this `evaluation`.
    fn estimated(&self, evaluation: &Evaluation) -> Finding {
        let error = self.utility.error(evaluation.uncertainty.unwrap_or_default());
        let score_spread = evaluation.score_spread();
        Finding { value: evaluation.value, score_spread, weight: self.weight_for(error) }
    }

    /// What a visit counts for, if its utility has this `error`.
    fn weight_for(&self, error: f32) -> f32 {
        if !self.weighs_by_error {
            return 1.0;
        }
        (error / self.settings.usual_error + MAX_WEIGHT.recip()).recip()
    }

    /// Gives its moves to a `leaf` that lies `depth` moves below the root.
    fn expand(&mut self, leaf: NodeId, depth: usize, evaluation: &Evaluation) {
        if leaf == ROOT {
            return self.expand_root(evaluation);
        }
        if self.is_restricted() {
            let barred = self.scope.barred(self.tree.node(leaf).mover, depth, self.size);
            self.expand_without(leaf, evaluation, barred);
        } else if self.settings.optimism
            && let Some(policy) = evaluation.optimistic_policy()
        {
            self.tree.expand(leaf, policy);
        } else {
            self.tree.expand(leaf, evaluation.policy.iter().copied());
        }
        puct::temper(self.tree.edges_mut(leaf), self.settings.policy_temperature);
    }

    fn expand_root(&mut self, evaluation: &Evaluation) {
        let mover = self.tree.node(ROOT).mover;
        self.utility = Utility::new(&self.settings, self.size, mover, evaluation.value.score);
        self.weighs_by_error = self.settings.usual_error > 0.0 && evaluation.uncertainty.is_some();
        let mut barred = self.scope.barred(mover, 0, self.size);
        barred.points |= self.settled;
        self.expand_without(ROOT, evaluation, barred);
        let settings = &self.settings;
        let edges = self.tree.edges_mut(ROOT);
        if settings.method == SearchMethod::Gumbel {
            return self.halving.begin(edges, self.budget - 1, settings, &mut self.rng);
        }
        puct::temper(edges, settings.policy_temperature);
        if settings.noise {
            puct::add_noise(edges, &mut self.rng);
        }
        edges.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    }

    /// Gives a node the moves that are not `barred`, with the whole policy shared among them.
    fn expand_without(&mut self, node: NodeId, evaluation: &Evaluation, barred: MoveSet) {
        let moves = evaluation.policy.iter().filter(|&&(mv, _)| !barred.contains(mv));
        let total = moves.clone().map(|(_, prior)| prior).sum::<f32>().max(f32::MIN_POSITIVE);
        let forced_pass = moves.clone().next().is_none().then_some((Move::Pass, 1.0));
        self.tree.expand(node, moves.map(|&(mv, prior)| (mv, prior / total)).chain(forced_pass));
    }

    /// Whether the root may play this `edge`, which it may not on a settled point.
    pub(crate) fn allows(&self, edge: &Edge) -> bool {
        !is_on(edge.mv, self.settled)
    }

    /// Whether every point of the root's board is settled, so that nothing is left to play for.
    pub fn is_settled(&self) -> bool {
        self.settled.len() == self.size.area()
    }

    /// The completed visits, with those that were kept from earlier searches.
    pub fn visits(&self) -> u32 {
        self.tree.node(ROOT).visits
    }

    /// The visits at which the search is done.
    pub fn budget(&self) -> u32 {
        self.budget
    }

    /// The memory that the tree fills, in bytes.
    pub fn bytes(&self) -> usize {
        self.tree.bytes()
    }
}

fn is_on(mv: Move, points: PointSet) -> bool {
    mv.point().is_some_and(|point| points.contains(point))
}
