//! Whatever chooses moves. A [`Player`] drives searches with a network, a [`MoveChooser`] decides
//! when it passes and resigns, and [`Player::judge`] says how a game came out. An [`Agent`] is one
//! side of a game, whether it is a network or not.
//!
//! ```
//! use kosumi_net::{CpuNetwork, Weights};
//! use kosumi_player::{Limit, PlayerOptions, Player};
//! use kosumi_rules::{Game, Rules, Setup, Size};
//!
//! let network = CpuNetwork::new(Weights::random("2x16".parse()?, 1));
//! let mut player = Player::new(&network, PlayerOptions::new(2, 7));
//! let mut game = Game::new(Setup::new(Size::NINE, Rules::CHINESE));
//! game.play(player.choose(&game, Limit::visits(100)))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod analysis;
mod batch;
mod batcher;
mod cache;
mod careless;
mod chooser;
mod effort;
mod estimate;
mod even_game;
mod glance;
mod job;
mod judge;
mod level;
mod many;
mod ownership;
mod passing;
mod player;
mod positions;
mod random_opening;
mod random_play;
pub mod referee;
mod request;
mod resigning;
mod survey;

pub use agent::{Abandon, Agent, AgentError, NetAgent, RandomAgent};
pub use analysis::{Analysis, Forecast, Variation};
pub use batch::Batch;
pub use batcher::Batcher;
pub use cache::Cache;
pub use chooser::{Action, MoveChooser, Style};
pub use judge::Judgement;
pub use kosumi_search::{Candidate, MoveSet, Restriction, Scope, Visits};
pub use level::{Level, LevelError};
pub use many::{GAMES_ON_A_DEVICE, Searched, search_each};
pub use player::{Player, PlayerOptions, Progress};
pub use positions::Positions;
pub use random_opening::random_opening;
pub use request::{Limit, Request};
pub use resigning::Resigning;
