//! What a search has found. Nothing here may be asked before the root has its evaluation, and
//! every number takes the view of the root's mover.

use kosumi_net::Value;
use kosumi_rules::Move;
use rand::seq::IndexedRandom;

use crate::search::Search;
use crate::settings::SearchMethod;
use crate::tree::{Branch, Edge, ROOT, best_index};
use crate::{gumbel, puct};

/// How many standard errors a move's lower bound lies below its mean utility.
const STANDARD_ERRORS: f32 = 5.0;
/// A move can be chosen for its lower bound only if it has this share of the top move's weight.
const MIN_WEIGHT_SHARE: f32 = 0.15;

/// A move that the root has searched.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// The move.
    pub mv: Move,
    /// The visits that went through the move.
    pub visits: u32,
    /// What those visits count for together. A visit counts more where the network is surer.
    pub weight: f32,
    /// The probability that the network's policy gives the move.
    pub prior: f32,
    /// The mean value after the move, for the player who makes it.
    pub value: Value,
    /// The mean utility after the move, for that player.
    pub utility: f32,
    /// A lower confidence bound on the utility.
    pub lower_bound: f32,
    /// The line expected, starting with the move itself.
    pub line: Vec<Move>,
}

/// How much one move of a line was searched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Visits {
    /// The visits to the position after the move, by any line.
    pub position: u32,
    /// The visits that came to that position by this move.
    pub edge: u32,
}

impl Search {
    /// The move to play.
    pub fn choice(&mut self) -> Move {
        if self.settings.method == SearchMethod::Gumbel {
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
        if let Some(candidate) = chosen {
            return candidate.mv;
        }
        let likeliest = self.tree.edges(ROOT).iter().find(|edge| self.allows(edge));
        likeliest.map_or(Move::Pass, |edge| edge.mv)
    }

    /// The searched moves, by weight, except that the best lower bound among the well searched
    /// comes first.
    pub fn candidates(&self) -> Vec<Candidate> {
        let searched = self
            .tree
            .branches(ROOT)
            .zip(self.untempered_edges())
            .filter(|(branch, _)| self.allows(&branch.edge) && branch.link.visits > 0);
        let mut candidates: Vec<Candidate> = searched
            .map(|(branch, edge)| Candidate {
                mv: branch.edge.mv,
                visits: branch.link.visits,
                weight: branch.weight,
                prior: edge.prior,
                value: branch.estimate.value,
                utility: branch.estimate.utility,
                lower_bound: branch.estimate.utility - confidence_margin(&branch),
                line: self.principal_variation(branch),
            })
            .collect();
        candidates.sort_by(|a, b| {
            b.weight.total_cmp(&a.weight).then(b.lower_bound.total_cmp(&a.lower_bound))
        });
        let min_weight = candidates.first().map_or(0.0, |top| MIN_WEIGHT_SHARE * top.weight);
        let eligible = candidates.iter().take_while(|candidate| candidate.weight >= min_weight);
        if let Some(best) = best_index(eligible.map(|candidate| candidate.lower_bound)) {
            candidates[..=best].rotate_right(1);
        }
        candidates
    }

    /// The root's moves that have no visit, likeliest first. Each has the root's value, and a
    /// lower bound as if one visit had found that value.
    pub fn unsearched(&self) -> Vec<Candidate> {
        let root = self.tree.node(ROOT);
        let edges = &self.untempered_edges()[usize::from(root.tried)..];
        let candidate = |edge: &Edge| Candidate {
            mv: edge.mv,
            visits: 0,
            weight: 0.0,
            prior: edge.prior,
            value: root.estimate.value,
            utility: root.estimate.utility,
            lower_bound: root.estimate.utility - STANDARD_ERRORS,
            line: vec![edge.mv],
        };
        edges.iter().filter(|edge| self.allows(edge)).map(candidate).collect()
    }

    /// The root's edges, with the temperature taken out of their priors.
    fn untempered_edges(&self) -> Vec<Edge> {
        let mut edges = self.tree.edges(ROOT).to_vec();
        if self.settings.method == SearchMethod::Puct {
            puct::temper(&mut edges, self.settings.policy_temperature.recip());
        }
        edges
    }

    /// The visits of each move of a `line` from the root.
    pub fn visits_along(&self, line: &[Move]) -> Vec<Visits> {
        let mut node = Some(ROOT);
        let follow = |&mv: &Move| {
            let branch =
                node.and_then(|id| self.tree.branches(id).find(|branch| branch.edge.mv == mv));
            node = branch.map(|branch| branch.link.child);
            branch.map_or(Visits::default(), |Branch { link, .. }| Visits {
                position: self.tree.node(link.child).visits.max(link.visits),
                edge: link.visits,
            })
        };
        line.iter().map(follow).collect()
    }

    /// The line that begins with the branch `first` and then follows the most visits.
    fn principal_variation(&self, first: Branch) -> Vec<Move> {
        let next = |last: &Branch| {
            self.tree
                .branches(last.link.child)
                .min_by_key(|branch| std::cmp::Reverse(branch.link.visits))
        };
        std::iter::successors(Some(first), next).map(|branch| branch.edge.mv).collect()
    }

    /// The policy that the network should learn here, and the value of playing by that policy.
    pub fn improved_policy(&self) -> (Vec<(Move, f32)>, Value) {
        let edges = self.tree.edges(ROOT);
        let root = self.tree.node(ROOT);
        let policy = match self.settings.method {
            SearchMethod::Gumbel => gumbel::improved_policy(&self.tree, &self.settings),
            SearchMethod::Puct if root.tried == 0 => {
                self.untempered_edges().iter().map(|edge| edge.prior).collect()
            }
            SearchMethod::Puct => {
                let share = |visits: u32| visits as f32 / (root.visits - 1) as f32;
                let shares = self.tree.branches(ROOT).map(|branch| share(branch.link.visits));
                shares.chain(std::iter::repeat(0.0)).take(edges.len()).collect()
            }
        };
        let searched = self.tree.branches(ROOT).map(|branch| branch.estimate.value);
        // A move without a visit has the network's value of the root.
        let values = searched.chain(std::iter::repeat(root.own.value)).zip(&policy);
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

    /// The root's mean value over all visits.
    pub fn value(&self) -> Value {
        self.tree.node(ROOT).estimate.value
    }

    /// What all visits count for together.
    pub fn weight(&self) -> f32 {
        self.tree.node(ROOT).weight
    }

    /// The root's mean utility over all visits.
    pub fn utility(&self) -> f32 {
        self.tree.node(ROOT).estimate.utility
    }
}

/// How far a move's lower bound lies below its mean utility.
fn confidence_margin(branch: &Branch) -> f32 {
    let visits = branch.link.visits as f32;
    // A few visits say little of their own variance, so it starts high.
    let variance = branch.estimate.variance() + 1.0 / (visits * visits);
    STANDARD_ERRORS * (variance / visits).sqrt()
}
