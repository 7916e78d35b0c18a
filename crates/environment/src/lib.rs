//! Many games that step together, for learners that choose every move themselves.
//!
//! An *action* is a move's index: `y * width + x` from the top left, and then the pass.
//!
//! ```
//! use kosumi_environment::{Environment, View};
//! use kosumi_rules::{Rules, Setup, Size};
//!
//! let mut environment = Environment::new(Setup::new(Size::NINE, Rules::CHINESE), 4, 162, 7);
//! let pool = rayon::ThreadPoolBuilder::new().build()?;
//! let actions = environment.random_actions();
//! environment.step(&actions, &pool)?;
//! let (planes, _globals) = environment.observe::<f32>(View::Features, &pool);
//! assert_eq!(planes.shape(), [4, 22, 9, 9]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod environment;
mod flags;
mod sharing;
mod slot;
mod view;

pub use environment::{Environment, StepError};
pub use slot::Transition;
pub use view::View;
