//! What all stages of a run share, for as long as it is open.

use std::collections::HashSet;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex};

use kosumi_data::{Problem, Teacher};
use kosumi_models::{Backend, load_net};
use kosumi_net::Network;
use kosumi_player::Positions;
use kosumi_store::Store;

use crate::clock::Clock;
use crate::config::Config;
use crate::context::{Cancellation, Context};
use crate::cores::Cores;
use crate::error::Error;
use crate::locks::lock;
use crate::workers::Inbox;

pub(super) struct Shared<'a> {
    /// The settings with their schedules. Each generation has its own plain ones.
    pub config: Config,
    pub context: Context<'a>,
    pub store: Store,
    pub cores: Cores,
    pub clock: Clock,
    pub inbox: Inbox,
    /// The chosen positions from which some games of self-play begin.
    pub positions: Positions,
    /// The problems on which every new net is tested.
    pub problems: Vec<Problem>,
    /// The net that labels games, while the run needs one.
    pub teacher: Option<Teacher>,
    /// Whether nets are rated on the ladder.
    pub has_ladder: bool,
    /// The last generation that is committed.
    pub saved_generation: AtomicU32,
    /// A stage cancels this to stop the others, when nothing more that they make could be saved.
    pub halt: Cancellation,
    /// The warnings that the user has had since the run was opened.
    pub warnings: Mutex<HashSet<String>>,
}

impl Shared<'_> {
    /// Whether the caller or a stage has asked the run to stop.
    pub fn is_stopping(&self) -> bool {
        self.context.is_cancelled() || self.halt.is_cancelled()
    }

    /// The run's saved net of a `generation`, ready to play.
    pub fn saved_network(&self, generation: u32) -> Result<Arc<dyn Network>, Error> {
        Ok(self.context.device().network(load_net(&self.store, generation)?))
    }

    /// Tells the listener of something amiss, unless it has been told since the run was opened.
    pub fn warn_once(&self, text: &str) {
        let is_new = lock(&self.warnings).insert(text.into());
        if is_new {
            self.context.notice(text);
        }
    }
}
