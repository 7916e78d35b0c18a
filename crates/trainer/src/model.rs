//! The network in burn. Every parameter is a matrix, `[all other dimensions][last dimension]`.

use burn::tensor::{Device, Tensor, TensorData};
use kosumi_net::layers::{Dense, Layers, Param, PoolingFactors};
use kosumi_net::{AUXILIARY_POLICIES, Architecture, AuxiliaryLayers, AuxiliaryPolicies, Inputs};
use ndarray::{ArrayD, ArrayView, Dimension};

use crate::body::{Body, Summary, activate, pooled_values};
use crate::stock::FilterLayout;

/// The place of the optimistic policy in [`Prediction::policies`].
pub(crate) const OPTIMISTIC_POLICY: usize = 1 + AUXILIARY_POLICIES;

const HAS_EVERY_HEAD: &str = "the model's weights have been given every auxiliary head";

/// The structure of a network that has every auxiliary head. Its parameters are kept apart from it.
pub(crate) struct BurnModel {
    pub architecture: Architecture,
    pub layers: Layers,
    pub filters: FilterLayout,
}

/// What the network says of a batch, for the side to move in each sample.
pub(crate) struct Prediction {
    /// The logits of each policy, `[sample][policy][point, then pass]`: those that have targets, in
    /// their order, and then the optimistic one if the net has that.
    pub policies: Tensor<3>,
    /// The logits of the result, `[sample][win, loss, no result]`.
    pub outcome: Tensor<2>,
    /// The [`ScoreOutput`](kosumi_net::ScoreOutput)s before they are scaled, `[sample][output]`.
    pub scores: Tensor<2>,
    /// The short-term values before a tanh, `[sample][horizon]`.
    pub short_term: Tensor<2>,
    /// The ownership before a tanh, `[sample][point]`.
    pub ownership: Tensor<2>,
}

impl BurnModel {
    pub fn new(architecture: &Architecture) -> BurnModel {
        let layers = architecture.layers();
        BurnModel { architecture: architecture.clone(), layers, filters: FilterLayout::OutputsLast }
    }

    /// A model whose filters are laid out as a GPU reads them.
    pub fn for_gpu(architecture: &Architecture) -> BurnModel {
        BurnModel { filters: FilterLayout::OutputsFirst, ..BurnModel::new(architecture) }
    }

    pub fn auxiliary_policies(&self) -> AuxiliaryPolicies {
        self.layers.auxiliary.policies.expect(HAS_EVERY_HEAD)
    }

    /// Joins the last weights of the `main` policy head and of the `auxiliary` one, so that their
    /// outputs are the policies of a [`Prediction`].
    pub fn join_policies<const D: usize>(
        &self,
        main: Tensor<D>,
        auxiliary: Tensor<D>,
    ) -> Tensor<D> {
        let outputs = D - 1;
        let mut parts = vec![main.clone().narrow(outputs, 0, 1), auxiliary];
        if self.architecture.policy.is_optimistic() {
            parts.push(main.narrow(outputs, 1, 1));
        }
        Tensor::cat(parts, outputs)
    }

    /// Runs the whole network in stock operations.
    pub fn forward(&self, parameters: &[Tensor<2>], inputs: &Inputs) -> Prediction {
        self.heads(parameters, self.summary(parameters, inputs))
    }

    /// Runs the body in stock operations.
    pub fn summary(&self, parameters: &[Tensor<2>], inputs: &Inputs) -> Summary<Tensor<2>> {
        Body { model: self, parameters, inputs }.run()
    }

    /// Runs the heads' last layers, which read the body's `summary`.
    pub fn heads(&self, parameters: &[Tensor<2>], summary: Summary<Tensor<2>>) -> Prediction {
        // This names every field, so that a new head does not compile until it is computed here.
        let AuxiliaryLayers { policies: _, values } = self.layers.auxiliary;
        let value = self.layers.value;
        let factors = PoolingFactors::for_area(summary.ownership.dims()[1]);
        let net = Heads { model: self, parameters, factors };

        let hidden = net.value_hidden(&summary);
        Prediction {
            policies: net.policies(&summary),
            outcome: net.dense(hidden.clone(), value.outcome),
            scores: net.dense(hidden.clone(), value.scores),
            short_term: net.dense(hidden, values.expect(HAS_EVERY_HEAD)),
            ownership: summary.ownership,
        }
    }
}

/// One batch on its way through the heads' last layers.
struct Heads<'a> {
    model: &'a BurnModel,
    parameters: &'a [Tensor<2>],
    factors: PoolingFactors,
}

impl Heads<'_> {
    /// The logits of every policy, as in [`Prediction`].
    fn policies(&self, summary: &Summary<Tensor<2>>) -> Tensor<3> {
        let head = self.model.layers.policy;
        let mut pooled = pooled_values(
            summary.policy_means.clone(),
            summary.policy_maxima.clone(),
            self.factors,
        );
        if let Some(hidden) = head.pass_hidden {
            pooled = self.hidden(pooled, hidden);
        }
        let auxiliary = self.matrix(self.model.auxiliary_policies().pass);
        let passes = pooled.matmul(self.model.join_policies(self.matrix(head.pass), auxiliary));

        let [samples, policies] = passes.dims();
        let area = summary.points.dims()[1] / policies;
        let points = summary.points.clone().reshape([samples, policies, area]);
        Tensor::cat(vec![points, passes.reshape([samples, policies, 1])], 2)
    }

    /// The value head's hidden layer, `[sample][channel]`.
    fn value_hidden(&self, summary: &Summary<Tensor<2>>) -> Tensor<2> {
        let means = summary.value_means.clone();
        let pooled = pooled_values(means.clone(), means * self.factors.quadratic, self.factors);
        self.hidden(pooled, self.model.layers.value.hidden)
    }

    fn hidden(&self, rows: Tensor<2>, dense: Dense) -> Tensor<2> {
        activate(self.model.architecture.activation, self.dense(rows, dense))
    }

    fn dense(&self, rows: Tensor<2>, dense: Dense) -> Tensor<2> {
        rows.matmul(self.matrix(dense.weights)) + self.matrix(dense.bias)
    }

    fn matrix(&self, param: Param) -> Tensor<2> {
        self.parameters[param.0].clone()
    }
}

/// An array as a tensor of the same shape.
pub(crate) fn tensor<const D: usize>(
    array: ArrayView<f32, impl Dimension>,
    device: &Device,
) -> Tensor<D> {
    let values = array.as_slice().map_or_else(|| array.iter().copied().collect(), <[f32]>::to_vec);
    Tensor::from_data(TensorData::new(values, array.shape().to_vec()), device)
}

/// A parameter as a matrix.
pub(crate) fn matrix(array: &ArrayD<f32>, device: &Device) -> Tensor<2> {
    let columns = array.shape()[array.ndim() - 1];
    let matrix = array.view().into_shape_with_order((array.len() / columns, columns));
    tensor(matrix.expect("parameters are contiguous"), device)
}

/// The inverse of [`matrix`].
pub(crate) fn array(matrix: &Tensor<2>, shape: &[usize]) -> ArrayD<f32> {
    ArrayD::from_shape_vec(shape, numbers(matrix.clone())).expect("a parameter keeps its size")
}

pub(crate) fn numbers<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("every tensor is f32")
}
