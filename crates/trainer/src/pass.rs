//! One pass of some samples through the network: their losses, and the gradients of those.

use burn::tensor::{Gradients, Tensor, TensorData};
use kosumi_kernels::Buffer;
use kosumi_net::layers::Param;
use kosumi_replay::TrainingBatch;
use ndarray::{Array2, aview1};

use crate::body::Summary;
use crate::fast::FastBody;
use crate::loss::losses;
use crate::model::{BurnModel, numbers, tensor};
use crate::settings::TrainSettings;

/// What all passes of one step share.
pub(crate) struct Passes<'a> {
    model: &'a BurnModel,
    parameters: &'a [Tensor<2>],
    settings: &'a TrainSettings,
    /// The body on Kosumi's kernels with its packed weights, unless stock operations run it.
    fast: Option<(&'a FastBody, Buffer)>,
    /// The share of the step's samples that one sample is.
    share: f32,
}

/// What one pass adds to the mean losses of a step and, if asked for, to their gradients. All of it is
/// still on the device, so that nothing has waited for that.
pub(crate) struct PassResult {
    /// The loss of each head, in the order of [`PerHead`](crate::PerHead).
    pub losses: Tensor<1>,
    pub gradients: Vec<Tensor<2>>,
}

impl<'a> Passes<'a> {
    /// The passes of a step on so many `samples`.
    pub fn new(
        model: &'a BurnModel,
        fast: Option<&'a FastBody>,
        parameters: &'a [Tensor<2>],
        settings: &'a TrainSettings,
        samples: usize,
    ) -> Passes<'a> {
        let fast = fast
            .map(|body| (body, body.packing.pack(|param| numbers(parameters[param.0].clone()))));
        Passes { model, parameters, settings, fast, share: 1.0 / samples as f32 }
    }

    /// The losses alone.
    pub fn measure(&self, batch: &TrainingBatch) -> PassResult {
        let device = self.parameters[0].device();
        let summary = match &self.fast {
            Some((body, weights)) => {
                body.forward(weights, &batch.inputs).map(|matrix| tensor(matrix.view(), &device))
            }
            None => self.model.summary(self.parameters, &batch.inputs),
        };
        PassResult { losses: self.losses(self.parameters, summary, batch), gradients: Vec::new() }
    }

    /// The losses, and the gradient of their weighted sum at each parameter.
    pub fn differentiate(&self, batch: &TrainingBatch) -> PassResult {
        let leaves = self.leaves();
        let Some((body, weights)) = &self.fast else {
            let summary = self.model.summary(&leaves, &batch.inputs);
            let (losses, mut found) = self.backward(self.losses(&leaves, summary, batch));
            let gradients = leaves.iter().map(|leaf| gradient_at(leaf, &mut found)).collect();
            return PassResult { losses, gradients };
        };

        // burn's graph begins at the summary. The kernels take its gradient the rest of the way back.
        let device = self.parameters[0].device();
        let (at_body, (losses, mut found)) =
            body.differentiate(weights, &batch.inputs, |summary| {
                let summary = summary.map(|matrix| leaf(tensor(matrix.view(), &device)));
                let (losses, mut found) =
                    self.backward(self.losses(&leaves, summary.clone(), batch));
                let at_summary = summary.map(|part| {
                    let gradient = numbers(gradient_at(&part, &mut found));
                    Array2::from_shape_vec(part.dims(), gradient)
                        .expect("a gradient has its tensor's shape")
                });
                (at_summary, (losses, found))
            });
        let gradient = |(index, leaf): (usize, &Tensor<2>)| {
            if !body.packing.holds(Param(index)) {
                return gradient_at(leaf, &mut found);
            }
            let numbers = body.packing.unpack(&at_body, Param(index));
            Tensor::from_data(TensorData::new(numbers, leaf.dims()), &device)
        };
        PassResult { losses, gradients: leaves.iter().enumerate().map(gradient).collect() }
    }

    /// The parameters, with those whose gradients burn derives as leaves of its graph. Each pass has its
    /// own, since threads on one graph would wait for each other.
    fn leaves(&self) -> Vec<Tensor<2>> {
        let prepare = |(index, parameter): (usize, Tensor<2>)| match &self.fast {
            Some((body, _)) if body.packing.holds(Param(index)) => parameter,
            _ => leaf(parameter),
        };
        self.parameters.iter().cloned().enumerate().map(prepare).collect()
    }

    fn losses(
        &self,
        parameters: &[Tensor<2>],
        summary: Summary<Tensor<2>>,
        batch: &TrainingBatch,
    ) -> Tensor<1> {
        let prediction = self.model.heads(parameters, summary);
        let losses = losses(prediction, batch, &self.model.architecture.value, self.settings);
        Tensor::cat(losses.into_array().into(), 0) * self.share
    }

    /// Differentiates the weighted sum of the heads' `losses`, and takes those off the graph.
    fn backward(&self, losses: Tensor<1>) -> (Tensor<1>, Gradients) {
        let weights = tensor::<1>(aview1(&self.settings.loss.into_array()), &losses.device());
        let gradients = (losses.clone() * weights).sum().backward();
        (losses.inner(), gradients)
    }
}

fn leaf(tensor: Tensor<2>) -> Tensor<2> {
    tensor.autodiff().require_grad()
}

fn gradient_at(leaf: &Tensor<2>, gradients: &mut Gradients) -> Tensor<2> {
    let zeros = || Tensor::zeros(leaf.dims(), &leaf.device().without_autodiff());
    leaf.grad_remove(gradients).unwrap_or_else(zeros)
}
