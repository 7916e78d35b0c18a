//! Training on files.

mod feed;
mod held_out;
mod length;
mod manifest;
mod mixture;
mod watch;

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Instant;

use kosumi_data::{DataCounts, Entry, Filter};
use kosumi_models::Model;
use kosumi_net::Weights;
use kosumi_replay::{ReplaySettings, Window};
use kosumi_runs::layout::BEST_NETS;
use kosumi_store::Store;
use kosumi_trainer::{HeadValues, TrainError, Trainer};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde::Serialize;

use self::feed::Intake;
pub use self::held_out::HeldOut;
use self::length::Plan;
pub use self::length::TrainingLength;
use self::manifest::{Recipe, TrainingManifest};
use self::mixture::Mixture;
use self::watch::Watch;
use super::folder::{SAVE_EVERY, output_store};
use crate::config::overrides::Overrides;
use crate::config::{Config, NET_SIZE, TAUGHT_REUSE, as_successor};
use crate::context::Context;
use crate::error::Error;
use crate::event::Event;
use crate::teacher::load_teacher;

/// The losses before and after training are measured on one sample from this many games.
const PROBE_GAMES: usize = 64;
/// The sample on which those losses are measured has this many rows.
const PROBE_ROWS: usize = 512;

/// What to train on, and for how long.
#[derive(Clone, Debug, Default)]
pub struct Training {
    /// Records and rows of any kind, and archives and folders of them.
    pub data: Vec<PathBuf>,
    /// For each of those, its weight among the batches. With none, every row is as likely.
    pub weights: Vec<f64>,
    /// Which of their games are wanted.
    pub filter: Filter,
    /// The games to test on. By default, a share of the data is held out.
    pub validation: Vec<PathBuf>,
    /// The model whose opinions are learned in place of the games' own targets, if any.
    pub teacher: Option<String>,
    /// The folder whose latest net the result becomes.
    pub out: PathBuf,
    /// The model to start from. By default, random weights.
    pub from: Option<String>,
    /// The changes to the default settings.
    pub overrides: Overrides,
    /// How long to train. By default, for enough steps to see each row `train.reuse` times.
    pub length: Option<TrainingLength>,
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
    /// The step after which the held-out loss was lowest, if it was measured.
    pub best_step: Option<u64>,
    /// The path of that step's net.
    pub best_file: Option<String>,
}

impl Training {
    /// Trains until the last step, or until the `context` is cancelled. The net is saved as it goes,
    /// and the same training goes on from there if it is unfinished.
    pub fn work(&self, context: &Context) -> Result<Trained, Error> {
        context.install(|| self.prepare_and_train(context))
    }

    fn prepare_and_train(&self, context: &Context) -> Result<Trained, Error> {
        let store = output_store(&self.out)?;
        let asked = self.overrides.apply(&Config::default())?;
        let seed = self.unfinished_in(&store)?.map_or(asked.seed_or_random(), |same| same.seed);
        let untrained = format!("random:{}", asked.net.size);
        let weights = Model::load(self.from.as_ref().unwrap_or(&untrained), seed)?.weights()?;
        self.warn_of_another_shape(&asked, &weights, context);
        let config = self.config(&weights)?;
        let teacher =
            self.teacher.as_ref().map(|name| load_teacher(name, 1, context)).transpose()?;

        let nothing = HashSet::new();
        let (settings, teacher) = (config.replay, teacher.as_ref());
        let notice = &|text: &str| context.notice(text);
        let mut intake =
            Intake { settings, filter: &self.filter, teacher, excluded: &nothing, notice };
        let validation = self.validation_games(&intake, context)?;
        let excluded = validation.iter().map(Entry::place).collect();
        if !validation.is_empty() {
            intake.excluded = &excluded;
            intake.settings = ReplaySettings { held_out: 0.0, ..settings };
        }
        let (data, unseen) = Mixture::open(&self.data, &self.weights, &intake, context)?;
        let mut held_out = Window::default();
        held_out.extend(if validation.is_empty() {
            unseen
        } else {
            intake.episodes(validation)?
        });

        let trainer = context.device().place(Trainer::new(weights, config.train));
        let session = Session { training: self, store: &store, config: &config, seed, context };
        session.train(trainer, data, &held_out)
    }

    /// Says so if the user has `asked` for another shape than the first `weights` have.
    fn warn_of_another_shape(&self, asked: &Config, weights: &Weights, context: &Context) {
        let own = weights.architecture();
        let shape = as_successor(asked.net.shape(), own);
        let is_given = self.overrides.texts().any(|(_, key, _)| key == NET_SIZE);
        if is_given && shape.to_string() != own.to_string() {
            context.notice(&format!(
                "`net.size` cannot change from {own} to {shape}: with --from, the net keeps its shape"
            ));
        }
    }

    /// The settings for training these `weights`.
    fn config(&self, weights: &Weights) -> Result<Config, Error> {
        let mut defaults = Config::continuing(weights);
        if self.teacher.is_some() {
            defaults.train.reuse = TAUGHT_REUSE;
        }
        let mut config = self.overrides.apply(&defaults)?;
        if let Some(TrainingLength::Epochs(_)) = self.length {
            config.train.reuse = 1.0;
        }
        Ok(config)
    }

    /// As many of the games to test on as a test has room for.
    fn validation_games(&self, intake: &Intake, context: &Context) -> Result<Vec<Entry>, Error> {
        if self.validation.is_empty() {
            return Ok(Vec::new());
        }
        let mut collection = intake.read(&self.validation, context)?;
        let mut counts = collection.left_out;
        let mut selection = intake.selection();
        for index in 0..collection.parts() {
            let part = collection.part(index)?;
            counts += part.counts;
            for entry in part.entries {
                selection.offer(entry.id(), entry.rows(), entry);
            }
        }
        if counts.games == 0 && !context.is_cancelled() {
            return Err(Error::no_games(&self.validation, counts));
        }
        Ok(selection.into_games().collect())
    }

    /// The manifest in the `store`, if it is of this training and that is unfinished.
    fn unfinished_in(&self, store: &Store) -> Result<Option<TrainingManifest>, Error> {
        let is_same =
            |earlier: &TrainingManifest| !earlier.finished && earlier.recipe == self.recipe();
        Ok(TrainingManifest::read(store)?.filter(is_same))
    }

    fn recipe(&self) -> Recipe {
        let whole =
            |place: &PathBuf| place.canonicalize().unwrap_or(place.clone()).display().to_string();
        let has_filter = self.filter != Filter::default();
        Recipe {
            data: self.data.iter().map(whole).collect(),
            from: self.from.clone(),
            settings: self.overrides.to_string(),
            weights: self.weights.clone(),
            filter: has_filter.then(|| format!("{:?}", self.filter)),
            validation: self.validation.iter().map(whole).collect(),
            teacher: self.teacher.clone(),
        }
    }
}

/// A training whose data is open.
struct Session<'a> {
    training: &'a Training,
    store: &'a Store,
    config: &'a Config,
    seed: u64,
    context: &'a Context<'a>,
}

impl Session<'_> {
    fn train(
        &self,
        mut trainer: Trainer,
        mut data: Mixture,
        held_out: &Window,
    ) -> Result<Trained, Error> {
        let &Session { training, store, config, seed, context } = self;
        let stopped =
            || Error::file(&training.out, "stopped before the first step, so no net is saved");
        if context.is_cancelled() {
            return Err(stopped());
        }
        let excerpts: Vec<_> = data.windows().map(|window| window.excerpt(PROBE_GAMES)).collect();
        let mut probe = Vec::new();
        for excerpt in &excerpts {
            let rows = PROBE_ROWS.div_ceil(excerpts.len()).min(excerpt.rows() as usize);
            probe.extend(excerpt.draw_mixed(rows, &mut rng_for(seed, u64::MAX)));
        }
        let measure = |trainer: &Trainer| trainer.measure(&probe).ok_or(TrainError::NoRows);
        let first_losses = measure(&trainer)?;

        let _lease = store.lease()?;
        let plan = Plan::new(training.length, data.counts().rows, config);
        let mut manifest = TrainingManifest::new(store, training.recipe(), seed, first_losses)?;
        if let Some(earlier) = training.unfinished_in(store)?
            && let Some(restored) = earlier.restore(store, config.train)?
        {
            let steps = restored.steps();
            if plan.is_exceeded_by(steps) {
                context.notice(&format!(
                    "the stopped training has {steps} steps, which is more than this budget, so a new net begins beside it"
                ));
            } else {
                context.emit(Event::Resumed(steps));
                manifest = earlier;
                trainer = context.device().place(restored);
            }
        }
        let resumed_steps = trainer.steps();
        let mut watch = Watch::new(store, manifest.net, resumed_steps, config, held_out)?;
        self.take_steps(&mut trainer, &mut data, plan, &mut manifest, &mut watch)?;

        let steps = trainer.steps();
        let progress = plan.progress(steps, manifest.step_seconds);
        manifest.finished = progress >= 1.0;
        if steps == 0 && !manifest.finished {
            return Err(stopped());
        }
        manifest.save(store, &trainer)?;
        if watch.has_news() {
            watch.check(&trainer, manifest.step_seconds, progress, context)?;
        }

        let samples = steps * config.train.batch as u64;
        let loss_weights = config.train.loss;
        let last_losses = if steps == 0 { first_losses } else { measure(&trainer)? };
        let best_file = store.path(&BEST_NETS.name(manifest.net));
        Ok(Trained {
            data: data.counts(),
            steps,
            resumed_steps,
            finished: manifest.finished,
            samples,
            step_seconds: manifest.step_seconds,
            first_losses: manifest.first_losses,
            last_losses,
            first_loss: manifest.first_losses.total(loss_weights),
            last_loss: last_losses.total(loss_weights),
            held_out: HeldOut::after(&trainer, samples, held_out, loss_weights, context.device())?,
            file: manifest.file(store).to_string_lossy().into(),
            best_step: watch.best().map(|best| best.step),
            best_file: watch.best().map(|_| best_file.to_string_lossy().into()),
        })
    }

    /// Takes steps until the `plan` is done or the work is cancelled, and saves and checks on the way.
    fn take_steps(
        &self,
        trainer: &mut Trainer,
        data: &mut Mixture,
        plan: Plan,
        manifest: &mut TrainingManifest,
        watch: &mut Watch,
    ) -> Result<(), Error> {
        if plan.progress(trainer.steps(), manifest.step_seconds) < 1.0 {
            if trainer.steps() > 0 && self.training.teacher.is_some() {
                self.context.notice("the teacher must first label the window again");
            }
            // This does not count towards the plan's time, which has paid for those rows once.
            data.catch_up(self.rows_before(trainer.steps()), self.context)?;
            data.windows().for_each(|window| trainer.note_data(window));
        }
        let mut saved_at = Instant::now();
        loop {
            let seconds = manifest.step_seconds;
            let progress = plan.progress(trainer.steps(), seconds);
            self.context.emit(Event::Stepped { steps: trainer.steps(), seconds, done: progress });
            if progress >= 1.0 || self.context.is_cancelled() {
                return Ok(());
            }
            let is_check_due = watch.has_news() && watch.is_due(seconds, progress);
            if is_check_due || saved_at.elapsed() > SAVE_EVERY {
                manifest.save(self.store, trainer)?;
                saved_at = Instant::now();
            }
            if is_check_due {
                watch.check(trainer, seconds, progress, self.context)?;
            }
            let began = Instant::now();
            watch.add_step(self.step(trainer, data, progress)?);
            manifest.step_seconds += began.elapsed().as_secs_f64();
        }
    }

    /// Takes the next step, when a `progress` from 0 to 1 of the training is done.
    fn step(
        &self,
        trainer: &mut Trainer,
        data: &mut Mixture,
        progress: f64,
    ) -> Result<HeadValues, Error> {
        let taken = trainer.steps();
        let (window, has_changed) = data.window_for(taken, self.rows_before(taken))?;
        if has_changed {
            trainer.note_data(window);
        }
        let samples = window.draw(self.config.train.batch, &mut rng_for(self.seed, taken));
        Ok(trainer.step(&samples, progress)?)
    }

    /// The rows that come into the windows between the first step and this `step`.
    fn rows_before(&self, step: u64) -> f64 {
        let settings = &self.config.train;
        step as f64 * settings.batch as f64 / settings.reuse
    }
}

/// Each step has random numbers of its own, which a stop therefore does not change.
fn rng_for(seed: u64, step: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed.rotate_left(32) ^ step)
}
