//! Settings that are declared once, each with its default, its range and its help.
//!
//! [`settings!`] turns the declarations into a struct. The same declarations then check the
//! [`Changes`] that files and the command line ask for, and write the settings out as a commented
//! TOML file, a page of reference or a command's [`flags()`]. A setting can also follow a
//! [`schedule()`]. This crate knows nothing of Go.
//!
//! ```
//! use kosumi_settings::{Changes, setting, settings};
//!
//! settings! {
//!     /// How a network is trained.
//!     pub struct TrainSettings {
//!         /// The samples in one step.
//!         pub batch: usize = setting(64).within(1..=65_536),
//!     }
//! }
//!
//! let mut changes = Changes::default();
//! changes.set("batch=256")?;
//! assert_eq!(changes.apply(&TrainSettings::default())?.batch, 256);
//!
//! changes.set("batch=0")?;
//! let refusal = changes.apply(&TrainSettings::default()).unwrap_err();
//! assert_eq!(refusal.to_string(), "--set: `batch` cannot be 0: it must be from 1 to 65536");
//! # Ok::<(), kosumi_settings::Error>(())
//! ```

mod changes;
mod error;
mod flags;
mod hint;
mod listing;
mod macros;
mod markdown;
mod schedule;
mod schema;
mod setting;
mod text;
mod values;

pub use changes::Changes;
pub use error::{Error, Fault, InvalidValue};
pub use flags::{Flag, flags};
pub use listing::{bare_listing, listing};
pub use markdown::markdown;
pub use schedule::{Schedules, schedule, schedule_tables, settings_at};
pub use schema::{Declaration, Section, section};
pub use setting::{Field, Setting, setting};
pub use text::{decode, read_text};
pub use toml::Value;
pub use values::as_number;
