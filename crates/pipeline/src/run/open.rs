//! Starting a run, and resuming one.

use std::path::Path;

use kosumi_net::{Architecture, Weights};
use kosumi_store::Store;
use kosumi_trainer::Trainer;

use super::{Replay, Run, anchors, restore};
use crate::clock::Clock;
use crate::layout::{CHECKPOINTS, CONFIG, KINDS, NETS, STATE};
use crate::{Config, Error, Event, History, Metrics, Origin, Overrides, State, load_model};

impl<'a> Run<'a> {
    /// Resumes the run in `folder`, with `overrides` applied to its settings. If the folder is
    /// missing or empty it starts one, from the model `from` or else from random weights.
    pub fn open(
        folder: &Path,
        overrides: &Overrides,
        from: Option<&str>,
        listener: &'a (dyn Fn(Event) + Sync),
    ) -> Result<Run<'a>, Error> {
        let store = Store::at(folder);
        // Nothing is written until the settings and the model have proved sound.
        let fresh = match store.contains(STATE) {
            true => State::read(folder).map(|_| None)?,
            false => Some(beginning(&store, overrides, from)?),
        };
        let lease = store.lease()?;
        match fresh {
            Some((config, weights)) if !store.contains(STATE) => create(&store, &config, weights)?,
            _ if from.is_some() => {
                listener(Event::Notice("the run has already begun, so --from is ignored"))
            }
            _ => {}
        }

        let mut state = State::read(folder)?;
        let mut config = reconfigure(&store, overrides, &mut state)?;
        let trainer = restore::trainer(&store, &state, &config, listener)?;
        let size = trainer.weights()?.architecture().to_string();
        if config.net.size != size {
            listener(Event::Notice(&format!(
                "`net.size` cannot change: the run's net stays {size}"
            )));
            config.net.size = size;
        }
        for kind in KINDS {
            for orphan in kind
                .generations(&store)?
                .into_iter()
                .filter(|&generation| generation > state.generation)
            {
                store.delete(&kind.name(orphan))?;
            }
        }
        let mut history = History::of(&store, &state)?;
        history.forget_openings();
        history.damage().iter().for_each(|text| listener(Event::Notice(text)));
        let (mut replay, mut anchors) = (Replay::default(), Vec::new());
        if !state.plan.finished {
            replay = restore::replay(&store, &state, &config, listener)?;
            anchors = anchors::summon(&config, listener)?;
            Origin::here(state.generation, &config).add_to(&mut state.origins);
        }
        store.put(CONFIG, config.to_toml().as_bytes())?;
        state.write(&store)?;
        let clock = Clock::starting_at(state.seconds);
        Ok(Run {
            store,
            _lease: lease,
            config,
            state,
            trainer,
            replay,
            clock,
            last: Metrics::default(),
            history,
            anchors,
            warned: Vec::new(),
            listener,
        })
    }
}

fn beginning(
    store: &Store,
    overrides: &Overrides,
    from: Option<&str>,
) -> Result<(Config, Weights), Error> {
    let mut config = overrides.sized(rayon::current_num_threads(), from.is_none())?;
    let seed = u64::from(*config.run.seed.get_or_insert_with(rand::random));
    // A start that was cut short leaves the lease's file and some of these three.
    let own = [NETS.name(0), CHECKPOINTS.name(0), CONFIG.into()];
    if let Some(stranger) =
        store.list("")?.iter().find(|name| !(own.contains(name) && store.was_leased()))
    {
        return Err(Error::file(
            store.path(""),
            format!("not a run, and not empty: it holds {stranger}; choose another folder"),
        ));
    }
    let weights = match from {
        Some(model) => load_model(model, seed)?,
        None => Weights::random(
            config
                .net
                .size
                .parse::<Architecture>()
                .map_err(|cause| Error::Setting(cause.to_string()))?,
            seed,
        ),
    };
    config.net.size = weights.architecture().to_string();
    Ok((config, weights))
}

fn create(store: &Store, config: &Config, weights: Weights) -> Result<(), Error> {
    let (trainer, mut state) = (Trainer::new(weights, config.train), State::new());
    store.put(&NETS.name(0), &trainer.weights()?.to_bytes())?;
    store.put(&CHECKPOINTS.name(0), &trainer.checkpoint()?)?;
    store.put(CONFIG, config.to_toml().as_bytes())?;
    state.replan(&config.run);
    state.write(store)
}

fn reconfigure(store: &Store, overrides: &Overrides, state: &mut State) -> Result<Config, Error> {
    let config = overrides.apply(&Config::saved(store)?)?;
    if overrides.replans() || config.run.budget() != state.plan.budget {
        state.replan(&config.run);
    }
    Ok(config)
}
