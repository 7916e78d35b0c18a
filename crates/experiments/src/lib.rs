//! Tournaments between named players, and sweeps that train variants of a recipe and rate them.
//! Both save their results as they go, and go on after a stop.
//!
//! ```
//! use kosumi_evaluator::Arena;
//! use kosumi_experiments::Tournament;
//! use kosumi_models::{PlayerOptions, PlayerSpec};
//! use kosumi_pipeline::Context;
//! use kosumi_player::Limit;
//! use kosumi_rules::{Rules, Setup, Size};
//!
//! let players = vec![PlayerSpec::parse("random:1x16")?, PlayerSpec::parse("random")?];
//! let arena = Arena::new(Setup::new(Size::square(5)?, Rules::CHINESE), 4, 7);
//! let tournament = Tournament::new(players, PlayerOptions::new(Limit::visits(2)), arena);
//! let standings = tournament.play(&Context::default())?;
//! assert_eq!(standings.players[0].games, 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod retired;
mod save_timer;
mod seed;
mod sweep;
mod tournament;

pub use error::{Error, Mistake};
pub use sweep::{Design, Findings, Sweep, Variant};
pub use tournament::Tournament;
