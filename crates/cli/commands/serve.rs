//! `kosumi serve`.

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use clap::Args;
use kosumi_web::{Server, ServerOptions};
use serde_json::json;

use crate::options::{Shared, Usage};
use crate::terminal::{note, warn};

const DEFAULT_FOLDER: &str = "runs";
/// The environment variable that holds a token of the user's own. A flag would show it to other users.
const TOKEN_VARIABLE: &str = "KOSUMI_TOKEN";
const SHORTEST_TOKEN: usize = 16;

#[derive(Args)]
pub struct Serve {
    /// A run, or a folder of runs, sweeps and nets [default: runs]
    #[arg(value_name = "RUN_OR_FOLDER")]
    folder: Option<PathBuf>,
    /// The port to listen on, or 0 for any; a browser keeps its games for each port apart
    #[arg(long, default_value = "8719")]
    port: u16,
    /// The address to listen on; any but this machine's own needs the token that is printed
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1", value_parser = address)]
    host: IpAddr,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

fn address(text: &str) -> Result<IpAddr, std::net::AddrParseError> {
    if text == "localhost" { "127.0.0.1" } else { text }.parse()
}

impl Serve {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let folder = match &self.folder {
            Some(named) => {
                let folder = named.canonicalize().with_context(|| named.display().to_string())?;
                anyhow::ensure!(folder.is_dir(), "{}: it is not a folder", named.display());
                folder
            }
            None => DEFAULT_FOLDER.into(),
        };
        let address = SocketAddr::new(self.host, self.port);
        let options = ServerOptions {
            address,
            folder,
            token: own_token()?,
            threads: rayon::current_num_threads(),
            backend: Arc::new(shared.opened_device.clone()),
        };
        let server = Server::bind(options)
            .with_context(|| format!("cannot listen on {address}; --port chooses another port"))?;

        let url = server.url();
        shared.report(json!({"url": url}), &url)?;
        if self.host.is_unspecified() {
            note("On another machine, put this one's name in place of 127.0.0.1.");
        }
        note("Ctrl-C stops the server. Your games are kept in the browser.");
        if !self.no_open
            && let Err(cause) = open::that_detached(&url)
        {
            warn(format_args!("no browser could be opened ({cause}); open the address yourself"));
        }
        Ok(server.serve()?)
    }
}

fn own_token() -> Result<Option<String>, Usage> {
    let Some(token) = std::env::var_os(TOKEN_VARIABLE) else { return Ok(None) };
    let token = token.to_string_lossy();
    let fits_a_url = token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if token.len() < SHORTEST_TOKEN || !fits_a_url {
        let advice = format!("at least {SHORTEST_TOKEN} letters, digits, dashes and underscores");
        return Err(Usage(format!("{TOKEN_VARIABLE} must have {advice}, and nothing else")));
    }
    Ok(Some(token.into()))
}
