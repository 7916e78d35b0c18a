//! Rearranges weights for the kernels: channels padded with zeros to whole vectors, filters in the
//! Winograd domain, and convolutions that read the same input joined into one.

use kosumi_kernels::{
    Activation, Buffer, CHANNEL_STEP, Convolution, Dims, Kernel, SparseConvolution,
};
use ndarray::{ArrayD, ArrayViewD, Axis, Slice, concatenate};

use crate::layers::{self, Param};
use crate::{PLANES, ValueHead, Weights};

pub(super) struct Prepared {
    pub kernel: Kernel,
    pub activation: Activation,
    pub stem: SparseConvolution,
    pub globals: Dense,
    pub blocks: Vec<Residual>,
    pub tip: Norm,
    /// The first convolutions of the heads: the policy's, its pooled channels, and the value's.
    pub heads: Convolution,
    pub policy_pooling: Pooling,
    pub policy_norm: Norm,
    pub policy_points: Convolution,
    pub pass_hidden: Option<Dense>,
    pub pass: Dense,
    pub value_norm: Norm,
    pub value_hidden: Dense,
    pub outcome: Dense,
    pub scores: Dense,
    pub ownership: Convolution,
    pub value_head: ValueHead,
}

pub(super) struct Residual {
    pub first_norm: Norm,
    /// With the channels to pool after its own.
    pub first: Convolution,
    pub pooling: Option<Pooling>,
    pub inner: Vec<Residual>,
    pub second_norm: Norm,
    pub second: Convolution,
}

pub(super) struct Norm {
    pub scale: Buffer,
    pub shift: Buffer,
}

pub(super) struct Pooling {
    pub norm: Norm,
    pub to_bias: Dense,
}

pub(super) struct Dense {
    pub weights: Buffer,
    pub bias: Buffer,
}

impl Prepared {
    pub fn new(weights: &Weights, kernel: Kernel, dims: Dims) -> Prepared {
        let (architecture, from) = (weights.architecture(), Source { weights, kernel, dims });
        let layers::Layers { stem, globals, blocks, tip, policy, value, .. } =
            architecture.layers();
        let stem = padded(weights[stem].view(), &[3]);
        let stem_shape = [architecture.stem_side, PLANES, stem.shape()[3]];
        Prepared {
            kernel,
            activation: architecture.activation.into(),
            stem: SparseConvolution::new(kernel, stem_shape, &flat(&stem)),
            globals: from.dense(globals, None, Rows::Exact),
            blocks: blocks.iter().map(|block| from.residual(block)).collect(),
            tip: from.norm(tip),
            heads: from.convolution([policy.conv, policy.pooling.conv, value.conv]),
            policy_pooling: from.pooling(policy.pooling),
            policy_norm: from.norm(policy.norm),
            policy_points: from.convolution([policy.points]),
            pass_hidden: policy.pass_hidden.map(|dense| from.biased(dense, Rows::Pooled)),
            pass: from.dense(
                policy.pass,
                None,
                if policy.pass_hidden.is_some() { Rows::Padded } else { Rows::Pooled },
            ),
            value_norm: from.norm(value.norm),
            value_hidden: from.biased(value.hidden, Rows::Pooled),
            outcome: from.biased(value.outcome, Rows::Padded),
            scores: from.biased(value.scores, Rows::Padded),
            ownership: from.convolution([value.ownership]),
            value_head: architecture.value.clone(),
        }
    }
}

/// How the inputs of a matrix are laid out.
#[derive(Clone, Copy)]
enum Rows {
    Exact,
    Padded,
    /// Three groups, each padded.
    Pooled,
}

struct Source<'a> {
    weights: &'a Weights,
    kernel: Kernel,
    dims: Dims,
}

impl Source<'_> {
    fn residual(&self, block: &layers::Residual) -> Residual {
        Residual {
            first_norm: self.norm(block.first_norm),
            first: self.convolution(
                std::iter::once(block.first).chain(block.pooling.map(|pooling| pooling.conv)),
            ),
            pooling: block.pooling.map(|pooling| self.pooling(pooling)),
            inner: block.inner.iter().map(|inner| self.residual(inner)).collect(),
            second_norm: self.norm(block.second_norm),
            second: self.convolution([block.second]),
        }
    }

    fn convolution(&self, side_by_side: impl IntoIterator<Item = Param>) -> Convolution {
        let parts: Vec<_> = side_by_side
            .into_iter()
            .map(|param| padded(self.weights[param].view(), &[2, 3]))
            .collect();
        let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
        let joined = concatenate(Axis(3), &views).expect("they read the same input");
        let shape = joined.shape();
        Convolution::new(self.kernel, self.dims, [shape[0], shape[2], shape[3]], &flat(&joined))
    }

    fn pooling(&self, pooling: layers::Pooling) -> Pooling {
        Pooling {
            norm: self.norm(pooling.norm),
            to_bias: self.dense(pooling.to_bias, None, Rows::Pooled),
        }
    }

    fn norm(&self, norm: layers::Norm) -> Norm {
        Norm { scale: self.vector(norm.scale), shift: self.vector(norm.shift) }
    }

    fn biased(&self, dense: layers::Dense, rows: Rows) -> Dense {
        self.dense(dense.weights, Some(dense.bias), rows)
    }

    fn dense(&self, weights: Param, bias: Option<Param>, rows: Rows) -> Dense {
        let matrix = self.weights[weights].view();
        let (inputs, outputs) = (matrix.shape()[0], matrix.shape()[1]);
        let matrix = match rows {
            Rows::Exact => padded(matrix, &[1]),
            Rows::Padded => padded(matrix, &[0, 1]),
            Rows::Pooled => padded(
                matrix.into_shape_with_order(vec![3, inputs / 3, outputs]).expect("three groups"),
                &[1, 2],
            ),
        };
        let zeros = || Buffer::from_slice(&vec![0.0; outputs.next_multiple_of(CHANNEL_STEP)]);
        Dense { weights: flat(&matrix), bias: bias.map_or_else(zeros, |bias| self.vector(bias)) }
    }

    fn vector(&self, param: Param) -> Buffer {
        flat(&padded(self.weights[param].view(), &[0]))
    }
}

fn padded(tensor: ArrayViewD<f32>, axes: &[usize]) -> ArrayD<f32> {
    let mut shape = tensor.shape().to_vec();
    axes.iter().for_each(|&axis| shape[axis] = shape[axis].next_multiple_of(CHANNEL_STEP));
    let mut padded = ArrayD::zeros(shape);
    padded.slice_each_axis_mut(|axis| Slice::from(..tensor.len_of(axis.axis))).assign(&tensor);
    padded
}

fn flat(tensor: &ArrayD<f32>) -> Buffer {
    Buffer::from_slice(tensor.as_standard_layout().as_slice().expect("the layout is standard"))
}
