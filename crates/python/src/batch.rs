//! `kosumi.Batch`.

use kosumi_environment::{Environment, StepError, Transition, View};
use kosumi_rules::Size;
use numpy::{
    AllowTypeChange, Element, IntoPyArray, PyArray1, PyArray2, PyArrayDescr, PyArrayDescrMethods,
    PyArrayLike1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;

use crate::arguments::{self, BoardSize, color_number, seed_or_random, whole};
use crate::errors::{IllegalMoveError, value_error};
use crate::game::Game;
use crate::threads::{shared_pool, thread_count};

const MAX_GAMES: usize = 1 << 20;
const MAX_HISTORY: usize = 64;
const MAX_MOVES: usize = 100_000;
/// By default a game is cut off after this many moves for each point of the board.
const MOVES_PER_POINT: usize = 2;

/// Many games that step together on all cores. As soon as one ends, a new one takes its place.
///
/// The games are set up as for `Game`. Each is scored as by `Game.score` when it ends, or after
/// `max_moves`, which is by default twice the points of the board. A territory game has clean-up phases.
///
/// `planes` is "features" for the 22 planes and 19 globals of Kosumi's nets, or "stones" for AlphaGo
/// Zero's: the mover's stones and the opponent's in each of the last `history` positions, newest first,
/// and then a plane that is 1 if Black is to move. Their `dtype` is float32, bool or uint8.
///
/// Every step makes new arrays, so earlier ones can be kept. Only one thread may use it at a time.
#[pyclass(module = "kosumi")]
pub struct Batch {
    environment: Environment,
    view: View,
    plane_type: PlaneType,
    threads: usize,
    /// The planes and the globals of the present positions, once they have been asked for.
    observation: Option<(Py<PyAny>, Py<PyArray2<f32>>)>,
}

#[derive(Clone, Copy)]
enum PlaneType {
    Float32,
    Bool,
    Uint8,
}

impl PlaneType {
    fn named(dtype: &Bound<PyAny>) -> PyResult<PlaneType> {
        let py = dtype.py();
        let wanted = PyArrayDescr::new(py, dtype)?;
        let known = [
            (f32::get_dtype(py), PlaneType::Float32),
            (bool::get_dtype(py), PlaneType::Bool),
            (u8::get_dtype(py), PlaneType::Uint8),
        ];
        let found = known.into_iter().find(|(known, _)| known.is_equiv_to(&wanted));
        let unknown =
            || value_error(format!("dtype is {wanted}, and must be float32, bool or uint8"));
        found.map(|(_, plane_type)| plane_type).ok_or_else(unknown)
    }
}

impl Batch {
    fn observation(&mut self, py: Python) -> PyResult<&(Py<PyAny>, Py<PyArray2<f32>>)> {
        let observation = match (self.observation.take(), self.plane_type) {
            (Some(known), _) => known,
            (None, PlaneType::Float32) => self.observe::<f32>(py)?,
            (None, PlaneType::Bool) => self.observe::<bool>(py)?,
            (None, PlaneType::Uint8) => self.observe::<u8>(py)?,
        };
        Ok(self.observation.insert(observation))
    }

    fn observe<T>(&mut self, py: Python) -> PyResult<(Py<PyAny>, Py<PyArray2<f32>>)>
    where
        T: Element + Copy + From<bool>,
    {
        let pool = shared_pool(py, self.threads)?;
        let (planes, globals) = py.detach(|| self.environment.observe::<T>(self.view, pool));
        Ok((planes.into_pyarray(py).into_any().unbind(), globals.into_pyarray(py).unbind()))
    }

    /// One `part` of what the last step led to in each game.
    fn each<'py, T: Element>(
        &self,
        py: Python<'py>,
        part: impl Fn(Transition) -> T,
    ) -> Bound<'py, PyArray1<T>> {
        PyArray1::from_iter(py, self.environment.transitions().map(part))
    }

    fn index(&self, index: isize) -> PyResult<usize> {
        let len = self.__len__();
        let from_start =
            if index < 0 { len.checked_add_signed(index) } else { Some(index as usize) };
        let outside = || PyIndexError::new_err(format!("there is no game {index} among {len}"));
        from_start.filter(|&index| index < len).ok_or_else(outside)
    }
}

/// Whole numbers in a row, from anything that NumPy takes for them.
fn whole_numbers(actions: &Bound<PyAny>) -> PyResult<Vec<i64>> {
    let array = actions.py().import("numpy")?.call_method1("asarray", (actions,))?;
    let array = array.cast_into::<PyUntypedArray>()?;
    if !matches!(array.dtype().kind(), b'i' | b'u') {
        return Err(PyTypeError::new_err(format!(
            "actions must be integers, not {}",
            array.dtype()
        )));
    }
    if array.ndim() != 1 {
        let shape = array.shape();
        return Err(value_error(format!(
            "actions have the shape {shape:?}, and must have one axis"
        )));
    }
    Ok(array.extract::<PyArrayLike1<i64, AllowTypeChange>>()?.as_array().to_vec())
}

#[pymethods]
impl Batch {
    #[new]
    #[pyo3(
        signature = (
            count, size = BoardSize(Size::NINE), rules = "chinese", komi = None, handicap = 0, *,
            planes = "features", history = 8, dtype = None, max_moves = None, threads = None, seed = None
        ),
        text_signature = "(count, size=9, rules='chinese', komi=None, handicap=0, *, planes='features', history=8, dtype=None, max_moves=None, threads=None, seed=None)"
    )]
    #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn new(
        count: i64,
        size: BoardSize,
        rules: &str,
        komi: Option<f64>,
        handicap: i64,
        planes: &str,
        history: i64,
        dtype: Option<&Bound<PyAny>>,
        max_moves: Option<i64>,
        threads: Option<i64>,
        seed: Option<u64>,
    ) -> PyResult<Batch> {
        let setup = arguments::setup(size, rules, komi, handicap)?;
        let view = match planes {
            "features" => View::Features,
            "stones" => View::Stones { history: whole("history", history, 1..=MAX_HISTORY)? },
            _ => {
                return Err(value_error(format!(
                    "planes is '{planes}', and must be 'features' or 'stones'"
                )));
            }
        };
        let max_moves = match max_moves {
            Some(moves) => whole("max_moves", moves, 1..=MAX_MOVES)?,
            None => MOVES_PER_POINT * size.0.area(),
        };
        let games = whole("count", count, 1..=MAX_GAMES)?;
        Ok(Batch {
            environment: Environment::new(setup, games, max_moves, seed_or_random(seed)),
            view,
            plane_type: dtype.map_or(Ok(PlaneType::Float32), PlaneType::named)?,
            threads: thread_count(threads)?,
            observation: None,
        })
    }

    /// Plays one action in each game. If any is illegal, it raises `IllegalMoveError` and no game moves.
    fn step(&mut self, py: Python, actions: &Bound<PyAny>) -> PyResult<()> {
        let actions = whole_numbers(actions)?;
        self.observation = None;
        let pool = shared_pool(py, self.threads)?;
        py.detach(|| self.environment.step(&actions, pool)).map_err(|error| match error {
            StepError::Count { .. } => value_error(error),
            _ => IllegalMoveError::new_err(error.to_string()),
        })
    }

    /// Begins every game again.
    fn reset(&mut self) {
        self.observation = None;
        self.environment.reset();
    }

    /// A legal action for each game, drawn evenly from all of them and the pass.
    fn random_actions<'py>(&mut self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        py.detach(|| self.environment.random_actions()).into_pyarray(py)
    }

    /// Which actions are legal, `[game, action]`.
    #[getter]
    fn legal<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<bool>> {
        py.detach(|| self.environment.legal()).into_pyarray(py)
    }

    /// The positions as their movers see them, `[game, plane, y, x]`.
    #[getter]
    fn planes(&mut self, py: Python) -> PyResult<Py<PyAny>> {
        Ok(self.observation(py)?.0.clone_ref(py))
    }

    /// The inputs that describe a whole position, `[game, global]`. Planes of stones have none.
    #[getter]
    fn globals(&mut self, py: Python) -> PyResult<Py<PyArray2<f32>>> {
        Ok(self.observation(py)?.1.clone_ref(py))
    }

    /// Whose turn it is in each game: 1 for Black and -1 for White.
    #[getter]
    fn to_move<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i8>> {
        PyArray1::from_iter(py, self.environment.games().map(|game| color_number(game.to_move())))
    }

    /// Whether the last step ended each game. The planes are then those of the next one.
    #[getter]
    fn done<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        self.each(py, |transition| transition.is_done)
    }

    /// Whether each of those games ended only because it had `max_moves`.
    #[getter]
    fn truncated<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        self.each(py, |transition| transition.is_truncated)
    }

    /// For the player who made the last step's move: 1 if it ended in a win, -1 in a loss, and otherwise 0.
    #[getter]
    fn rewards<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        self.each(py, |transition| transition.reward)
    }

    /// That player's margin in points where the last step ended a game, and otherwise 0.
    #[getter]
    fn scores<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f32>> {
        self.each(py, |transition| transition.score)
    }

    /// A copy of the game in progress at this index.
    fn game(&self, index: isize) -> PyResult<Game> {
        Ok(Game(self.environment.game(self.index(index)?).clone()))
    }

    /// A copy of the last game that ended at this index, if any has.
    fn finished_game(&self, index: isize) -> PyResult<Option<Game>> {
        Ok(self.environment.finished_game(self.index(index)?).map(Game))
    }

    /// A copy, which goes on by itself. Its random actions are the same.
    fn copy(&self) -> Batch {
        Batch { environment: self.environment.clone(), observation: None, ..*self }
    }

    fn __len__(&self) -> usize {
        self.environment.games().len()
    }

    fn __repr__(&self) -> String {
        let game = self.environment.game(0);
        format!("<Batch of {}, {}, {}>", self.__len__(), game.size(), game.rules())
    }
}
