//! Which net self-play uses. Training and the gate each have a say, from threads of their own.

use std::sync::{Arc, Mutex};

use kosumi_net::Network;
use kosumi_runs::State;
use kosumi_runs::layout::NETS;
use kosumi_store::Store;
use kosumi_trainer::TrainError;

use super::gate::trusts_newest;
use super::shared::Shared;
use crate::error::Error;
use crate::games::Overflow;
use crate::locks::lock;

/// A net that self-play may use. Clones share the weights.
#[derive(Clone)]
pub(super) struct PlayingNet {
    pub network: Arc<dyn Network>,
    /// The last generation whose training it has had in full.
    pub generation: u32,
    /// The steps that it has been trained for, if it came from the trainer and not from a file.
    pub steps: Option<u64>,
}

impl PlayingNet {
    fn saved(shared: &Shared, generation: u32) -> Result<PlayingNet, Error> {
        Ok(PlayingNet { network: shared.saved_network(generation)?, generation, steps: None })
    }

    /// The error for an `overflow` in one of its games.
    pub fn blame(&self, overflow: Overflow, store: &Store) -> Error {
        if let Some(teacher) = overflow.teacher.clone() {
            return Error::file(teacher, overflow);
        }
        match self.steps {
            Some(step) => TrainError::Diverged { step, what: "the new net's play".into() }.into(),
            None => Error::file(store.path(&NETS.name(self.generation)), overflow),
        }
    }
}

/// The newest net, and the one that takes its place while the gate does not trust it.
pub(super) struct PlayingNets {
    newest: Mutex<PlayingNet>,
    fallback: Mutex<Option<PlayingNet>>,
}

impl PlayingNets {
    /// Loads the net with which the run in this `state` was playing.
    pub fn restore(shared: &Shared, state: &State) -> Result<PlayingNets, Error> {
        let net = PlayingNet::saved(shared, state.playing)?;
        let fallback = (!trusts_newest(state, &shared.config.gate)).then(|| net.clone());
        Ok(PlayingNets { newest: Mutex::new(net), fallback: Mutex::new(fallback) })
    }

    /// The net that self-play should use now.
    pub fn current(&self) -> PlayingNet {
        let fallback = lock(&self.fallback).clone();
        fallback.unwrap_or_else(|| lock(&self.newest).clone())
    }

    /// Replaces the newest net.
    pub fn publish(&self, net: PlayingNet) {
        let old = std::mem::replace(&mut *lock(&self.newest), net);
        // A device may take a while to let go of a net, so that is not done under the lock.
        drop(old);
    }

    /// Falls back to the best net, or returns to the newest, as the gate has left the saved `state`.
    pub fn follow_gate(&self, shared: &Shared, state: &State) -> Result<(), Error> {
        let wanted = (!trusts_newest(state, &shared.config.gate)).then_some(state.best);
        let present = lock(&self.fallback).as_ref().map(|net| net.generation);
        if wanted != present {
            let net = wanted.map(|best| PlayingNet::saved(shared, best)).transpose()?;
            *lock(&self.fallback) = net;
        }
        Ok(())
    }
}
