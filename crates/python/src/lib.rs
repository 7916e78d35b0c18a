//! The module `kosumi._native`, on which the package in `python/kosumi` stands.
//!
//! It converts arguments and results, and keeps the interpreter responsive. Doc comments on what is
//! exported here become Python's docstrings, and `python/kosumi/_native.pyi` has the types.

mod arguments;
mod batch;
mod callback;
mod count;
mod errors;
mod game;
mod gtp;
mod matches;
mod net;
mod pickle;
mod records;
mod rows;
mod runs;
mod search;
mod selfplay;
mod settings;
mod threads;
mod work;

use std::ffi::OsString;
use std::io::{Write, stdout};

use pyo3::prelude::*;

/// Batches and training steps free and allocate megabytes, which the system's allocator would hand
/// back to the kernel and fault in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the `kosumi` command in this process, and returns its exit code.
#[pyfunction]
fn main(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| {
        let code = kosumi::main(arguments);
        // Only a Rust program's own exit would do this.
        _ = stdout().flush();
        code
    })
}

#[pymodule]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        batch::Batch,
        count::Count,
        errors::{FileError, IllegalMoveError},
        game::Game,
        gtp::gtp,
        main,
        matches::play_match,
        net::Net,
        records::{Record, parse_records, read_records},
        rows::{Pass, Rows},
        runs::{run, run_metrics, run_settings, run_status, write_report},
        search::search,
        selfplay::selfplay,
    };

    #[pymodule_init]
    fn init(module: &Bound<PyModule>) -> PyResult<()> {
        kosumi_net::Kernel::from_environment().map_err(crate::errors::value_error)?;
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
