//! Self-play and training on their own, outside a run.

mod feed;
mod folder;
mod held_out;
mod manifest;
mod records;
mod selfplay;
mod sources;
mod train;
mod unfinished;

pub use feed::DataCounts;
pub use held_out::HeldOut;
pub use selfplay::selfplay;
pub use train::{Trained, Training, TrainingLength};
