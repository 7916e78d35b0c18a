//! Several networks as one, each for the boards that it knows best.

use std::collections::VecDeque;
use std::sync::Arc;

use kosumi_rules::Size;

use crate::inputs::Inputs;
use crate::network::{Evaluator, Network};
use crate::outputs::Outputs;

/// Sends each batch to one of two networks, by the size of its boards.
pub struct BySize {
    longest_side: usize,
    networks: [Arc<dyn Network>; 2],
}

impl BySize {
    /// Uses `small` for boards that have no side above `longest_side`, and `large` for the others.
    pub fn new(small: Arc<dyn Network>, longest_side: usize, large: Arc<dyn Network>) -> BySize {
        BySize { longest_side, networks: [small, large] }
    }
}

impl Network for BySize {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        Box::new(BySizeEvaluator {
            longest_side: self.longest_side,
            evaluators: self.networks.each_ref().map(|network| network.evaluator()),
            pending: VecDeque::new(),
        })
    }

    fn device_batch(&self) -> Option<usize> {
        self.networks[0].device_batch()
    }
}

struct BySizeEvaluator {
    longest_side: usize,
    evaluators: [Box<dyn Evaluator>; 2],
    /// For each batch that is yet to be collected, the index of the evaluator that has it.
    pending: VecDeque<usize>,
}

impl BySizeEvaluator {
    /// The index of the evaluator for boards of this `size`.
    fn index_for(&self, size: Size) -> usize {
        usize::from(size.width().max(size.height()) > self.longest_side)
    }
}

impl Evaluator for BySizeEvaluator {
    fn submit(&mut self, inputs: &Inputs) {
        let chosen = self.index_for(inputs.size());
        self.evaluators[chosen].submit(inputs);
        self.pending.push_back(chosen);
    }

    fn collect(&mut self, into: &mut Outputs) {
        self.evaluators[self.pending.pop_front().expect("a batch was submitted")].collect(into);
    }

    fn is_self_taught(&self, size: Size) -> bool {
        self.evaluators[self.index_for(size)].is_self_taught(size)
    }
}
