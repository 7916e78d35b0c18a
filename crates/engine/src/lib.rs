//! A network's front ends: an [`Engine`] for the Go Text Protocol, an [`Analyst`] for JSON queries,
//! and a [`Console`] for a person. `docs/gtp.md` and `docs/analysis.md` list what they understand.
//! A [`Sitting`] is a game against a person with no front end, and a [`Reviewer`] goes through a record.
//!
//! ```
//! use kosumi_engine::{Engine, EngineOptions};
//! use kosumi_net::{CpuNetwork, Weights};
//! use kosumi_player::{Player, PlayerOptions};
//! use kosumi_rules::{Rules, Setup, Size};
//!
//! let network = CpuNetwork::new(Weights::random("1x16".parse()?, 1));
//! let player = Player::new(&network, PlayerOptions::new(1, 7));
//! let options = EngineOptions::new(Setup::new(Size::NINE, Rules::CHINESE));
//! let mut engine = Engine::new(player, options);
//! let mut replies = Vec::new();
//! engine.serve(&b"1 play b E5\n2 play w E5\n"[..], &mut replies, &mut |_note| {})?;
//! assert_eq!(replies, b"=1 \n\n?2 illegal move: the point is occupied\n\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod budget;
mod config;
mod console;
mod figures;
mod gtp;
mod handicap;
mod inbox;
mod json;
mod notation;
mod options;
mod parameters;
mod perspective;
mod review;
mod scoring;
mod settings;
mod sitting;

pub use config::EngineConfig;
pub use config::error::ConfigError;
pub use console::Console;
pub use gtp::Engine;
pub use json::Analyst;
pub use options::{EngineOptions, Note};
pub use parameters::ParameterError;
pub use perspective::{Perspective, PerspectiveError};
pub use review::{Outlook, Performance, Review, ReviewError, ReviewedMove, Reviewer};
pub use scoring::{RecordSummary, ScoredRecord};
pub use settings::EngineSettings;
pub use sitting::{Sitting, commentary};
