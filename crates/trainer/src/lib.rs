//! Training, in burn: the model, its losses, the optimiser and checkpoints.
//!
//! On a CPU the body of the network, which is every layer that sees whole maps, runs on Kosumi's
//! kernels. burn's stock operations are their reference in tests, and the way on a [`Gpu`], where the
//! same model also plays.
//!
//! ```
//! use kosumi_net::Weights;
//! use kosumi_trainer::{TrainSettings, Trainer};
//!
//! let trainer = Trainer::new(Weights::random("2x16".parse()?, 1), TrainSettings::default());
//! let resumed = Trainer::from_checkpoint(&trainer.checkpoint()?, TrainSettings::default())?;
//! assert_eq!(resumed.steps(), 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agreement;
mod body;
mod checkpoint;
mod fast;
mod gpu;
mod inference;
mod loss;
mod model;
mod newton_schulz;
mod optimiser;
mod pass;
mod settings;
mod stock;
mod surprise;
#[cfg(test)]
mod tests;
mod trainer;

pub use agreement::{Agreement, Compared};
pub use gpu::{Gpu, GpuError, GpuOptions, GpuRuntime, Precision};
pub use inference::GpuNetwork;
pub use loss::{HeadValues, PerHead};
pub use settings::{Optimiser, TrainSettings};
pub use trainer::{TrainError, Trainer};
