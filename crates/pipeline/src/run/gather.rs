//! A generation's games: what the workers have sent, and the run's own for the rest.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use kosumi_replay::Episode;
use kosumi_rules::{Color, Outcome};
use kosumi_store::is_url;

use super::Run;
use crate::layout::NETS;
use crate::stages::check_targets;
use crate::workers::Harvest;
use crate::{Error, Event, Metrics, Phase};

/// Between two looks into the inbox of a folder, and of a bucket, where each look is paid for.
const POLLS: (Duration, Duration) = (Duration::from_millis(100), Duration::from_millis(500));
/// After so many seconds without a shard, the workers are taken to be gone.
const SILENCE: f64 = 300.0;

impl Run<'_> {
    /// Gathers the games of the generation in the making, and counts them in its `metrics`.
    pub(super) fn gather(
        &mut self,
        metrics: &mut Metrics,
        stop: &AtomicBool,
    ) -> Result<Harvest, Error> {
        let (began, wanted, mut harvest) =
            (self.clock.seconds(), self.rows_wanted(), Harvest::default());
        let deadline = began + self.seconds_for_games();
        self.take_in(&mut harvest, wanted)?;
        if self.config.workers.only {
            self.wait(&mut harvest, wanted, deadline, stop)?;
        } else if harvest.rows < wanted {
            self.play(&mut harvest, wanted, deadline, stop)?;
        }
        count(&harvest, metrics);
        metrics.selfplay_seconds = self.clock.seconds() - began;
        Ok(harvest)
    }

    /// A generation's worth, or what the plan has left.
    fn rows_wanted(&self) -> u64 {
        let (left, saved) = (self.state.plan.left(self.state.work()), self.state.work());
        let affordable = left.evaluations * (saved.rows + 1.0) / (saved.evaluations + 1.0);
        let rows = (self.config.run.rows_per_generation as f64).min(left.rows).min(affordable);
        rows.ceil().max(1.0) as u64
    }

    /// What is played must also be trained on, and the net gated, before the time is up.
    fn seconds_for_games(&self) -> f64 {
        let (spare, last) = (self.seconds_left() - self.gate_reserve(), &self.last);
        match last.generation {
            0 => spare / 2.0,
            _ if last.deliveries.is_empty() => {
                spare / (1.0 + last.train_seconds / last.selfplay_seconds)
            }
            _ => spare - last.train_seconds,
        }
    }

    fn take_in(&self, harvest: &mut Harvest, wanted: u64) -> Result<(), Error> {
        self.inbox.take(harvest, wanted, &self.state, &|text| (self.listener)(Event::Notice(text)))
    }

    /// Takes in shards as they come. Workers may be long in a cluster's queue, so the run's clock
    /// stands still until they are first heard from, and whenever they are gone.
    fn wait(
        &mut self,
        harvest: &mut Harvest,
        wanted: u64,
        deadline: f64,
        stop: &AtomicBool,
    ) -> Result<(), Error> {
        let (mut heard, mut silence) = (self.clock.seconds(), 0.0);
        let poll = if is_url(self.store.path("")) { POLLS.1 } else { POLLS.0 };
        let mut are_gone = self.last.generation == 0;
        while harvest.rows < wanted
            && (are_gone || self.clock.seconds() < deadline)
            && !stop.load(Ordering::Relaxed)
        {
            self.report(Phase::Waiting, self.done(&self.last, 0.0));
            std::thread::sleep(poll);
            silence += poll.as_secs_f64();
            if silence > SILENCE {
                are_gone = true;
                self.warn_once(format!(
                    "no worker has sent rows for {SILENCE} s, so the run's clock stands still; start one with `kosumi worker`"
                ));
            }
            if are_gone {
                self.clock.set_back(heard);
            }
            let before = harvest.rows;
            self.take_in(harvest, wanted)?;
            if harvest.rows > before {
                (heard, silence, are_gone) = (self.clock.seconds(), 0.0, false);
            }
        }
        Ok(())
    }

    fn play(
        &self,
        harvest: &mut Harvest,
        wanted: u64,
        deadline: f64,
        stop: &AtomicBool,
    ) -> Result<(), Error> {
        let (state, sent) = (&self.state, harvest.rows);
        let mut job =
            self.config.job(state.generation + 1, state.rows, self.seed(Phase::SelfPlay))?;
        job.positions = self.positions.with_share(self.config.positions.selfplay_share);
        let played = job.play_until(&*self.network(state.playing)?, stop, |tally| {
            self.report(Phase::SelfPlay, self.done(&self.last, 0.0));
            let is_wanted = sent + tally.rows < wanted && self.clock.seconds() < deadline;
            is_wanted || sent + tally.started == 0
        });
        check_targets(&played)
            .map_err(|cause| Error::file(self.store.path(&NETS.name(state.playing)), cause))?;
        harvest.add_own(played, &format!("Kosumi {}", state.playing));
        Ok(())
    }
}

fn count(harvest: &Harvest, metrics: &mut Metrics) {
    let sizes = || harvest.episodes.iter().map(Episode::size);
    metrics.size = sizes().next().filter(|&first| sizes().all(|size| size == first));
    metrics.points = sizes().map(|size| size.area() as u64).sum();
    let games = |test: fn(Outcome) -> bool| {
        harvest.episodes.iter().filter(|episode| test(episode.outcome())).count() as u64
    };
    metrics.games = harvest.episodes.len() as u64;
    metrics.black_wins = games(|outcome| outcome.winner() == Some(Color::Black));
    metrics.white_wins = games(|outcome| outcome.winner() == Some(Color::White));
    metrics.no_results = games(|outcome| outcome == Outcome::NoResult);
    (metrics.moves, metrics.repeats) = (harvest.moves, harvest.repeats);
    (metrics.rows, metrics.evaluations) = (harvest.rows, harvest.evaluations);
    metrics.deliveries.clone_from(&harvest.deliveries);
}
