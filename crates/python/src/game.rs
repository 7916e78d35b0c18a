//! `kosumi.Game`.

use std::path::PathBuf;

use kosumi_net::{Encoder, Query};
use kosumi_rules::{ByColor, Color, Move, Outcome, Size};
use kosumi_sgf::Tree;
use ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArray3};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyString};

use crate::arguments::{self, BoardSize, color_name, color_number, whole};
use crate::count::Count;
use crate::errors::{IllegalMoveError, value_error};
use crate::net::Net;
use crate::pickle::SavedGame;
use crate::records;

/// A game of Go, with every position since its start.
///
/// `size` is a side, or `(width, height)`. `rules` is a name such as "japanese", which fields may
/// follow, as in "chinese,ko=positional". `komi` is by default the rule set's. With `cleanup_phases`,
/// a territory game goes on after two passes, as in self-play.
///
/// A move is a name such as "E5" or "pass", or an action: `y * width + x` from the top left, and
/// `width * height` for the pass.
#[pyclass(module = "kosumi", from_py_object)]
#[derive(Clone)]
pub struct Game(pub kosumi_rules::Game);

impl Game {
    /// The move that a name or an action stands for on this board.
    fn parse(&self, mv: &Bound<PyAny>) -> PyResult<Move> {
        let size = self.0.size();
        if let Ok(name) = mv.extract::<&str>() {
            return size.parse_move(name.trim()).map_err(value_error);
        }
        let action = mv.extract::<i64>().ok().filter(|_| !mv.is_instance_of::<PyBool>());
        let advice = || PyTypeError::new_err(format!("a move is a name or an action, not {mv:?}"));
        let index = whole("the action", action.ok_or_else(advice)?, 0..=size.area())?;
        Ok(size.move_at(index).expect("the index was checked"))
    }

    /// Why `mv` cannot be played now, if it cannot.
    fn obstacle(&self, mv: Move) -> Option<String> {
        if self.is_over() {
            return Some("the game is over".into());
        }
        self.0.check(mv).err().map(|cause| cause.to_string())
    }

    /// The legal moves, in the order of their actions.
    fn playable(&self) -> impl Iterator<Item = Move> {
        let moves = self.0.legal_points().iter().map(Move::Play).chain([Move::Pass]);
        moves.filter(|_| !self.is_over())
    }
}

#[pymethods]
impl Game {
    #[new]
    #[pyo3(
        signature = (size = BoardSize(Size::NINE), rules = "chinese", komi = None, handicap = 0, *, cleanup_phases = false),
        text_signature = "(size=9, rules='chinese', komi=None, handicap=0, *, cleanup_phases=False)"
    )]
    fn new(
        size: BoardSize,
        rules: &str,
        komi: Option<f64>,
        handicap: i64,
        cleanup_phases: bool,
    ) -> PyResult<Game> {
        let mut setup = arguments::setup(size, rules, komi, handicap)?;
        setup.cleanup_phases = cleanup_phases;
        Ok(Game(kosumi_rules::Game::new(setup)))
    }

    /// The board's width and height.
    #[getter]
    fn size(&self) -> (usize, usize) {
        (self.0.size().width(), self.0.size().height())
    }

    /// The name of the rules.
    #[getter]
    fn rules(&self) -> String {
        self.0.rules().to_string()
    }

    /// White's komi.
    #[getter]
    fn komi(&self) -> f32 {
        self.0.setup().komi.points()
    }

    /// The number of handicap stones.
    #[getter]
    fn handicap(&self) -> usize {
        self.0.setup().handicap
    }

    /// Whose turn it is: "black" or "white".
    #[getter]
    fn to_move(&self) -> &'static str {
        color_name(self.0.to_move())
    }

    /// The number of moves played, passes included.
    #[getter]
    fn turn(&self) -> usize {
        self.0.turn()
    }

    /// Each move so far, as in `("black", "E5")`.
    #[getter]
    fn moves(&self) -> Vec<(&'static str, String)> {
        let named = |(color, mv)| (color_name(color), self.0.size().move_name(mv));
        self.0.moves().map(named).collect()
    }

    /// Whether passes, or a cycle, have ended the game.
    #[getter]
    fn is_over(&self) -> bool {
        self.0.ending().is_some()
    }

    /// The stones that Black has captured, and those that White has.
    #[getter]
    fn prisoners(&self) -> (usize, usize) {
        let ByColor { black, white } = self.0.prisoners();
        (black, white)
    }

    /// The stones, as `[y, x]` from the top left: 1 for Black, -1 for White and 0 for none.
    #[getter]
    fn board<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray2<i8>> {
        let size = self.0.size();
        let stone = |(y, x)| size.point(x, y).and_then(|point| self.0.board().get(point));
        let shape = (size.height(), size.width());
        Array2::from_shape_fn(shape, |place| stone(place).map_or(0, color_number)).into_pyarray(py)
    }

    /// For each action, whether it is legal. None is once the game is over.
    #[getter]
    fn legal<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<bool>> {
        let size = self.0.size();
        let mut flags = vec![false; size.area() + 1];
        self.playable().for_each(|mv| flags[size.move_index(mv)] = true);
        flags.into_pyarray(py)
    }

    /// The names of the legal moves.
    fn legal_moves(&self) -> Vec<String> {
        self.playable().map(|mv| self.0.size().move_name(mv)).collect()
    }

    /// Whether the side to move may play this move.
    #[pyo3(signature = (mv, /))]
    fn is_legal(&self, mv: &Bound<PyAny>) -> PyResult<bool> {
        Ok(self.obstacle(self.parse(mv)?).is_none())
    }

    /// Plays a move for the side to move, or raises `IllegalMoveError`.
    #[pyo3(signature = (mv, /))]
    fn play(&mut self, mv: &Bound<PyAny>) -> PyResult<()> {
        let mv = self.parse(mv)?;
        if let Some(cause) = self.obstacle(mv) {
            let name = self.0.size().move_name(mv);
            let mover = self.0.to_move();
            return Err(IllegalMoveError::new_err(format!("{mover} cannot play {name}: {cause}")));
        }
        self.0.play_unchecked(mv);
        Ok(())
    }

    /// Takes back so many moves.
    #[pyo3(signature = (moves = 1))]
    fn undo(&mut self, moves: i64) -> PyResult<()> {
        let turn = self.0.turn();
        if turn == 0 && moves > 0 {
            return Err(value_error("there is no move to undo"));
        }
        self.0.rewind_to(turn - whole("the number of moves to undo", moves, 0..=turn)?);
        Ok(())
    }

    /// The action of a move.
    #[pyo3(signature = (mv, /))]
    fn action(&self, mv: &Bound<PyAny>) -> PyResult<usize> {
        Ok(self.0.size().move_index(self.parse(mv)?))
    }

    /// The name of a move.
    #[pyo3(signature = (mv, /))]
    fn move_name(&self, mv: &Bound<PyAny>) -> PyResult<String> {
        Ok(self.0.size().move_name(self.parse(mv)?))
    }

    /// A net's inputs for this position: the planes, `[22, y, x]`, and the 19 globals.
    fn features<'py>(
        &self,
        py: Python<'py>,
    ) -> (Bound<'py, PyArray3<f32>>, Bound<'py, PyArray1<f32>>) {
        let mut encoder = Encoder::remembering(1);
        let features = encoder.encode(&self.0, &Query::new(&self.0));
        let planes = features.spatial(self.0.size().width());
        (planes.into_pyarray(py), PyArray1::from_slice(py, &features.globals))
    }

    /// Black's margin with the board scored as it stands, as self-play and `Batch` score it. Only
    /// stones that are provably dead come off. A game that a cycle has made void scores 0.
    fn score(&self) -> f32 {
        let outcome = self.0.outcome().unwrap_or_else(|| self.0.score());
        outcome.margin(Color::Black).unwrap_or(0.0)
    }

    /// Counts the game as people do.
    ///
    /// With `dead`, the chains on those points come off, and the board is counted as it stands.
    /// Otherwise the built-in net says what is dead, and estimates the result of an unfinished game.
    /// `Net.count` asks another net.
    #[pyo3(signature = (dead = None))]
    fn count(this: &Bound<Game>, dead: Option<Bound<PyAny>>) -> PyResult<Count> {
        let game = this.try_borrow()?.clone();
        let Some(dead) = dead else {
            return Count::judged_by(this.py(), Net::built_in(this.py())?, game);
        };
        if dead.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err(format!(
                "dead is a list of points, as in [{dead:?}]"
            )));
        }
        let stone = |mv: PyResult<Bound<PyAny>>| {
            let mv = game.parse(&mv?)?;
            let point = mv.point().filter(|&point| game.0.board().get(point).is_some());
            let name = game.0.size().move_name(mv);
            point.ok_or_else(|| value_error(format!("dead: there is no stone on {name}")))
        };
        Ok(Count::with_dead(&game.0, dead.try_iter()?.map(stone).collect::<PyResult<_>>()?))
    }

    /// The game as SGF, with its players' names and a `result` such as "B+2.5" or "W+R".
    #[pyo3(signature = (*, black = "", white = "", result = None))]
    fn to_sgf(&self, black: &str, white: &str, result: Option<&str>) -> PyResult<String> {
        let unknown = |text| value_error(format!("`{text}` is no result, as B+2.5, W+R or 0 are"));
        let outcome = result.map(|text| Outcome::parse(text).ok_or_else(|| unknown(text)));
        Ok(Tree::of_game(&self.0, ByColor { black, white }, outcome.transpose()?).to_string())
    }

    /// Adds the game to an SGF file, which is made if it is missing. The games in it are kept.
    #[pyo3(signature = (path, *, black = "", white = "", result = None))]
    fn add_to(
        &self,
        path: PathBuf,
        black: &str,
        white: &str,
        result: Option<&str>,
    ) -> PyResult<()> {
        records::append(&path, &self.to_sgf(black, white, result)?)
    }

    /// A copy, with all of the history.
    fn copy(&self) -> Game {
        self.clone()
    }

    fn __getstate__(&self) -> String {
        SavedGame::of(&self.0).to_json()
    }

    fn __setstate__(&mut self, state: &str) -> PyResult<()> {
        self.0 = SavedGame::from_json(state)?.game()?;
        Ok(())
    }

    fn __eq__(&self, other: &Game) -> bool {
        SavedGame::of(&self.0) == SavedGame::of(&other.0)
    }

    fn __str__(&self) -> String {
        self.0.board().to_string()
    }

    fn __repr__(&self) -> String {
        let state =
            if self.is_over() { "over".into() } else { self.to_move().to_owned() + " to move" };
        let (size, rules, turn) = (self.0.size(), self.0.rules(), self.0.turn());
        format!(
            "<Game {size}, {rules}, komi {}, turn {turn}, {state}>\n{}",
            self.komi(),
            self.0.board()
        )
    }

    fn _repr_svg_(&self) -> String {
        kosumi_report::board_svg(&self.0)
    }
}
