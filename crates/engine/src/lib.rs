//! A network as a Go engine, over the Go Text Protocol. `docs/gtp.md` lists the commands.
//!
//! ```
//! use kosumi_engine::{Engine, Options};
//! use kosumi_net::{CpuNetwork, Weights};
//! use kosumi_player::{Limit, Player};
//! use kosumi_rules::{Rules, Setup, Size};
//!
//! let network = CpuNetwork::new(Weights::random("1x16".parse()?, 1));
//! let player = Player::new(&network, kosumi_player::Options::new(1, 7));
//! let options = Options::new(Setup::new(Size::NINE, Rules::CHINESE), Limit::visits(10));
//! let mut replies = Vec::new();
//! Engine::new(player, options).serve(&b"1 play b E5\n2 play w E5\n"[..], &mut replies)?;
//! assert_eq!(replies, b"=1 \n\n?2 illegal move: the point is occupied\n\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod clock;
mod commands;
mod engine;
mod protocol;
mod raw;

pub use engine::{Engine, Options};
