//! Kosumi's errors as Python's exceptions.

use std::ffi::CString;
use std::fmt::Display;

use kosumi_pipeline::Error;
use pyo3::create_exception;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyUserWarning, PyValueError};
use pyo3::prelude::*;

/// A warning points at the caller of the package's function that called this module.
const WARNING_STACK_LEVEL: i32 = 2;

create_exception!(kosumi, IllegalMoveError, PyValueError, "The rules forbid a move.");
create_exception!(kosumi, FileError, PyOSError, "A file is missing, damaged, or in the way.");

pub fn value_error(cause: impl Display) -> PyErr {
    PyValueError::new_err(cause.to_string())
}

pub fn file_error(cause: impl Display) -> PyErr {
    FileError::new_err(cause.to_string())
}

/// The exception for any failure of a run or of one of its stages.
pub fn exception(error: impl Into<Error>) -> PyErr {
    match error.into() {
        error @ (Error::Setting(_) | Error::PlayerName(_)) => value_error(error),
        error @ (Error::File(_) | Error::Store(_)) => file_error(error),
        error @ (Error::Train(_) | Error::Match(_)) => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Issues a warning, which the user's filters may turn into an exception.
pub fn warn(py: Python, text: &str) -> PyResult<()> {
    let text = CString::new(text.replace('\0', " "))?;
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, WARNING_STACK_LEVEL)
}
