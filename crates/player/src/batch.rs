//! One thread's way to the network.

use kosumi_net::{Encoder, Evaluation, Evaluator, Features, Inputs, Network, Outputs, Query};
use kosumi_rules::{Game, Size, Symmetry};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use crate::cache::Cache;

/// The index of the network's global input that says whether there is a playout doubling advantage.
const HAS_ADVANTAGE: usize = 15;
/// The index of the global input that holds half of the mover's advantage.
const HALF_ADVANTAGE: usize = 16;
/// A batch runs fastest on a CPU when its boards have about this many points together.
const CPU_BATCH_POINTS: usize = 1300;
/// A batch on a CPU has at least this many positions.
const MIN_CPU_BATCH: usize = 4;
/// A batch on a CPU has at most this many positions.
const MAX_CPU_BATCH: usize = 16;
/// Beyond the least, a CPU's batch from one tree has a position for every so many of its visits.
const TREE_VISITS_PER_CPU_POSITION: usize = 100;

/// Gathers positions of one size, each turned at random and tagged with a `T`, and evaluates them
/// together. Once warm, it allocates nothing.
pub struct Batch<T> {
    evaluator: Box<dyn Evaluator>,
    cache: Cache,
    encoder: Encoder,
    rng: Xoshiro256PlusPlus,
    waiting: Vec<(T, Query, Symmetry)>,
    inputs: Inputs,
    outputs: Outputs,
    evaluation: Evaluation,
    evaluations: u64,
    ownership: bool,
    white_advantage: f32,
    is_submitted: bool,
    device_batch: Option<usize>,
}

impl<T> Batch<T> {
    /// An empty batch. `seed` fixes the symmetries.
    pub fn new(network: &dyn Network, cache: Cache, seed: u64) -> Batch<T> {
        Batch {
            evaluator: network.evaluator(),
            cache,
            encoder: Encoder::default(),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            waiting: Vec::new(),
            inputs: Inputs::new(Size::NINE),
            outputs: Outputs::default(),
            evaluation: Evaluation::default(),
            evaluations: 0,
            ownership: false,
            white_advantage: 0.0,
            is_submitted: false,
            device_batch: network.device_batch(),
        }
    }

    /// Chooses whether evaluations include ownership.
    pub fn set_ownership(&mut self, ownership: bool) {
        self.ownership = ownership;
    }

    /// See [`Request::white_advantage`](crate::Request::white_advantage).
    pub(crate) fn set_white_advantage(&mut self, advantage: f32) {
        self.white_advantage = advantage;
    }

    /// What the cache knows the position of `query` by, under this advantage.
    fn key(query: &Query, white_advantage: f32) -> u64 {
        // The cache picks a slot by the low bits, which a round number leaves empty.
        query.key() ^ u64::from(white_advantage.to_bits().reverse_bits())
    }

    fn push_inputs(&mut self, game: &Game, query: &Query, symmetry: Symmetry) {
        let features = self.encoder.encode(game, query);
        let mut globals = features.globals;
        if self.white_advantage != 0.0 {
            globals[HAS_ADVANTAGE] = 1.0;
            globals[HALF_ADVANTAGE] = game.to_move().sign() * self.white_advantage / 2.0;
        }
        self.inputs.push_parts(&features.planes, &globals, symmetry);
    }

    /// Evaluates `game` unturned, with ownership and with no cache. The batch must be empty.
    pub(crate) fn evaluate_alone(&mut self, game: &Game) -> Evaluation {
        let query = Query::new(game);
        self.inputs.reset(game.size());
        self.push_inputs(game, &query, Symmetry::IDENTITY);
        self.evaluator.submit(&self.inputs);
        self.evaluator.collect(&mut self.outputs);
        let mut evaluation = Evaluation::default();
        query.read(&self.outputs, 0, Symmetry::IDENTITY, true, &mut evaluation);
        evaluation
    }

    /// How many positions to gather, when so many `threads` each wait for their own.
    pub fn wanted(&self, size: Size, threads: usize) -> usize {
        self.device_batch.map_or(Batch::best_len(size), |len| (2 * len / threads).clamp(1, len))
    }

    /// As [`Batch::wanted`], for leaves of one tree with so many `visits`. They are chosen blind to
    /// each other, which costs a small tree more than a CPU gains from a large batch.
    pub(crate) fn wanted_for_tree(&self, size: Size, threads: usize, visits: usize) -> usize {
        let wanted = self.wanted(size, threads);
        if self.device_batch.is_some() {
            return wanted;
        }
        (visits / TREE_VISITS_PER_CPU_POSITION).clamp(MIN_CPU_BATCH, wanted)
    }

    /// Adds the present position of `game`, unless the cache can answer at once.
    ///
    /// # Panics
    /// If the batch is submitted and not yet collected.
    pub fn request(&mut self, game: &Game, tag: T) -> Option<(T, &Evaluation)> {
        assert!(!self.is_submitted, "the batch is running");
        let query = Query::new(game);
        if self.cache.get(Self::key(&query, self.white_advantage), &mut self.evaluation)
            && !(self.ownership && self.evaluation.ownership.is_empty())
        {
            return Some((tag, &self.evaluation));
        }
        if self.waiting.is_empty() {
            self.inputs.reset(game.size());
        }
        let symmetries = Symmetry::preserving(game.size());
        let symmetry = symmetries.choose(&mut self.rng).copied().unwrap_or_default();
        self.push_inputs(game, &query, symmetry);
        self.waiting.push((tag, query, symmetry));
        None
    }

    /// Runs the network, and hands each tag back with its evaluation.
    pub fn flush(&mut self, answer: impl FnMut(T, &Evaluation)) {
        self.submit();
        self.collect(answer);
    }

    /// Starts the network on the positions that wait. A device goes on while the caller does other work.
    pub fn submit(&mut self) {
        if !self.waiting.is_empty() && !std::mem::replace(&mut self.is_submitted, true) {
            self.evaluator.submit(&self.inputs);
        }
    }

    /// Waits for the batch that was submitted, if any, and hands each tag back with its evaluation.
    pub fn collect(&mut self, mut answer: impl FnMut(T, &Evaluation)) {
        if !std::mem::take(&mut self.is_submitted) {
            return;
        }
        self.evaluator.collect(&mut self.outputs);
        self.evaluations += self.waiting.len() as u64;
        for (index, (tag, query, symmetry)) in self.waiting.drain(..).enumerate() {
            query.read(&self.outputs, index, symmetry, self.ownership, &mut self.evaluation);
            self.cache.put(Self::key(&query, self.white_advantage), &self.evaluation);
            answer(tag, &self.evaluation);
        }
    }

    /// The network's inputs for the present position of `game`, unturned.
    pub fn features(&mut self, game: &Game) -> &Features {
        self.encoder.encode(game, &Query::new(game))
    }

    /// The evaluator, for a position that should bypass the batch and the cache.
    pub fn evaluator(&mut self) -> &mut dyn Evaluator {
        &mut *self.evaluator
    }

    /// The positions that wait.
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// The positions that the network has evaluated.
    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }
}

impl Batch<()> {
    /// The batch that runs fastest on a CPU: enough points to pay for reading the weights, few
    /// enough to stay in its cache.
    pub fn best_len(size: Size) -> usize {
        (CPU_BATCH_POINTS / size.area()).clamp(MIN_CPU_BATCH, MAX_CPU_BATCH)
    }
}

#[cfg(test)]
mod tests {
    use kosumi_net::{CpuNetwork, Weights};

    use super::*;

    #[test]
    fn a_cpus_batch_from_one_tree_grows_with_the_tree() {
        let network = CpuNetwork::new(Weights::random("1x16".parse().unwrap(), 1));
        let batch = Batch::<()>::new(&network, Cache::new(0), 0);
        let wanted =
            |size| [0, 400, 800, 100_000].map(|visits| batch.wanted_for_tree(size, 1, visits));
        assert_eq!(wanted(Size::NINE), [4, 4, 8, 16]);
        assert_eq!(wanted(Size::NINETEEN), [4; 4]);
    }
}
