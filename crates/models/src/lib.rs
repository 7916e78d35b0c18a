//! Turns the name of a MODEL into weights or a network, and that of a PLAYER into a contestant.
//! The built-in nets live here.
//!
//! ```
//! use kosumi_models::{Cpu, Model, PlayerOptions, PlayerSpec};
//! use kosumi_player::Limit;
//!
//! let weights = Model::load("random:1x16", 7)?.weights()?;
//! assert_eq!(weights.architecture().to_string(), "1x16");
//!
//! let spec = PlayerSpec::parse("builtin,visits=50")?;
//! let entrant = spec.load(&PlayerOptions::new(Limit::visits(400)), 7, &Cpu)?;
//! assert!(entrant.identity.ends_with("50 visits"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
pub mod built_in;
mod entrant;
mod export;
mod files;
mod model;
mod player;

pub use backend::{Backend, Cpu};
pub use entrant::{Entrant, PlayerOptions};
pub use export::{ExportFormat, Exported, export};
pub use files::{kept_nets, load_file, load_net, net_in};
pub use model::{Model, checksum};
pub use player::{PlayerError, PlayerSpec};
