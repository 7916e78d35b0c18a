//! A Python function as a network.

use std::collections::VecDeque;
use std::sync::Arc;

use kosumi_net::{Evaluator, Inputs, Network, OutputPorts, Outputs};
use kosumi_player::Batcher;
use numpy::{IntoPyArray, PyReadonlyArrayDyn};
use pyo3::prelude::*;

use crate::errors::value_error;
use crate::work::Caller;

type Port<'py> = PyReadonlyArrayDyn<'py, f32>;
/// The policy, the value, the score, the ownership and the lead.
type Ports<'py> = (Port<'py>, Port<'py>, Option<Port<'py>>, Option<Port<'py>>, Option<Port<'py>>);

/// A function from `planes` and `globals` to [`Ports`], and how it wants its batches.
#[derive(Clone)]
pub struct Callback {
    pub function: Arc<Py<PyAny>>,
    /// The positions in a full batch.
    pub batch: usize,
    /// Whether batches are padded to a few sizes.
    pub pads: bool,
}

impl Callback {
    /// The network, for as long as this `caller` waits. It fails when the caller's work is cancelled.
    pub fn network(&self, caller: &Caller) -> Arc<dyn Network> {
        let direct = Direct {
            function: self.function.clone(),
            caller: caller.clone(),
            answers: VecDeque::new(),
        };
        let batcher = match self.pads {
            true => Batcher::new(&direct, self.batch),
            false => Batcher::without_padding(&direct, self.batch),
        };
        Arc::new(Batched { batcher, caller: caller.clone() })
    }
}

/// Gathers the requests of all threads for the function.
struct Batched {
    batcher: Batcher,
    caller: Caller,
}

impl Network for Batched {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        self.batcher.evaluator()
    }

    fn device_batch(&self) -> Option<usize> {
        self.batcher.device_batch()
    }

    fn has_failed(&self) -> bool {
        self.caller.is_cancelled()
    }
}

/// Hands each batch to the function as it is.
#[derive(Clone)]
struct Direct {
    function: Arc<Py<PyAny>>,
    caller: Caller,
    /// The outputs that have not been collected.
    answers: VecDeque<Outputs>,
}

impl Network for Direct {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}

impl Evaluator for Direct {
    fn submit(&mut self, inputs: &Inputs) {
        let (len, size) = (inputs.len(), inputs.size());
        let planes = inputs.unpacked_planes();
        let globals = inputs.globals().to_owned();
        let function = self.function.clone();
        let outputs = self.caller.ask(move |py| {
            let arguments = (planes.into_pyarray(py), globals.into_pyarray(py));
            let ports = copied(function.bind(py).call1(arguments)?.extract()?);
            let unsound = |cause| value_error(format!("the net's output {cause}"));
            ports.to_outputs(len, size).map_err(unsound)
        });
        // The searches that wait must have some answer before they can stop.
        self.answers.push_back(outputs.unwrap_or_else(|| Outputs::blank(len, size)));
    }

    fn collect(&mut self, into: &mut Outputs) {
        *into = self.answers.pop_front().expect("a batch was submitted");
    }
}

fn copied((policy, value, score, ownership, lead): Ports) -> OutputPorts {
    let copy = |port: Port| port.as_array().to_owned();
    OutputPorts {
        policy: copy(policy),
        value: copy(value),
        score: score.map(copy),
        ownership: ownership.map(copy),
        lead: lead.map(copy),
    }
}
