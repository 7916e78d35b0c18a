//! The burn model as a network that plays on a GPU, and is checked against the CPU as it does.

use std::collections::{HashMap, VecDeque};
use std::panic::panic_any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{FloatDType, StreamId, Tensor};
use kosumi_net::{CpuNetwork, Evaluator, Inputs, Network, Outputs, Weights};
use kosumi_rules::Size;

use crate::agreement::{CLOSE_OUTPUTS, WRONG_OUTPUTS, output_error};
use crate::gpu::{Gpu, GpuError, Precision};
use crate::model::{BurnModel, OPTIMISTIC_POLICY, Prediction, numbers};

/// Of the batches of one kind, those whose number is a power of this are checked. The first ones
/// hold only openings, and a check of every batch would leave the GPU waiting for the CPU.
const CHECK_RATIO: u64 = 8;
/// The most positions of a batch that a check compares.
const CHECKED_POSITIONS: usize = 4;

/// All evaluators share these streams, since each stream keeps a pool of memory for good. Training
/// has stream 0.
static STREAMS: [Stream; 2] = [Stream::new(1), Stream::new(2)];

/// A queue of work on the device.
struct Stream {
    id: StreamId,
    /// burn fuses operations that follow each other on a stream, and compiles a kernel for each new
    /// sequence. If two threads could mix their operations, there would be no end of new sequences.
    turn: Mutex<()>,
}

impl Stream {
    const fn new(value: u64) -> Stream {
        Stream { id: StreamId { value }, turn: Mutex::new(()) }
    }

    fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        let _turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        self.id.executes(work)
    }
}

/// Weights on a GPU. Its evaluators want batches that are large and of few sizes.
///
/// It begins in half precision, if the GPU's options allow that. It goes over to single precision
/// for good once a batch overflows, or differs too much from the CPU's outputs.
///
/// # Panics
/// An evaluator panics with a [`GpuError::Disagrees`] if a batch is wrong even in single precision.
#[derive(Clone)]
pub struct GpuNetwork(Arc<Shared>);

struct Shared {
    gpu: Gpu,
    model: BurnModel,
    /// The same weights on the CPU, for the checks.
    reference: CpuNetwork,
    /// The parameters in single precision.
    single: Vec<Tensor<2>>,
    /// The parameters in half precision, if the network may begin in that.
    half: Option<Vec<Tensor<2>>>,
    has_left_half: AtomicBool,
    /// The number of batches of each kind that have been collected.
    batch_counts: Mutex<HashMap<BatchKind, u64>>,
}

/// burn chooses its kernels for each of these, and some sum more exactly than others. So a check of
/// one kind says little of another.
#[derive(PartialEq, Eq, Hash)]
struct BatchKind {
    size: Size,
    len: usize,
    is_half: bool,
}

/// A batch that is on the device.
struct Running {
    /// These are kept for a check, and in case the batch must run again.
    inputs: Inputs,
    is_half: bool,
    /// Every output in one tensor, so that there is one trip back:
    /// `[position][policy, any optimistic policy, ownership, outcome, scores]`.
    answer: Tensor<2>,
}

impl GpuNetwork {
    /// Uploads the `weights`.
    pub fn new(weights: Weights, gpu: &Gpu) -> GpuNetwork {
        let weights = weights.with_auxiliary();
        let model = BurnModel::for_gpu(weights.architecture());
        let may_halve = gpu.precision != Precision::Single && gpu.has_half_precision();
        let (single, half) = STREAMS[0].run(|| {
            let upload = |parameter| model.filters.matrix(parameter, &gpu.device);
            let halve = |parameter: &Tensor<2>| parameter.clone().cast(FloatDType::F16);
            let single: Vec<_> = weights.tensors().iter().map(upload).collect();
            let half = may_halve.then(|| single.iter().map(halve).collect());
            gpu.device.flush().expect("the device takes the weights");
            (single, half)
        });
        GpuNetwork(Arc::new(Shared {
            gpu: gpu.clone(),
            model,
            reference: CpuNetwork::new(weights),
            single,
            half,
            has_left_half: AtomicBool::new(false),
            batch_counts: Mutex::default(),
        }))
    }

    /// How far the outputs for a batch of `inputs` are from the CPU's, over at most so many
    /// `positions`. With `is_half`, the network must have been allowed half precision.
    pub(crate) fn error(&self, inputs: &Inputs, is_half: bool, positions: usize) -> f32 {
        let stream = &STREAMS[0];
        let inputs = &inputs.familiar_to(&self.0.reference.weights().provenance);
        let running = self.0.start(inputs, is_half, stream);
        let mut outputs = Outputs::default();
        self.0.read(running.answer, inputs, stream, &mut outputs);
        output_error(&self.0.reference, inputs, &outputs, positions)
    }
}

impl Network for GpuNetwork {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        let stream = &STREAMS[MADE.fetch_add(1, Ordering::Relaxed) % STREAMS.len()];
        Box::new(GpuEvaluator { network: self.0.clone(), stream, running: VecDeque::new() })
    }
}

impl Shared {
    fn plays_in_half(&self) -> bool {
        self.half.is_some() && !self.has_left_half.load(Ordering::Relaxed)
    }

    /// Sets the device to work on a batch, and does not wait for it.
    fn start(&self, inputs: &Inputs, is_half: bool, stream: &Stream) -> Running {
        let parameters = self.half.as_ref().filter(|_| is_half).unwrap_or(&self.single);
        let answer = stream.run(|| {
            let Prediction { policies, ownership, outcome, scores, .. } =
                self.model.forward(parameters, inputs);
            let moves = inputs.size().area() + 1;
            let policy =
                |index| policies.clone().narrow(1, index, 1).reshape([inputs.len(), moves]);
            let mut parts = vec![policy(0)];
            if self.model.architecture.policy.is_optimistic() {
                parts.push(policy(OPTIMISTIC_POLICY));
            }
            parts.extend([ownership, outcome, scores]);
            let answer = Tensor::cat(parts, 1).cast(FloatDType::F32);
            self.gpu.device.flush().expect("the device takes the batch");
            answer
        });
        Running { inputs: inputs.clone(), is_half, answer }
    }

    /// Waits for the `answer` to these `inputs`, and puts it `into` a buffer. Returns whether all of
    /// it is finite.
    fn read(
        &self,
        answer: Tensor<2>,
        inputs: &Inputs,
        stream: &Stream,
        into: &mut Outputs,
    ) -> bool {
        let rows = stream.run(|| numbers(answer));
        let area = inputs.size().area();
        let is_optimistic = self.model.architecture.policy.is_optimistic();
        into.clear();
        for row in rows.chunks_exact(rows.len() / inputs.len()) {
            let (policy, rest) = row.split_at(area + 1);
            let (optimistic, rest) = rest.split_at(if is_optimistic { area + 1 } else { 0 });
            let (ownership, rest) = rest.split_at(area);
            let (outcome, scores) = rest.split_first_chunk().expect("there are three outcomes");
            into.policy_logits.extend(policy);
            into.optimistic_logits.extend(optimistic);
            into.ownership_logits.extend(ownership);
            into.values.push(self.model.architecture.value.read(*outcome, scores));
        }
        rows.iter().all(|number| number.is_finite())
    }

    /// Counts one more batch of a `kind`, and returns whether it is due for a check.
    fn count(&self, kind: BatchKind) -> bool {
        let mut counts = self.batch_counts.lock().unwrap_or_else(PoisonError::into_inner);
        let count = counts.entry(kind).or_default();
        *count += 1;
        *count == CHECK_RATIO.pow(count.ilog(CHECK_RATIO))
    }

    /// Waits for a batch and puts it `into` a buffer. If it is too far from the CPU's outputs, the
    /// error says how far.
    fn finish(&self, batch: &Running, stream: &Stream, into: &mut Outputs) -> Result<(), f32> {
        let &Running { ref inputs, is_half, ref answer } = batch;
        let is_finite = self.read(answer.clone(), inputs, stream, into);
        if is_half && !is_finite {
            return Err(f32::INFINITY);
        }
        let is_due = self.count(BatchKind { size: inputs.size(), len: inputs.len(), is_half });
        if is_finite && !is_due {
            return Ok(());
        }
        let must_be_close = is_half && self.gpu.precision == Precision::Auto;
        let limit = if must_be_close { CLOSE_OUTPUTS } else { WRONG_OUTPUTS };
        let error = output_error(&self.reference, inputs, into, CHECKED_POSITIONS);
        if error <= limit { Ok(()) } else { Err(error) }
    }
}

struct GpuEvaluator {
    network: Arc<Shared>,
    stream: &'static Stream,
    /// The batches that are yet to be collected.
    running: VecDeque<Running>,
}

impl Evaluator for GpuEvaluator {
    fn submit(&mut self, inputs: &Inputs) {
        let is_half = self.network.plays_in_half();
        let inputs = inputs.familiar_to(&self.network.reference.weights().provenance);
        self.running.push_back(self.network.start(&inputs, is_half, self.stream));
    }

    fn collect(&mut self, into: &mut Outputs) {
        let network = &self.network;
        let mut batch = self.running.pop_front().expect("a batch was submitted");
        while let Err(error) = network.finish(&batch, self.stream, into) {
            if !batch.is_half {
                panic_any(GpuError::Disagrees { gpu: network.gpu.to_string(), error });
            }
            network.has_left_half.store(true, Ordering::Relaxed);
            network.gpu.warn_of_fallback(error);
            batch = network.start(&batch.inputs, false, self.stream);
        }
    }

    fn is_self_taught(&self, _size: Size) -> bool {
        self.network.reference.weights().provenance.is_self_taught()
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use kosumi_net::{Encoder, Query};
    use kosumi_rules::{Game, Rules, Setup, Symmetry};

    use super::*;

    fn weights() -> Weights {
        Weights::random("1x16".parse().unwrap(), 1)
    }

    /// An empty board, padded to a batch of this `len`.
    fn inputs(len: usize) -> Inputs {
        let game = Game::new(Setup::new(Size::square(3).unwrap(), Rules::CHINESE));
        let mut inputs = Inputs::new(game.size());
        inputs.push(Encoder::default().encode(&game, &Query::new(&game)), Symmetry::IDENTITY);
        inputs.pad_to(len);
        inputs
    }

    /// A network whose logits of the outcome are too large by `half_error` in half precision, and
    /// by `single_error` in single.
    fn faulty(precision: Precision, half_error: f32, single_error: f32) -> GpuNetwork {
        let mut gpu = Gpu::stand_in(4);
        gpu.precision = precision;
        let mut network = GpuNetwork::new(weights(), &gpu);
        let shared = Arc::get_mut(&mut network.0).unwrap();
        let bias = shared.model.layers.value.outcome.bias.0;
        shared.single[bias] = shared.single[bias].clone() + single_error;
        if let Some(half) = &mut shared.half {
            half[bias] = half[bias].clone() + half_error;
        }
        network
    }

    /// The logit of a win that a `network` gives for a batch of this `len`.
    fn win_logit(network: &dyn Network, len: usize) -> f32 {
        let mut evaluator = network.evaluator();
        let mut outputs = Outputs::default();
        evaluator.submit(&inputs(len));
        evaluator.collect(&mut outputs);
        outputs.values[0].outcome_logits[0]
    }

    #[test]
    fn a_net_leaves_half_precision_when_that_is_less_exact_than_was_asked() {
        let expected = win_logit(&CpuNetwork::new(weights()), 1);
        for (precision, half_error, stays_in_half) in [
            (Precision::Auto, 0.005, true),
            (Precision::Auto, 0.03, false),
            (Precision::Half, 0.03, true),
            (Precision::Half, 1.0, false),
            (Precision::Half, f32::INFINITY, false),
            (Precision::Single, 0.005, false),
        ] {
            let network = faulty(precision, half_error, 0.0);
            let error = win_logit(&network, 4) - expected;
            let expected_error = if stays_in_half { half_error } else { 0.0 };
            assert!((error - expected_error).abs() < 0.003, "{precision:?}, {half_error}: {error}");
            assert_eq!(network.0.plays_in_half(), stays_in_half, "{precision:?}, {half_error}");
        }
    }

    #[test]
    fn a_net_that_is_wrong_in_single_precision_too_is_an_error() {
        for single_error in [1.0, f32::NAN] {
            let network = faulty(Precision::Auto, 1.0, single_error);
            let panic = catch_unwind(AssertUnwindSafe(|| win_logit(&network, 1))).unwrap_err();
            let message = panic.downcast::<GpuError>().unwrap().to_string();
            assert!(message.contains("wrongly") && message.contains("--device cpu"), "{message}");
        }
    }

    #[test]
    fn each_kind_of_batch_is_checked_at_once_and_then_ever_more_rarely() {
        let network = GpuNetwork::new(weights(), &Gpu::stand_in(4));
        for (size, len) in [(Size::NINE, 4), (Size::NINE, 1), (Size::NINETEEN, 4)] {
            let is_due = |_: &u64| network.0.count(BatchKind { size, len, is_half: true });
            assert_eq!((1..1000).filter(is_due).collect::<Vec<_>>(), [1, 8, 64, 512]);
        }
    }
}
