//! Writes a net in the oldest of KataGo's format versions that can hold it.

use std::fmt::Display;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use ndarray::ArrayD;

use super::error_form;
use crate::layers::{Dense, Norm, Param, Pooling, Residual};
use crate::{Activation, GLOBALS, PLANES, ValueHead, Weights, WeightsError};

impl Weights {
    /// The contents of a `.bin.gz` file that KataGo loads, without the outputs that only training
    /// uses. Kosumi's own nets and KataGo's can all be written; other mixtures of heads may not.
    pub fn to_katago(&self) -> Result<Vec<u8>, WeightsError> {
        let version = version(self).ok_or_else(|| {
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

fn version(weights: &Weights) -> Option<u32> {
    let architecture = weights.architecture();
    let (policy, value) = (&architecture.policy, &architecture.value);
    (8..=16).find(|&version| {
        let policies = match version {
            ..12 => 1,
            12..16 => 2,
            _ => 4,
        };
        (policy.outputs, policy.deep_pass) == (policies, version >= 15)
            && value.errors.is_none_or(|form| Some(form) == error_form(version))
            && (version >= 11 || architecture.activation == Activation::Relu)
            && (version >= 13 || value.multipliers == ValueHead::DEFAULT_MULTIPLIERS)
    })
}

struct Writer<'a> {
    weights: &'a Weights,
    version: u32,
    bytes: Vec<u8>,
}

impl Writer<'_> {
    fn network(&mut self) {
        let (architecture, version) = (self.weights.architecture(), self.version);
        let layers = architecture.layers();
        self.tokens([format!("kosumi-b{}c{}", layers.blocks.len(), architecture.channels)]);
        self.tokens([version as usize, PLANES, GLOBALS]);
        self.tokens(architecture.value.multipliers.iter().filter(|_| version >= 13));
        self.tokens([0; 8].iter().filter(|_| version >= 15));

        // GPU back ends size their buffers by these widths.
        let blocks = || layers.blocks.iter().flat_map(|block| block.inner.iter().chain([block]));
        let width = |param: Param| self.weights[param].shape()[3];
        let middle = blocks().map(|block| width(block.first)).max().unwrap_or(1);
        let pooling =
            || blocks().filter_map(|block| Some((width(block.first), width(block.pooling?.conv))));
        let (regular, pooled) =
            pooling().reduce(|a, b| (a.0.max(b.0), a.1.max(b.1))).unwrap_or((middle, middle));
        self.tokens(["trunk"]);
        self.tokens([layers.blocks.len(), architecture.channels, middle, regular, pooled, pooled]);
        self.tokens([0; 6].iter().filter(|_| version >= 15));
        self.layer(layers.stem);
        self.layer(layers.globals);
        layers.blocks.iter().for_each(|block| self.block(block));
        self.norm(layers.tip);

        let (policy, value) = (layers.policy, layers.value);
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

        self.tokens(["value"]);
        self.layer(value.conv);
        self.norm(value.norm);
        self.dense(value.hidden);
        self.activation();
        self.dense(value.outcome);
        // Estimates of error that the net lacks are constant, so that KataGo trusts every visit alike.
        let scores = if version == 8 { 4 } else { 6 };
        [value.scores.weights, value.scores.bias]
            .into_iter()
            .for_each(|param| self.widened(param, scores));
        self.layer(value.ownership);
    }

    fn block(&mut self, block: &Residual) {
        match (block.pooling, block.inner.len()) {
            (Some(_), _) => self.tokens(["gpool_block", "block"]),
            (None, 0) => self.tokens(["ordinary_block", "block"]),
            (None, inner) => self.tokens(["nested_bottleneck_block", "block", &inner.to_string()]),
        }
        self.norm(block.first_norm);
        self.layer(block.first);
        block.pooling.into_iter().for_each(|pooling| self.pooling(pooling));
        block.inner.iter().for_each(|inner| self.block(inner));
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

    /// A convolution, a matrix or a bias.
    fn layer(&mut self, param: Param) {
        self.tensor(&self.weights[param]);
    }

    /// The same, with zeros for any of these `outputs` that it lacks.
    fn widened(&mut self, param: Param, outputs: usize) {
        let (tensor, mut shape) = (&self.weights[param], self.weights[param].shape().to_vec());
        shape[tensor.ndim() - 1] = outputs;
        self.tensor(&ArrayD::from_shape_fn(shape, |index| {
            tensor.get(index).copied().unwrap_or(0.0)
        }));
    }

    fn tensor(&mut self, tensor: &ArrayD<f32>) {
        self.tokens(["layer"]);
        self.tokens(tensor.shape());
        self.tokens([1, 1].iter().filter(|_| tensor.ndim() == 4));
        self.floats(tensor.iter().copied());
    }

    /// As a batch norm with a mean of 0 and a variance of 1.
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
            _ if self.version < 11 => {}
            Activation::Relu => self.tokens(["ACTIVATION_RELU"]),
            Activation::Mish => self.tokens(["ACTIVATION_MISH"]),
        }
    }

    fn tokens(&mut self, tokens: impl IntoIterator<Item: Display>) {
        tokens.into_iter().for_each(|token| self.bytes.extend(format!("{token}\n").bytes()));
    }

    fn floats(&mut self, floats: impl Iterator<Item = f32>) {
        self.bytes.extend(
            b"@BIN@".iter().copied().chain(floats.flat_map(f32::to_le_bytes)).chain(*b"\n"),
        );
    }
}
