//! Finds and reads the file of a net, in the folder of a run or of a training.

use std::path::{Path, PathBuf};

use kosumi_net::Weights;
use kosumi_runs::layout::{BEST_NETS, NETS};
use kosumi_runs::{FileError, LastTraining, State};
use kosumi_store::{Store, is_url};

/// Reads the weights at a path or a URL.
pub fn load_file(path: &Path) -> Result<Weights, FileError> {
    match is_url(path) {
        true => load_blob(&Store::at(path), ""),
        false => Weights::load(path).map_err(|cause| FileError::invalid(path, cause)),
    }
}

/// Reads the net of a `generation` of the run in `store`.
pub fn load_net(store: &Store, generation: u32) -> Result<Weights, FileError> {
    load_blob(store, &NETS.name(generation))
}

fn load_blob(store: &Store, name: &str) -> Result<Weights, FileError> {
    Weights::read(store.get(name)?.as_slice())
        .map_err(|cause| FileError::invalid(store.path(name), cause))
}

/// The generations whose nets the `folder` holds. There is at least one.
pub fn kept_nets(folder: &Path) -> Result<Vec<u32>, FileError> {
    let store = Store::at(folder);
    let state = State::read_if_present(&store)?;
    let mut kept = NETS.generations(&store)?;
    if let Some(state) = state {
        kept.retain(|&generation| state.has_file(NETS, generation));
    }
    if kept.is_empty() {
        return Err(FileError::invalid(folder, "not a model: the folder holds no nets"));
    }
    Ok(kept)
}

/// The file of the net in `folder` that `which` names: `best`, `latest` or a generation's number.
/// By default it is a run's best net, and a training's latest.
pub fn net_in(folder: &Path, which: Option<&str>) -> Result<PathBuf, FileError> {
    let store = Store::at(folder);
    let state = State::read_if_present(&store)?;
    let kept = kept_nets(folder)?;
    let trained = LastTraining::read(&store)?.map(|last| last.net);
    let latest = trained.filter(|net| kept.contains(net)).unwrap_or(kept[kept.len() - 1]);
    let which = which.unwrap_or(if state.is_some() { "best" } else { "latest" });
    if which == "best" && state.is_none() && store.contains(&BEST_NETS.name(latest))? {
        return Ok(store.path(&BEST_NETS.name(latest)));
    }
    let generation = match which {
        "best" => Some(state.map_or(latest, |state| state.best)),
        "latest" => Some(latest),
        number => number.parse().ok().filter(|generation| kept.contains(generation)),
    };
    let Some(generation) = generation else {
        let numbers = kept.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        let cause = format!("it has no net `{which}`; choose best, latest, or one of {numbers}");
        return Err(FileError::invalid(folder, cause));
    };
    Ok(store.path(&NETS.name(generation)))
}
