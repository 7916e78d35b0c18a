//! A training as it goes: its checks on held-out games, their files, and the best net.

use kosumi_replay::{Sample, Window};
use kosumi_report::tensorboard;
use kosumi_runs::document::Document;
use kosumi_runs::layout::{BEST_NETS, METRICS};
use kosumi_runs::{Check, document};
use kosumi_store::Store;
use kosumi_trainer::{HeadValues, Trainer};

use super::held_out::HeldOut;
use crate::config::Config;
use crate::context::Context;
use crate::error::Error;
use crate::event::Event;
use crate::run::stored_losses;

/// A check has at most this many held-out rows.
const CHECKED_ROWS: usize = 2048;
/// Between two checks at least so many samples are trained for each of those rows, which keeps the
/// checks to about a tenth of the time.
const SAMPLES_PER_CHECKED_ROW: u64 = 5;
/// Otherwise a check is due after this share of the plan, or after this much time.
const CHECK_EVERY_SHARE: f64 = 0.05;
const CHECK_EVERY_SECONDS: f64 = 60.0;

pub(super) struct Watch<'a> {
    store: &'a Store,
    /// The number of the training's files.
    number: u32,
    config: &'a Config,
    /// The held-out rows on which every check is made.
    samples: Vec<Sample<'a>>,
    checks: Vec<Check>,
    /// The mean losses of the steps since the last check, and their number.
    loss: HeadValues,
    steps: u64,
}

impl<'a> Watch<'a> {
    /// Watches the training with this `number`, which has taken so many `steps` before.
    pub fn new(
        store: &'a Store,
        number: u32,
        steps: u64,
        config: &'a Config,
        held_out: &'a Window,
    ) -> Result<Watch<'a>, Error> {
        let mut checks = Check::read_all(store, number)?;
        checks.retain(|check| check.step <= steps);
        let gap = (held_out.rows() as usize).div_ceil(CHECKED_ROWS).max(1);
        let mut samples: Vec<_> = held_out.samples().step_by(gap).collect();
        samples.sort_by_key(Sample::size);
        Ok(Watch { store, number, config, samples, checks, loss: HeadValues::default(), steps: 0 })
    }

    pub fn add_step(&mut self, losses: HeadValues) {
        self.steps += 1;
        self.loss.move_towards(losses, 1.0 / self.steps as f32);
    }

    /// Whether any step has been taken since the last check.
    pub fn has_news(&self) -> bool {
        self.steps > 0
    }

    /// Whether a check is due, after so many `seconds` and a `progress` from 0 to 1.
    pub fn is_due(&self, seconds: f64, progress: f64) -> bool {
        let (last_seconds, last_progress) =
            self.checks.last().map_or((0.0, 0.0), |last| (last.seconds, last.progress));
        let samples = self.steps * self.config.train.batch as u64;
        let is_affordable = samples >= SAMPLES_PER_CHECKED_ROW * self.samples.len() as u64;
        let is_late = seconds - last_seconds >= CHECK_EVERY_SECONDS;
        is_affordable && (is_late || progress - last_progress >= CHECK_EVERY_SHARE)
    }

    /// Tests the `trainer`'s net, keeps it if it is the best so far, and records the figures.
    pub fn check(
        &mut self,
        trainer: &Trainer,
        seconds: f64,
        progress: f64,
        context: &Context,
    ) -> Result<(), Error> {
        let weights = trainer.weights()?;
        let loss_weights = self.config.train.loss;
        let held_out = HeldOut::of(trainer, &self.samples, loss_weights, context.device())?;
        self.checks.push(Check {
            format_version: Check::VERSION,
            step: trainer.steps(),
            samples: trainer.steps() * self.config.train.batch as u64,
            seconds,
            progress: progress.min(1.0),
            rate: trainer.rate(progress),
            net: weights.architecture().to_string(),
            teachers: weights.provenance.outside_sources(),
            loss: stored_losses(self.loss),
            total_loss: self.loss.total(loss_weights),
            held_out_loss: held_out.map(|test| stored_losses(test.losses)),
            held_out_total_loss: held_out.map(|test| test.loss),
            held_out_accuracy: held_out.map(|test| test.accuracy),
        });
        if self.best().is_some_and(|best| best.step == trainer.steps()) {
            self.store.put(&BEST_NETS.name(self.number), &weights.to_bytes())?;
        }
        let lines: String =
            self.checks.iter().map(|check| document::to_line(check) + "\n").collect();
        self.store.put(&METRICS.name(self.number), lines.as_bytes())?;
        let check = self.checks.last().expect("a check was added");
        tensorboard::add_check(self.store, self.number, check)?;
        context.emit(Event::Checked(check));
        self.steps = 0;
        Ok(())
    }

    /// The check with the lowest held-out loss.
    pub fn best(&self) -> Option<&Check> {
        Check::best(&self.checks)
    }
}
