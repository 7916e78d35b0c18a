//! The stages on their own, outside a run: self-play, making rows, training and testing.

mod exam;
mod folder;
mod rows;
mod selfplay;
mod train;
mod unfinished;

pub use exam::{Exam, Failure, ProblemResults, Results, Tested};
pub use rows::{Conversion, Converted};
pub use selfplay::{SelfPlayBudget, SelfPlayer, selfplay};
pub use train::{HeldOut, Trained, Training, TrainingLength};
