//! Listening for a browser.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use axum::serve::ListenerExt;
use kosumi_models::Backend;

use crate::app::App;
use crate::guard::Guard;
use crate::routes::router;

/// So many requests are worked on at once, searches included.
const MAX_REQUESTS: usize = 24;

/// Where a server listens, and what it offers.
pub struct ServerOptions {
    /// The address to listen on. With a port of 0, any free one is taken.
    pub address: SocketAddr,
    /// The run, or the folder of runs and nets, that the page may name. It need not exist yet.
    pub folder: PathBuf,
    /// What every request must show. By default there is none on a loopback address, and a fresh one
    /// on any other. It goes into a URL as it is.
    pub token: Option<String>,
    /// The threads of each search.
    pub threads: usize,
    /// Where networks run.
    pub backend: Arc<dyn Backend + Send + Sync>,
}

/// A server that holds its address.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    app: App,
}

impl Server {
    /// Begins to listen.
    pub fn bind(options: ServerOptions) -> io::Result<Server> {
        let listener = TcpListener::bind(options.address)?;
        let address = listener.local_addr()?;
        let is_local = address.ip().is_loopback();
        let fresh_token = || (!is_local).then(|| format!("{:032x}", rand::random::<u128>()));
        let guard = Guard { is_local, token: options.token.or_else(fresh_token) };
        let folder = std::path::absolute(options.folder)?;
        Ok(Server {
            listener,
            address,
            app: App::new(guard, folder, options.threads, options.backend),
        })
    }

    /// The address of the page for a browser on this machine, with any token.
    pub fn url(&self) -> String {
        let mut address = self.address;
        if address.ip().is_unspecified() {
            address.set_ip(Ipv4Addr::LOCALHOST.into());
        }
        let query = self.app.guard.token.as_ref().map(|token| format!("?token={token}"));
        format!("http://{address}/{}", query.unwrap_or_default())
    }

    /// Answers requests until the process ends. It writes no file, so it can be stopped at any moment.
    pub fn serve(self) -> io::Result<()> {
        let mut builder = tokio::runtime::Builder::new_current_thread();
        builder.enable_all().max_blocking_threads(MAX_REQUESTS).build()?.block_on(async {
            self.listener.set_nonblocking(true)?;
            let listener = tokio::net::TcpListener::from_std(self.listener)?;
            // A search's short reports must not wait to fill a packet.
            let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
            axum::serve(listener, router(Arc::new(self.app))).await
        })
    }
}
