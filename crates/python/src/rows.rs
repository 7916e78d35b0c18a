//! `kosumi.Rows`.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kosumi_data::{Collection, Filter, Loader, PassOptions, Split};
use kosumi_pipeline::{Error, Event};
use kosumi_replay::{PolicyTarget, ReplaySettings, TrainingBatch};
use ndarray::{Array1, ArrayD, ArrayView2, Axis};
use numpy::IntoPyArray;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::arguments::{BoardSize, seed_or_random, whole};
use crate::errors::{exception, value_error};
use crate::threads::{shared_pool, thread_count};
use crate::work::wait_for;

const MAX_BATCH: usize = 1 << 16;
const MAX_BUFFER: usize = 1_000_000_000;

/// What `kosumi.Rows` holds.
#[pyclass(module = "kosumi._native", frozen)]
pub struct Rows {
    loader: Mutex<Loader>,
    #[pyo3(get)]
    games: u64,
    #[pyo3(get)]
    rows: u64,
    threads: usize,
    /// The process that opened it. A forked one would share its place in the temporary files.
    process: u32,
}

impl Rows {
    fn loader(&self) -> PyResult<MutexGuard<'_, Loader>> {
        if self.process != std::process::id() {
            return Err(PyRuntimeError::new_err("each process must open Rows of its own"));
        }
        Ok(self.loader.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[pymethods]
impl Rows {
    #[new]
    fn new(
        py: Python,
        paths: Vec<PathBuf>,
        size: Option<BoardSize>,
        buffer: i64,
        threads: Option<i64>,
    ) -> PyResult<Rows> {
        let buffer = whole("buffer", buffer, 1..=MAX_BUFFER)? as u64;
        let threads = thread_count(threads)?;
        let filter =
            Filter { sizes: size.iter().map(|size| size.0).collect(), ..Filter::default() };
        let loader = wait_for(py, |caller| {
            let listener = |event: Event| caller.hear(event);
            let context = caller.context(threads, &listener)?;
            let read = || {
                context.observe(|observer| {
                    let collection = Collection::read(&paths, &filter, buffer, observer)?;
                    Loader::new(collection, buffer, observer)
                })
            };
            context.install(read).map_err(exception)
        })?;
        let counts = loader.counts;
        if counts.rows == 0 {
            return Err(exception(Error::no_games(&paths, counts)));
        }
        let (games, rows) = (counts.games, counts.rows);
        Ok(Rows { loader: Mutex::new(loader), games, rows, threads, process: std::process::id() })
    }
}

/// Every row once, as the fields of one `kosumi.TrainingBatch` after another.
#[pyclass(module = "kosumi._native")]
pub struct Pass {
    rows: Py<Rows>,
    pass: kosumi_data::Pass,
}

#[pymethods]
impl Pass {
    #[new]
    fn new(
        py: Python,
        rows: Py<Rows>,
        batch: i64,
        split: &str,
        shard: (i64, i64),
        augments: bool,
        seed: Option<u64>,
    ) -> PyResult<Pass> {
        let held_out = ReplaySettings::default().held_out;
        let split = match split {
            "all" => Split::All,
            "training" => Split::Training(held_out),
            "held_out" => Split::HeldOut(held_out),
            _ => {
                let known = "'all', 'training' or 'held_out'";
                return Err(value_error(format!("split is '{split}', and must be {known}")));
            }
        };
        let batch = whole("the size of a batch", batch, 1..=MAX_BATCH)?;
        let shards = whole("the number of shards", shard.1, 1..=u32::MAX as usize)?;
        let shard = (whole("the shard", shard.0, 0..=shards - 1)? as u64, shards as u64);
        let options = PassOptions { batch, split, shard, augments, seed: seed_or_random(seed) };
        let source = rows.get();
        let pass =
            py.detach(|| source.loader().map(|read| kosumi_data::Pass::new(&read, options)))?;
        Ok(Pass { rows, pass })
    }

    fn __iter__(this: PyRef<Pass>) -> PyRef<Pass> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let rows = self.rows.get();
        let pass = &mut self.pass;
        // The lock is taken outside the pool, whose threads may take up other work while they wait.
        let pool = shared_pool(py, rows.threads)?;
        let fields = py.detach(|| {
            let loader = &mut *rows.loader()?;
            pool.install(|| pass.next(loader).map(|batch| batch.map(fields))).map_err(exception)
        })?;
        let arrays = |fields: Vec<(&str, ArrayD<f32>)>| {
            fields.into_iter().map(|(name, array)| (name, array.into_pyarray(py))).into_py_dict(py)
        };
        fields.map(arrays).transpose()
    }
}

fn fields(batch: TrainingBatch) -> Vec<(&'static str, ArrayD<f32>)> {
    let [policy, reply, soft_policy] = [PolicyTarget::Own, PolicyTarget::Reply, PolicyTarget::Soft]
        .map(|which| batch.policy(which).to_owned());
    vec![
        ("planes", batch.inputs.unpacked_planes().into_dyn()),
        ("globals", batch.inputs.globals().to_owned().into_dyn()),
        ("has_policy", is_known(policy.view()).into_dyn()),
        ("policy", policy.into_dyn()),
        ("has_reply", is_known(reply.view()).into_dyn()),
        ("reply", reply.into_dyn()),
        ("has_soft_policy", is_known(soft_policy.view()).into_dyn()),
        ("soft_policy", soft_policy.into_dyn()),
        ("has_value", is_known(batch.outcome.view()).into_dyn()),
        ("value", batch.outcome.into_dyn()),
        ("has_short_term", batch.has_short_term.into_dyn()),
        ("short_term_values", batch.short_term.into_dyn()),
        ("short_term_score", batch.short_term_score.into_dyn()),
        ("has_score", batch.counted.into_dyn()),
        ("score", batch.score.into_dyn()),
        ("score_spread", batch.score_spread.into_dyn()),
        ("lead", batch.lead.into_dyn()),
        ("has_ownership", batch.has_ownership.into_dyn()),
        ("ownership", batch.ownership.into_dyn()),
    ]
}

/// For each of some `distributions`, 0 if it is missing, which its zeros say, and otherwise 1.
fn is_known(distributions: ArrayView2<f32>) -> Array1<f32> {
    distributions.sum_axis(Axis(1)).mapv(|total| f32::from(total > 0.0))
}
