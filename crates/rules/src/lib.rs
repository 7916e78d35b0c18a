//! The rules of Go, on boards from 2x2 to 19x19.
//!
//! A [`Board`] holds stones and answers what needs no history: chains, liberties, ladders and
//! Benson's unconditional life. A [`Game`] adds whose turn it is, ko, passes and the ending, under a
//! set of [`Rules`]. A [`Count`] scores a board the way people do, once dead stones are agreed.
//!
//! ```
//! use kosumi_rules::{Color, Game, Rules, Setup, Size};
//!
//! let size = Size::square(5)?;
//! let mut game = Game::new(Setup::new(size, Rules::CHINESE));
//! for vertex in ["C3", "pass", "pass"] {
//!     game.play(size.parse_move(vertex)?)?;
//! }
//! let outcome = game.outcome().expect("two passes end the game");
//! assert_eq!(outcome.to_string(), "B+17.5");
//! assert_eq!(outcome.winner(), Some(Color::Black));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bent_four;
mod bits;
mod board;
mod color;
mod count;
mod diagram;
mod eye_space;
mod game;
mod geometry;
mod handicap;
mod komi;
mod ladder;
mod ladder_memory;
mod life;
mod outcome;
mod point_set;
mod ruleset;
mod seki;
mod setup;
mod siege;
mod stones;
mod symmetry;

pub use bent_four::BentFours;
pub use board::{Board, Liberties, Placement};
pub use color::{ByColor, Color};
pub use count::{Count, Status, Tally, Verdict};
pub use diagram::DiagramError;
pub use game::legality::IllegalMove;
pub use game::{Ending, Game, Phase};
pub use geometry::{Move, Point, Size, SizeError, VertexError};
pub use handicap::{HandicapError, fixed_handicap, max_fixed_handicap};
pub use komi::{Komi, KomiError};
pub use ladder::Ladders;
pub use ladder_memory::LadderMemory;
pub use life::Areas;
pub use outcome::Outcome;
pub use point_set::PointSet;
pub use ruleset::{HandicapBonus, KoRule, Rules, RulesError, Scoring, Tax};
pub use setup::Setup;
pub use symmetry::Symmetry;
