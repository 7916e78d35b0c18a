//! `kosumi.search`.

use kosumi_net::Value;
use kosumi_player::{Candidate, Searched, search_each};
use kosumi_rules::{Move, Size};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{limit, seed_or_random};
use crate::errors::value_error;
use crate::game::Game;
use crate::net::Net;
use crate::threads::thread_count;
use crate::work::wait_for;

/// The fields of a `kosumi.Analysis` for each of the games.
#[pyfunction]
pub fn search<'py>(
    py: Python<'py>,
    net: &Net,
    games: Vec<Game>,
    visits: Option<i64>,
    seconds: Option<f64>,
    threads: Option<i64>,
    seed: Option<u64>,
) -> PyResult<Vec<Bound<'py, PyDict>>> {
    let limit = limit(visits, seconds)?;
    let threads = thread_count(threads)?;
    let games: Vec<_> = games.into_iter().map(|Game(game)| game).collect();
    if let Some(index) = games.iter().position(|game| game.ending().is_some()) {
        return Err(value_error(format!("game {index} is over, so there is nothing to search")));
    }
    let results = wait_for(py, |caller| {
        games.iter().for_each(|game| net.warn_if_unfamiliar(game.size(), game.rules(), caller));
        let network = net.network(caller);
        let abandon = || caller.is_cancelled();
        let results =
            search_each(&*network, &games, limit, threads, seed_or_random(seed), &abandon);
        Ok(results.unwrap_or_default())
    })?;
    results.into_iter().zip(&games).map(|(found, game)| fields(py, found, game.size())).collect()
}

fn fields(py: Python, Searched { mv, analysis }: Searched, size: Size) -> PyResult<Bound<PyDict>> {
    let candidates = || analysis.moves.iter().map(|variation| &variation.candidate);
    let described = candidates().map(|candidate| candidate_fields(py, candidate, size));
    let visits = candidates().map(|candidate| (candidate.mv, candidate.visits));
    let ownership = PyArray1::from_slice(py, &analysis.forecast.ownership);

    let fields = move_fields(py, mv, analysis.visits, analysis.value, size)?;
    fields.set_item("moves", described.collect::<PyResult<Vec<_>>>()?)?;
    fields.set_item("visit_counts", by_action(visits, size).into_pyarray(py))?;
    fields.set_item("priors", by_action(analysis.policy.iter().copied(), size).into_pyarray(py))?;
    fields.set_item("ownership", ownership.reshape([size.height(), size.width()])?)?;
    Ok(fields)
}

fn candidate_fields<'py>(
    py: Python<'py>,
    candidate: &Candidate,
    size: Size,
) -> PyResult<Bound<'py, PyDict>> {
    let fields = move_fields(py, candidate.mv, candidate.visits, candidate.value, size)?;
    fields.set_item("prior", candidate.prior)?;
    fields.set_item("line", Vec::from_iter(candidate.line.iter().map(|&mv| size.move_name(mv))))?;
    Ok(fields)
}

/// The fields that a whole search shares with each of its moves.
fn move_fields(
    py: Python,
    mv: Move,
    visits: u32,
    value: Value,
    size: Size,
) -> PyResult<Bound<PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("move", size.move_name(mv))?;
    fields.set_item("action", size.move_index(mv))?;
    fields.set_item("visits", visits)?;
    fields.set_item("win_rate", value.win_rate())?;
    fields.set_item("lead", value.lead)?;
    Ok(fields)
}

/// A number for each action, which is 0 unless its move is among the `numbers`.
fn by_action<T: Clone + Default>(numbers: impl Iterator<Item = (Move, T)>, size: Size) -> Vec<T> {
    let mut all = vec![T::default(); size.area() + 1];
    numbers.for_each(|(mv, number)| all[size.move_index(mv)] = number);
    all
}
