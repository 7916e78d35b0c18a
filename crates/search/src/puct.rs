//! PUCT: which edge to follow, and the noise that AlphaZero adds at the root.

use rand::{Rng, RngExt};
use rand_distr::{Gamma, StandardNormal};

use crate::settings::SearchSettings;
use crate::tree::{Branch, Edge, Node, NodeId, ROOT, Tree, best_index};

/// What the weight of exploration gains whenever a node's visits grow by a factor of e.
const EXPLORATION_GROWTH: f32 = 0.45;
/// The visits of a node at which that growth sets in.
const EXPLORATION_GROWTH_VISITS: f32 = 500.0;
/// This is added to a node's visits, so that the priors decide its first move.
const VISIT_OFFSET: f32 = 0.01;
/// The standard deviation of the utilities under a node at which exploration is as the settings say.
const USUAL_SPREAD: f32 = 0.4;
/// A node is taken to have that spread, as if this weight of visits had shown it.
const USUAL_SPREAD_WEIGHT: f32 = 2.0;
/// The share of the first play reduction that applies at the root.
const ROOT_REDUCTION_SHARE: f32 = 0.5;
/// Each unit of wide root noise raises the temperature of the root's policy by this much.
const WIDE_ROOT_TEMPERATURE: f32 = 4.0;
/// The share of the root's priors that Dirichlet noise replaces.
const NOISE_SHARE: f32 = 0.25;
/// The sum of the Dirichlet parameters. About this many moves get most of the noise.
const NOISE_CONCENTRATION: f32 = 10.0;

/// The index of the edge of node `id` to follow, among those that are `allowed`.
pub(crate) fn select(
    tree: &Tree,
    id: NodeId,
    settings: &SearchSettings,
    allowed: impl Fn(&Edge) -> bool,
) -> usize {
    best_index(scores(tree, id, settings, &allowed, |prior| prior)).expect("an open node can pass")
}

/// As [`select`] at the root, with KataGo's wide root `noise`: the policy is flattened, and on each
/// visit every move has an even chance of a random bonus.
pub(crate) fn select_widely(
    tree: &Tree,
    settings: &SearchSettings,
    allowed: impl Fn(&Edge) -> bool,
    noise: f32,
    rng: &mut impl Rng,
) -> usize {
    let exponent = (1.0 + WIDE_ROOT_TEMPERATURE * noise).recip();
    let with_bonus = |score: f32| {
        // Half of a normal distribution lies above zero.
        score + noise * rng.sample::<f32, _>(StandardNormal).max(0.0)
    };
    let scores = scores(tree, ROOT, settings, &allowed, move |prior| prior.powf(exponent));
    best_index(scores.map(with_bonus)).expect("an open node can pass")
}

/// The score of each tried edge, and then of the best untried one. A score is the move's utility
/// for the node's mover, plus a bonus for exploration that follows its `tempered` prior.
#[inline]
fn scores(
    tree: &Tree,
    id: NodeId,
    settings: &SearchSettings,
    allowed: &impl Fn(&Edge) -> bool,
    tempered: impl Fn(f32) -> f32 + Copy,
) -> impl Iterator<Item = f32> {
    let node = tree.node(id);
    let weight_in_flight = node.mean_weight();
    let weight_below = node.weight - node.own.weight + weight_in_flight * node.in_flight as f32;
    let growth = EXPLORATION_GROWTH * (weight_below / EXPLORATION_GROWTH_VISITS).ln_1p();
    let exploration = (settings.exploration + growth)
        * spread_factor(node, settings)
        * (weight_below + VISIT_OFFSET).sqrt();

    let tried_scores = tree.branches(id).map(move |Branch { edge, link, estimate, weight }| {
        if !allowed(&edge) {
            return f32::NEG_INFINITY;
        }
        // A visit in flight counts as a loss until its answer comes. So does the whole of a child
        // that waits for its first answer, whichever line asked for that.
        let pending_weight = weight_in_flight * link.in_flight as f32;
        let edge_weight = weight + pending_weight;
        let is_unanswered = tree.node(link.child).visits == 0;
        let virtual_loss =
            if is_unanswered { 1.0 } else { pending_weight / edge_weight.max(f32::MIN_POSITIVE) };
        let utility = estimate.utility * (1.0 - virtual_loss) - virtual_loss;
        utility + exploration * tempered(edge.prior) / (1.0 + edge_weight)
    });
    let untried = tree.edges(id).get(usize::from(node.tried)).filter(|edge| allowed(edge));
    let untried_score = untried
        .map(|edge| first_play_utility(tree, id, settings) + exploration * tempered(edge.prior));
    tried_scores.chain(untried_score)
}

/// The factor on exploration at a `node`. Where utilities vary widely, a move takes more visits to
/// judge.
#[inline]
fn spread_factor(node: &Node, settings: &SearchSettings) -> f32 {
    if settings.spread_share == 0.0 || node.weight <= 1.0 {
        return 1.0;
    }
    let squares = USUAL_SPREAD_WEIGHT * USUAL_SPREAD.powi(2)
        + node.weight * node.estimate.variance()
        + node.estimate.utility.powi(2);
    let spread = (squares / (USUAL_SPREAD_WEIGHT + node.weight - 1.0)).sqrt();
    1.0 + settings.spread_share * (spread / USUAL_SPREAD - 1.0)
}

/// The utility that an untried move of node `id` is taken to have, for that node's mover.
#[inline]
fn first_play_utility(tree: &Tree, id: NodeId, settings: &SearchSettings) -> f32 {
    let node = tree.node(id);
    let tried_prior: f32 = tree.branches(id).map(|branch| branch.edge.prior).sum();
    // Until most of the policy is tried, the network's own value says more of the other moves than
    // the search does.
    let search_weight = tried_prior * tried_prior;
    let parent = node.own_utility + search_weight * (node.estimate.utility - node.own_utility);
    let reduction_share = if id == ROOT { ROOT_REDUCTION_SHARE } else { 1.0 };
    let reduction = settings.first_play_reduction * reduction_share;
    parent - reduction * tried_prior.sqrt()
}

/// Flattens the priors of a node's `edges` by a `temperature`, whose reciprocal undoes that.
pub(crate) fn temper(edges: &mut [Edge], temperature: f32) {
    if temperature == 1.0 {
        return;
    }
    let mut total = f32::MIN_POSITIVE;
    for edge in edges.iter_mut() {
        edge.prior = edge.prior.powf(temperature.recip());
        total += edge.prior;
    }
    for edge in edges {
        edge.prior /= total;
    }
}

/// Mixes Dirichlet noise into the priors of the root's `edges`.
pub(crate) fn add_noise(edges: &mut [Edge], rng: &mut impl Rng) {
    let alpha = NOISE_CONCENTRATION / edges.len() as f32;
    let gamma = Gamma::new(alpha, 1.0).expect("both numbers are positive");
    let noise: Vec<f32> = edges.iter().map(|_| rng.sample(gamma) + f32::MIN_POSITIVE).collect();
    let total: f32 = noise.iter().sum();
    for (edge, noise) in edges.iter_mut().zip(noise) {
        edge.prior = (1.0 - NOISE_SHARE) * edge.prior + NOISE_SHARE * noise / total;
    }
}
