//! Writes a net in the oldest of KataGo's format versions that can hold it.

use std::fmt::Display;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ndarray::ArrayD;

use super::format::{
    BINARY_MARK, DEEP_PASS_SINCE, HEAD_FIELDS_SINCE, MULTIPLIERS_SINCE, NAMED_ACTIVATIONS_SINCE,
    VERSIONS, error_form, policy_outputs,
};
use crate::architecture::{Activation, Architecture, ValueHead};
use crate::error::WeightsError;
use crate::features::{GLOBALS, PLANES};
use crate::layers::{
    Dense, Layers, Middle, Norm, Param, PolicyLayers, Pooling, Residual, ValueLayers,
};
use crate::weights::Weights;

impl Weights {
    /// The contents of a `.bin.gz` file that KataGo loads, without the outputs that only training
    /// uses. Kosumi's own nets and KataGo's can all be written; other mixtures of heads may not.
    pub fn to_katago(&self) -> Result<Vec<u8>, WeightsError> {
        let version = oldest_version(self).ok_or_else(|| {
            WeightsError::Unsupported(
                "no version of KataGo's format has its mixture of heads and activation".into(),
            )
        })?;
        let mut writer = Writer { weights: self, version, bytes: Vec::new() };
        writer.network();
        let mut zipped = GzEncoder::new(Vec::new(), Compression::fast());
        zipped.write_all(&writer.bytes)?;
        Ok(zipped.finish()?)
    }
}

/// The oldest version that can hold the `weights`, if any can.
fn oldest_version(weights: &Weights) -> Option<u32> {
    let Architecture { activation, policy, value, .. } = weights.architecture();
    (*VERSIONS.start()..HEAD_FIELDS_SINCE).find(|&version| {
        policy.outputs == policy_outputs(version)
            && policy.deep_pass == (version >= DEEP_PASS_SINCE)
            && value.errors.is_none_or(|form| Some(form) == error_form(version))
            && (version >= NAMED_ACTIVATIONS_SINCE || *activation == Activation::Relu)
            && (version >= MULTIPLIERS_SINCE || value.multipliers == ValueHead::DEFAULT_MULTIPLIERS)
    })
}

/// The widest layers inside any block. KataGo's GPU back ends size their buffers by them.
#[derive(Default)]
struct Widths {
    /// The most channels out of any block's first convolution.
    middle: usize,
    /// The most such channels in a pooling block, or 0 if no block pools.
    biased: usize,
    /// The most pooled channels, or 0 if no block pools.
    pooled: usize,
}

impl Widths {
    fn include(&mut self, blocks: &[Residual], weights: &Weights) {
        let outputs = |conv: Param| weights[conv].shape()[3];
        for block in blocks {
            self.middle = self.middle.max(outputs(block.first));
            match &block.middle {
                Middle::Ordinary => {}
                Middle::Pooling(pooling) => {
                    self.biased = self.biased.max(outputs(block.first));
                    self.pooled = self.pooled.max(outputs(pooling.conv));
                }
                Middle::Nested(inner) => self.include(inner, weights),
            }
        }
    }
}

struct Writer<'a> {
    weights: &'a Weights,
    version: u32,
    bytes: Vec<u8>,
}

impl Writer<'_> {
    fn network(&mut self) {
        let architecture = self.weights.architecture();
        let layers = architecture.layers();
        self.tokens([format!("kosumi-b{}c{}", layers.blocks.len(), architecture.channels)]);
        self.tokens([self.version as usize, PLANES, GLOBALS]);
        if self.version >= MULTIPLIERS_SINCE {
            self.tokens(architecture.value.multipliers);
        }
        if self.version >= DEEP_PASS_SINCE {
            self.tokens([0; 8]);
        }
        self.trunk(&layers);
        self.policy_head(layers.policy);
        self.value_head(layers.value);
    }

    fn trunk(&mut self, layers: &Layers) {
        let mut widths = Widths::default();
        widths.include(&layers.blocks, self.weights);
        if widths.pooled == 0 {
            widths.biased = widths.middle;
            widths.pooled = widths.middle;
        }
        let Widths { middle, biased, pooled } = widths;
        let channels = self.weights.architecture().channels;
        self.tokens(["trunk"]);
        self.tokens([layers.blocks.len(), channels, middle, biased, pooled, pooled]);
        if self.version >= DEEP_PASS_SINCE {
            self.tokens([0; 6]);
        }
        self.layer(layers.stem);
        self.layer(layers.globals);
        layers.blocks.iter().for_each(|block| self.block(block));
        self.norm(layers.tip);
    }

    fn policy_head(&mut self, policy: PolicyLayers) {
        self.tokens(["policy"]);
        self.layer(policy.conv);
        self.pooling(policy.pooling);
        self.norm(policy.norm);
        self.layer(policy.points);
        if let Some(hidden) = policy.pass_hidden {
            self.dense(hidden);
            self.activation();
        }
        self.layer(policy.pass);
    }

    fn value_head(&mut self, value: ValueLayers) {
        self.tokens(["value"]);
        self.layer(value.conv);
        self.norm(value.norm);
        self.dense(value.hidden);
        self.activation();
        self.dense(value.outcome);
        // Estimates of error that the net lacks are constant, so that KataGo trusts every visit alike.
        let errors = error_form(self.version);
        let scores = ValueHead { errors, ..self.weights.architecture().value }.scores();
        self.widened(value.scores.weights, scores);
        self.widened(value.scores.bias, scores);
        self.layer(value.ownership);
    }

    fn block(&mut self, block: &Residual) {
        match &block.middle {
            Middle::Ordinary => self.tokens(["ordinary_block", "block"]),
            Middle::Pooling(_) => self.tokens(["gpool_block", "block"]),
            Middle::Nested(inner) => {
                self.tokens(["nested_bottleneck_block", "block", &inner.len().to_string()]);
            }
        }
        self.norm(block.first_norm);
        self.layer(block.first);
        match &block.middle {
            Middle::Ordinary => {}
            Middle::Pooling(pooling) => self.pooling(*pooling),
            Middle::Nested(inner) => inner.iter().for_each(|inner| self.block(inner)),
        }
        self.norm(block.second_norm);
        self.layer(block.second);
    }

    fn pooling(&mut self, pooling: Pooling) {
        self.layer(pooling.conv);
        self.norm(pooling.norm);
        self.layer(pooling.to_bias);
    }

    fn dense(&mut self, dense: Dense) {
        self.layer(dense.weights);
        self.layer(dense.bias);
    }

    /// Writes a convolution, a matrix or a bias.
    fn layer(&mut self, param: Param) {
        self.tensor(&self.weights[param]);
    }

    /// Writes a layer with so many `outputs`, of which those that it lacks are zeros.
    fn widened(&mut self, param: Param, outputs: usize) {
        let tensor = &self.weights[param];
        let mut shape = self.weights[param].shape().to_vec();
        shape[tensor.ndim() - 1] = outputs;
        self.tensor(&ArrayD::from_shape_fn(shape, |index| {
            tensor.get(index).copied().unwrap_or(0.0)
        }));
    }

    fn tensor(&mut self, tensor: &ArrayD<f32>) {
        self.tokens(["layer"]);
        self.tokens(tensor.shape());
        if tensor.ndim() == 4 {
            // A convolution has a dilation along each axis.
            self.tokens([1, 1]);
        }
        self.floats(tensor.iter().copied());
    }

    /// Writes a `norm` as a batch norm with a mean of 0 and a variance of 1.
    fn norm(&mut self, norm: Norm) {
        let channels = self.weights[norm.scale].len();
        self.tokens(["norm", &channels.to_string(), "1e-20", "1", "1"]);
        self.floats(std::iter::repeat_n(0.0, channels));
        self.floats(std::iter::repeat_n(1.0, channels));
        self.floats(self.weights[norm.scale].iter().copied());
        self.floats(self.weights[norm.shift].iter().copied());
        self.activation();
    }

    fn activation(&mut self) {
        self.tokens(["activation"]);
        match self.weights.architecture().activation {
            _ if self.version < NAMED_ACTIVATIONS_SINCE => {}
            Activation::Relu => self.tokens(["ACTIVATION_RELU"]),
            Activation::Mish => self.tokens(["ACTIVATION_MISH"]),
        }
    }

    fn tokens(&mut self, tokens: impl IntoIterator<Item: Display>) {
        tokens.into_iter().for_each(|token| self.bytes.extend(format!("{token}\n").bytes()));
    }

    fn floats(&mut self, floats: impl Iterator<Item = f32>) {
        self.bytes.extend(BINARY_MARK.bytes());
        self.bytes.extend(floats.flat_map(f32::to_le_bytes));
        self.bytes.push(b'\n');
    }
}
