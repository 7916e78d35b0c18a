//! A run's folder: what its files are called, which of them count, and what they say.
//!
//! Reading a run needs neither the trainer nor the rows, and is safe while the run is live.
//!
//! ```
//! use kosumi_runs::{History, State};
//! use kosumi_store::Store;
//!
//! let folder = tempfile::tempdir()?;
//! let store = Store::at(folder.path());
//! State::fresh().write(&store)?;
//!
//! let state = State::read(&store)?;
//! let history = History::read(&store, &state)?;
//! assert_eq!(state.generation, 0);
//! assert!(history.rating().is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod diagnostics;
pub mod document;
mod error;
mod fit;
mod history;
mod inventory;
pub mod layout;
mod metrics;
mod origin;
mod outputs;
mod plan;
mod rating;
mod retention;
mod state;
mod training;
mod workers;

pub use archive::{Archive, Files};
pub use diagnostics::{Calibration, CalibrationBin, Diagnostics};
pub use error::FileError;
pub use fit::RunRatings;
pub use history::History;
pub use metrics::{
    Challenge, Delivery, GateResult, Growth, Losses, Metrics, ProblemScore, RatingMatch,
    ThreadSeconds,
};
pub use origin::{ForkPoint, Origin};
pub use outputs::Output;
pub use plan::{Plan, Work};
pub use rating::{Opponent, Rating};
pub use retention::Retention;
pub use state::State;
pub use training::{Check, LastTraining};
pub use workers::{WorkerSummary, recent_workers};
