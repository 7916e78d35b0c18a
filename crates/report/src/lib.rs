//! What Kosumi shows of a run: its status, its page, TensorBoard's files, warnings and lessons. It
//! also draws boards.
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

pub mod assets;
mod diagnostics;
mod games;
mod lessons;
mod page;
mod picture;
mod status;
pub mod tensorboard;
mod training;
pub mod warnings;

pub use lessons::{Examination, Lesson};
pub use page::{RunDescription, overview, write_page};
pub use picture::board_svg;
pub use status::Status;
pub use training::TrainingStatus;
