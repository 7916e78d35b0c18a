//! `kosumi.run` and `kosumi.Run`. Whatever has a shape of its own in a run's files crosses as JSON.

use std::path::PathBuf;
use std::sync::Arc;

use kosumi_pipeline::{Budget, Config, Event, Run};
use kosumi_report::Status;
use kosumi_runs::{History, State};
use kosumi_store::Store;
use pyo3::prelude::*;
use serde_json::json;

use crate::arguments::{count, positive, whole};
use crate::errors::{exception, warn};
use crate::settings::Changes;
use crate::threads::{shared_pool, thread_count};
use crate::work::wait_for;

/// The minutes, the generations, the rows and the evaluations at which to stop.
type Bounds = (Option<f64>, Option<i64>, Option<i64>, Option<i64>);

/// Starts or resumes a run. `on_generation` gets the metrics of each generation as JSON.
#[pyfunction]
#[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
pub fn run(
    py: Python,
    folder: PathBuf,
    changes: Changes,
    bounds: Bounds,
    start_from: Option<String>,
    fork: Option<PathBuf>,
    threads: Option<i64>,
    on_generation: Py<PyAny>,
) -> PyResult<()> {
    let mut overrides = changes.overrides()?;
    overrides.plan(&budgets(bounds)?);
    let threads = thread_count(threads)?;
    let on_generation = Arc::new(on_generation);
    wait_for(py, |caller| {
        let listener = |event: Event| {
            let Event::Generation(metrics) = event else { return caller.hear(event) };
            let metrics = json!(metrics).to_string();
            let on_generation = on_generation.clone();
            caller.ask(move |py| on_generation.call1(py, (metrics,)).map(drop));
        };
        let context = caller.context(threads, &listener)?;
        let opened = match &fork {
            Some(parent) => Run::fork(&folder, &overrides, parent, &context),
            None => Run::open(&folder, &overrides, start_from.as_deref(), &context),
        };
        opened.and_then(Run::work).map(drop).map_err(exception)
    })
}

fn budgets((minutes, generations, rows, evaluations): Bounds) -> PyResult<Vec<Budget>> {
    let checked = |name, bound| whole(name, bound, 1..=usize::MAX).map(|_| bound);
    let budgets = [
        minutes.map(|bound| positive("minutes", bound).map(Budget::Minutes)),
        generations.map(|bound| count("generations", bound).map(Budget::Generations)),
        rows.map(|bound| checked("rows", bound).map(Budget::Rows)),
        evaluations.map(|bound| checked("evaluations", bound).map(Budget::Evaluations)),
    ];
    budgets.into_iter().flatten().collect()
}

/// What `kosumi status --json` prints.
#[pyfunction]
pub fn run_status(py: Python, folder: PathBuf) -> PyResult<String> {
    let status = py.detach(|| Status::read(&folder)).map_err(exception)?;
    status.damage.iter().try_for_each(|text| warn(py, text))?;
    Ok(json!(status).to_string())
}

/// A list of the metrics of every generation.
#[pyfunction]
pub fn run_metrics(py: Python, folder: PathBuf) -> PyResult<String> {
    let store = Store::at(&folder);
    let history = py.detach(|| History::read(&store, &State::read(&store)?)).map_err(exception)?;
    history.damage().iter().try_for_each(|text| warn(py, text))?;
    Ok(json!(history.generations()).to_string())
}

/// The run's settings.
#[pyfunction]
pub fn run_settings(py: Python, folder: PathBuf) -> PyResult<String> {
    let config = py.detach(|| Config::saved(&Store::at(&folder))).map_err(exception)?;
    Ok(config.to_json().to_string())
}

/// Writes the run's page, and returns its path.
#[pyfunction]
pub fn write_report(py: Python, folder: PathBuf) -> PyResult<PathBuf> {
    let write = || kosumi_pipeline::write_report(&folder, None);
    let pool = shared_pool(py, thread_count(None)?)?;
    py.detach(|| pool.install(write)).map_err(exception)
}
