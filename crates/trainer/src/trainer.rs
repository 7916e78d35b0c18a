//! The training step, with a part of the batch on each thread.

use burn::tensor::{Device, Tensor};
use kosumi_kernels::Kernel;
use kosumi_net::{Architecture, Provenance, Weights, WeightsError};
use kosumi_replay::{Sample, TrainingBatch, Window};
use rayon::prelude::*;

use crate::fast::FastBody;
use crate::gpu::Gpu;
use crate::loss::HeadValues;
use crate::model::{BurnModel, matrix, numbers};
use crate::optimiser::{OptimiserState, Step, rates};
use crate::pass::{PassResult, Passes};
use crate::settings::TrainSettings;

/// A pass through the network has maps of about this many floats at most. That bounds its memory, and
/// is enough to pay for preparing the filters.
const MAP_FLOATS: usize = 600_000;
/// A pass may always have this many points, however wide the net.
const LEAST_POINTS_AT_ONCE: usize = 3000;
/// The optimiser's negligible numbers are set to zero once in this many steps.
const FLUSH_EVERY: u64 = 32;
/// Early in training, the average of the weights spans one step in this many of those taken. A
/// longer one would mostly hold the untrained net.
const STEPS_PER_AVERAGED_STEP: u64 = 8;

/// Why training cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum TrainError {
    /// A step had no samples.
    #[error("there are no rows to train on")]
    NoRows,
    /// A number overflowed. The step was not taken.
    #[error(
        "training diverged at step {step}: {what} is not finite; {}",
        if *step > 1 { "lower train.rate" } else { "the net that it began with overflows" }
    )]
    Diverged {
        /// The number of the step, counted from 1.
        step: u64,
        /// The first loss that was not finite, or else the gradient.
        what: String,
    },
    /// A checkpoint is unreadable, or the weights are no longer numbers.
    #[error(transparent)]
    Weights(#[from] WeightsError),
}

/// A network in training.
pub struct Trainer {
    pub(crate) model: BurnModel,
    /// The body on Kosumi's kernels, unless stock operations run it.
    pub(crate) fast: Option<FastBody>,
    pub(crate) parameters: Vec<Parameter>,
    pub(crate) steps: u64,
    /// The steps that it had taken when its net last grew, from which the warm-up counts.
    pub(crate) grown_at: u64,
    provenance: Provenance,
    settings: TrainSettings,
    /// The most samples in one pass through the network, if it is on a GPU.
    device_batch: Option<usize>,
}

/// One tensor of the network, as a matrix.
pub(crate) struct Parameter {
    /// The live value, which the optimiser steps.
    pub value: Tensor<2>,
    /// The running average of the live value, which is what plays.
    pub average: Tensor<2>,
    pub optimiser: OptimiserState,
}

impl Trainer {
    /// Begins from `weights`, with a fresh optimiser.
    pub fn new(weights: Weights, settings: TrainSettings) -> Trainer {
        let weights = weights.with_auxiliary();
        let parameter = |array| Parameter {
            value: matrix(array, &Device::flex()),
            average: matrix(array, &Device::flex()),
            optimiser: OptimiserState::None,
        };
        let model = BurnModel::new(weights.architecture());
        Trainer {
            fast: Some(FastBody::new(&model, Kernel::detect())),
            model,
            parameters: weights.tensors().iter().map(parameter).collect(),
            steps: 0,
            grown_at: 0,
            provenance: weights.provenance,
            settings,
            device_batch: None,
        }
    }

    /// Moves the trainer to a `gpu`. Its weights and checkpoints stay good for any device.
    pub fn on(mut self, gpu: &Gpu) -> Trainer {
        let model = BurnModel::for_gpu(&self.model.architecture);
        for (parameter, spec) in self.parameters.iter_mut().zip(&model.layers.specs) {
            let Parameter { value, average, optimiser } = parameter;
            for own in optimiser.tensors_mut().into_iter().chain([value, average]) {
                *own =
                    model.filters.matrix(&self.model.filters.array(own, &spec.shape), &gpu.device);
            }
        }
        Trainer { model, fast: None, device_batch: Some(gpu.batch), ..self }
    }

    /// A trainer on the CPU whose net has a `larger` shape and computes the same, unless that shape
    /// has no room for this net. It keeps the count of steps, and warms up a fresh optimiser.
    pub fn grown(&self, larger: &Architecture, seed: u64) -> Result<Option<Trainer>, TrainError> {
        // One seed gives the live net and its average the same new weights, up to their scale.
        let averaged = self.weights()?.grown(larger, seed);
        let live = self.live_weights()?.grown(larger, seed);
        let Some((averaged, live)) = averaged.zip(live) else { return Ok(None) };
        let mut trainer = Trainer::new(averaged, self.settings);
        for (parameter, array) in trainer.parameters.iter_mut().zip(live.tensors()) {
            parameter.value = matrix(array, &Device::flex());
        }
        trainer.steps = self.steps;
        trainer.grown_at = self.steps;
        Ok(Some(trainer))
    }

    /// Has the later steps follow these `settings`.
    pub fn set_settings(&mut self, settings: TrainSettings) {
        self.settings = settings;
    }

    /// The learning rate of the next step, when a `progress` from 0 to 1 of the plan is done.
    pub fn rate(&self, progress: f64) -> f64 {
        self.settings.rate_at(self.steps.saturating_sub(self.grown_at), progress)
    }

    /// The threads that share a step. One thread drives a GPU alone.
    fn threads(&self) -> usize {
        match self.device_batch {
            Some(_) => 1,
            None => rayon::current_num_threads(),
        }
    }

    /// The fewest pieces of work that go to a thread together.
    fn min_task_len(&self) -> usize {
        if self.threads() == 1 { usize::MAX } else { 1 }
    }

    /// The shape of its network.
    pub fn architecture(&self) -> &Architecture {
        &self.model.architecture
    }

    /// What its network has been trained on.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// The number of steps that it has taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Checks that the `losses` that the last step left are numbers.
    pub fn check(&self, losses: HeadValues) -> Result<(), TrainError> {
        match losses.first_not_finite() {
            Some(what) => Err(TrainError::Diverged { step: self.steps, what }),
            None => Ok(()),
        }
    }

    /// The network to play with: the running average of the weights.
    pub fn weights(&self) -> Result<Weights, TrainError> {
        self.weights_of(|parameter| &parameter.average)
    }

    /// The network as the optimiser's last step left it.
    pub fn live_weights(&self) -> Result<Weights, TrainError> {
        self.weights_of(|parameter| &parameter.value)
    }

    fn weights_of(&self, part: fn(&Parameter) -> &Tensor<2>) -> Result<Weights, TrainError> {
        let parameters = self.parameters.iter().zip(&self.model.layers.specs);
        let tensors = parameters
            .map(|(parameter, spec)| self.model.filters.array(part(parameter), &spec.shape))
            .collect();
        let mut weights = Weights::new(self.model.architecture.clone(), tensors)?;
        weights.provenance = self.provenance.clone();
        Ok(weights)
    }

    /// Records in the weights that they train on the sizes, rules and teachers in `window`.
    pub fn note_data(&mut self, window: &Window) {
        let provenance = &mut self.provenance;
        for (size, rules) in window.kinds() {
            if !provenance.sizes.contains(&size) {
                provenance.sizes.push(size);
            }
            if !provenance.rules.contains(&rules) {
                provenance.rules.push(rules);
            }
        }
        for teacher in window.teachers() {
            if !provenance.name.iter().chain(&provenance.teachers).any(|known| known == teacher) {
                provenance.teachers.push(teacher.into());
            }
        }
    }

    /// Trains on `samples`, when a `progress` from 0 to 1 of the plan is done. Returns their mean
    /// losses from before the step.
    pub fn step(&mut self, samples: &[Sample], progress: f64) -> Result<HeadValues, TrainError> {
        let values: Vec<_> =
            self.parameters.iter().map(|parameter| parameter.value.clone()).collect();
        let passes = self.passes(&values, samples, true);
        // burn updates a tensor in place only if nothing else holds it.
        drop(values);
        let losses = mean_losses(&passes).ok_or(TrainError::NoRows)?;
        let (gradients, squares) = self.sum_gradients(passes);
        let mean_squares = self.mean_squares_of_branch_ends();
        let branch_ends = mean_squares.len();
        // This is the step's only wait for a device.
        let mut figures = numbers(Tensor::cat([vec![losses, squares], mean_squares].concat(), 0));
        let mean_squares = figures.split_off(figures.len() - branch_ends);
        let losses = HeadValues::from_first(&figures);
        let norm = figures[figures.len() - 1].sqrt();

        let step = self.steps + 1;
        if let Some(what) = losses.first_not_finite() {
            return Err(TrainError::Diverged { step, what });
        }
        if !norm.is_finite() {
            return Err(TrainError::Diverged { step, what: "the gradient".into() });
        }
        let rates = rates(self.rate(progress), &self.model.layers.specs, &mean_squares);
        self.update_parameters(gradients, norm, rates);
        self.steps = step;
        self.provenance.samples += samples.len() as u64;
        Ok(losses)
    }

    /// Each parameter's gradient over all `passes`, and the sum of the squares of them all.
    fn sum_gradients(&self, passes: Vec<PassResult>) -> (Vec<Tensor<2>>, Tensor<1>) {
        let mut parts = vec![Vec::new(); self.parameters.len()];
        for pass in passes {
            parts.iter_mut().zip(pass.gradients).for_each(|(parts, part)| parts.push(part));
        }
        let sum = |parts: Vec<Tensor<2>>| parts.into_iter().reduce(|sum, next| sum + next);
        let with_square =
            |gradient: Tensor<2>| (gradient.clone(), (gradient.clone() * gradient).sum());
        let tasks = parts.into_par_iter().with_min_len(self.min_task_len());
        let (gradients, squares): (Vec<_>, Vec<_>) = tasks.filter_map(sum).map(with_square).unzip();
        (gradients, Tensor::cat(squares, 0).sum())
    }

    /// The mean square of each parameter that ends a branch, in order.
    fn mean_squares_of_branch_ends(&self) -> Vec<Tensor<1>> {
        let parameters = self.parameters.iter().zip(&self.model.layers.specs);
        let ends = parameters.filter(|(_, spec)| spec.ends_branch());
        ends.map(|(parameter, _)| parameter.value.clone().square().mean()).collect()
    }

    /// Steps each parameter against its gradient at its rate, and moves its average after it. `norm`
    /// is that of all `gradients` together.
    fn update_parameters(&mut self, gradients: Vec<Tensor<2>>, norm: f32, rates: Vec<f64>) {
        let settings = &self.settings;
        let kernel = self.fast.as_ref().map(|body| body.kernel);
        let averaged_steps = settings.average_steps.min(1 + self.steps / STEPS_PER_AVERAGED_STEP);
        let new_share = 1.0 / averaged_steps.max(1) as f32;
        let is_flush_due = (self.steps + 1).is_multiple_of(FLUSH_EVERY);
        let min_task_len = self.min_task_len();

        let tasks = self.parameters.par_iter_mut().zip(gradients).zip(&self.model.layers.specs);
        tasks.zip(rates).with_max_len(1).with_min_len(min_task_len).for_each(
            |(((parameter, gradient), spec), rate)| {
                let step = Step { rate, settings, kernel };
                let Parameter { value, average, optimiser } = parameter;
                let clipped =
                    if norm > settings.clip { gradient * (settings.clip / norm) } else { gradient };
                *value = optimiser.step(value.clone(), clipped, spec.role, step);
                *average = average.clone() * (1.0 - new_share) + value.clone() * new_share;
                if is_flush_due {
                    optimiser.flush_to_zero();
                }
            },
        );
    }

    /// The mean losses of the averaged network on `samples`, unless there are none.
    pub fn measure(&self, samples: &[Sample]) -> Option<HeadValues> {
        let averages: Vec<_> =
            self.parameters.iter().map(|parameter| parameter.average.clone()).collect();
        let losses = mean_losses(&self.passes(&averages, samples, false))?;
        Some(HeadValues::from_first(&numbers(losses)))
    }

    /// Splits `samples` into passes through the network, each on one board size, and runs those on
    /// the threads. With `differentiate`, each pass also gives the gradients.
    pub(crate) fn passes(
        &self,
        parameters: &[Tensor<2>],
        samples: &[Sample],
        differentiate: bool,
    ) -> Vec<PassResult> {
        // Samples that are only measured can be many, and must not make the kept maps grow.
        let map_floats = if differentiate { MAP_FLOATS } else { 0 };
        let points_at_once =
            (map_floats / self.model.architecture.channels).max(LEAST_POINTS_AT_ONCE);
        let mut chunks = Vec::new();
        for same_size in samples.chunk_by(|a, b| a.size() == b.size()) {
            let passes = (same_size.len() * same_size[0].size().area())
                .div_ceil(points_at_once)
                .next_multiple_of(self.threads());
            let samples_per_pass = self.device_batch.unwrap_or(same_size.len().div_ceil(passes));
            chunks.extend(same_size.chunks(samples_per_pass));
        }
        let passes =
            Passes::new(&self.model, self.fast.as_ref(), parameters, &self.settings, samples.len());
        let run = if differentiate { Passes::differentiate } else { Passes::measure };
        let tasks = chunks.into_par_iter().with_min_len(self.min_task_len());
        let batch_of = |samples: &[Sample]| {
            let mut batch = TrainingBatch::new(samples);
            // A net is measured as it plays, which is under the nearest rules that it knows.
            if !differentiate {
                batch.inputs = batch.inputs.familiar_to(&self.provenance).into_owned();
            }
            batch
        };
        tasks.map(|samples| run(&passes, &batch_of(samples))).collect()
    }
}

/// The mean losses of a step, to which each of its `passes` adds a share.
fn mean_losses(passes: &[PassResult]) -> Option<Tensor<1>> {
    passes.iter().map(|pass| pass.losses.clone()).reduce(|sum, next| sum + next)
}
