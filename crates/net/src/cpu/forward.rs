//! The forward pass. The trainer's, in burn, is its plain twin.

use kosumi_kernels::{
    Buffer, CHANNEL_STEP, Dims, Input, Matrix, PreparedConvolution, Scratch, Write, multiply, pool,
};

use super::prepare::{Dense, Middle, Norm, Pooling, Prepared, Residual};
use crate::inputs::Inputs;
use crate::layers::{POOLED_VALUES, PoolingFactors};
use crate::outputs::Outputs;

/// One thread's working memory.
#[derive(Default)]
pub(super) struct Workspace {
    scratch: Scratch,
    /// Buffers that are not in use. They are taken and returned in the same order for every batch,
    /// so each soon has the size it needs.
    idle: Vec<Buffer>,
}

impl Workspace {
    pub fn run(&mut self, net: &Prepared, dims: Dims, inputs: &Inputs, outputs: &mut Outputs) {
        let mut forward = ForwardPass { net, dims, memory: self };
        let bias = forward.dense(&net.globals, &inputs.globals);
        let mut trunk = forward.take(dims.points() * net.tip.channels());
        net.stem.forward(dims, &inputs.planes, &bias, &mut trunk, &mut forward.memory.scratch);
        for block in &net.blocks {
            forward.residual(block, &mut trunk);
        }
        let heads = forward.convolve(&net.heads, &forward.input(&trunk, 0, &net.tip));
        forward.policy(&heads, outputs);
        forward.value(&heads, outputs);
        forward.release([heads, trunk, bias]);
    }
}

/// What the third of a channel's pooled values is.
#[derive(Clone, Copy)]
enum ThirdValue {
    Maximum,
    ScaledMean,
}

/// One batch on its way through the network. Maps are `[board][y][x][channel]`.
struct ForwardPass<'a> {
    net: &'a Prepared,
    dims: Dims,
    memory: &'a mut Workspace,
}

impl ForwardPass<'_> {
    /// Adds a `block`'s output to its `stream`.
    fn residual(&mut self, block: &Residual, stream: &mut [f32]) {
        let mut inside = self.convolve(&block.first, &self.input(stream, 0, &block.first_norm));
        let norm = &block.second_norm;
        match &block.middle {
            Middle::Ordinary => self.add_to(stream, &block.second, &self.input(&inside, 0, norm)),
            Middle::Pooling(pooling) => {
                let (pooled, shifts) = self.pooled_shifts(&inside, pooling, norm);
                self.add_to(stream, &block.second, &self.shifted(&inside, norm, &shifts));
                self.release([shifts, pooled]);
            }
            Middle::Nested(blocks) => {
                blocks.iter().for_each(|inner| self.residual(inner, &mut inside));
                self.add_to(stream, &block.second, &self.input(&inside, 0, norm));
            }
        }
        self.release([inside]);
    }

    fn policy(&mut self, heads: &[f32], outputs: &mut Outputs) {
        let net = self.net;
        let (pooled, shifts) = self.pooled_shifts(heads, &net.policy_pooling, &net.policy_norm);
        let points =
            self.convolve(&net.policy_points, &self.shifted(heads, &net.policy_norm, &shifts));
        let hidden = net.pass_hidden.as_ref().map(|dense| self.activated(dense, &pooled));
        let passes = self.dense(&net.pass, hidden.as_ref().unwrap_or(&pooled));
        let policies = [&mut outputs.policy_logits, &mut outputs.optimistic_logits];
        for (index, logits) in policies.into_iter().enumerate().take(net.policy_outputs) {
            let boards = points.chunks_exact(self.dims.area() * CHANNEL_STEP);
            for (points, pass) in boards.zip(channel(&passes, index)) {
                logits.extend(channel(points, index));
                logits.push(pass);
            }
        }
        self.release([passes].into_iter().chain(hidden).chain([points, shifts, pooled]));
    }

    fn value(&mut self, heads: &[f32], outputs: &mut Outputs) {
        let net = self.net;
        let first_value_channel = net.heads.outputs() - net.value_norm.channels();
        let input = self.input(heads, first_value_channel, &net.value_norm);
        let ownership = self.convolve(&net.ownership, &input);
        outputs.ownership_logits.extend(channel(&ownership, 0));
        let pooled = self.pool(&input, net.value_norm.channels(), ThirdValue::ScaledMean);
        let hidden = self.activated(&net.value_hidden, &pooled);
        let outcomes = self.dense(&net.outcome, &hidden);
        let scores = self.dense(&net.scores, &hidden);
        for (outcome, scores) in
            outcomes.chunks_exact(CHANNEL_STEP).zip(scores.chunks_exact(CHANNEL_STEP))
        {
            outputs.values.push(net.value_head.read([outcome[0], outcome[1], outcome[2]], scores));
        }
        self.release([scores, outcomes, hidden, pooled, ownership]);
    }

    /// Pools the channels of `map` that follow those of `norm`. Returns the pooled values, and
    /// each board's shift for `norm` with the bias that they give folded in.
    fn pooled_shifts(&mut self, map: &[f32], pooling: &Pooling, norm: &Norm) -> (Buffer, Buffer) {
        let input = self.input(map, norm.channels(), &pooling.norm);
        let pooled = self.pool(&input, pooling.norm.channels(), ThirdValue::Maximum);
        let mut shifts = self.dense(&pooling.to_bias, &pooled);
        for board in shifts.chunks_exact_mut(norm.channels()) {
            for ((bias, scale), shift) in
                board.iter_mut().zip(norm.scale.iter()).zip(norm.shift.iter())
            {
                *bias = *bias * scale + shift;
            }
        }
        (pooled, shifts)
    }

    /// The pooled values of each board, `[board][value][channel]`.
    fn pool(&mut self, input: &Input, channels: usize, third: ThirdValue) -> Buffer {
        let mut pooled = self.take(self.dims.boards * POOLED_VALUES * channels);
        let mut means_and_maxima = self.take(self.dims.boards * 2 * channels);
        pool(self.net.kernel, input, &mut means_and_maxima, &mut self.memory.scratch);
        let factors = PoolingFactors::for_area(self.dims.area());
        let boards = pooled.chunks_exact_mut(POOLED_VALUES * channels);
        for (pooled, raw) in boards.zip(means_and_maxima.chunks_exact(2 * channels)) {
            for c in 0..channels {
                let mean = raw[c];
                pooled[c] = mean;
                pooled[channels + c] = mean * factors.linear;
                pooled[2 * channels + c] = match third {
                    ThirdValue::Maximum => raw[channels + c],
                    ThirdValue::ScaledMean => mean * factors.quadratic,
                };
            }
        }
        self.release([means_and_maxima]);
        pooled
    }

    fn add_to(&mut self, stream: &mut [f32], convolution: &PreparedConvolution, input: &Input) {
        convolution.forward(input, stream, Write::Add, &mut self.memory.scratch);
    }

    fn convolve(&mut self, convolution: &PreparedConvolution, input: &Input) -> Buffer {
        let mut out = self.take(self.dims.points() * convolution.outputs());
        convolution.forward(input, &mut out, Write::Replace, &mut self.memory.scratch);
        out
    }

    fn dense(&mut self, dense: &Dense, rows: &[f32]) -> Buffer {
        let boards = self.dims.boards;
        let outputs = dense.bias.len();
        let mut out = self.take(boards * outputs);
        out.chunks_exact_mut(outputs).for_each(|row| row.copy_from_slice(&dense.bias));
        let rows = Matrix::new(rows, boards, rows.len() / boards);
        multiply(self.net.kernel, rows, &dense.weights, outputs, &mut out, Write::Add);
        out
    }

    fn activated(&mut self, dense: &Dense, rows: &[f32]) -> Buffer {
        let mut out = self.dense(dense, rows);
        self.net.activation.apply_to_all(self.net.kernel, &mut out);
        out
    }

    /// The channels of `map` from `first_channel` on, seen through a `norm` and the activation.
    fn input<'b>(&self, map: &'b [f32], first_channel: usize, norm: &'b Norm) -> Input<'b> {
        Input::channels_from(
            first_channel,
            self.dims,
            map,
            &norm.scale,
            &norm.shift,
            self.net.activation,
        )
    }

    /// As [`Self::input`] from channel 0, but each board has its own row of `shifts`.
    fn shifted<'b>(&self, map: &'b [f32], norm: &'b Norm, shifts: &'b [f32]) -> Input<'b> {
        Input::channels_from(0, self.dims, map, &norm.scale, shifts, self.net.activation)
    }

    /// A buffer of `len` floats, whose contents are whatever was there.
    fn take(&mut self, len: usize) -> Buffer {
        let mut buffer = self.memory.idle.pop().unwrap_or_default();
        buffer.resized(len);
        buffer
    }

    fn release(&mut self, buffers: impl IntoIterator<Item = Buffer>) {
        self.memory.idle.extend(buffers);
    }
}

/// The channel with this `index`, of an output that was padded to a whole vector.
fn channel(padded: &[f32], index: usize) -> impl Iterator<Item = f32> {
    padded.chunks_exact(CHANNEL_STEP).map(move |channels| channels[index])
}
