//! The layers of a body, each with the place of its packed weights. [`layers`] describes each part.

use kosumi_kernels::{Activation, CHANNEL_STEP};
use kosumi_net::layers::{self, POOLED_VALUES, Param};
use kosumi_net::{AUXILIARY_POLICIES, PLANES};

use super::packing::{Packed, Packing, Rows};
use crate::model::BurnModel;

pub(super) struct Plan {
    pub activation: Activation,
    pub stem: Conv,
    pub globals: Packed,
    pub blocks: Vec<Residual>,
    pub tip: Norm,
    /// The first convolutions of the heads: the policy's, its pooled channels, and the value's.
    pub heads: Conv,
    pub policy_pooling: Pooling,
    pub policy_norm: Norm,
    pub points: Conv,
    /// The channel of `points` that holds each policy.
    pub policy_channels: Vec<usize>,
    pub value_norm: Norm,
    pub ownership: Conv,
}

pub(super) struct Residual {
    pub first_norm: Norm,
    /// In a pooling block, this also makes the channels to pool, after its own.
    pub first: Conv,
    pub middle: Middle,
    pub second_norm: Norm,
    pub second: Conv,
}

pub(super) enum Middle {
    Ordinary,
    Pooling(Pooling),
    Nested(Vec<Residual>),
}

#[derive(Clone, Copy)]
pub(super) struct Conv {
    pub weights: Packed,
    /// The side of the filter, the inputs and the outputs.
    pub shape: [usize; 3],
}

/// A norm, and the channels of a map that it reads.
#[derive(Clone, Copy)]
pub(super) struct Norm {
    pub scale: Packed,
    pub shift: Packed,
    pub first_channel: usize,
    /// The number of channels without their padding.
    pub real_channels: usize,
}

impl Norm {
    /// The number of channels with their padding.
    pub fn channels(self) -> usize {
        self.scale.columns
    }

    /// The first channel after these.
    fn end(self) -> usize {
        self.first_channel + self.channels()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pooling {
    pub norm: Norm,
    pub to_bias: Packed,
}

impl Plan {
    pub fn new(model: &BurnModel, packing: &mut Packing) -> Plan {
        let layers::Layers { stem, globals, blocks, tip, policy, value, .. } = &model.layers;
        let stem = packing.add(&[*stem], Rows::Exact);
        let policy_norm = packing.norm(policy.norm, 0);
        let policy_pooling = packing.pooling(policy.pooling, policy_norm);
        let first_auxiliary = packing.columns(policy.points).next_multiple_of(CHANNEL_STEP);
        Plan {
            activation: model.architecture.activation.into(),
            stem: Conv {
                weights: stem,
                shape: [model.architecture.stem_side, PLANES, stem.columns],
            },
            globals: packing.add(&[*globals], Rows::Exact),
            blocks: blocks.iter().map(|block| packing.residual(block)).collect(),
            tip: packing.norm(*tip, 0),
            heads: packing.conv(&[policy.conv, policy.pooling.conv, value.conv]),
            policy_pooling,
            policy_norm,
            points: packing.conv(&[policy.points, model.auxiliary_policies().points]),
            policy_channels: [0]
                .into_iter()
                .chain((first_auxiliary..).take(AUXILIARY_POLICIES))
                .chain(model.architecture.policy.is_optimistic().then_some(1))
                .collect(),
            value_norm: packing.norm(value.norm, policy_pooling.norm.end()),
            ownership: packing.conv(&[value.ownership]),
        }
    }
}

impl Packing {
    fn residual(&mut self, block: &layers::Residual) -> Residual {
        let second_norm = self.norm(block.second_norm, 0);
        let mut first = vec![block.first];
        let middle = match &block.middle {
            layers::Middle::Ordinary => Middle::Ordinary,
            layers::Middle::Pooling(pooling) => {
                first.push(pooling.conv);
                Middle::Pooling(self.pooling(*pooling, second_norm))
            }
            layers::Middle::Nested(blocks) => {
                Middle::Nested(blocks.iter().map(|inner| self.residual(inner)).collect())
            }
        };
        Residual {
            first_norm: self.norm(block.first_norm, 0),
            first: self.conv(&first),
            middle,
            second_norm,
            second: self.conv(&[block.second]),
        }
    }

    fn conv(&mut self, side_by_side: &[Param]) -> Conv {
        let side = self.shape(side_by_side[0])[0];
        let weights = self.add(side_by_side, Rows::Groups(side * side));
        Conv { weights, shape: [side, weights.rows / (side * side), weights.columns] }
    }

    fn norm(&mut self, norm: layers::Norm, first_channel: usize) -> Norm {
        Norm {
            scale: self.add(&[norm.scale], Rows::Exact),
            shift: self.add(&[norm.shift], Rows::Exact),
            first_channel,
            real_channels: self.columns(norm.scale),
        }
    }

    /// A pooling of the channels that follow those of the norm that it gives a bias.
    fn pooling(&mut self, pooling: layers::Pooling, biased: Norm) -> Pooling {
        Pooling {
            norm: self.norm(pooling.norm, biased.end()),
            to_bias: self.add(&[pooling.to_bias], Rows::Groups(POOLED_VALUES)),
        }
    }
}
