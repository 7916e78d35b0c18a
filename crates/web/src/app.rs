//! What all requests share.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use kosumi_engine::Sitting;
use kosumi_models::{Backend, Model, built_in, load_file};
use kosumi_net::{Network, Provenance};
use kosumi_player::{Limit, Player, PlayerOptions};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::Semaphore;

use crate::catalog::Catalog;
use crate::guard::Guard;
use crate::recent::Recent;
use crate::refusal::Refusal;

/// So many searches run at once. Others wait for their turn.
const MAX_SEARCHES: usize = 8;
/// So many nets stay loaded.
const MAX_NETS: usize = 8;
/// So many games keep their net's memory of them. Any other is taken up again from its moves.
const MAX_SITTINGS: usize = 8;

pub(crate) struct App {
    pub guard: Guard,
    pub threads: usize,
    pub searches: Arc<Semaphore>,
    /// The games in progress, by the page's name for each and by its net.
    pub sittings: Recent<(u64, NetSource), Sitting>,
    folder: PathBuf,
    backend: Arc<dyn Backend + Send + Sync>,
    nets: Recent<NetSource, Net>,
}

/// How the page names a net.
#[derive(Deserialize)]
pub(crate) struct NetChoice {
    /// Its name in the catalog, or none for the built-in net.
    name: Option<String>,
    generation: Option<u32>,
}

/// A net's file and when that was written, or none for the built-in net.
pub(crate) type NetSource = Option<(PathBuf, SystemTime)>;

/// A net that is ready to play.
#[derive(Clone)]
pub(crate) struct Net {
    pub source: NetSource,
    pub network: Arc<dyn Network>,
    pub trained_on: Provenance,
}

#[derive(Deserialize)]
pub(crate) struct RunRequest {
    name: String,
}

impl App {
    pub fn new(
        guard: Guard,
        folder: PathBuf,
        threads: usize,
        backend: Arc<dyn Backend + Send + Sync>,
    ) -> App {
        App {
            guard,
            threads,
            searches: Arc::new(Semaphore::new(MAX_SEARCHES)),
            sittings: Recent::new(MAX_SITTINGS),
            folder,
            backend,
            nets: Recent::new(MAX_NETS),
        }
    }

    pub fn net(&self, choice: &NetChoice) -> Result<Net, Refusal> {
        let mut source = None;
        if let Some(name) = &choice.name {
            let file = Catalog::of(&self.folder).net_file(name, choice.generation)?;
            let written = file.metadata()?.modified()?;
            source = Some((file, written));
        }
        let net = self.nets.take(&source).map_or_else(|| self.load(source), Ok)?;
        self.nets.put(net.source.clone(), net.clone());
        Ok(net)
    }

    fn load(&self, source: NetSource) -> Result<Net, Refusal> {
        let (trained_on, network) = match &source {
            Some((file, _)) => {
                let weights = load_file(file)?;
                (weights.provenance.clone(), self.backend.network(weights))
            }
            None => {
                let model = Model::load(built_in::NAME, 0)?;
                (model.trained_on(), model.network(&*self.backend))
            }
        };
        Ok(Net { source, network, trained_on })
    }

    /// A player of a `net` on all threads, for searches up to this `limit`.
    pub fn player(&self, net: &Net, limit: Limit) -> Player {
        let options = PlayerOptions::new(self.threads, rand::random());
        Player::new(&*net.network, options.with_cache_for(limit))
    }

    /// Everything under the folder that the page may name.
    pub fn catalog(&self, _: Value) -> Result<Value, Refusal> {
        let searches = MAX_SEARCHES - self.searches.available_permits();
        let folder = self.folder.file_name().unwrap_or_default().to_string_lossy();
        let entries = Catalog::of(&self.folder).to_json();
        Ok(json!({"folder": folder, "entries": entries, "searches": searches}))
    }

    /// The figures of a run, which may be live.
    pub fn run(&self, request: RunRequest) -> Result<Value, Refusal> {
        Ok(kosumi_report::overview(Catalog::of(&self.folder).run(&request.name)?, &request.name)?)
    }
}
