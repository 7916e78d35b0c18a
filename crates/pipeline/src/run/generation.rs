//! One turn of the loop.

use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_net::{CpuNetwork, Network};
use kosumi_replay::Episode;
use kosumi_rules::{Color, Game, Outcome};
use kosumi_selfplay::Played;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::Run;
use crate::layout::{CHECKPOINTS, EVENTS, LARGER, METRICS, NETS};
use crate::metrics::FORMAT_VERSION;
use crate::stages::{check_targets, save_games, steps_for};
use crate::{Error, Event, Growth, Lesson, Metrics, Phase, lessons, tensorboard};

/// Held-out rows on which each new net is measured.
const HELD_OUT_SAMPLES: usize = 256;

impl Run<'_> {
    /// Makes and saves the next generation, unless `stop` is set first.
    pub(super) fn generation(&mut self, stop: &AtomicBool) -> Result<(), Error> {
        let is_stopped = || stop.load(Ordering::Relaxed);
        let generation = self.state.generation + 1;
        let mut metrics =
            Metrics { format_version: FORMAT_VERSION, generation, ..Metrics::default() };

        let played = self.self_play(&mut metrics, stop)?;
        if is_stopped() {
            return Ok(());
        }
        let (store, player) = (self.store.clone(), format!("Kosumi {}", self.state.playing));
        // The shard is encoded and synced beside training, so that no core waits for the disk.
        let episodes = played.episodes.clone();
        let saving = std::thread::spawn(move || save_games(&store, generation, &played, &player));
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
        let (net, network) = (weights.to_bytes(), CpuNetwork::new(weights));
        self.examine(&network, &mut metrics)?;
        if !is_stopped() && (is_last || has_grown || self.is_match_due()) {
            let new = self.contestant(generation, network);
            metrics.gate = self.gate(&new, done, stop)?;
            self.rate(&new, &mut metrics, is_last, stop)?;
        }
        if is_stopped() {
            return Ok(());
        }
        self.commit(metrics, &net, is_last)
    }

    fn self_play(&self, metrics: &mut Metrics, stop: &AtomicBool) -> Result<Played, Error> {
        let (began, run) = (self.clock.seconds(), &self.config.run);
        let mut job =
            self.config.job(metrics.generation, self.state.rows, self.seed(Phase::SelfPlay))?;
        job.positions = self.positions.with_share(self.config.positions.selfplay_share);
        // What is played must also be trained on, and the net gated, before the time is up.
        let training_share = if self.last.generation == 0 {
            1.0
        } else {
            self.last.train_seconds / self.last.selfplay_seconds
        };
        let deadline = began + (self.seconds_left() - self.gate_reserve()) / (1.0 + training_share);
        let (left, saved) = (self.state.plan.left(self.state.work()), self.state.work());
        let affordable = left.evaluations * (saved.rows + 1.0) / (saved.evaluations + 1.0);
        let rows = (run.rows_per_generation as f64).min(left.rows).min(affordable);
        let played = job.play_until(&self.network(self.state.playing)?, stop, |tally| {
            self.report(Phase::SelfPlay, self.done(metrics, 0.0));
            let is_wanted = (tally.rows as f64) < rows && self.clock.seconds() < deadline;
            is_wanted || tally.started == 0
        });

        check_targets(&played)
            .map_err(|cause| Error::file(self.store.path(&NETS.name(self.state.playing)), cause))?;

        let sizes = || played.episodes.iter().map(Episode::size);
        metrics.size = sizes().next().filter(|&first| sizes().all(|size| size == first));
        metrics.points = sizes().map(|size| size.area() as u64).sum();
        (metrics.moves, metrics.repeats) = (played.moves, played.repeats);
        let count = |test: fn(Outcome) -> bool| {
            played.episodes.iter().filter(|episode| test(episode.outcome())).count() as u64
        };
        metrics.games = played.episodes.len() as u64;
        metrics.black_wins = count(|outcome| outcome.winner() == Some(Color::Black));
        metrics.white_wins = count(|outcome| outcome.winner() == Some(Color::White));
        metrics.no_results = count(|outcome| outcome == Outcome::NoResult);
        metrics.rows = played.episodes.iter().map(|episode| episode.rows() as u64).sum();
        metrics.evaluations = played.evaluations;
        metrics.selfplay_seconds = self.clock.seconds() - began;
        Ok(played)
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
        let steps = if metrics.window == 0 { 0 } else { steps_for(metrics.rows, &self.config) };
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
        let stall = metrics.is_rated().then(|| self.history.stall()).flatten();
        for warning in self.history.symptoms().into_iter().chain(stall) {
            self.warn_once(warning.to_string());
        }
        self.last = metrics;
        self.prune()
    }
}
