//! Inference on the CPU, straight on the SIMD kernels.

mod forward;
mod prepare;

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use kosumi_kernels::{Dims, Kernel, Tiling};
use kosumi_rules::Size;

use self::forward::Workspace;
use self::prepare::Prepared;
use crate::inputs::Inputs;
use crate::network::{Evaluator, Network};
use crate::outputs::Outputs;
use crate::weights::Weights;

/// Weights that run on the CPU. Clones share them.
#[derive(Clone)]
pub struct CpuNetwork(Arc<Shared>);

struct Shared {
    weights: Weights,
    kernel: Kernel,
    /// The weights as the kernels read them, for each Winograd tiling that a board has needed.
    prepared: [OnceLock<Prepared>; Tiling::ALL.len()],
}

impl CpuNetwork {
    /// Runs the `weights` on the best kernel, or on the one that `KOSUMI_KERNEL` names.
    pub fn new(weights: Weights) -> CpuNetwork {
        CpuNetwork::with_kernel(weights, Kernel::detect())
    }

    /// Runs the `weights` on a given `kernel`.
    pub fn with_kernel(weights: Weights, kernel: Kernel) -> CpuNetwork {
        CpuNetwork(Arc::new(Shared { weights, kernel, prepared: Default::default() }))
    }

    /// The weights.
    pub fn weights(&self) -> &Weights {
        &self.0.weights
    }
}

impl Network for CpuNetwork {
    fn evaluator(&self) -> Box<dyn Evaluator> {
        Box::new(CpuEvaluator {
            network: self.clone(),
            workspace: Workspace::default(),
            answered: VecDeque::new(),
            spare: Outputs::default(),
        })
    }
}

/// Answers each batch as it is submitted.
struct CpuEvaluator {
    network: CpuNetwork,
    workspace: Workspace,
    answered: VecDeque<Outputs>,
    /// The caller's last buffer, which the next batch reuses.
    spare: Outputs,
}

impl Evaluator for CpuEvaluator {
    fn submit(&mut self, inputs: &Inputs) {
        let Shared { weights, kernel, prepared } = &*self.network.0;
        let dims = Dims {
            boards: inputs.len(),
            height: inputs.size().height(),
            width: inputs.size().width(),
        };
        let tiling = Tiling::for_board(dims);
        let prepared =
            prepared[tiling as usize].get_or_init(|| Prepared::new(weights, *kernel, tiling));
        let mut outputs = std::mem::take(&mut self.spare);
        outputs.clear();
        self.workspace.run(prepared, dims, &inputs.familiar_to(&weights.provenance), &mut outputs);
        self.answered.push_back(outputs);
    }

    fn collect(&mut self, into: &mut Outputs) {
        self.spare =
            std::mem::replace(into, self.answered.pop_front().expect("a batch was submitted"));
    }

    fn is_self_taught(&self, _size: Size) -> bool {
        self.network.weights().provenance.is_self_taught()
    }
}
