//! What Kosumi shows of a run: its status, its page, TensorBoard's files, warnings and lessons.
//!
//! ```
//! use kosumi_net::{CpuNetwork, Network, Weights};
//! use kosumi_report::{Examination, Lesson};
//! use kosumi_rules::{Rules, Setup, Size};
//!
//! let network = CpuNetwork::new(Weights::random("1x16".parse()?, 1));
//! let setup = Setup::new(Size::NINE, Rules::CHINESE);
//! let examination = Examination::of(&mut *network.evaluator(), setup);
//! assert_eq!(examination.lessons.len(), Lesson::ALL.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod diagnostics;
mod games;
mod lessons;
mod page;
mod status;
pub mod tensorboard;
mod training;
pub mod warnings;

pub use lessons::{Examination, Lesson};
pub use page::{RunDescription, write_page};
pub use status::Status;
pub use training::TrainingStatus;
