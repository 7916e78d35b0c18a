//! Training on files.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_net::{Network, Outputs, Weights};
use kosumi_replay::{Batch, Sample};
use kosumi_trainer::{Heads, TrainError, Trainer};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::feed::{Census, Feed};
use super::{output_store, seed_of, steps_for};
use crate::layout::NETS;
use crate::{Config, Error, device};

/// The games and the rows of the fixed sample on which the losses are measured.
const PROBE: (usize, usize) = (64, 512);
/// The input planes that show the two players' stones.
const STONES: u32 = 0b110;

/// What to train on, and for how long.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    /// Parquet and SGF files, and folders of them.
    pub data: Vec<PathBuf>,
    /// The folder whose latest net the result becomes.
    pub out: PathBuf,
    /// By default, enough to see each row `train.reuse` times.
    pub steps: Option<u64>,
}

/// News from training.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum TrainEvent<'a> {
    /// So many steps are taken, of so many.
    Progress(u64, u64),
    /// Something that the user should know.
    Notice(&'a str),
}

/// What training did.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trained {
    /// What it read.
    pub census: Census,
    /// Its steps.
    pub steps: u64,
    /// Their samples.
    pub samples: u64,
    /// The losses on one fixed sample, before the first step.
    pub first: Heads,
    /// The same after the last.
    pub last: Heads,
    /// How the new net does on games that it never saw, if there are any.
    pub held_out: Option<Accuracy>,
    /// The new net's file.
    pub file: PathBuf,
}

/// How often a net's first choice is the move of a record, or the first choice of a search.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Accuracy {
    /// The positions that it was asked about.
    pub rows: u64,
    /// The share that it got right.
    pub accuracy: f64,
    /// The share that a guess among the empty points and the pass would get right.
    pub chance: f64,
}

impl Training {
    /// For the default number of steps.
    pub fn new(data: Vec<PathBuf>, out: &Path) -> Training {
        Training { data, out: out.to_owned(), steps: None }
    }

    /// Trains `weights`, on every thread of the current rayon pool. If `stop` is set first, the net
    /// is saved as it is then.
    pub fn work(
        &self,
        weights: Weights,
        config: &Config,
        stop: &AtomicBool,
        listener: &dyn Fn(TrainEvent),
    ) -> Result<Trained, Error> {
        let (store, batch) = (output_store(&self.out)?, config.train.batch);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed_of(config));
        let notice = |text: &str| listener(TrainEvent::Notice(text));
        let mut feed = Feed::open(&self.data, config.replay, &mut rng, stop, &notice)?;
        let stopped =
            || Error::file(&self.out, "stopped before the first step, so no net is saved");
        if stop.load(Ordering::Relaxed) {
            return Err(stopped());
        }
        let mut trainer = device::place(Trainer::new(weights, config.train));
        let excerpt = feed.window.excerpt(PROBE.0);
        let probe = excerpt.draw_mixed(PROBE.1.min(excerpt.rows() as usize), &mut rng);
        let measure = |trainer: &Trainer| trainer.measure(&probe).ok_or(TrainError::NoRows);
        let first = measure(&trainer)?;
        let _lease = store.lease()?;

        let planned = self.steps.unwrap_or_else(|| steps_for(feed.census.rows, config));
        while trainer.steps() < planned && !stop.load(Ordering::Relaxed) {
            if trainer.steps() == 0 || feed.advance(batch as f64 / config.train.reuse, &mut rng)? {
                trainer.note_data(&feed.window);
            }
            let progress = trainer.steps() as f64 / planned as f64;
            trainer.step(&feed.window.draw(batch, &mut rng), progress)?;
            listener(TrainEvent::Progress(trainer.steps(), planned));
        }
        if trainer.steps() == 0 && planned > 0 {
            return Err(stopped());
        }
        let name = NETS.name(NETS.generations(&store)?.pop().unwrap_or(0) + 1);
        store.put(&name, &trainer.checkpoint()?)?;

        let (steps, samples) = (trainer.steps(), trainer.steps() * batch as u64);
        // A short training gets a short test.
        let unseen: Vec<_> = feed.held_out.samples().take(PROBE.1.max(samples as usize)).collect();
        Ok(Trained {
            census: feed.census,
            steps,
            samples,
            first,
            last: if steps == 0 { first } else { measure(&trainer)? },
            held_out: accuracy(&*device::network(trainer.weights()?), &unseen),
            file: store.path(&name),
        })
    }
}

fn accuracy(network: &dyn Network, samples: &[Sample]) -> Option<Accuracy> {
    let alike = samples.chunk_by(|a, b| a.size() == b.size());
    let batches: Vec<_> = alike.flat_map(|alike| alike.chunks(8)).collect();
    let marks = batches.into_par_iter().map_init(
        || (network.evaluator(), Outputs::default()),
        |(evaluator, outputs), samples| {
            let batch = Batch::new(samples);
            evaluator.submit(&batch.inputs);
            evaluator.collect(outputs);
            (0..samples.len()).map(|index| mark(&batch, outputs, index)).collect::<Vec<_>>()
        },
    );
    let (right, chances): (Vec<_>, Vec<_>) = marks.flatten().unzip();
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / samples.len() as f64;
    let rows = samples.len() as u64;
    (rows > 0).then(|| Accuracy { rows, accuracy: mean(right), chance: mean(chances) })
}

/// 1 if the net's first choice for a sample is its target's, and the chance that a guess would be.
fn mark(batch: &Batch, outputs: &Outputs, index: usize) -> (f64, f64) {
    let (planes, size) = (batch.inputs.planes(), batch.inputs.size());
    let is_empty = |at: usize| planes[[index, at / size.width(), at % size.width()]] & STONES == 0;
    let open: Vec<_> = (0..=size.area()).filter(|&at| at == size.area() || is_empty(at)).collect();
    let best = |score: &dyn Fn(usize) -> f32| {
        open.iter().max_by(|&&a, &&b| score(a).total_cmp(&score(b))).copied()
    };
    let is_right =
        best(&|at| outputs.policy(index)[at]) == best(&|at| batch.policies[[index, 0, at]]);
    (f64::from(is_right), (open.len() as f64).recip())
}
