//! What a run wants played, as a worker last read it.

use std::sync::Arc;

use kosumi_models::{Backend, load_net};
use kosumi_net::Network;
use kosumi_player::Positions;
use kosumi_runs::State;
use kosumi_runs::document::Document;
use kosumi_runs::layout::NETS;
use kosumi_store::Store;

use super::shard::{ShardLabel, WorkerShard};
use crate::clock::Clock;
use crate::config::Config;
use crate::context::Context;
use crate::error::Error;
use crate::games::{check_targets, player_name};
use crate::records::selfplay_records;

pub(super) struct Assignment {
    pub state: State,
    pub config: Config,
    network: Arc<dyn Network>,
    positions: Positions,
}

impl Assignment {
    pub fn fetch(store: &Store, context: &Context) -> Result<Assignment, Error> {
        let state = State::read(store)?;
        let config = Config::saved(store)?;
        if state.id.is_empty() && !state.plan.finished {
            return Err(Error::file(store.path(""), "start `kosumi run` on it before its workers"));
        }
        let network = context.device().network(load_net(store, state.playing)?);
        let positions = config.load_positions(&|text| context.notice(text))?;
        Ok(Assignment { state, config, network, positions })
    }

    /// Reads the manifest and the settings, and then the net and the positions if they have changed.
    /// After a failure the old net plays on.
    pub fn refresh(&mut self, store: &Store, context: &Context) -> Result<(), Error> {
        let state = State::read(store)?;
        let config = Config::saved(store)?;
        if config.positions != self.config.positions || config.game != self.config.game {
            self.positions = config.load_positions(&|text| context.notice(text))?;
        }
        self.config = config;
        if state.id != self.state.id || state.playing != self.state.playing {
            self.network = context.device().network(load_net(store, state.playing)?);
        }
        self.state = state;
        Ok(())
    }

    /// Plays a shard's worth of games, or those that finish before the `context` is cancelled.
    pub fn play(
        &self,
        store: &Store,
        worker: &str,
        seed: u64,
        context: &Context,
    ) -> Result<WorkerShard, Error> {
        let state = &self.state;
        let config = self.config.at(state.rows);
        let threads = context.threads();
        let mut job = config.job(state.generation + 1, state.rows, seed)?;
        job.positions = self.positions.with_share(config.positions.selfplay_share);
        let rows = config.run.rows_per_generation.min(config.workers.shard_rows * threads as u64);
        let clock = Clock::starting_at(0.0);
        let played =
            job.play_until(&*self.network, |_| context.is_cancelled(), |tally| tally.rows < rows);
        let net_file = store.path(&NETS.name(state.playing));
        check_targets(&played.episodes).map_err(|cause| Error::file(net_file, cause))?;
        let label = ShardLabel {
            format_version: ShardLabel::VERSION,
            run: state.id.clone(),
            worker: worker.into(),
            threads,
            net: state.playing,
            seconds: clock.seconds(),
            moves: played.moves,
            repeats: played.repeats,
            evaluations: played.evaluations,
            records: selfplay_records(&played, &player_name(state.playing)),
        };
        Ok(WorkerShard { label, episodes: played.episodes })
    }
}
