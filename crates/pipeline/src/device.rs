//! Where this process runs its networks. Like its threads, that belongs to the machine and not to a
//! run's settings.

use std::sync::{Arc, OnceLock};

use kosumi_net::{CpuNetwork, Kernel, Network, Weights};
use kosumi_player::Batcher;
pub use kosumi_trainer::{Gpu, GpuError, Runtime};
use kosumi_trainer::{GpuNetwork, Trainer};

static CHOSEN: OnceLock<Gpu> = OnceLock::new();

/// From now on, networks play and train on this `gpu` and not on the CPU. Only the first call counts.
pub fn choose(gpu: Gpu) {
    CHOSEN.get_or_init(|| gpu);
}

/// The GPU that was chosen.
pub fn gpu() -> Option<&'static Gpu> {
    CHOSEN.get()
}

/// That GPU's name, or else the CPU's instruction set.
pub fn name() -> String {
    gpu().map_or_else(|| Kernel::detect().to_string(), Gpu::to_string)
}

/// These `weights`, ready to play.
pub fn network(weights: Weights) -> Arc<dyn Network> {
    match gpu() {
        Some(gpu) => Arc::new(Batcher::new(&GpuNetwork::new(weights, gpu), gpu.batch())),
        None => Arc::new(CpuNetwork::new(weights)),
    }
}

pub(crate) fn place(trainer: Trainer) -> Trainer {
    match gpu() {
        Some(gpu) => trainer.on(gpu),
        None => trainer,
    }
}
