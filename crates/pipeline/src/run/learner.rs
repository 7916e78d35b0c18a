//! The part of a run that turns games into nets.

use std::collections::BTreeMap;

use kosumi_net::{Provenance, Weights, WeightsError};
use kosumi_replay::Episode;
use kosumi_runs::layout::{CHECKPOINTS, LARGER};
use kosumi_runs::{Archive, Challenge, Files, Growth, Losses, Metrics, State};
use kosumi_store::Store;
use kosumi_trainer::{HeadValues, TrainError, Trainer};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::diagnostics::{self, TrainingTrace};
use super::generation::Generation;
use super::growth;
use super::matches::MatchTerms;
use super::pacing::{Backlog, Pacing};
use super::replay::ReplayBuffer;
use crate::config::Config;
use crate::context::Context;
use crate::cores::Task;
use crate::error::Error;
use crate::event::Phase;

/// The number of held-out rows on which each new net is measured.
const HELD_OUT_SAMPLES: usize = 256;

/// The nets in training, and the games that they learn from.
pub(super) struct Learner {
    trainer: Trainer,
    /// The net that is to take over, while it trains on the same samples.
    larger: Option<Trainer>,
    replay: ReplayBuffer,
    /// The samples that the run's first net had been trained on, unless another program made it.
    prior_samples: Option<u64>,
    /// The time that the last step took.
    step_seconds: f64,
}

/// One generation's training, as far as it has come. [`Metrics`] explains the figures.
pub(super) struct Training {
    rng: Xoshiro256PlusPlus,
    /// The steps that the generation's rows so far pay for.
    planned: u64,
    /// Those of them that are to be taken by the end of the present round.
    due: u64,
    /// Whether the plan's time has run out, so that no more steps are taken.
    is_cut_short: bool,
    /// How many of the generation's games the learner has taken in.
    games: usize,
    held_out_games: u64,
    steps: u64,
    rate: f64,
    loss: HeadValues,
    larger_loss: HeadValues,
    trace: TrainingTrace,
    seconds: f64,
}

impl Learner {
    /// Reads the run's checkpoints. The window stays empty until it is [refilled](Self::refill_window).
    pub fn restore(
        store: &Store,
        state: &State,
        config: &Config,
        first_net: Option<&Weights>,
        context: &Context,
    ) -> Result<Learner, Error> {
        let trainer = restore_trainer(store, state, config, context)?;
        let larger = restore_larger(store, state, config, context)?;
        let larger = larger
            .filter(|larger| growth::is_due(config, state.rows, trainer.architecture(), larger));
        let own_first_net = first_net.filter(|first| first.provenance.name.is_none());
        Ok(Learner {
            trainer: context.device().place(trainer),
            larger: larger.map(|larger| context.device().place(larger)),
            replay: ReplayBuffer::default(),
            prior_samples: own_first_net.map(|first| first.provenance.samples),
            step_seconds: 0.0,
        })
    }

    /// Reads back the games that training was drawing from.
    pub fn refill_window(
        &mut self,
        store: &Store,
        archive: &mut Archive,
        state: &State,
        config: &Config,
        context: &Context,
    ) -> Result<(), Error> {
        self.replay = ReplayBuffer::restore(store, archive, state, config, context)?;
        Ok(())
    }

    /// Whether the run began from random weights.
    pub fn began_untrained(&self) -> bool {
        self.prior_samples == Some(0)
    }

    /// The oldest generation whose rows training still draws from.
    pub fn window_start(&self) -> u32 {
        self.replay.window.first_generation().unwrap_or(0)
    }

    /// Takes up a `generation`'s settings, and grows the net if they ask for a larger one. Returns
    /// the generation's training, which has no games yet.
    pub fn begin(&mut self, generation: &Generation) -> Result<Training, Error> {
        let config = generation.config;
        for trainer in std::iter::once(&mut self.trainer).chain(&mut self.larger) {
            trainer.set_settings(config.train);
        }
        if let Some(grown) = growth::grow_in_place(generation, &self.trainer)? {
            let rows = generation.state.rows;
            self.larger
                .take_if(|larger| !growth::is_due(config, rows, grown.architecture(), larger));
            self.trainer = grown;
        }
        Ok(Training::new(generation, self.weights()?))
    }

    /// Puts those of a `generation`'s `episodes` that are new since the last call into the window.
    pub fn take_in(
        &mut self,
        generation: &Generation,
        training: &mut Training,
        episodes: &[Episode],
    ) -> Result<(), Error> {
        let config = generation.config;
        let rows = generation.played.rows;
        let new = episodes[training.games..].to_vec();
        training.games = episodes.len();
        training.held_out_games +=
            self.replay.add(new, generation.state.rows + rows, &config.replay);
        if self.replay.window.rows() > 0 && rows > 0 {
            training.planned = config.steps_for(rows);
        }
        if self.larger.is_none() {
            self.larger = growth::start_larger(generation, &self.trainer)?;
        }
        Ok(())
    }

    /// Takes the steps that the generation's first `rows` pay for, unless the plan runs out of time
    /// or the run is stopped. `waiting_rows` tells how many rows wait for later rounds, if self-play
    /// wants cores too.
    pub fn train(
        &mut self,
        generation: &Generation,
        training: &mut Training,
        rows: u64,
        waiting_rows: impl Fn() -> Option<u64> + Sync,
    ) -> Result<(), Error> {
        training.due = generation.config.steps_for(rows).min(training.planned);
        let has_work =
            |training: &Training| training.steps_owed() > 0 && !generation.is_cancelled();
        while has_work(training) {
            let threads = self.threads_wanted(generation, training, waiting_rows());
            generation.cores.run(Task::Training, threads, |claim| {
                loop {
                    self.step(generation, training)?;
                    let threads = self.threads_wanted(generation, training, waiting_rows());
                    if !has_work(training) || claim.should_change(threads) {
                        return Ok::<(), Error>(());
                    }
                }
            })?;
        }
        Ok(())
    }

    /// Ends a generation's training: measures the net on held-out games, and fills in the `metrics`.
    pub fn finish(
        &mut self,
        generation: &Generation,
        mut training: Training,
        waiting_rows: Option<u64>,
        metrics: &mut Metrics,
    ) -> Result<TrainingTrace, Error> {
        let threads = self.threads_wanted(generation, &training, waiting_rows);
        let held_out_loss = generation.cores.run(Task::Training, threads, |_| {
            let began = generation.now();
            for trainer in std::iter::once(&mut self.trainer).chain(&mut self.larger) {
                trainer.note_data(&self.replay.window);
            }
            let unseen = self.replay.held_out.draw_mixed(HELD_OUT_SAMPLES, &mut training.rng);
            let losses = self.trainer.measure(&unseen);
            training.seconds += generation.now() - began;
            losses
        });
        if let Some(losses) = held_out_loss {
            self.trainer.check(losses)?;
        }

        metrics.held_out_games = training.held_out_games;
        metrics.window = self.replay.window.rows();
        metrics.steps = training.steps;
        metrics.samples = training.steps * generation.config.train.batch as u64;
        metrics.rate = training.rate;
        metrics.loss = stored_losses(training.loss);
        metrics.held_out_loss = held_out_loss.map(stored_losses);
        metrics.growth = self.larger.as_ref().map(|larger| Growth {
            net: larger.architecture().to_string(),
            loss: stored_losses(training.larger_loss),
            challenge: None,
        });
        metrics.train_seconds = training.seconds;
        Ok(training.trace)
    }

    fn step(&mut self, generation: &Generation, training: &mut Training) -> Result<(), Error> {
        let began = generation.now();
        let settings = &generation.config.train;
        let share = training.steps as f64 / training.planned as f64;
        let progress = generation.report(Phase::Training, share);
        training.rate = self.trainer.rate(progress);
        let samples = self.replay.window.draw(settings.batch, &mut training.rng);
        let before = (training.steps == 0).then(|| self.trainer.live_weights()).transpose()?;
        training.steps += 1;
        let weight_in_mean = 1.0 / training.steps as f32;
        training.loss.move_towards(self.trainer.step(&samples, progress)?, weight_in_mean);
        if let Some(before) = before {
            let after = self.trainer.live_weights()?;
            training.trace.update_ratios = diagnostics::update_ratios(&before, &after);
        }
        if let Some(larger) = &mut self.larger {
            training.larger_loss.move_towards(larger.step(&samples, progress)?, weight_in_mean);
        }
        training.is_cut_short = generation.is_out_of_time();
        self.step_seconds = generation.now() - began;
        training.seconds += self.step_seconds;
        Ok(())
    }

    /// The threads that the next step should have, with so many `waiting_rows` beyond the round.
    fn threads_wanted(
        &self,
        generation: &Generation,
        training: &Training,
        waiting_rows: Option<u64>,
    ) -> usize {
        // One thread drives a GPU alone.
        if generation.context.device().gpu().is_some() {
            return 1;
        }
        let threads = generation.cores.count();
        let Some(waiting_rows) = waiting_rows else { return threads };
        let config = generation.config;
        let rows_per_step = config.train.batch as f64 / config.train.reuse;
        let rows = waiting_rows as f64 + training.steps_owed() as f64 * rows_per_step;
        let backlog = Backlog { rows, seconds: rows / rows_per_step * self.step_seconds };
        let spare_seconds = generation.schedule.spare_seconds(generation.now());
        Pacing::of(config).training_threads(backlog, spare_seconds, threads)
    }

    /// Plays the larger net, if there is one, against the run's own, and hands over if it passes.
    pub fn challenge(
        &mut self,
        generation: &Generation,
        terms: &MatchTerms,
    ) -> Result<Option<Challenge>, Error> {
        let Some(larger) = &self.larger else { return Ok(None) };
        let challenge = growth::challenge(generation, terms, larger, &self.trainer)?;
        if let Some(larger) = self.larger.take_if(|_| challenge.passed) {
            self.trainer = larger;
        }
        Ok(Some(challenge))
    }

    /// The net as it stands.
    pub fn weights(&self) -> Result<Weights, Error> {
        Ok(self.trainer.weights()?)
    }

    /// What the net has been trained on.
    pub fn provenance(&self) -> &Provenance {
        self.trainer.provenance()
    }

    /// The steps that the net has been trained for.
    pub fn steps(&self) -> u64 {
        self.trainer.steps()
    }

    /// All the samples that these `weights` have seen, unless another program began them.
    pub fn lifetime_samples(&self, weights: &Weights) -> Option<u64> {
        self.prior_samples.map(|_| weights.provenance.samples)
    }

    /// The files from which training can go on.
    pub fn checkpoints(&self) -> Result<Files, Error> {
        let mut files = vec![(CHECKPOINTS, self.trainer.checkpoint()?)];
        if let Some(larger) = &self.larger {
            files.push((LARGER, larger.checkpoint()?));
        }
        Ok(files)
    }
}

impl Training {
    /// The training of a `generation` that begins with these `first_weights`.
    fn new(generation: &Generation, first_weights: Weights) -> Training {
        Training {
            rng: Xoshiro256PlusPlus::seed_from_u64(generation.seed(Phase::Training)),
            planned: 0,
            due: 0,
            is_cut_short: false,
            games: 0,
            held_out_games: 0,
            steps: 0,
            rate: 0.0,
            loss: HeadValues::default(),
            larger_loss: HeadValues::default(),
            trace: TrainingTrace { first_weights, update_ratios: BTreeMap::new() },
            seconds: 0.0,
        }
    }

    fn steps_owed(&self) -> u64 {
        if self.is_cut_short { 0 } else { self.due - self.steps }
    }
}

/// Metrics keep losses by name, so that a new head needs no change here or in their readers.
pub(crate) fn stored_losses(heads: HeadValues) -> Losses {
    let json = serde_json::json!(heads);
    let named = json.as_object().into_iter().flatten();
    let mut auxiliary: BTreeMap<_, _> = named
        .map(|(name, loss)| (name.clone(), loss.as_f64().unwrap_or(f64::NAN) as f32))
        .collect();
    auxiliary.remove("policy");
    auxiliary.remove("value");
    Losses { policy: heads.policy, value: heads.value, auxiliary }
}

/// Whether a later Kosumi wrote a checkpoint. Such a file is not damaged, and is never passed over.
fn is_from_later_release(error: &TrainError) -> bool {
    matches!(error, TrainError::Weights(WeightsError::Unsupported(_)))
}

/// Reads the newest checkpoint, or the one before if the newest is damaged or missing.
fn restore_trainer(
    store: &Store,
    state: &State,
    config: &Config,
    context: &Context,
) -> Result<Trainer, Error> {
    let newest = CHECKPOINTS.name(state.generation);
    let error = match store.get(&newest) {
        Ok(bytes) => match Trainer::from_checkpoint(&bytes, config.train) {
            Ok(trainer) => return Ok(trainer),
            Err(cause) if is_from_later_release(&cause) => {
                return Err(Error::file(store.path(&newest), cause));
            }
            Err(cause) => Error::file(store.path(&newest), cause),
        },
        Err(unread) => Error::Store(unread),
    };
    let earlier = state.generation.checked_sub(1).and_then(|generation| {
        let bytes = store.get(&CHECKPOINTS.name(generation)).ok()?;
        Trainer::from_checkpoint(&bytes, config.train).ok()
    });
    let Some(earlier) = earlier else { return Err(error) };
    context.notice(&format!("{error}; training goes on from the checkpoint before"));
    Ok(earlier)
}

/// Reads the larger net that was in training, from either of the last two generations.
fn restore_larger(
    store: &Store,
    state: &State,
    config: &Config,
    context: &Context,
) -> Result<Option<Trainer>, Error> {
    for generation in [state.generation, state.generation.saturating_sub(1)] {
        let name = LARGER.name(generation);
        if !state.has_file(LARGER, generation) || !store.contains(&name)? {
            continue;
        }
        match Trainer::from_checkpoint(&store.get(&name)?, config.train) {
            Ok(trainer) => return Ok(Some(trainer)),
            Err(cause) if is_from_later_release(&cause) => {
                return Err(Error::file(store.path(&name), cause));
            }
            Err(cause) => {
                let error = Error::file(store.path(&name), cause);
                context.notice(&format!("{error}; the larger net goes on without it"));
            }
        }
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_losses_have_the_same_fields_as_the_trainers() {
        let heads = HeadValues { policy: 2.1, value: 0.7, ownership: 0.3, ..HeadValues::default() };
        assert_eq!(serde_json::json!(stored_losses(heads)), serde_json::json!(heads));
    }
}
