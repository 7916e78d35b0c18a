//! What a net thinks of stored positions.

use std::sync::Arc;

use kosumi_net::{Inputs, Network, Outputs, Value};
use kosumi_player::{Batch, Limit, Player, PlayerOptions};
use kosumi_replay::Sample;
use kosumi_rules::{Move, Symmetry};
use rayon::prelude::*;

/// In the policy of a search, the net's own counts as so many visits. It ranks the moves that
/// had none.
const PRIOR_VISITS: f32 = 2.0;

/// A net, with or without a search.
#[derive(Clone)]
pub struct Judge {
    pub(crate) network: Arc<dyn Network>,
    visits: u32,
}

/// What a judge thinks of one position, for the side to move.
#[derive(Clone, Debug, PartialEq)]
pub struct Opinion {
    /// The move that it would play.
    pub choice: Move,
    /// The probability of each point in index order, and then of the pass.
    pub policy: Vec<f32>,
    /// The chances, the score and the lead.
    pub value: Value,
    /// The standard deviation of the final margin, in points. It is always the net's own.
    pub score_spread: f32,
    /// For each point, from -1 (the opponent's) to 1. It is always the net's own.
    pub ownership: Vec<f32>,
}

impl Judge {
    /// A judge that searches each position with so many `visits`, and not at all with one.
    pub fn new(network: Arc<dyn Network>, visits: u32) -> Judge {
        Judge { network, visits }
    }

    /// Its net.
    pub fn network(&self) -> &dyn Network {
        &*self.network
    }

    /// A player of its net and the limit of its search, unless it does not search.
    pub(crate) fn searcher(&self) -> Option<(Player, Limit)> {
        (self.visits > 1).then(|| {
            let mut options = PlayerOptions::new(1, 0);
            options.cache_entries = options.cache_entries.min(self.visits as usize);
            (Player::new(self.network(), options), Limit::visits(self.visits))
        })
    }

    /// Its opinion of each of the `samples`, formed on the threads of the current pool.
    pub fn opinions(&self, samples: &[Sample]) -> Vec<Opinion> {
        let mut order: Vec<usize> = (0..samples.len()).collect();
        order.sort_by_key(|&index| samples[index].size());
        let mut batches = Vec::new();
        for alike in order.chunk_by(|&a, &b| samples[a].size() == samples[b].size()) {
            let best_len = Batch::best_len(samples[alike[0]].size());
            batches.extend(alike.chunks(self.network.device_batch().unwrap_or(best_len)));
        }
        let glances = batches.into_par_iter().map_init(
            || (self.network.evaluator(), Outputs::default()),
            |(evaluator, outputs), batch| {
                let mut inputs = Inputs::new(samples[batch[0]].size());
                for shown in batch.iter().map(|&index| samples[index].shown()) {
                    inputs.push_parts(shown.planes, shown.globals, Symmetry::IDENTITY);
                }
                evaluator.submit(&inputs);
                evaluator.collect(outputs);
                let read = |(place, &index): (usize, &usize)| {
                    (index, glance(&samples[index], outputs, place))
                };
                batch.iter().enumerate().map(read).collect::<Vec<_>>()
            },
        );
        let mut glances: Vec<_> = glances.flatten().collect();
        glances.sort_by_key(|&(index, _)| index);
        glances
            .into_par_iter()
            .map(|(index, glance)| self.searched(&samples[index], glance))
            .collect()
    }

    /// The `opinion` of a `sample` after the judge's search, if it has one.
    fn searched(&self, sample: &Sample, mut opinion: Opinion) -> Opinion {
        let Some((mut player, limit)) = self.searcher() else { return opinion };
        opinion.choice = player.choose(&sample.game(), limit);
        opinion.value = player.outlook();
        opinion.policy.iter_mut().for_each(|share| *share *= PRIOR_VISITS);
        for candidate in player.candidates() {
            opinion.policy[sample.size().move_index(candidate.mv)] += candidate.weight;
        }
        normalise(&mut opinion.policy);
        opinion
    }
}

/// The net's own opinion of a `sample`, which has this `place` among the `outputs`.
fn glance(sample: &Sample, outputs: &Outputs, place: usize) -> Opinion {
    let shown = sample.shown();
    let size = shown.size;
    let logits = outputs.policy(place);
    let logit = |mv: Move| logits[size.move_index(mv)];
    let moves = || shown.open_points().iter().map(Move::Play).chain([Move::Pass]);
    let choice = moves().max_by(|&a, &b| logit(a).total_cmp(&logit(b))).unwrap_or(Move::Pass);
    let mut policy = vec![0.0; logits.len()];
    for mv in moves() {
        policy[size.move_index(mv)] = (logit(mv) - logit(choice)).exp();
    }
    normalise(&mut policy);

    Opinion {
        choice,
        policy,
        value: outputs.values[place].value(shown.rules().allows_no_result()),
        score_spread: outputs.values[place].score_spread,
        ownership: outputs.ownership(place).iter().map(|logit| logit.tanh()).collect(),
    }
}

fn normalise(shares: &mut [f32]) {
    let total: f32 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
}
