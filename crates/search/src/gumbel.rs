//! The Gumbel root of Danihelka et al., "Policy improvement by planning with Gumbel" (2022).

use kosumi_rules::Move;
use rand::{Rng, RngExt};

use crate::Settings;
use crate::tree::{Branch, Edge, ROOT, Tree, best_index};

/// Sequential halving over sampled candidates, which are the root's first edges.
#[derive(Debug, Default)]
pub(crate) struct Halving {
    /// For each edge, its log prior plus its noise, which is drawn once and kept.
    draws: Vec<f32>,
    /// The candidates still in the running.
    alive: Vec<usize>,
    /// The simulations that each round shares among its candidates.
    per_round: u32,
    /// The visits that each should have when this round ends.
    goal: u32,
}

impl Halving {
    /// Samples the candidates without replacement, and moves them to the front of `edges`.
    pub fn begin(
        &mut self,
        edges: &mut [Edge],
        simulations: u32,
        settings: &Settings,
        rng: &mut impl Rng,
    ) {
        let mut noise = || -(-rng.random_range(f32::MIN_POSITIVE..1.0).ln()).ln();
        self.draws.clear();
        self.draws.extend(
            edges.iter().map(|edge| logit(edge) + if settings.noise { noise() } else { 0.0 }),
        );
        let candidates = settings.candidates.min(simulations as usize).clamp(1, edges.len());
        for place in 0..candidates {
            let best = place + best_index(self.draws[place..].iter().copied()).unwrap_or(0);
            self.draws.swap(place, best);
            edges.swap(place, best);
        }
        self.alive.clear();
        self.alive.extend(0..candidates);
        self.per_round = simulations / candidates.next_power_of_two().ilog2().max(1);
        self.goal = self.share();
    }

    fn share(&self) -> u32 {
        (self.per_round / self.alive.len() as u32).max(1)
    }

    /// The edge to visit next.
    pub fn select(&mut self, tree: &Tree, settings: &Settings) -> usize {
        loop {
            let behind = self
                .alive
                .iter()
                .map(|&edge| (visits(tree, edge), edge))
                .min_by_key(|&(visits, _)| visits);
            if let Some((_, edge)) = behind.filter(|&(visits, _)| visits < self.goal) {
                return edge;
            }
            let bonus = Bonus::new(tree, settings);
            let score = |edge: usize| self.draws[edge] + bonus.of(tree, edge);
            self.alive.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
            self.alive.truncate((self.alive.len() / 2).max(2));
            self.goal += self.share();
        }
    }

    /// The best of the most visited candidates.
    pub fn choice(&self, tree: &Tree, settings: &Settings) -> Move {
        let bonus = Bonus::new(tree, settings);
        let rank = |edge: usize| (visits(tree, edge), self.draws[edge] + bonus.of(tree, edge));
        let best = self
            .alive
            .iter()
            .copied()
            .reduce(|best, edge| if rank(edge) > rank(best) { edge } else { best });
        tree.edges(ROOT)[best.unwrap_or(0)].mv
    }
}

/// The probability of each of the root's edges under the improved policy.
pub(crate) fn improved_policy(tree: &Tree, settings: &Settings) -> Vec<f32> {
    let bonus = Bonus::new(tree, settings);
    let edges = tree.edges(ROOT).iter().enumerate();
    let mut policy: Vec<f32> =
        edges.map(|(index, edge)| logit(edge) + bonus.of(tree, index)).collect();
    let highest = policy.iter().copied().fold(f32::MIN, f32::max);
    policy.iter_mut().for_each(|entry| *entry = (*entry - highest).exp());
    let total: f32 = policy.iter().sum();
    policy.iter_mut().for_each(|entry| *entry /= total);
    policy
}

fn logit(edge: &Edge) -> f32 {
    edge.prior.max(f32::MIN_POSITIVE).ln()
}

fn visits(tree: &Tree, edge: usize) -> u32 {
    tree.branches(ROOT).nth(edge).map_or(0, |tried| tried.link.visits)
}

/// What a move's value adds to its logit: the paper's sigma of the completed Q.
struct Bonus {
    scale: f32,
    /// Stands in for the utility of moves that were not visited.
    mixed: f32,
}

impl Bonus {
    fn new(tree: &Tree, settings: &Settings) -> Bonus {
        let root = tree.node(ROOT);
        let (mut weighted, mut mass, mut most) = (0.0, 0.0, 0);
        for Branch { edge, link, estimate } in tree.branches(ROOT) {
            let prior = edge.prior.max(1e-20);
            weighted += prior * estimate.utility;
            mass += prior;
            most = most.max(link.visits);
        }
        let simulations = (root.visits - 1) as f32;
        let searched = if most == 0 { 0.0 } else { simulations * weighted / mass };
        let mixed = (root.own_utility + searched) / (1.0 + simulations);

        let range = if settings.stretch_values {
            let utilities = tree.branches(ROOT).map(|tried| tried.estimate.utility);
            (utilities.clone().fold(mixed, f32::max) - utilities.fold(mixed, f32::min)).max(1e-6)
        } else {
            2.0
        };
        Bonus { scale: (50.0 + most as f32) * settings.value_scale / range, mixed }
    }

    fn of(&self, tree: &Tree, edge: usize) -> f32 {
        let tried = tree.branches(ROOT).nth(edge);
        tried.map_or(0.0, |tried| self.scale * (tried.estimate.utility - self.mixed))
    }
}
