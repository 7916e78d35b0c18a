//! `kosumi.selfplay`.

use std::path::PathBuf;

use kosumi_pipeline::stages::{self, SelfPlayBudget, SelfPlayer};
use kosumi_pipeline::{Config, Event, Totals};
use pyo3::prelude::*;

use crate::arguments::{positive, whole};
use crate::errors::exception;
use crate::net::Net;
use crate::settings::Changes;
use crate::threads::thread_count;
use crate::work::wait_for;

const SECONDS_PER_MINUTE: f64 = 60.0;

/// The games, the rows, the evaluations and the minutes at which to stop.
type Bounds = (Option<i64>, Option<i64>, Option<i64>, Option<f64>);

/// The games, the rows and the evaluations that self-play made.
#[pyfunction]
pub fn selfplay(
    py: Python,
    net: &Net,
    out: PathBuf,
    changes: Changes,
    bounds: Bounds,
    threads: Option<i64>,
) -> PyResult<(u64, u64, u64)> {
    let config = changes.overrides()?.apply(&Config::default()).map_err(exception)?.at(0);
    let budget = budget(bounds)?;
    let threads = thread_count(threads)?;
    let Totals { games, rows, evaluations } = wait_for(py, |caller| {
        let listener = |event: Event| caller.hear(event);
        let context = caller.context(threads, &listener)?;
        let player = match net.model() {
            Some(model) => SelfPlayer::of_model(model.clone(), &config, &context),
            None => SelfPlayer::from_elsewhere(&net.name, net.network(caller)),
        };
        stages::selfplay(player, &config, budget, &out, &context).map_err(exception)
    })?;
    Ok((games, rows, evaluations))
}

fn budget((games, rows, evaluations, minutes): Bounds) -> PyResult<SelfPlayBudget> {
    let bound = |name, bound: Option<i64>| {
        bound.map(|bound| whole(name, bound, 1..=usize::MAX).map(|bound| bound as u64)).transpose()
    };
    let minutes = minutes.map(|minutes| positive("minutes", minutes)).transpose()?;
    Ok(SelfPlayBudget {
        games: bound("games", games)?,
        rows: bound("rows", rows)?,
        evaluations: bound("evaluations", evaluations)?,
        seconds: minutes.map(|minutes| SECONDS_PER_MINUTE * minutes),
    })
}
