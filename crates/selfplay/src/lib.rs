//! Self-play: a network plays many games against itself at once, and they become training rows.
//!
//! Each thread has its own games, batch and cache, and shares only the weights and the tally of
//! finished games. A [`SelfPlayJob`] plays on all threads until it is done. A caller that has other
//! work for its threads drives a [`SelfPlayThread`] for each instead.
//!
//! ```
//! use kosumi_net::{CpuNetwork, Weights};
//! use kosumi_rules::{Rules, Setup, Size};
//! use kosumi_selfplay::{SelfPlayJob, SelfPlaySettings};
//!
//! let network = CpuNetwork::new(Weights::random("1x16".parse()?, 1));
//! let job = SelfPlayJob::new(Setup::new(Size::square(5)?, Rules::CHINESE), SelfPlaySettings::default(), 0, 7);
//! let played = job.play(&network, |tally| tally.started < 4);
//! assert_eq!(played.episodes.len(), 4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod active_game;
mod game_batch;
mod job;
mod mix;
mod play;
mod settings;
mod teacher;
mod thread;

pub use job::{FinishedGame, GameEvent, SelfPlayJob, SelfPlayOutput, SelfPlayProgress, Unfinished};
pub use mix::{Mix, Shares};
pub use settings::SelfPlaySettings;
pub use teacher::PlayingTeacher;
pub use thread::SelfPlayThread;
