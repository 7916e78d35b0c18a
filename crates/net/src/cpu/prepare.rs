//! Rearranges weights for the kernels: channels padded with zeros to whole vectors, filters in the
//! Winograd domain, and convolutions that read the same input joined into one.

use kosumi_kernels::{
    Activation, Buffer, CHANNEL_STEP, Convolution, Kernel, PreparedConvolution, SparseConvolution,
    Tiling,
};
use ndarray::{ArrayD, ArrayViewD, Axis, Slice, concatenate};

use crate::architecture::ValueHead;
use crate::features::PLANES;
use crate::layers::{self, POOLED_VALUES, Param};
use crate::weights::Weights;

/// A network as the kernels read it. [`layers`] describes each part.
pub(super) struct Prepared {
    pub kernel: Kernel,
    pub activation: Activation,
    pub stem: SparseConvolution,
    pub globals: Dense,
    pub blocks: Vec<Residual>,
    pub tip: Norm,
    /// The first convolutions of the heads: the policy's, its pooled channels, and the value's.
    pub heads: PreparedConvolution,
    pub policy_pooling: Pooling,
    pub policy_norm: Norm,
    pub policy_points: PreparedConvolution,
    /// The number of policies that `policy_points` and `pass` compute.
    pub policy_outputs: usize,
    pub pass_hidden: Option<Dense>,
    pub pass: Dense,
    pub value_norm: Norm,
    pub value_hidden: Dense,
    pub outcome: Dense,
    pub scores: Dense,
    pub ownership: PreparedConvolution,
    pub value_head: ValueHead,
}

pub(super) struct Residual {
    pub first_norm: Norm,
    /// In a pooling block, this also makes the channels to pool, after its own.
    pub first: PreparedConvolution,
    pub middle: Middle,
    pub second_norm: Norm,
    pub second: PreparedConvolution,
}

pub(super) enum Middle {
    Ordinary,
    Pooling(Pooling),
    Nested(Vec<Residual>),
}

pub(super) struct Norm {
    pub scale: Buffer,
    pub shift: Buffer,
}

impl Norm {
    /// The number of channels, with their padding.
    pub fn channels(&self) -> usize {
        self.scale.len()
    }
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
    pub fn new(weights: &Weights, kernel: Kernel, tiling: Tiling) -> Prepared {
        let architecture = weights.architecture();
        let prepare = Preparer { weights, kernel, tiling };
        let layers::Layers { stem, globals, blocks, tip, policy, value, .. } =
            architecture.layers();
        let stem = padded(weights[stem].view(), &[3]);
        let stem_shape = [architecture.stem_side, PLANES, stem.shape()[3]];
        Prepared {
            kernel,
            activation: architecture.activation.into(),
            stem: SparseConvolution::new(kernel, stem_shape, &flat(&stem)),
            globals: prepare.dense(globals, None, Rows::Exact),
            blocks: blocks.iter().map(|block| prepare.residual(block)).collect(),
            tip: prepare.norm(tip),
            heads: prepare.convolution([policy.conv, policy.pooling.conv, value.conv]),
            policy_pooling: prepare.pooling(policy.pooling),
            policy_norm: prepare.norm(policy.norm),
            policy_points: prepare.convolution([policy.points]),
            policy_outputs: weights.architecture().policy.outputs,
            pass_hidden: policy.pass_hidden.map(|dense| prepare.biased(dense, Rows::Pooled)),
            pass: prepare.dense(
                policy.pass,
                None,
                if policy.pass_hidden.is_some() { Rows::Padded } else { Rows::Pooled },
            ),
            value_norm: prepare.norm(value.norm),
            value_hidden: prepare.biased(value.hidden, Rows::Pooled),
            outcome: prepare.biased(value.outcome, Rows::Padded),
            scores: prepare.biased(value.scores, Rows::Padded),
            ownership: prepare.convolution([value.ownership]),
            value_head: architecture.value.clone(),
        }
    }
}

/// How the inputs of a matrix are laid out.
#[derive(Clone, Copy)]
enum Rows {
    /// The inputs have no padding.
    Exact,
    /// The inputs are padded to whole vectors.
    Padded,
    /// The inputs are a group for each pooled value, and each group is padded.
    Pooled,
}

/// Prepares the layers of one network, for one kernel and tiling.
struct Preparer<'a> {
    weights: &'a Weights,
    kernel: Kernel,
    tiling: Tiling,
}

impl Preparer<'_> {
    fn residual(&self, block: &layers::Residual) -> Residual {
        let mut first = vec![block.first];
        let middle = match &block.middle {
            layers::Middle::Ordinary => Middle::Ordinary,
            layers::Middle::Pooling(pooling) => {
                first.push(pooling.conv);
                Middle::Pooling(self.pooling(*pooling))
            }
            layers::Middle::Nested(blocks) => {
                Middle::Nested(blocks.iter().map(|inner| self.residual(inner)).collect())
            }
        };
        Residual {
            first_norm: self.norm(block.first_norm),
            first: self.convolution(first),
            middle,
            second_norm: self.norm(block.second_norm),
            second: self.convolution([block.second]),
        }
    }

    /// One convolution whose outputs are those of several that read the same input.
    fn convolution(&self, side_by_side: impl IntoIterator<Item = Param>) -> PreparedConvolution {
        let parts: Vec<_> = side_by_side
            .into_iter()
            .map(|param| padded(self.weights[param].view(), &[2, 3]))
            .collect();
        let views: Vec<_> = parts.iter().map(|part| part.view()).collect();
        let joined = concatenate(Axis(3), &views).expect("they read the same input");
        let shape = joined.shape();
        Convolution::new(self.kernel, self.tiling, [shape[0], shape[2], shape[3]])
            .prepare(&flat(&joined))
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
        let inputs = matrix.shape()[0];
        let outputs = matrix.shape()[1];
        let matrix = match rows {
            Rows::Exact => padded(matrix, &[1]),
            Rows::Padded => padded(matrix, &[0, 1]),
            Rows::Pooled => {
                let shape = vec![POOLED_VALUES, inputs / POOLED_VALUES, outputs];
                padded(matrix.into_shape_with_order(shape).expect("the groups are equal"), &[1, 2])
            }
        };
        let zeros = || Buffer::from_slice(&vec![0.0; outputs.next_multiple_of(CHANNEL_STEP)]);
        Dense { weights: flat(&matrix), bias: bias.map_or_else(zeros, |bias| self.vector(bias)) }
    }

    fn vector(&self, param: Param) -> Buffer {
        flat(&padded(self.weights[param].view(), &[0]))
    }
}

/// A copy of `tensor` with zeros added along these `axes`, up to whole vectors.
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
