//! The network: its inputs, its architecture, its weights and their files, and inference on a CPU.
//!
//! Inputs and layer kinds are KataGo's, so KataGo's public nets load too. An [`Encoder`] turns a
//! game into [`Features`], an [`Evaluator`] turns a batch of those into raw [`Outputs`], and a
//! [`Query`] reads an [`Evaluation`] out of them. [`evaluate`] does all three for one position.
//!
//! ```
//! use kosumi_net::{Architecture, CpuNetwork, Network, Weights, evaluate};
//! use kosumi_rules::{Game, Rules, Setup, Size, Symmetry};
//!
//! let weights = Weights::random("2x16".parse::<Architecture>()?, 1);
//! let mut evaluator = CpuNetwork::new(weights).evaluator();
//! let game = Game::new(Setup::new(Size::NINE, Rules::CHINESE));
//! let evaluation = evaluate(&mut *evaluator, &game, Symmetry::IDENTITY);
//! assert_eq!(evaluation.policy.len(), 82, "81 points and a pass");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod architecture;
mod auxiliary;
mod by_size;
mod bytes;
mod cpu;
mod error;
mod evaluation;
mod familiar;
mod features;
mod file;
mod inherit;
mod inputs;
mod katago;
pub mod layers;
mod network;
mod npz;
mod onnx;
mod outputs;
mod ports;
mod query;
mod shown;
mod specs;
mod weights;

pub use architecture::{
    Activation, Architecture, ArchitectureError, Block, ErrorForm, PolicyHead, ScoreOutput,
    ValueHead,
};
pub use auxiliary::{
    AUXILIARY_POLICIES, AUXILIARY_VALUES, AuxiliaryHead, AuxiliaryLayers, AuxiliaryPolicies,
};
pub use by_size::BySize;
pub use cpu::CpuNetwork;
pub use error::WeightsError;
pub use evaluation::{Evaluation, Value};
pub use features::{Encoder, Features, GLOBALS, PLANES, unpack_planes};
pub use file::Attachment;
pub use inputs::Inputs;
pub use kosumi_kernels::{Kernel, UnknownKernel};
pub use network::{Evaluator, Network, evaluate, evaluate_batch};
pub use npz::features_npz;
pub use outputs::{OUTCOMES, Outputs, RawValue, Uncertainty};
pub use ports::{OutputPorts, PortError};
pub use query::Query;
pub use shown::Shown;
pub use weights::{Provenance, Weights};
