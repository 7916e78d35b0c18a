//! `kosumi.Record`, and reading and writing records.

use std::cell::RefCell;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use kosumi_data::{Observer, for_each_record};
use kosumi_rules::Rules;
use kosumi_runs::Output;
use pyo3::prelude::*;

use crate::arguments::{self, whole};
use crate::errors::{exception, file_error, value_error, warn};
use crate::game::Game;
use crate::work::wait_for;

/// The main line of a game record, and what it says of the game. What it leaves out is None.
#[pyclass(module = "kosumi", frozen)]
pub struct Record(kosumi_sgf::Record);

#[pymethods]
impl Record {
    /// The first record in some SGF text.
    #[new]
    fn new(py: Python, sgf: &str) -> PyResult<Record> {
        Ok(parse_records(py, sgf)?.swap_remove(0))
    }

    fn __getnewargs__(&self) -> (String,) {
        let mut tree = self.0.to_bare_tree();
        let (black_rank, white_rank) = self.ranks();
        let texts = [self.black(), self.white(), black_rank, white_rank, self.date()];
        for (name, text) in ["PB", "PW", "BR", "WR", "DT"].into_iter().zip(texts) {
            tree.node_mut(0).add(name, text.unwrap_or_default());
        }
        (tree.to_string(),)
    }

    /// Black's name.
    #[getter]
    fn black(&self) -> Option<&str> {
        self.0.black_name.as_deref()
    }

    /// White's name.
    #[getter]
    fn white(&self) -> Option<&str> {
        self.0.white_name.as_deref()
    }

    /// Black's rank and White's, as the record writes them.
    #[getter]
    fn ranks(&self) -> (Option<&str>, Option<&str>) {
        (self.0.ranks.black.as_deref(), self.0.ranks.white.as_deref())
    }

    /// The result, as the record writes it.
    #[getter]
    fn result(&self) -> Option<&str> {
        self.0.result.as_deref()
    }

    /// The date, as the record writes it.
    #[getter]
    fn date(&self) -> Option<&str> {
        self.0.date.as_deref()
    }

    /// The board's width and height.
    #[getter]
    fn size(&self) -> (usize, usize) {
        (self.0.size().width(), self.0.size().height())
    }

    /// The number of moves, passes included.
    #[getter]
    fn turns(&self) -> usize {
        self.0.moves()
    }

    /// The game after `turn` moves, or after all of them.
    ///
    /// The `rules` are by default the record's, or else Japanese. A missing komi is 0.
    #[pyo3(signature = (turn = None, *, rules = None))]
    fn game(&self, py: Python, turn: Option<i64>, rules: Option<&str>) -> PyResult<Game> {
        let last = self.0.moves();
        let turn = turn.map_or(Ok(last), |turn| whole("turn", turn, 0..=last))?;
        let rules = rules.map(arguments::rules).transpose()?.or(self.0.rules());
        if let (None, Some(name)) = (rules, &self.0.rules_name) {
            warn(py, &format!("the rules {name:?} are unknown, so Japanese rules stand in"))?;
        }
        self.0.game(turn, rules.unwrap_or(Rules::JAPANESE)).map(Game).map_err(value_error)
    }

    fn __repr__(&self) -> String {
        let [black, white, result] =
            [self.black(), self.white(), self.result()].map(|text| text.unwrap_or("?"));
        format!("<Record {}, {black} against {white}, {result}>", self.0.size())
    }
}

/// The records in a file, an archive or a folder, in SGF or in a server's format.
///
/// A damaged game is left out with a warning, unless nothing else is there.
#[pyfunction]
pub fn read_records(py: Python, path: PathBuf) -> PyResult<Vec<Record>> {
    wait_for(py, |caller| {
        let mut records = Vec::new();
        let notices = RefCell::new(Vec::new());
        let observer = Observer {
            notice: &|text| notices.borrow_mut().push(text.to_owned()),
            is_cancelled: &|| caller.is_cancelled(),
        };
        let read = for_each_record(&path, observer, |_, record| {
            records.push(Record(record));
            Ok(())
        });
        read.map_err(exception)?;
        let notices = notices.into_inner();
        if records.is_empty() {
            let no_records = format!("{}: it holds no records", path.display());
            return Err(file_error(notices.first().unwrap_or(&no_records)));
        }
        notices.iter().for_each(|text| caller.warn(text));
        Ok(records)
    })
}

/// The records in some SGF text.
#[pyfunction]
pub fn parse_records(py: Python, sgf: &str) -> PyResult<Vec<Record>> {
    let records = py.detach(|| kosumi_sgf::read(sgf.as_bytes())).map_err(value_error)?;
    Ok(records.into_iter().map(Record).collect())
}

/// Adds the `sgf` of a game to the collection in a `file`.
pub fn append(file: &Path, sgf: &str) -> PyResult<()> {
    Output::Records.check(file, &[]).map_err(exception)?;
    let opened = File::options().create(true).append(true).open(file);
    let written = opened.and_then(|mut opened| opened.write_all(sgf.as_bytes()));
    written.map_err(|cause| file_error(format!("{}: {cause}", file.display())))
}
