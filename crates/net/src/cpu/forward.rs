//! The forward pass. The trainer's, in burn, is its plain twin.

use kosumi_kernels::{
    Buffer, CHANNEL_STEP, Convolution, Dims, Input, Matrix, Scratch, Write, multiply, pool,
};

use super::prepare::{Dense, Norm, Pooling, Prepared, Residual};
use crate::layers::pooling_factors;
use crate::{Inputs, Outputs};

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
        let mut pass = Pass { net, dims, memory: self };
        let bias = pass.dense(&net.globals, &inputs.globals);
        let mut trunk = pass.take(dims.points() * net.tip.scale.len());
        net.stem.forward(dims, &inputs.planes, &bias, &mut trunk, &mut pass.memory.scratch);
        for block in &net.blocks {
            pass.residual(block, &mut trunk);
        }
        let heads = pass.convolve(&net.heads, &pass.input(&trunk, 0, &net.tip));
        pass.policy(&heads, outputs);
        pass.value(&heads, outputs);
        pass.release([heads, trunk, bias]);
    }
}

/// What the third of a channel's pooled values is.
#[derive(Clone, Copy, PartialEq)]
enum Third {
    Maximum,
    ScaledMean,
}

struct Pass<'a> {
    net: &'a Prepared,
    dims: Dims,
    memory: &'a mut Workspace,
}

impl Pass<'_> {
    fn residual(&mut self, block: &Residual, stream: &mut [f32]) {
        let mut inside = self.convolve(&block.first, &self.input(stream, 0, &block.first_norm));
        for inner in &block.inner {
            self.residual(inner, &mut inside);
        }
        let norm = &block.second_norm;
        if let Some(pooling) = &block.pooling {
            let (pooled, shifts) = self.pooled_shifts(&inside, pooling, norm);
            block.second.forward(
                &self.shifted(&inside, norm, &shifts),
                stream,
                Write::Add,
                &mut self.memory.scratch,
            );
            self.release([shifts, pooled]);
        } else {
            block.second.forward(
                &self.input(&inside, 0, norm),
                stream,
                Write::Add,
                &mut self.memory.scratch,
            );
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
        for (points, pass) in
            points.chunks_exact(self.dims.area() * CHANNEL_STEP).zip(first_channel(&passes))
        {
            outputs.policy_logits.extend(first_channel(points));
            outputs.policy_logits.push(pass);
        }
        self.release([passes].into_iter().chain(hidden).chain([points, shifts, pooled]));
    }

    fn value(&mut self, heads: &[f32], outputs: &mut Outputs) {
        let net = self.net;
        let input =
            self.input(heads, net.heads.outputs() - net.value_norm.scale.len(), &net.value_norm);
        let ownership = self.convolve(&net.ownership, &input);
        outputs.ownership_logits.extend(first_channel(&ownership));
        let pooled = self.pool(&input, net.value_norm.scale.len(), Third::ScaledMean);
        let hidden = self.activated(&net.value_hidden, &pooled);
        let (outcomes, scores) =
            (self.dense(&net.outcome, &hidden), self.dense(&net.scores, &hidden));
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
        let input = self.input(map, norm.scale.len(), &pooling.norm);
        let pooled = self.pool(&input, pooling.norm.scale.len(), Third::Maximum);
        let mut shifts = self.dense(&pooling.to_bias, &pooled);
        for board in shifts.chunks_exact_mut(norm.scale.len()) {
            for ((bias, scale), shift) in
                board.iter_mut().zip(norm.scale.iter()).zip(norm.shift.iter())
            {
                *bias = *bias * scale + shift;
            }
        }
        (pooled, shifts)
    }

    fn pool(&mut self, input: &Input, channels: usize, third: Third) -> Buffer {
        let (mut pooled, mut raw) = (
            self.take(self.dims.boards * 3 * channels),
            self.take(self.dims.boards * 2 * channels),
        );
        pool(self.net.kernel, input, &mut raw, &mut self.memory.scratch);
        let factors = pooling_factors(self.dims.area());
        for (pooled, raw) in
            pooled.chunks_exact_mut(3 * channels).zip(raw.chunks_exact(2 * channels))
        {
            for c in 0..channels {
                let (mean, maximum) = (raw[c], raw[channels + c]);
                pooled[c] = mean;
                pooled[channels + c] = mean * factors[0];
                pooled[2 * channels + c] =
                    if third == Third::Maximum { maximum } else { mean * factors[1] };
            }
        }
        self.release([raw]);
        pooled
    }

    fn convolve(&mut self, convolution: &Convolution, input: &Input) -> Buffer {
        let mut out = self.take(self.dims.points() * convolution.outputs());
        convolution.forward(input, &mut out, Write::Replace, &mut self.memory.scratch);
        out
    }

    fn dense(&mut self, dense: &Dense, rows: &[f32]) -> Buffer {
        let (boards, outputs) = (self.dims.boards, dense.bias.len());
        let mut out = self.take(boards * outputs);
        out.chunks_exact_mut(outputs).for_each(|row| row.copy_from_slice(&dense.bias));
        let rows = Matrix::new(rows, boards, rows.len() / boards);
        multiply(self.net.kernel, rows, &dense.weights, outputs, &mut out, Write::Add);
        out
    }

    fn activated(&mut self, dense: &Dense, rows: &[f32]) -> Buffer {
        let mut out = self.dense(dense, rows);
        out.iter_mut().for_each(|value| *value = self.net.activation.of(*value));
        out
    }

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

    fn shifted<'b>(&self, map: &'b [f32], norm: &'b Norm, shifts: &'b [f32]) -> Input<'b> {
        Input::channels_from(0, self.dims, map, &norm.scale, shifts, self.net.activation)
    }

    fn take(&mut self, len: usize) -> Buffer {
        let mut buffer = self.memory.idle.pop().unwrap_or_default();
        buffer.resized(len);
        buffer
    }

    fn release(&mut self, buffers: impl IntoIterator<Item = Buffer>) {
        self.memory.idle.extend(buffers);
    }
}

/// The one real channel of an output that was padded to a whole vector.
fn first_channel(padded: &[f32]) -> impl Iterator<Item = f32> {
    padded.chunks_exact(CHANNEL_STEP).map(|channels| channels[0])
}
