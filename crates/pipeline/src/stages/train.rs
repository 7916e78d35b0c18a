//! Training on files.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use kosumi_models::Model;
use kosumi_trainer::{HeadValues, TrainError, Trainer};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::Serialize;

use super::feed::{DataCounts, Feed};
use super::folder::{SAVE_EVERY, output_store};
use super::held_out::HeldOut;
use super::manifest::{Recipe, TrainingManifest};
use crate::config::Config;
use crate::config::overrides::Overrides;
use crate::context::Context;
use crate::error::Error;
use crate::event::Event;

/// The losses before and after training are measured on one sample from this many games.
const PROBE_GAMES: usize = 64;
/// The sample on which those losses are measured has this many rows.
const PROBE_ROWS: usize = 512;

/// What to train on, and for how long.
#[derive(Clone, Debug)]
pub struct Training {
    /// Parquet and SGF files, and folders of them.
    pub data: Vec<PathBuf>,
    /// The folder whose latest net the result becomes.
    pub out: PathBuf,
    /// The model to start from. By default, random weights.
    pub from: Option<String>,
    /// The changes to the default settings.
    pub overrides: Overrides,
    /// How long to train. By default, for enough steps to see each row `train.reuse` times.
    pub length: Option<TrainingLength>,
}

/// How long a training is, with whatever was done before a stop. The learning rate decays over it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrainingLength {
    /// So many steps.
    Steps(u64),
    /// As many steps as fit in this time. Reading the data, saving and testing do not count.
    Time(Duration),
}

impl TrainingLength {
    /// The share that is done after so many `steps` in so many `seconds`. It may be above 1.
    fn progress(self, steps: u64, seconds: f64) -> f64 {
        match self {
            TrainingLength::Steps(0) if steps == 0 => 1.0,
            TrainingLength::Steps(planned) => steps as f64 / planned as f64,
            // However short the time is, it gets a step.
            TrainingLength::Time(_) if steps == 0 => 0.0,
            TrainingLength::Time(time) => seconds / time.as_secs_f64(),
        }
    }

    /// Whether so many `steps` that are saved are more than it has.
    fn is_exceeded_by(self, steps: u64) -> bool {
        matches!(self, TrainingLength::Steps(planned) if steps > planned)
    }

    /// The event that tells of so many `steps` in so many `seconds`.
    fn advanced(self, steps: u64, seconds: f64) -> Event<'static> {
        match self {
            TrainingLength::Steps(total) => Event::Advanced { done: steps, total },
            TrainingLength::Time(time) => {
                Event::Advanced { done: seconds as u64, total: time.as_secs_f64().ceil() as u64 }
            }
        }
    }
}

/// What training did. It serialises to the result of `kosumi train --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trained {
    /// What the files held.
    #[serde(flatten)]
    pub data: DataCounts,
    /// The steps that were taken, with those before any stop.
    pub steps: u64,
    /// The steps that were taken before this command went on with the training.
    pub resumed_steps: u64,
    /// Whether all planned steps are taken.
    pub finished: bool,
    /// The samples in all steps.
    pub samples: u64,
    /// The time that all steps took.
    pub step_seconds: f64,
    /// Each head's loss on one fixed sample, before the first step.
    pub first_losses: HeadValues,
    /// Each head's loss on the same sample, after the last step.
    pub last_losses: HeadValues,
    /// The weighted sum of the first losses.
    pub first_loss: f32,
    /// The weighted sum of the last losses.
    pub last_loss: f32,
    /// How the new net does on games that it never saw, if there are any.
    pub held_out: Option<HeldOut>,
    /// The path of the new net's file.
    pub file: String,
}

impl Training {
    /// Trains until the last step, or until the `context` is cancelled. The net is saved as it goes,
    /// and the same training goes on from there if it is unfinished.
    pub fn work(&self, context: &Context) -> Result<Trained, Error> {
        context.install(|| self.train(context))
    }

    fn train(&self, context: &Context) -> Result<Trained, Error> {
        let device = context.device();
        let store = output_store(&self.out)?;
        let asked = self.overrides.apply(&Config::default())?;
        let recipe = self.recipe();
        let is_same = |earlier: &TrainingManifest| !earlier.finished && earlier.recipe == recipe;
        let seed = TrainingManifest::read(&store)?
            .filter(is_same)
            .map_or(asked.seed_or_random(), |same| same.seed);
        let untrained = format!("random:{}", asked.net.size);
        let weights = Model::load(self.from.as_ref().unwrap_or(&untrained), seed)?.weights()?;
        let config = self.overrides.apply(&Config::continuing(&weights))?;

        let mut feed = Feed::open(&self.data, config.replay, seed, context)?;
        let stopped =
            || Error::file(&self.out, "stopped before the first step, so no net is saved");
        if context.is_cancelled() {
            return Err(stopped());
        }
        let excerpt = feed.window.excerpt(PROBE_GAMES);
        let probe = excerpt
            .draw_mixed(PROBE_ROWS.min(excerpt.rows() as usize), &mut rng_for(seed, u64::MAX));
        let measure = |trainer: &Trainer| trainer.measure(&probe).ok_or(TrainError::NoRows);
        let mut trainer = device.place(Trainer::new(weights, config.train));
        let first_losses = measure(&trainer)?;

        let _lease = store.lease()?;
        let length =
            self.length.unwrap_or(TrainingLength::Steps(config.steps_for(feed.counts.rows)));
        let mut manifest = TrainingManifest::new(&store, recipe.clone(), seed, first_losses)?;
        if let Some(earlier) = TrainingManifest::read(&store)?.filter(is_same)
            && let Some(restored) = earlier.restore(&store, config.train)?
            && !length.is_exceeded_by(restored.steps())
        {
            context.emit(Event::Resumed(restored.steps()));
            manifest = earlier;
            trainer = device.place(restored);
        }
        let resumed_steps = trainer.steps();

        let mut saved_at = Instant::now();
        let mut progress = length.progress(trainer.steps(), manifest.step_seconds);
        while progress < 1.0 && !context.is_cancelled() {
            if saved_at.elapsed() > SAVE_EVERY {
                manifest.save(&store, &trainer)?;
                saved_at = Instant::now();
            }
            let began = Instant::now();
            step(&mut trainer, &mut feed, &config, seed, progress)?;
            manifest.step_seconds += began.elapsed().as_secs_f64();
            progress = length.progress(trainer.steps(), manifest.step_seconds);
            context.emit(length.advanced(trainer.steps(), manifest.step_seconds));
        }
        let steps = trainer.steps();
        manifest.finished = progress >= 1.0;
        if steps == 0 && !manifest.finished {
            return Err(stopped());
        }
        manifest.save(&store, &trainer)?;

        let samples = steps * config.train.batch as u64;
        let held_out =
            HeldOut::measure(&trainer, samples, &feed.held_out, config.train.loss, device)?;
        let last_losses = if steps == 0 { first_losses } else { measure(&trainer)? };
        Ok(Trained {
            data: feed.counts,
            steps,
            resumed_steps,
            finished: manifest.finished,
            samples,
            step_seconds: manifest.step_seconds,
            first_losses: manifest.first_losses,
            last_losses,
            first_loss: manifest.first_losses.total(config.train.loss),
            last_loss: last_losses.total(config.train.loss),
            held_out,
            file: manifest.file(&store).to_string_lossy().into(),
        })
    }

    fn recipe(&self) -> Recipe {
        let whole =
            |place: &PathBuf| place.canonicalize().unwrap_or(place.clone()).display().to_string();
        let data = self.data.iter().map(whole).collect();
        Recipe { data, from: self.from.clone(), settings: self.overrides.to_string() }
    }
}

/// Takes the next step, when a `progress` from 0 to 1 of the training is done.
fn step(
    trainer: &mut Trainer,
    feed: &mut Feed,
    config: &Config,
    seed: u64,
    progress: f64,
) -> Result<(), Error> {
    let taken = trainer.steps();
    let batch = config.train.batch;
    let new_rows = (taken as f64 * batch as f64 / config.train.reuse) as u64;
    if feed.advance_to(new_rows)? || taken == 0 {
        trainer.note_data(&feed.window);
    }
    let samples = feed.window.draw(batch, &mut rng_for(seed, taken));
    trainer.step(&samples, progress)?;
    Ok(())
}

/// Each step has random numbers of its own, which a stop therefore does not change.
fn rng_for(seed: u64, step: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ step)
}
