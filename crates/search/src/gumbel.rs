//! The Gumbel root of Danihelka et al., "Policy improvement by planning with Gumbel" (2022).
//!
//! The root samples a few candidate moves from the policy. It visits them equally in rounds, and
//! drops the worse half after each round. Utilities take the view of the root's mover.

use kosumi_rules::Move;
use rand::{Rng, RngExt};

use crate::settings::SearchSettings;
use crate::tree::{Branch, Edge, ROOT, Tree, best_index};

/// The paper's `c_visit`. Values weigh as if the most visited move had this many more visits.
const VISIT_OFFSET: f32 = 50.0;
/// Halving never leaves fewer candidates than this.
const MIN_CANDIDATES: usize = 2;
/// The distance in utility from a loss to a win.
const UTILITY_RANGE: f32 = 2.0;
/// Utilities that lie closer together than this are not stretched further apart.
const MIN_STRETCHED_RANGE: f32 = 1e-6;
/// Every visited move has at least this prior in a weighted mean, so the weights never sum to 0.
const MIN_PRIOR: f32 = 1e-20;

/// Sequential halving over sampled candidates, which are the root's first edges.
#[derive(Debug, Default)]
pub(crate) struct Halving {
    /// For each edge, its log prior plus its Gumbel noise, which is drawn once for the search.
    noisy_logits: Vec<f32>,
    /// The indices of the edges that are still candidates.
    candidates: Vec<usize>,
    /// The simulations that each round shares among its candidates.
    simulations_per_round: u32,
    /// The visits that each candidate should have when the present round ends.
    target_visits: u32,
}

impl Halving {
    /// Samples the candidates without replacement, and moves them to the front of `edges`.
    pub fn begin(
        &mut self,
        edges: &mut [Edge],
        simulations: u32,
        settings: &SearchSettings,
        rng: &mut impl Rng,
    ) {
        let mut noise = || if settings.noise { gumbel_noise(rng) } else { 0.0 };
        self.noisy_logits.clear();
        self.noisy_logits.extend(edges.iter().map(|edge| logit(edge) + noise()));

        let count = settings.candidates.min(simulations as usize).clamp(1, edges.len());
        for rank in 0..count {
            let best = rank + best_index(self.noisy_logits[rank..].iter().copied()).unwrap_or(0);
            self.noisy_logits.swap(rank, best);
            edges.swap(rank, best);
        }
        self.candidates.clear();
        self.candidates.extend(0..count);

        let rounds = count.next_power_of_two().ilog2().max(1);
        self.simulations_per_round = simulations / rounds;
        self.target_visits = self.visits_per_candidate();
    }

    fn visits_per_candidate(&self) -> u32 {
        (self.simulations_per_round / self.candidates.len() as u32).max(1)
    }

    /// The index of the root's edge to visit next.
    pub fn select(&mut self, tree: &Tree, settings: &SearchSettings) -> usize {
        loop {
            let with_visits = self.candidates.iter().map(|&edge| (edge, visits(tree, edge)));
            if let Some((edge, fewest_visits)) = with_visits.min_by_key(|&(_, visits)| visits)
                && fewest_visits < self.target_visits
            {
                return edge;
            }
            self.begin_next_round(tree, settings);
        }
    }

    /// Keeps the better half of the candidates.
    fn begin_next_round(&mut self, tree: &Tree, settings: &SearchSettings) {
        let bonus = ValueBonus::new(tree, settings);
        let score = |edge: usize| self.noisy_logits[edge] + bonus.of(tree, edge);
        self.candidates.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        self.candidates.truncate((self.candidates.len() / 2).max(MIN_CANDIDATES));
        self.target_visits += self.visits_per_candidate();
    }

    /// The move to play, which is the best of the most visited candidates.
    pub fn choice(&self, tree: &Tree, settings: &SearchSettings) -> Move {
        let bonus = ValueBonus::new(tree, settings);
        let score = |edge: usize| self.noisy_logits[edge] + bonus.of(tree, edge);
        let rank = |edge: usize| (visits(tree, edge), score(edge));
        let better = |best, edge| if rank(edge) > rank(best) { edge } else { best };
        let best = self.candidates.iter().copied().reduce(better);
        tree.edges(ROOT)[best.unwrap_or(0)].mv
    }
}

/// The probability of each of the root's edges under the improved policy, which is the softmax of
/// the logits plus the bonuses for their values.
pub(crate) fn improved_policy(tree: &Tree, settings: &SearchSettings) -> Vec<f32> {
    let bonus = ValueBonus::new(tree, settings);
    let edges = tree.edges(ROOT).iter().enumerate();
    let mut policy: Vec<f32> =
        edges.map(|(index, edge)| logit(edge) + bonus.of(tree, index)).collect();
    let highest = policy.iter().copied().fold(f32::MIN, f32::max);
    policy.iter_mut().for_each(|entry| *entry = (*entry - highest).exp());
    let total: f32 = policy.iter().sum();
    policy.iter_mut().for_each(|entry| *entry /= total);
    policy
}

/// A draw from the standard Gumbel distribution.
fn gumbel_noise(rng: &mut impl Rng) -> f32 {
    let uniform: f32 = rng.random_range(f32::MIN_POSITIVE..1.0);
    -(-uniform.ln()).ln()
}

fn logit(edge: &Edge) -> f32 {
    edge.prior.max(f32::MIN_POSITIVE).ln()
}

/// The visits of the root's edge with this index.
fn visits(tree: &Tree, edge: usize) -> u32 {
    tree.branches(ROOT).nth(edge).map_or(0, |branch| branch.link.visits)
}

/// What a move's value adds to its logit: the paper's sigma of the completed Q.
struct ValueBonus {
    /// The logits that one unit of utility is worth.
    scale: f32,
    /// The utility that stands in for moves without a visit. It mixes the network's own with that
    /// of the visited moves.
    mixed_utility: f32,
}

impl ValueBonus {
    fn new(tree: &Tree, settings: &SearchSettings) -> ValueBonus {
        let root = tree.node(ROOT);
        let mut weighted_utility = 0.0;
        let mut visited_prior = 0.0;
        let mut most_visits = 0;
        for Branch { edge, link, estimate, .. } in tree.branches(ROOT) {
            let prior = edge.prior.max(MIN_PRIOR);
            weighted_utility += prior * estimate.utility;
            visited_prior += prior;
            most_visits = most_visits.max(link.visits);
        }
        let simulations = (root.visits - 1) as f32;
        let searched_utility =
            if most_visits == 0 { 0.0 } else { simulations * weighted_utility / visited_prior };
        let mixed_utility = (root.own_utility + searched_utility) / (1.0 + simulations);

        let range = if settings.stretch_values {
            let utilities = tree.branches(ROOT).map(|branch| branch.estimate.utility);
            let highest = utilities.clone().fold(mixed_utility, f32::max);
            let lowest = utilities.fold(mixed_utility, f32::min);
            (highest - lowest).max(MIN_STRETCHED_RANGE)
        } else {
            UTILITY_RANGE
        };
        let scale = (VISIT_OFFSET + most_visits as f32) * settings.value_scale / range;
        ValueBonus { scale, mixed_utility }
    }

    /// The bonus of the root's edge with this index, in logits. It is 0 for one without a visit.
    fn of(&self, tree: &Tree, edge: usize) -> f32 {
        let branch = tree.branches(ROOT).nth(edge);
        branch.map_or(0.0, |branch| self.scale * (branch.estimate.utility - self.mixed_utility))
    }
}
