//! The network in burn. Every parameter is a matrix, `[all other dimensions][last dimension]`.

use burn::tensor::{Device, FloatDType, Tensor, TensorData};
use kosumi_kernels::Kernel;
use kosumi_net::layers::{self, Dense, Norm, Param, Pooling, Residual, pooling_factors};
use kosumi_net::{Architecture, Inputs};
use ndarray::{ArrayD, ArrayView, Dimension};

use crate::layer::{Activated, Layers};

/// The structure of a network that has its auxiliary outputs.
pub(crate) struct Model {
    pub architecture: Architecture,
    pub layout: layers::Layers,
    layers: Layers,
}

/// What the network says of a batch.
pub(crate) struct Prediction {
    /// Logits, `[sample][policy][point, then pass]`, in the order of the targets.
    pub policies: Tensor<3>,
    /// Logits, `[sample][win, loss, no result]`.
    pub outcome: Tensor<2>,
    /// Unscaled, `[sample][mean, spread, lead, ...]`.
    pub scores: Tensor<2>,
    /// Before a tanh, `[sample][horizon]`.
    pub short_term: Tensor<2>,
    /// Before a tanh, `[sample][point]`.
    pub ownership: Tensor<2>,
}

impl Model {
    /// Without a `kernel` it runs on stock operations alone.
    pub fn new(architecture: &Architecture, kernel: Option<Kernel>) -> Model {
        let layers = Layers { kernel, activation: architecture.activation };
        Model { architecture: architecture.clone(), layout: architecture.layers(), layers }
    }

    pub fn forward(&self, parameters: &[Tensor<2>], inputs: &Inputs) -> Prediction {
        let pass = Pass { model: self, parameters, factors: pooling_factors(inputs.size().area()) };
        let (layout, layers) = (&self.layout, self.layers);
        let (policy, value) = (layout.policy, layout.value);
        let auxiliary = layout.auxiliary.expect("the trainer adds auxiliary outputs");
        let (samples, area) = (inputs.len(), inputs.size().area());

        let globals = tensor::<2>(inputs.globals(), &parameters[0].device())
            .cast(FloatDType::from(parameters[0].dtype()));
        let mut trunk = layers.stem(
            inputs,
            pass.filter(layout.stem),
            globals.matmul(pass.matrix(layout.globals)),
        );
        for block in &layout.blocks {
            trunk = pass.residual(block, trunk);
        }
        let tip = pass.normed(trunk, layout.tip);

        let (points, mut pooled) =
            pass.with_pooled_bias(&tip, policy.conv, policy.pooling, policy.norm);
        let filters =
            vec![pass.filter(policy.points).narrow(3, 0, 1), pass.filter(auxiliary.points)];
        let points = layers.convolve(points, Tensor::cat(filters, 3));
        if let Some(hidden) = policy.pass_hidden {
            pooled = layers.activate(pass.dense(pooled, hidden));
        }
        let passes = pooled.matmul(Tensor::cat(
            vec![pass.matrix(policy.pass).narrow(1, 0, 1), pass.matrix(auxiliary.pass)],
            1,
        ));
        let policies = passes.dims()[1];
        let policies = vec![
            points.reshape([samples, area, policies]).swap_dims(1, 2),
            passes.reshape([samples, policies, 1]),
        ];

        let map = pass.normed(layers.convolve(tip, pass.filter(value.conv)), value.norm);
        let [mean, _] = layers.pool(map.clone());
        let pooled = Tensor::cat(
            vec![mean.clone(), mean.clone() * pass.factors[0], mean * pass.factors[1]],
            1,
        );
        let hidden = layers.activate(pass.dense(pooled, value.hidden));
        Prediction {
            policies: Tensor::cat(policies, 2),
            outcome: pass.dense(hidden.clone(), value.outcome),
            scores: pass.dense(hidden.clone(), value.scores),
            short_term: pass.dense(hidden, auxiliary.values),
            ownership: layers.convolve(map, pass.filter(value.ownership)).reshape([samples, area]),
        }
    }
}

struct Pass<'a> {
    model: &'a Model,
    parameters: &'a [Tensor<2>],
    factors: [f32; 2],
}

impl Pass<'_> {
    fn residual(&self, block: &Residual, stream: Tensor<4>) -> Tensor<4> {
        let (layers, input) = (self.model.layers, self.normed(stream.clone(), block.first_norm));
        let inside = match block.pooling {
            Some(pooling) => {
                self.with_pooled_bias(&input, block.first, pooling, block.second_norm).0
            }
            None => {
                let inside = layers.convolve(input, self.filter(block.first));
                self.normed(
                    block.inner.iter().fold(inside, |inside, inner| self.residual(inner, inside)),
                    block.second_norm,
                )
            }
        };
        layers.convolve(inside, self.filter(block.second)) + stream
    }

    /// Convolves `input`, with a bias from `pooling` before the `norm`. Returns the pooled values too.
    fn with_pooled_bias(
        &self,
        input: &Activated,
        conv: Param,
        pooling: Pooling,
        norm: Norm,
    ) -> (Activated, Tensor<2>) {
        let convolved = |filter| self.model.layers.convolve(input.clone(), self.filter(filter));
        let [mean, maximum] =
            self.model.layers.pool(self.normed(convolved(pooling.conv), pooling.norm));
        let pooled = Tensor::cat(vec![mean.clone(), mean * self.factors[0], maximum], 1);
        let mut out = self.normed(convolved(conv), norm);
        out.shift =
            pooled.clone().matmul(self.matrix(pooling.to_bias)) * out.scale.clone() + out.shift;
        (out, pooled)
    }

    fn normed(&self, map: Tensor<4>, norm: Norm) -> Activated {
        Activated { map, scale: self.matrix(norm.scale), shift: self.matrix(norm.shift) }
    }

    fn dense(&self, rows: Tensor<2>, dense: Dense) -> Tensor<2> {
        rows.matmul(self.matrix(dense.weights)) + self.matrix(dense.bias)
    }

    fn matrix(&self, param: Param) -> Tensor<2> {
        self.parameters[param.0].clone()
    }

    fn filter(&self, param: Param) -> Tensor<4> {
        let shape = &self.model.layout.specs[param.0].shape;
        self.matrix(param).reshape([shape[0], shape[1], shape[2], shape[3]])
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
