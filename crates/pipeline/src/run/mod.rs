//! A run: generations of self-play, training and matches, each saved whole or not at all.
//!
//! ```text
//!  SelfPlay ──┐
//!             ├─► RowQueue ──► Maker ──► a generation ──► Saver ──► matches, files, manifest
//!  intake ────┘                  │                          │
//!                                └─► PlayingNets ◄──────────┘
//! ```
//!
//! On several threads all of these stages run at once, and [`Cores`] moves the threads to where the
//! work is. On one thread they take turns, a generation at a time, so that a seed repeats the run.

mod admission;
mod anchors;
mod diagnostics;
mod fork;
mod game_set;
mod gate;
mod generation;
mod growth;
mod in_turn;
mod intake;
mod learner;
mod maker;
mod matches;
mod overlapped;
mod pacing;
mod playing;
mod queue;
mod quota;
mod rater;
mod replay;
mod saver;
mod schedule;
mod selfplay;
mod shared;
mod start;
mod teaching;
mod typical;

use std::path::Path;

use kosumi_models::load_file;
use kosumi_player::Positions;
use kosumi_report::tensorboard;
use kosumi_runs::layout::{CONFIG, NETS, STATE};
use kosumi_runs::{Archive, History, Origin, State};
use kosumi_store::{Lease, Store};

use self::anchors::Anchors;
pub use self::fork::Parent;
use self::gate::Gate;
use self::learner::Learner;
pub(crate) use self::learner::stored_losses;
use self::maker::Maker;
use self::matches::MatchTerms;
use self::playing::PlayingNets;
use self::rater::Rater;
use self::saver::{RunFolder, Saver};
use self::shared::Shared;
use crate::clock::Clock;
use crate::config::Config;
use crate::config::overrides::Overrides;
use crate::context::Context;
use crate::cores::Cores;
use crate::error::Error;
use crate::workers::Inbox;

/// A run that this process holds the lease on.
pub struct Run<'a> {
    shared: Shared<'a>,
    folder: RunFolder,
    learner: Learner,
    gate: Gate,
    rater: Rater,
    _lease: Lease,
}

impl<'a> Run<'a> {
    /// Resumes the run in `folder`, with `overrides` applied to its settings. If the folder is
    /// missing or empty it starts one, from the model `from` or else from random weights.
    pub fn open(
        folder: &Path,
        overrides: &Overrides,
        from: Option<&str>,
        context: &Context<'a>,
    ) -> Result<Run<'a>, Error> {
        context.install(|| {
            let store = Store::at(folder);
            let lease = start::lease_or_create(&store, overrides, from, context)?;
            // A command with `--from` that is repeated must leave the model's shape as it did at first.
            let may_grow = from.is_none() || overrides.gives_net_schedule();
            Run::restore(store, lease, overrides, may_grow, context)
        })
    }

    /// Starts a run in `folder` as a copy of the one in `parent`, which may be live, with `overrides`
    /// applied to its settings. If the folder holds a run already, that is resumed.
    pub fn fork(
        folder: &Path,
        overrides: &Overrides,
        parent: &Path,
        context: &Context<'a>,
    ) -> Result<Run<'a>, Error> {
        fork::check_apart(parent, folder)?;
        let store = Store::at(folder);
        if store.contains(STATE)? {
            context.notice("the run has already begun, so --fork is ignored");
            return Run::open(folder, overrides, None, context);
        }
        context.install(|| {
            let lease = Parent::read(parent)?.fork_into(&store, overrides, context)?;
            Run::restore(store, lease, &Overrides::default(), true, context)
        })
    }

    /// Reads back what the run in `store` had in memory. A larger `net.size` among the `overrides`
    /// counts only if the net `may_grow`.
    fn restore(
        store: Store,
        lease: Lease,
        overrides: &Overrides,
        may_grow: bool,
        context: &Context<'a>,
    ) -> Result<Run<'a>, Error> {
        let mut state = State::read(&store)?;
        let clock = Clock::starting_at(state.seconds);
        state.ensure_id();
        let saved = Config::saved(&store)?;
        let mut config = start::reconfigure(&saved, overrides, &mut state)?;
        let first_net = load_file(&store.path(&NETS.name(0))).ok();
        let mut learner = Learner::restore(&store, &state, &config, first_net.as_ref(), context)?;
        let net = learner.weights()?;
        start::check_teacher(&config, &saved, state.rows, &net)?;
        start::settle_net_size(&mut config, &saved, &net, may_grow, context);

        let mut history = History::read(&store, &state)?;
        history.damage().iter().for_each(|text| context.notice(text));
        let mut archive = Archive::open(&store, &state)?;
        tensorboard::repair(&mut archive, history.generations().last())?;
        history.forget_details();

        let mut positions = Positions::default();
        let mut problems = Vec::new();
        let mut teacher = None;
        let mut anchors = Anchors::default();
        if !state.plan.finished {
            positions = config.load_positions(&|text| context.notice(text))?;
            problems = context.observe(|observer| config.load_problems(observer))?;
            teacher = config.load_teacher(state.rows, context)?;
            if let Some(teacher) = &teacher {
                for (size, rules) in config.kinds_of_game() {
                    teacher.warn_if_unfamiliar(size, rules, &|text| context.notice(text));
                }
            }
            learner.refill_window(&store, &mut archive, &state, &config, context)?;
            anchors = Anchors::load(&config, context);
            let seed = config.run.seed.unwrap_or(0);
            let origin = Origin::here(
                state.generation,
                seed,
                context.device().to_string(),
                context.threads(),
            );
            origin.add_to(&mut state.origins);
        }
        store.put(CONFIG, config.to_toml().as_bytes())?;
        archive.commit(&mut state)?;

        let terms = MatchTerms::new(&config, &positions)?;
        let rater = Rater::new(terms.clone(), anchors, learner.began_untrained());
        let shared = Shared {
            context: context.clone(),
            cores: Cores::new(context.threads(), clock.clone()),
            clock,
            inbox: Inbox::new(&store, &state, &history),
            positions: positions.with_share(config.positions.selfplay_share),
            problems,
            teacher,
            has_ladder: rater.has_ladder(),
            saved_generation: state.generation.into(),
            halt: Default::default(),
            warnings: Default::default(),
            config,
            store,
        };
        let folder = RunFolder { archive, state, history };
        let gate = Gate::new(terms, learner.began_untrained());
        Ok(Run { shared, folder, learner, gate, rater, _lease: lease })
    }

    /// The run's settings.
    pub fn config(&self) -> &Config {
        &self.shared.config
    }

    /// Where the run stands on disk.
    pub fn state(&self) -> &State {
        &self.folder.state
    }

    /// What the run has done.
    pub fn history(&self) -> &History {
        &self.folder.history
    }

    /// Works until the plan is finished or the context is cancelled. Cancelling drops the generation
    /// in the making, and one whose matches are not over: open the run again to go on.
    pub fn work(self) -> Result<State, Error> {
        let Run { shared, mut folder, learner, gate, rater, _lease } = self;
        if !folder.state.plan.finished {
            let nets = PlayingNets::restore(&shared, &folder.state)?;
            let terms = gate.terms().clone();
            let maker = Maker::new(&shared, &nets, learner, terms, folder.state.clone());
            let saver = Saver { shared: &shared, nets: &nets, folder: &mut folder, gate, rater };
            // A run that only trains never repeats from its seed, so it has no need to take turns.
            if shared.cores.count() == 1 && !shared.config.workers.only {
                in_turn::work(&shared, &nets, maker, saver)?;
            } else {
                overlapped::work(&shared, &nets, maker, saver)?;
            }
        }
        // The manifest must not go on naming what was deleted after the last generation, or a file
        // that is put back under such a name would pass for the run's own.
        folder.archive.commit(&mut folder.state)?;
        Ok(folder.state)
    }
}
