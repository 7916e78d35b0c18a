//! What a search has found. All of it needs the root's evaluation, and takes the root mover's view.

use kosumi_net::Value;
use kosumi_rules::Move;
use rand::seq::IndexedRandom;

use crate::tree::{Branch, ROOT};
use crate::{Method, Search, gumbel};

/// A move that the root has searched.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The move.
    pub mv: Move,
    /// How often it was searched.
    pub visits: u32,
    /// The network's probability for it.
    pub prior: f32,
    /// The outlook after it.
    pub value: Value,
    /// Its mean utility.
    pub utility: f32,
    /// A pessimistic bound on that.
    pub lower_bound: f32,
    /// The line expected, starting with the move itself.
    pub line: Vec<Move>,
}

impl Search {
    /// The move to play.
    pub fn choice(&mut self) -> Move {
        if self.settings.method == Method::Gumbel {
            return self.halving.choice(&self.tree, &self.settings);
        }
        let candidates = self.candidates();
        let chosen = if self.settings.noise {
            candidates
                .choose_weighted(&mut self.rng, |candidate| u64::from(candidate.visits).pow(2))
                .ok()
        } else {
            candidates.first()
        };
        let unsearched =
            || self.tree.edges(ROOT).iter().find(|edge| self.allows(edge)).map(|edge| edge.mv);
        chosen.map(|candidate| candidate.mv).or_else(unsearched).unwrap_or(Move::Pass)
    }

    /// The searched moves, by visits, except that the best lower bound among the well searched
    /// comes first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let searched = self
            .tree
            .branches(ROOT)
            .filter(|tried| self.allows(&tried.edge) && tried.link.visits > 0);
        let mut candidates: Vec<Candidate> = searched
            .map(|tried| Candidate {
                mv: tried.edge.mv,
                visits: tried.link.visits,
                prior: tried.edge.prior,
                value: tried.estimate.value,
                utility: tried.estimate.utility,
                lower_bound: tried.estimate.utility - doubt(&tried),
                line: self.line(tried),
            })
            .collect();
        candidates
            .sort_by(|a, b| b.visits.cmp(&a.visits).then(b.lower_bound.total_cmp(&a.lower_bound)));
        let enough = candidates.first().map_or(0.0, |most| 0.15 * most.visits as f32);
        let bounds = candidates.iter().take_while(|candidate| candidate.visits as f32 >= enough);
        if let Some(best) = crate::tree::best_index(bounds.map(|candidate| candidate.lower_bound)) {
            candidates[..=best].rotate_right(1);
        }
        candidates
    }

    fn line(&self, first: Branch) -> Vec<Move> {
        let next = |last: &Branch| {
            self.tree
                .branches(last.link.child)
                .min_by_key(|tried| std::cmp::Reverse(tried.link.visits))
        };
        std::iter::successors(Some(first), next).map(|tried| tried.edge.mv).collect()
    }

    /// What the network should learn to play here, and the outlook if it did.
    pub fn improved_policy(&self) -> (Vec<(Move, f32)>, Value) {
        let (edges, root) = (self.tree.edges(ROOT), self.tree.node(ROOT));
        let policy = match self.settings.method {
            Method::Gumbel => gumbel::improved_policy(&self.tree, &self.settings),
            Method::Puct if root.tried == 0 => edges.iter().map(|edge| edge.prior).collect(),
            Method::Puct => {
                let share = |visits: u32| visits as f32 / (root.visits - 1) as f32;
                let tried = self.tree.branches(ROOT).map(|tried| share(tried.link.visits));
                tried.chain(std::iter::repeat(0.0)).take(edges.len()).collect()
            }
        };
        let searched = self.tree.branches(ROOT).map(|tried| tried.estimate.value);
        let values = searched.chain(std::iter::repeat(root.own)).zip(&policy);
        let mean =
            |part: fn(Value) -> f32| values.clone().map(|(value, share)| part(value) * share).sum();
        let value = Value {
            win: mean(|v| v.win),
            loss: mean(|v| v.loss),
            score: mean(|v| v.score),
            lead: mean(|v| v.lead),
        };
        (edges.iter().map(|edge| edge.mv).zip(policy).collect(), value)
    }

    /// The mean outlook over all visits.
    pub fn value(&self) -> Value {
        self.tree.node(ROOT).estimate.value
    }

    /// Their mean utility.
    pub fn utility(&self) -> f32 {
        self.tree.node(ROOT).estimate.utility
    }
}

/// Five standard errors. A few visits say little of their own variance, so it starts high.
fn doubt(tried: &Branch) -> f32 {
    let visits = tried.link.visits as f32;
    5.0 * ((tried.estimate.variance() + 1.0 / (visits * visits)) / visits).sqrt()
}
