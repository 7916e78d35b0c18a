//! The shape of a network.

use std::fmt;
use std::str::FromStr;

use kosumi_kernels::CHANNEL_STEP;
use serde::{Deserialize, Serialize};

use crate::auxiliary::AuxiliaryHead;
use crate::outputs::{OUTCOMES, RawValue, Uncertainty};

const MAX_CHANNELS: usize = 2048;
const MAX_BLOCKS: usize = 256;
const MAX_POLICY_OUTPUTS: usize = 4;
/// This is seven times the size of the largest public net.
pub(crate) const MAX_PARAMETERS: usize = 500_000_000;
/// In Kosumi's own trunk, the last of every so many blocks pools.
const POOLING_PERIOD: usize = 3;

/// The shape of a network. `"4x48".parse()` gives Kosumi's own with 4 blocks of 48 channels;
/// `+nested` and `+mish` after that change the kind of block and the activation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Architecture {
    /// The width of the trunk.
    pub channels: usize,
    /// The side of the first convolution's filter: 1, 3 or 5.
    pub stem_side: usize,
    /// The activation, the same throughout.
    pub activation: Activation,
    /// The blocks of the trunk, in order.
    pub blocks: Vec<Block>,
    /// The policy head.
    pub policy: PolicyHead,
    /// The value, score and ownership head.
    pub value: ValueHead,
    /// The heads that only training uses.
    #[serde(with = "crate::auxiliary::stored")]
    pub auxiliary: Vec<AuxiliaryHead>,
}

/// An activation function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// `max(x, 0)`.
    Relu,
    /// `x * tanh(ln(1 + e^x))`.
    Mish,
}

impl From<Activation> for kosumi_kernels::Activation {
    fn from(activation: Activation) -> Self {
        match activation {
            Activation::Relu => kosumi_kernels::Activation::Relu,
            Activation::Mish => kosumi_kernels::Activation::Mish,
        }
    }
}

/// A residual block, by the widths inside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
pub enum Block {
    /// Two 3x3 convolutions.
    Ordinary {
        /// The width between the two convolutions.
        channels: usize,
    },
    /// Two 3x3 convolutions, with a bias between them that is pooled from the whole board.
    Pooling {
        /// The width between the two convolutions.
        channels: usize,
        /// The number of further channels that are pooled into the bias.
        pooled: usize,
    },
    /// A 1x1 convolution down to a narrower stream, blocks there, and one back up.
    Nested {
        /// The width of the inner stream.
        channels: usize,
        /// The blocks on the inner stream, which are not nested again.
        blocks: Vec<Block>,
    },
}

/// The widths of the policy head.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PolicyHead {
    /// The number of channels at each point.
    pub channels: usize,
    /// The number of further channels that are pooled over the board.
    pub pooled: usize,
    /// The number of policies that the head computes. The first is the plain one. A second is the
    /// optimistic one, which favours moves that turned out better than expected. Others go unused.
    pub outputs: usize,
    /// Whether the pass has a hidden layer of its own.
    pub deep_pass: bool,
}

/// The widths of the value head, and how to read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ValueHead {
    /// The number of channels at each point.
    pub channels: usize,
    /// The width of the hidden layer.
    pub hidden: usize,
    /// How the two short-term errors are encoded, if the head has those [`ScoreOutput`]s.
    pub errors: Option<ErrorForm>,
    /// The scales of the score outputs, in the order of KataGo's files. The first belongs to an
    /// output that only KataGo's training has, and the others follow [`ScoreOutput`].
    pub multipliers: [f32; 7],
}

/// The value head's outputs besides the outcome, in order. Scores take the mover's view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScoreOutput {
    /// The mean of the final margin.
    Mean,
    /// The standard deviation of the final margin.
    Spread,
    /// The change of komi that would make the game even.
    Lead,
    /// How long the game will stay open.
    Time,
    /// The expected short-term error of the value.
    ValueError,
    /// The expected short-term error of the score.
    ScoreError,
}

/// The ways in which KataGo's nets encode their expected short-term errors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorForm {
    /// The softplus of the output is the error.
    Direct,
    /// The softplus of the output is the squared error.
    Squared,
    /// The softplus of half the output is the error.
    Halved,
}

/// A shape that cannot be built.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ArchitectureError {
    /// This text does not describe a net.
    #[error(
        "`{0}` is not a net size: write BLOCKSxCHANNELS, as in 4x48, and then +nested or +mish if wanted"
    )]
    Syntax(String),
    /// The trunk or a nested block has no blocks, or too many.
    #[error("a network needs from 1 to {MAX_BLOCKS} blocks")]
    Blocks,
    /// A nested block holds another.
    #[error("blocks nest only one level deep")]
    Nesting,
    /// A layer has this width, which is out of range.
    #[error("a layer needs from 1 to {MAX_CHANNELS} channels, not {0}")]
    Channels(usize),
    /// The first convolution's filter has this side, which has no kernel.
    #[error("the first convolution must be 1, 3 or 5 wide, not {0}")]
    StemSide(usize),
    /// The policy head has this many outputs, which is out of range.
    #[error("the policy head needs from 1 to {MAX_POLICY_OUTPUTS} outputs, not {0}")]
    PolicyOutputs(usize),
    /// A scale of the score outputs is not a positive number.
    #[error("the score multipliers must be positive")]
    Multipliers,
    /// The list of auxiliary heads has one of them twice.
    #[error("an auxiliary head is listed twice")]
    RepeatedHead,
    /// The network has this many parameters, which is too many.
    #[error("{0} parameters are past the limit of {MAX_PARAMETERS}")]
    Parameters(usize),
}

impl PolicyHead {
    /// Whether the head has an optimistic policy.
    pub fn is_optimistic(&self) -> bool {
        self.outputs > 1
    }
}

impl ValueHead {
    pub(crate) const DEFAULT_MULTIPLIERS: [f32; 7] = [20.0, 20.0, 20.0, 20.0, 40.0, 0.25, 30.0];

    /// The number of score outputs.
    pub(crate) fn scores(&self) -> usize {
        let last = if self.errors.is_some() { ScoreOutput::ScoreError } else { ScoreOutput::Time };
        last as usize + 1
    }

    /// The scale of one score `output`.
    pub fn multiplier(&self, output: ScoreOutput) -> f32 {
        self.multipliers[1 + output as usize]
    }

    /// Scales the head's raw `scores` into points.
    pub fn read(&self, outcome_logits: [f32; OUTCOMES], scores: &[f32]) -> RawValue {
        use ScoreOutput::{Lead, Mean, Spread};
        RawValue {
            outcome_logits,
            score: self.multiplier(Mean) * scores[Mean as usize],
            score_spread: self.multiplier(Spread) * softplus(scores[Spread as usize]),
            lead: self.multiplier(Lead) * scores[Lead as usize],
            uncertainty: self.errors.map(|form| self.uncertainty(form, scores)),
        }
    }

    /// Reads [`RawValue::uncertainty`] from the head's raw `scores`.
    fn uncertainty(&self, form: ErrorForm, scores: &[f32]) -> Uncertainty {
        use ScoreOutput::{ScoreError, Time, ValueError};
        let error = |output: ScoreOutput| {
            let raw = scores[output as usize];
            let unscaled = match form {
                ErrorForm::Direct => softplus(raw),
                ErrorForm::Squared => softplus(raw).sqrt(),
                ErrorForm::Halved => softplus(raw / 2.0),
            };
            self.error_scale(output) * unscaled
        };
        Uncertainty {
            time: self.multiplier(Time) * softplus(scores[Time as usize]),
            value_error: error(ValueError),
            score_error: error(ScoreError),
        }
    }

    /// The factor on the error that one of the two error outputs encodes.
    pub fn error_scale(&self, output: ScoreOutput) -> f32 {
        // Nets of the direct form store no multipliers, and have these instead.
        match (self.errors, output) {
            (Some(ErrorForm::Direct), ScoreOutput::ValueError) => 1.0,
            (Some(ErrorForm::Direct), _) => 10.0,
            _ => self.multiplier(output).sqrt(),
        }
    }
}

fn softplus(x: f32) -> f32 {
    /// Above this, the function equals its argument to the precision of an `f32`.
    const LINEAR_FROM: f32 = 20.0;
    if x > LINEAR_FROM { x } else { x.exp().ln_1p() }
}

impl Architecture {
    /// Kosumi's own network: ordinary blocks, of which every third pools, and narrow heads. It is
    /// fastest when `channels` is a multiple of 16.
    pub fn new(blocks: usize, channels: usize) -> Result<Architecture, ArchitectureError> {
        let policy_channels = if channels < 64 { 16 } else { 32 };
        // One block past the limit is enough for the check to refuse.
        let blocks = blocks.min(MAX_BLOCKS + 1);
        let architecture = Architecture {
            channels,
            stem_side: 3,
            activation: Activation::Relu,
            blocks: (0..blocks).map(|index| default_block(index, channels)).collect(),
            policy: PolicyHead {
                channels: policy_channels,
                pooled: policy_channels,
                outputs: 2,
                deep_pass: false,
            },
            value: ValueHead {
                channels: if channels < 32 { 16 } else { 32 },
                hidden: if channels < 32 { 32 } else { 64 },
                errors: Some(ErrorForm::Squared),
                multipliers: ValueHead::DEFAULT_MULTIPLIERS,
            },
            auxiliary: AuxiliaryHead::ALL.to_vec(),
        };
        architecture.check()?;
        Ok(architecture)
    }

    /// Refuses shapes that are impossible or past the limits, before anything is allocated for them.
    pub(crate) fn check(&self) -> Result<(), ArchitectureError> {
        let Architecture { policy, value, auxiliary, .. } = self;
        let mut widths =
            vec![self.channels, policy.channels, policy.pooled, value.channels, value.hidden];
        check_blocks(&self.blocks, false, &mut widths)?;
        if let Some(&width) = widths.iter().find(|width| !(1..=MAX_CHANNELS).contains(width)) {
            return Err(ArchitectureError::Channels(width));
        }
        if !matches!(self.stem_side, 1 | 3 | 5) {
            return Err(ArchitectureError::StemSide(self.stem_side));
        }
        if !(1..=MAX_POLICY_OUTPUTS).contains(&policy.outputs) {
            return Err(ArchitectureError::PolicyOutputs(policy.outputs));
        }
        if !value.multipliers.iter().all(|multiplier| multiplier.is_finite() && *multiplier > 0.0) {
            return Err(ArchitectureError::Multipliers);
        }
        if auxiliary.iter().enumerate().any(|(index, head)| auxiliary[..index].contains(head)) {
            return Err(ArchitectureError::RepeatedHead);
        }
        if self.parameters() > MAX_PARAMETERS {
            return Err(ArchitectureError::Parameters(self.parameters()));
        }
        Ok(())
    }

    /// The number of weights.
    pub fn parameters(&self) -> usize {
        self.layers().specs.iter().map(|spec| spec.shape.iter().product::<usize>()).sum()
    }
}

/// Checks the number and the nesting of some `blocks`, and adds the widths inside them to `widths`.
fn check_blocks(
    blocks: &[Block],
    is_nested: bool,
    widths: &mut Vec<usize>,
) -> Result<(), ArchitectureError> {
    if !(1..=MAX_BLOCKS).contains(&blocks.len()) {
        return Err(ArchitectureError::Blocks);
    }
    for block in blocks {
        match block {
            Block::Ordinary { channels } => widths.push(*channels),
            Block::Pooling { channels, pooled } => widths.extend([*channels, *pooled]),
            Block::Nested { .. } if is_nested => return Err(ArchitectureError::Nesting),
            Block::Nested { channels, blocks } => {
                widths.push(*channels);
                check_blocks(blocks, true, widths)?;
            }
        }
    }
    Ok(())
}

impl FromStr for Architecture {
    type Err = ArchitectureError;

    fn from_str(text: &str) -> Result<Architecture, ArchitectureError> {
        let bad_syntax = || ArchitectureError::Syntax(text.to_owned());
        let number = |text: &str| text.trim().parse::<usize>().map_err(|_| bad_syntax());
        let mut parts = text.split('+').map(str::trim);
        let size = parts.next().and_then(|size| size.split_once(['x', 'X']));
        let (blocks, channels) = size.ok_or_else(bad_syntax)?;
        let blocks = number(blocks)?;
        let channels = number(channels)?;
        let mut architecture = Architecture::new(blocks, channels)?;
        for option in parts {
            match option {
                "mish" => architecture.activation = Activation::Mish,
                "nested" => architecture.blocks = nested_blocks(blocks, channels.div_ceil(2)),
                _ => return Err(bad_syntax()),
            }
        }
        Ok(architecture)
    }
}

/// So many nested `blocks`, each around two blocks that have these `channels`.
fn nested_blocks(blocks: usize, channels: usize) -> Vec<Block> {
    let inner = |index| vec![default_block(index, channels), Block::Ordinary { channels }];
    (0..blocks).map(|index| Block::Nested { channels, blocks: inner(index) }).collect()
}

/// The block with this `index` in Kosumi's own trunk.
fn default_block(index: usize, channels: usize) -> Block {
    // About a third of the channels are pooled, in whole vectors.
    let pooled = (channels / (3 * CHANNEL_STEP)).max(1) * CHANNEL_STEP;
    if (index + 1).is_multiple_of(POOLING_PERIOD) && channels > pooled {
        Block::Pooling { channels: channels - pooled, pooled }
    } else {
        Block::Ordinary { channels }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_nested = self.blocks.iter().any(|block| matches!(block, Block::Nested { .. }));
        let nested = if is_nested { "+nested" } else { "" };
        let mish = if self.activation == Activation::Mish { "+mish" } else { "" };
        write!(f, "{}x{}{nested}{mish}", self.blocks.len(), self.channels)
    }
}
