//! Reads KataGo's nets, of format versions 8 to 17.
//!
//! Their layers come in the order of [`Architecture::layers`], so reading is a matter of collecting
//! tensors and noting widths; [`Weights::new`] then checks that the two agree.

use std::io::BufRead;

use ndarray::ArrayD;

use super::format::{
    DEEP_PASS_SINCE, HEAD_FIELDS_SINCE, MULTIPLIERS_SINCE, NAMED_ACTIVATIONS_SINCE, VERSIONS,
    error_form,
};
use super::tokens::Tokens;
use crate::architecture::{Activation, Architecture, Block, PolicyHead, ValueHead};
use crate::error::WeightsError;
use crate::weights::Weights;

const NET_THAT_WORKS: &str = "Kosumi runs KataGo's convolutional nets, such as kata1-b28c512nbt";

pub(crate) fn read(reader: impl BufRead) -> Result<Weights, WeightsError> {
    let mut tokens = Tokens::new(reader);
    let name = tokens.word().map_err(|_| WeightsError::NotANetwork)?;
    let version: u32 = tokens.number().map_err(|_| WeightsError::NotANetwork)?;
    if !VERSIONS.contains(&version) {
        return Err(unsupported(format!(
            "its KataGo format version is {version}, and Kosumi reads {} to {}",
            VERSIONS.start(),
            VERSIONS.end()
        )));
    }
    let mut reader = Reader { tokens, version, tensors: Vec::new(), activation: None };
    let architecture = reader.network()?;
    reader.tokens.finish()?;
    let mut weights = Weights::new(architecture, reader.tensors)?;
    weights.provenance.name = Some(name);
    Ok(weights)
}

fn unsupported(reason: impl Into<String>) -> WeightsError {
    WeightsError::Unsupported(reason.into())
}

struct Reader<R> {
    tokens: Tokens<R>,
    version: u32,
    tensors: Vec<ArrayD<f32>>,
    /// The function of the activations so far, which must all be the same.
    activation: Option<Activation>,
}

/// Each method that reads a layer returns its number of outputs.
impl<R: BufRead> Reader<R> {
    fn network(&mut self) -> Result<Architecture, WeightsError> {
        let _inputs: [usize; 2] = self.tokens.numbers()?;
        let multipliers = if self.version >= MULTIPLIERS_SINCE {
            self.tokens.numbers()?
        } else {
            ValueHead::DEFAULT_MULTIPLIERS
        };
        if self.version >= DEEP_PASS_SINCE {
            // The next two ask for inputs that differ from Kosumi's in a few rare shapes.
            let [imitates_humans, _, _] = self.tokens.numbers::<u32, 3>()?;
            if imitates_humans != 0 {
                return Err(unsupported(
                    "it imitates human players, which takes inputs that Kosumi does not compute",
                ));
            }
            self.reserved::<5>()?;
        }
        self.tokens.name()?;
        let [blocks, ..] = self.tokens.numbers::<usize, 6>()?;
        let mut has_rms_norm = false;
        if self.version >= DEEP_PASS_SINCE {
            has_rms_norm = self.tokens.number::<u32>()? != 0;
            self.reserved::<5>()?;
        }
        let channels = self.conv()?;
        let stem_side = self.tensors[0].shape()[0];
        self.matrix()?;
        let blocks = (0..blocks).map(|_| self.block(false)).collect::<Result<_, _>>()?;
        if has_rms_norm {
            return Err(unsupported(format!("its trunk ends in an RMS norm; {NET_THAT_WORKS}")));
        }
        self.norm()?;
        let policy = self.policy_head()?;
        let value = self.value_head(multipliers)?;
        let activation = self.activation.unwrap_or(Activation::Relu);
        Ok(Architecture {
            channels,
            stem_side,
            activation,
            blocks,
            policy,
            value,
            auxiliary: Vec::new(),
        })
    }

    fn block(&mut self, is_inner: bool) -> Result<Block, WeightsError> {
        let kind = self.tokens.word()?;
        self.tokens.name()?;
        let block = match kind.as_str() {
            "ordinary_block" => Block::Ordinary { channels: self.norm_and_conv()? },
            "gpool_block" => {
                Block::Pooling { channels: self.norm_and_conv()?, pooled: self.pooling()? }
            }
            "nested_bottleneck_block" if !is_inner => {
                let count: usize = self.tokens.number()?;
                let channels = self.norm_and_conv()?;
                Block::Nested {
                    channels,
                    blocks: (0..count).map(|_| self.block(true)).collect::<Result<_, _>>()?,
                }
            }
            _ if kind.starts_with("transformer") => {
                return Err(unsupported(format!("it is a transformer; {NET_THAT_WORKS}")));
            }
            _ => {
                return Err(self
                    .tokens
                    .damaged(format!("`{}` is no kind of block known here", kind.escape_debug())));
            }
        };
        self.norm_and_conv()?;
        Ok(block)
    }

    fn policy_head(&mut self) -> Result<PolicyHead, WeightsError> {
        self.tokens.name()?;
        if self.version >= HEAD_FIELDS_SINCE {
            let _outputs: usize = self.tokens.number()?;
            self.reserved::<3>()?;
        }
        let channels = self.conv()?;
        let pooled = self.pooling()?;
        let outputs = self.norm_and_conv()?;
        let deep_pass = self.version >= DEEP_PASS_SINCE;
        if deep_pass {
            self.dense()?;
            self.activation()?;
        }
        self.matrix()?;
        Ok(PolicyHead { channels, pooled, outputs, deep_pass })
    }

    fn value_head(&mut self, multipliers: [f32; 7]) -> Result<ValueHead, WeightsError> {
        self.tokens.name()?;
        if self.version >= HEAD_FIELDS_SINCE {
            self.reserved::<3>()?;
        }
        let channels = self.conv()?;
        self.norm()?;
        let hidden = self.dense()?;
        self.activation()?;
        // These are the outcome, the scores and the ownership, whose widths are fixed.
        self.dense()?;
        self.dense()?;
        self.conv()?;
        Ok(ValueHead { channels, hidden, errors: error_form(self.version), multipliers })
    }

    /// Passes over fields that are 0 until a later KataGo gives them a meaning.
    fn reserved<const N: usize>(&mut self) -> Result<(), WeightsError> {
        if self.tokens.numbers::<u32, N>()? != [0; N] {
            return Err(unsupported(format!(
                "it has an option of a later KataGo; {NET_THAT_WORKS}"
            )));
        }
        Ok(())
    }

    fn pooling(&mut self) -> Result<usize, WeightsError> {
        let pooled = self.conv()?;
        self.norm()?;
        self.matrix()?;
        Ok(pooled)
    }

    fn norm_and_conv(&mut self) -> Result<usize, WeightsError> {
        self.norm()?;
        self.conv()
    }

    fn conv(&mut self) -> Result<usize, WeightsError> {
        self.tokens.name()?;
        let shape: [usize; 4] = self.tokens.numbers()?;
        let dilation: [u32; 2] = self.tokens.numbers()?;
        if dilation != [1, 1] {
            return Err(unsupported("it has a dilated convolution"));
        }
        self.tensor(&shape)
    }

    fn matrix(&mut self) -> Result<usize, WeightsError> {
        self.tokens.name()?;
        let shape: [usize; 2] = self.tokens.numbers()?;
        self.tensor(&shape)
    }

    fn dense(&mut self) -> Result<usize, WeightsError> {
        self.matrix()?;
        self.tokens.name()?;
        let shape: [usize; 1] = self.tokens.numbers()?;
        self.tensor(&shape)
    }

    /// A batch norm, folded into a scale and a shift, and the activation after it.
    fn norm(&mut self) -> Result<(), WeightsError> {
        self.tokens.name()?;
        let shape: [usize; 1] = self.tokens.numbers()?;
        let epsilon: f32 = self.tokens.number()?;
        let [has_scale, has_bias] = self.tokens.numbers::<u8, 2>()?.map(|flag| flag != 0);
        let mean = self.tokens.floats(&shape)?;
        let variance = self.tokens.floats(&shape)?;
        let mut scale = if has_scale { self.tokens.floats(&shape)? } else { vec![1.0; mean.len()] };
        let mut shift = if has_bias { self.tokens.floats(&shape)? } else { vec![0.0; mean.len()] };
        for c in 0..mean.len() {
            scale[c] /= (variance[c] + epsilon).sqrt();
            shift[c] -= mean[c] * scale[c];
        }
        self.keep(&shape, scale);
        self.keep(&shape, shift);
        self.activation()
    }

    fn activation(&mut self) -> Result<(), WeightsError> {
        self.tokens.name()?;
        if self.version >= NAMED_ACTIVATIONS_SINCE {
            let kind = match self.tokens.word()?.as_str() {
                "ACTIVATION_RELU" => Activation::Relu,
                "ACTIVATION_MISH" => Activation::Mish,
                other => {
                    return Err(unsupported(format!(
                        "it uses the activation `{}`",
                        other.escape_debug()
                    )));
                }
            };
            if *self.activation.get_or_insert(kind) != kind {
                return Err(unsupported("it mixes ReLU and mish"));
            }
        }
        Ok(())
    }

    fn tensor(&mut self, shape: &[usize]) -> Result<usize, WeightsError> {
        let values = self.tokens.floats(shape)?;
        self.keep(shape, values);
        Ok(shape[shape.len() - 1])
    }

    fn keep(&mut self, shape: &[usize], values: Vec<f32>) {
        self.tensors.push(
            ArrayD::from_shape_vec(shape, values)
                .expect("as many floats were read as the shape holds"),
        );
    }
}
