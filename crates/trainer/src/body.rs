//! The body of the network, which is every layer that sees whole maps, in burn's stock operations.
//!
//! This is what a GPU runs. On a CPU it is the plain twin of the [`fast`](crate::fast) body.

use burn::tensor::activation::{mish, relu};
use burn::tensor::{FloatDType, Tensor};
use kosumi_net::layers::{Middle, Norm, Param, Pooling, PoolingFactors, Residual};
use kosumi_net::{Activation, Inputs};

use crate::model::{BurnModel, tensor};
use crate::stock::{stock_convolution, unpacked_planes};

/// What the body hands to the heads' last layers. Each is a matrix with a row for each sample.
#[derive(Clone)]
pub(crate) struct Summary<T> {
    /// The logits of the points, `[sample][policy, point]`.
    pub points: T,
    /// The ownership before a tanh, `[sample][point]`.
    pub ownership: T,
    /// The means of the policy head's pooled channels.
    pub policy_means: T,
    /// The maxima of those channels.
    pub policy_maxima: T,
    /// The means of the value head's channels.
    pub value_means: T,
}

impl<T> Summary<T> {
    pub fn map<U>(self, mut each: impl FnMut(T) -> U) -> Summary<U> {
        Summary {
            points: each(self.points),
            ownership: each(self.ownership),
            policy_means: each(self.policy_means),
            policy_maxima: each(self.policy_maxima),
            value_means: each(self.value_means),
        }
    }
}

/// One batch on its way through the body. Maps are `[sample][y][x][channel]`.
pub(crate) struct Body<'a> {
    pub model: &'a BurnModel,
    pub parameters: &'a [Tensor<2>],
    pub inputs: &'a Inputs,
}

impl Body<'_> {
    pub fn run(&self) -> Summary<Tensor<2>> {
        let layers = &self.model.layers;
        let samples = self.inputs.len();
        let area = self.inputs.size().area();
        let stream =
            layers.blocks.iter().fold(self.stem(), |stream, block| self.residual(block, stream));
        let tip = self.activated(stream, layers.tip);

        let policy = layers.policy;
        let (bias, [policy_means, policy_maxima]) = self.pooled_bias(tip.clone(), policy.pooling);
        let policy_map =
            self.activated(self.convolve(tip.clone(), policy.conv) + bias, policy.norm);
        let auxiliary = self.filter(self.model.auxiliary_policies().points);
        let filter = self.model.join_policies(self.filter(policy.points), auxiliary);
        let points = stock_convolution(policy_map, filter);
        let policies = points.dims()[3];

        let value = layers.value;
        let value_map = self.activated(self.convolve(tip, value.conv), value.norm);
        Summary {
            points: points.permute([0, 3, 1, 2]).reshape([samples, policies * area]),
            ownership: self.convolve(value_map.clone(), value.ownership).reshape([samples, area]),
            policy_means,
            policy_maxima,
            value_means: over_board(value_map, |points| points.mean_dim(1)),
        }
    }

    fn stem(&self) -> Tensor<4> {
        let layers = &self.model.layers;
        let filter = self.filter(layers.stem);
        let planes = unpacked_planes(self.inputs, &filter.device(), filter.dtype());
        let globals = tensor::<2>(self.inputs.globals(), &filter.device());
        let bias =
            globals.cast(FloatDType::from(filter.dtype())).matmul(self.matrix(layers.globals));
        stock_convolution(planes, filter) + at_every_point(bias)
    }

    /// The `stream` with a `block`'s output added.
    fn residual(&self, block: &Residual, stream: Tensor<4>) -> Tensor<4> {
        let input = self.activated(stream.clone(), block.first_norm);
        let inside = self.convolve(input.clone(), block.first);
        let inside = match &block.middle {
            Middle::Ordinary => inside,
            Middle::Pooling(pooling) => inside + self.pooled_bias(input, *pooling).0,
            Middle::Nested(blocks) => {
                blocks.iter().fold(inside, |inner, block| self.residual(block, inner))
            }
        };
        self.convolve(self.activated(inside, block.second_norm), block.second) + stream
    }

    /// The bias that `pooling` makes of its `input`, and the means and maxima that it comes from.
    fn pooled_bias(&self, input: Tensor<4>, pooling: Pooling) -> (Tensor<4>, [Tensor<2>; 2]) {
        let map = self.activated(self.convolve(input, pooling.conv), pooling.norm);
        let means = over_board(map.clone(), |points| points.mean_dim(1));
        let maxima = over_board(map, |points| points.max_dim(1));
        let factors = PoolingFactors::for_area(self.inputs.size().area());
        let pooled = pooled_values(means.clone(), maxima.clone(), factors);
        (at_every_point(pooled.matmul(self.matrix(pooling.to_bias))), [means, maxima])
    }

    fn activated(&self, map: Tensor<4>, norm: Norm) -> Tensor<4> {
        let scale = at_every_point(self.matrix(norm.scale));
        let shift = at_every_point(self.matrix(norm.shift));
        activate(self.model.architecture.activation, map * scale + shift)
    }

    fn convolve(&self, map: Tensor<4>, conv: Param) -> Tensor<4> {
        stock_convolution(map, self.filter(conv))
    }

    fn matrix(&self, param: Param) -> Tensor<2> {
        self.parameters[param.0].clone()
    }

    fn filter(&self, param: Param) -> Tensor<4> {
        self.model.filters.filter(self.matrix(param), &self.model.layers.specs[param.0].shape)
    }
}

pub(crate) fn activate<const D: usize>(activation: Activation, tensor: Tensor<D>) -> Tensor<D> {
    match activation {
        Activation::Relu => relu(tensor),
        Activation::Mish => mish(tensor),
    }
}

/// The values that [`PoolingFactors`] describes, `[sample][value, channel]`.
pub(crate) fn pooled_values(
    means: Tensor<2>,
    third: Tensor<2>,
    factors: PoolingFactors,
) -> Tensor<2> {
    Tensor::cat(vec![means.clone(), means * factors.linear, third], 1)
}

/// Reduces each channel of a `map`, given as `[sample][point][channel]`, to `[sample][channel]`.
fn over_board(map: Tensor<4>, reduce: impl Fn(Tensor<3>) -> Tensor<3>) -> Tensor<2> {
    let [samples, height, width, channels] = map.dims();
    reduce(map.reshape([samples, height * width, channels])).reshape([samples, channels])
}

/// A row for each board, or one for all, shaped so that it applies to every point of a map.
fn at_every_point(rows: Tensor<2>) -> Tensor<4> {
    let [boards, channels] = rows.dims();
    rows.reshape([boards, 1, 1, channels])
}
