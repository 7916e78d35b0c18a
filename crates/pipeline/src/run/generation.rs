//! One turn of the loop.

use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_net::{CpuNetwork, Network};
use kosumi_rules::Game;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::Run;
use crate::layout::{CHECKPOINTS, EVENTS, LARGER, METRICS, NETS};
use crate::metrics::FORMAT_VERSION;
use crate::stages::{save_games, steps_for};
use crate::workers::Harvest;
use crate::{Error, Event, Growth, Lesson, Metrics, Phase, device, lessons, tensorboard};

/// Held-out rows on which each new net is measured.
const HELD_OUT_SAMPLES: usize = 256;

impl Run<'_> {
    /// Makes and saves the next generation, unless `stop` is set first.
    pub(super) fn generation(&mut self, stop: &AtomicBool) -> Result<(), Error> {
        let is_stopped = || stop.load(Ordering::Relaxed);
        let generation = self.state.generation + 1;
        let mut metrics =
            Metrics { format_version: FORMAT_VERSION, generation, ..Metrics::default() };

        let Harvest { episodes, records, .. } = self.gather(&mut metrics, stop)?;
        if is_stopped() {
            return Ok(());
        }
        // The shard is encoded and synced beside training, so that no core waits for the disk.
        let (store, copy) = (self.store.clone(), episodes.clone());
        let saving = std::thread::spawn(move || save_games(&store, generation, &copy, &records));
        self.replay.add(episodes, self.state.rows + metrics.rows, &self.config.replay);
        let trained = self.start_larger().and_then(|()| self.train(&mut metrics, stop));
        saving.join().expect("saving does not panic").and(trained)?;

        let done = self.done(&metrics, 1.0);
        let ends = |run: &Run| run.seconds_left() < 1.1 * run.gate_reserve();
        let is_last = self.state.plan.progress(done) >= 1.0
            || metrics.rows < self.config.run.rows_per_generation
            || ends(self);
        let may_grow = is_last || generation.is_multiple_of(self.config.grow.every);
        let has_grown =
            may_grow && !ends(self) && !is_stopped() && self.challenge(&mut metrics, stop)?;
        let (is_last, weights) = (is_last || ends(self), self.trainer.weights()?);
        metrics.net = weights.architecture().to_string();
        let net = weights.to_bytes();
        self.examine(&CpuNetwork::new(weights.clone()), &mut metrics)?;
        if !is_stopped() && (is_last || has_grown || self.is_match_due()) {
            let new = self.contestant(generation, device::network(weights));
            metrics.gate = self.gate(&new, done, stop)?;
            self.rate(&new, &mut metrics, is_last, stop)?;
        }
        if is_stopped() {
            return Ok(());
        }
        self.commit(metrics, &net, is_last)
    }

    fn train(&mut self, metrics: &mut Metrics, stop: &AtomicBool) -> Result<(), Error> {
        let (began, settings) = (self.clock.seconds(), self.config.train);
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed(Phase::Training));
        self.trainer.note_data(&self.replay.window);
        if let Some(larger) = &mut self.larger {
            larger.note_data(&self.replay.window);
            let net = larger.architecture().to_string();
            metrics.growth = Some(Growth { net, ..Growth::default() });
        }
        metrics.window = self.replay.window.rows();
        let steps = if metrics.window == 0 || metrics.rows == 0 {
            0
        } else {
            steps_for(metrics.rows, &self.config)
        };
        while metrics.steps < steps && !stop.load(Ordering::Relaxed) {
            let done = self.done(metrics, metrics.steps as f64 / steps as f64);
            let progress = self.report(Phase::Training, done);
            metrics.rate = settings.rate_at(self.trainer.steps(), progress);
            let samples = self.replay.window.draw(settings.batch, &mut rng);
            metrics.steps += 1;
            let share = 1.0 / metrics.steps as f32;
            metrics.loss.move_towards(self.trainer.step(&samples, progress)?, share);
            if let Some((larger, growth)) = self.larger.as_mut().zip(metrics.growth.as_mut()) {
                growth.loss.move_towards(larger.step(&samples, progress)?, share);
            }
            if self.seconds_left() < self.gate_reserve() / 2.0 {
                break;
            }
        }
        metrics.samples = metrics.steps * settings.batch as u64;
        metrics.held_out_loss =
            self.trainer.measure(&self.replay.held_out.draw_mixed(HELD_OUT_SAMPLES, &mut rng));
        metrics.train_seconds = self.clock.seconds() - began;
        Ok(metrics.held_out_loss.map_or(Ok(()), |losses| self.trainer.check(losses))?)
    }

    /// Asks the new net for its opening, and sets it the lessons.
    fn examine(&self, network: &CpuNetwork, metrics: &mut Metrics) -> Result<(), Error> {
        let (mut evaluator, round) =
            (network.evaluator(), |share: f32| (share * 1e4).round() / 1e4);
        let opening = lessons::policy(&mut *evaluator, &Game::new(self.config.game.setup()?));
        metrics.opening = opening.into_iter().map(round).collect();
        for lesson in Lesson::ALL {
            metrics.lessons.insert(lesson.name().into(), round(lesson.chance(&mut *evaluator)));
        }
        if metrics.opening.iter().chain(metrics.lessons.values()).all(|share| share.is_finite()) {
            return Ok(());
        }
        let what = "the new net's policy".into();
        Err(kosumi_trainer::TrainError::Diverged { step: self.trainer.steps(), what }.into())
    }

    fn commit(&mut self, mut metrics: Metrics, net: &[u8], is_last: bool) -> Result<(), Error> {
        let generation = metrics.generation;
        self.store.put(&NETS.name(generation), net)?;
        self.store.put(&CHECKPOINTS.name(generation), &self.trainer.checkpoint()?)?;
        if let Some(larger) = &self.larger {
            self.store.put(&LARGER.name(generation), &larger.checkpoint()?)?;
        }
        metrics.seconds = self.clock.seconds();
        self.history.add(&mut metrics);
        self.store.put(&EVENTS.name(generation), &tensorboard::events(&metrics))?;
        let line = serde_json::to_string(&metrics).expect("metrics are plain data") + "\n";
        self.store.put(&METRICS.name(generation), line.as_bytes())?;

        let state = &mut self.state;
        (state.generation, state.seconds, state.plan.finished) =
            (generation, metrics.seconds, is_last);
        state.games += metrics.games;
        state.rows += metrics.rows;
        state.evaluations += metrics.evaluations;
        state.steps += metrics.steps;
        state.samples += metrics.samples;
        super::gate::promote(state, metrics.gate.map(|gate| gate.passed), &self.config.gate);
        state.write(&self.store)?;
        (self.listener)(Event::Generation(&metrics));
        self.inbox.settle(&metrics.deliveries)?;
        let stall = metrics.is_rated().then(|| self.history.stall()).flatten();
        for warning in self.history.symptoms().into_iter().chain(stall) {
            self.warn_once(warning.to_string());
        }
        self.last = metrics;
        self.prune()
    }
}
