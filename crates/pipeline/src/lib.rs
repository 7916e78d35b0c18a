//! The learning loop and its settings, workers, and self-play and training on their own.
//!
//! ```
//! use kosumi_pipeline::{Budget, Context, Overrides, Run};
//!
//! let mut overrides = Overrides::default();
//! for setting in ["game.size=3", "net.size=1x16", "run.rows_per_generation=50"] {
//!     overrides.set(setting)?;
//! }
//! overrides.plan(&[Budget::Generations(1)]);
//! let folder = tempfile::tempdir()?;
//! let context = Context::default().with_threads(1)?;
//! let state = Run::open(folder.path(), &overrides, None, &context)?.work()?;
//! assert_eq!(state.generation, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod bench;
mod clock;
mod config;
mod context;
mod cores;
mod device;
mod error;
mod event;
mod games;
mod locks;
mod positions;
mod records;
mod report;
mod run;
pub mod stages;
mod teacher;
mod workers;

pub use config::overrides::{Budget, Overrides};
pub use config::{
    Config, EarlySettings, GameSettings, GateMode, GateSettings, GrowSettings, NetSettings,
    PositionSettings, ProblemSettings, RatingSettings, RunSettings, TeacherSettings,
    WorkerSettings,
};
pub use context::{Cancellation, Context};
pub use device::{Device, NoGpu};
pub use error::{Error, SettingError};
pub use event::{Event, Phase};
pub use games::Totals;
pub use kosumi_trainer::{Gpu, GpuError, GpuOptions, GpuRuntime, Precision};
pub use positions::{describe_positions, load_positions};
pub use report::write_report;
pub use run::{Parent, Run};
pub use workers::Worker;
