//! Creating a run's folder, and settling the settings of a run that is resumed.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use kosumi_data::Observer;
use kosumi_models::Model;
use kosumi_net::Weights;
use kosumi_runs::State;
use kosumi_runs::layout::{CHECKPOINTS, CONFIG, FORKING, NETS, STATE};
use kosumi_store::{Lease, Store, is_url};
use kosumi_trainer::Trainer;

use super::growth::is_larger;
use crate::config::overrides::Overrides;
use crate::config::{Config, as_successor};
use crate::context::Context;
use crate::error::{Error, SettingError};
use crate::teacher::has_taught;

/// What a new run begins with.
struct NewRun {
    config: Config,
    weights: Weights,
}

/// Takes the lease on the run in `store`. If there is no run yet, one is created from the model
/// `from`, or else from random weights.
pub(super) fn lease_or_create(
    store: &Store,
    overrides: &Overrides,
    from: Option<&str>,
    context: &Context,
) -> Result<Lease, Error> {
    // Nothing is written, not even the lease, until the settings and the model have proved sound.
    let new_run = match State::read_if_present(store)? {
        Some(_) => None,
        None => Some(NewRun::prepare(store, overrides, from, context)?),
    };
    let lease = store.lease()?;
    match new_run {
        Some(new_run) if !store.contains(STATE)? => new_run.write(store)?,
        _ if from.is_some() => context.notice("the run has already begun, so --from is ignored"),
        _ => {}
    }
    Ok(lease)
}

impl NewRun {
    fn prepare(
        store: &Store,
        overrides: &Overrides,
        from: Option<&str>,
        context: &Context,
    ) -> Result<NewRun, Error> {
        let asked = overrides.preview(&Config::default())?;
        let seed = asked.run.seed.unwrap_or_else(rand::random);
        if store.contains(FORKING)? {
            let cause = "a fork into this folder was cut short; repeat the command with --fork";
            return Err(Error::file(store.path(""), cause));
        }
        check_empty(store, &[NETS.name(0), CHECKPOINTS.name(0), CONFIG.into()])?;
        let model = from.map(|name| Model::load(name, seed.into())).transpose()?;
        let given = model.map(|model| model.weights_for(asked.sizes()));
        let mut config = overrides.for_new_run(context.threads(), given.as_ref())?;
        let weights = given.unwrap_or_else(|| Weights::random(config.net.shape(), seed.into()));
        config.run.seed = Some(seed);
        // These are only checked here. They are loaded again, with notices, for the work.
        config.load_positions(&|_| {})?;
        config.load_problems(Observer::NOBODY)?;
        config.load_teacher(0, context)?;
        Ok(NewRun { config, weights })
    }

    fn write(self, store: &Store) -> Result<(), Error> {
        let trainer = Trainer::new(self.weights, self.config.train);
        store.put(&NETS.name(0), &trainer.weights()?.to_bytes())?;
        store.put(&CHECKPOINTS.name(0), &trainer.checkpoint()?)?;
        store.put(CONFIG, self.config.to_toml().as_bytes())?;
        let mut state = State::fresh();
        state.replan(self.config.run.budget());
        Ok(state.write(store)?)
    }
}

/// Fails if the `store` holds anything but the `first_files`, left by a start that was cut short.
pub(super) fn check_empty(store: &Store, first_files: &[String]) -> Result<(), Error> {
    let first_files: HashSet<&String> = first_files.iter().collect();
    let was_leased = store.was_leased()?;
    let is_left_over = |name: &String| was_leased && first_files.contains(name);
    match store.list("")?.iter().find(|name| !is_left_over(name)) {
        Some(other) => {
            let cause =
                format!("not a run, and not empty: it holds {other}; choose another folder");
            Err(Error::file(store.path(""), cause))
        }
        None => Ok(()),
    }
}

/// The `saved` settings with the `overrides` applied. A new budget gives the `state` a new plan.
pub(super) fn reconfigure(
    saved: &Config,
    overrides: &Overrides,
    state: &mut State,
) -> Result<Config, Error> {
    let mut config = overrides.for_saved_run(saved)?;
    // The run may later be resumed from another working directory.
    for folder in [&mut config.positions.folder, &mut config.problems.folder] {
        *folder = absolute(folder).map_or(folder.clone(), PathBuf::from);
    }
    let teacher = &mut config.teacher.model;
    let file = teacher.rsplit_once('@').map_or(teacher.as_str(), |(folder, _)| folder);
    if Path::new(teacher).exists() || Path::new(file).exists() {
        *teacher = absolute(Path::new(teacher)).unwrap_or(teacher.clone());
    }
    if overrides.replans() || config.run.budget() != state.plan.budget {
        state.replan(config.run.budget());
    }
    Ok(config)
}

/// Refuses a new teacher for a run that has made too many `rows` to use one. A command that is
/// repeated may name the teacher of the run's `net` by another path.
pub(super) fn check_teacher(
    config: &Config,
    saved: &Config,
    rows: u64,
    net: &Weights,
) -> Result<(), Error> {
    let name = &config.teacher.model;
    let [before, now] = [saved, config].map(|each| std::path::absolute(&each.teacher.model).ok());
    if name.is_empty() || now == before || config.teacher.share_at(rows) > 0.0 {
        return Ok(());
    }
    if !has_taught(&Model::load(name, 0)?, net) {
        return Err(SettingError::TeacherTooLate(rows).into());
    }
    Ok(())
}

/// A local `path` as it reads from any folder, if a settings file can hold that.
fn absolute(path: &Path) -> Option<String> {
    std::path::absolute(path).ok().filter(|_| !is_url(path))?.to_str().map(String::from)
}

/// Puts `net.size` back to its `saved` value or schedule, with a notice, if the user has changed it.
/// It stays if it names the run's `own` net, or has room for that net and the net `may_grow`. So
/// does a schedule, whose later shapes may have room.
pub(super) fn settle_net_size(
    config: &mut Config,
    saved: &Config,
    own: &Weights,
    may_grow: bool,
    context: &Context,
) {
    let is_unchanged = config.net == saved.net && !saved.has_net_schedule();
    let own_shape = own.architecture();
    let shape = as_successor(config.net.shape(), own_shape);
    if is_unchanged || config.has_net_schedule() {
        return;
    }
    let has_room = is_larger(&shape, own_shape) && own.grown(&shape, 0).is_some();
    if shape.to_string() == own_shape.to_string() || (has_room && may_grow) {
        // The user may have left `+mish` out of the name.
        config.fix_net_size(&shape);
        return;
    }
    let reason = if has_room {
        "with --from, the net keeps its shape unless you give a schedule"
    } else {
        "that shape has no room for the run's net; `grow.nets` can bring in a larger net of any kind"
    };
    context.notice(&format!("`net.size` cannot change from {own_shape} to {shape}: {reason}"));
    config.copy_net_size(saved);
}
