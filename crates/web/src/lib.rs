//! Kosumi in a browser: a server for playing, analysing and watching runs, and a review as one page.
//!
//! The browser keeps each game, as the nodes of a record, and sends it with every request. So the
//! server writes nothing, and a game outlives it. The page's scripts are in `page/`, and know no rules.
//!
//! ```no_run
//! use std::sync::Arc;
//!
//! use kosumi_models::Cpu;
//! use kosumi_web::{Server, ServerOptions};
//!
//! let address = "127.0.0.1:0".parse()?;
//! let options =
//!     ServerOptions { address, folder: "runs".into(), token: None, threads: 2, backend: Arc::new(Cpu) };
//! let server = Server::bind(options)?;
//! println!("{}", server.url());
//! server.serve()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod analyse;
mod app;
mod catalog;
mod guard;
mod nodes;
mod page;
mod play;
mod position;
mod recent;
mod records;
mod refusal;
mod routes;
mod server;

pub use page::review_page;
pub use server::{Server, ServerOptions};
