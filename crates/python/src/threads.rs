//! The threads that work runs on.
//!
//! Rayon's global pool is never used, since a process that Python forks would inherit it without its
//! threads, and wait for them for ever.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::arguments::whole;

const MAX_THREADS: usize = 1024;

/// The shared pools, by the id of their process and the number of their threads.
static POOLS: Mutex<BTreeMap<(u32, usize), &ThreadPool>> = Mutex::new(BTreeMap::new());

/// The number of threads that was `asked` for, or else one for each core.
pub fn thread_count(asked: Option<i64>) -> PyResult<usize> {
    match asked {
        Some(threads) => whole("threads", threads, 1..=MAX_THREADS),
        None => Ok(std::thread::available_parallelism().map_or(1, NonZero::get)),
    }
}

/// A pool of so many `threads` for short work. That must never wait for Python, whose callback might
/// need the same pool. The interpreter lock is held here, so no fork can come while the table is locked.
pub fn shared_pool(_: Python, threads: usize) -> PyResult<&'static ThreadPool> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    let key = (std::process::id(), threads);
    if let Some(pool) = pools.get(&key) {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build().map_err(no_threads)?;
    Ok(pools.entry(key).or_insert(Box::leak(Box::new(pool))))
}

pub fn no_threads(cause: ThreadPoolBuildError) -> PyErr {
    PyRuntimeError::new_err(format!("cannot start threads: {cause}"))
}
