//! `kosumi.Count`.

use kosumi_player::{Judgement, Player, PlayerOptions};
use kosumi_rules::{Color, PointSet, Verdict};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::arguments::color_name;
use crate::errors::value_error;
use crate::game::Game;
use crate::net::Net;
use crate::work::wait_for;

/// How a game came out.
#[pyclass(module = "kosumi", frozen, get_all)]
#[derive(Serialize, Deserialize)]
pub struct Count {
    /// The result as SGF writes it, such as "B+2.5".
    result: String,
    /// "black", "white", or None for a draw or a void game.
    winner: Option<String>,
    /// Black's margin in points, which is negative if White won.
    margin: f32,
    /// Black's points on the board as it stands.
    black: f32,
    /// White's points on the board as it stands, with the komi.
    white: f32,
    /// The points of the dead stones.
    dead: Vec<String>,
    /// The points of the stones in seki.
    seki: Vec<String>,
    /// Whether the result rests on moves that were never played.
    is_estimate: bool,
}

impl Count {
    /// The count of a `game` in which the chains on these points are `dead`.
    pub fn with_dead(game: &kosumi_rules::Game, dead: PointSet) -> Count {
        Count::new(game, Judgement::counted(game, Verdict::with_dead(game.board(), dead)))
    }

    /// What a `net` makes of a `game`. It says the same each time.
    pub fn judged_by(py: Python, net: &Net, Game(game): Game) -> PyResult<Count> {
        wait_for(py, |caller| {
            net.warn_if_unfamiliar(game.size(), game.rules(), caller);
            let mut player = Player::new(&*net.network(caller), PlayerOptions::new(1, 0));
            Ok(Count::new(&game, player.judge(&game, Player::JUDGING)))
        })
    }

    fn new(game: &kosumi_rules::Game, judgement: Judgement) -> Count {
        let Judgement { verdict, outcome, is_estimate } = judgement;
        let tallies = kosumi_rules::Count::new(game, verdict).tallies;
        let names = |points: PointSet| points.iter().map(|at| game.size().point_name(at)).collect();
        Count {
            result: outcome.to_string(),
            winner: outcome.winner().map(|color| color_name(color).into()),
            margin: outcome.margin(Color::Black).unwrap_or(0.0),
            black: tallies.black.total(),
            white: tallies.white.total(),
            dead: names(verdict.dead),
            seki: names(verdict.seki),
            is_estimate,
        }
    }
}

#[pymethods]
impl Count {
    /// Makes a count again from what `__getnewargs__` gave a pickle.
    #[new]
    fn unpickle(json: &str) -> PyResult<Count> {
        serde_json::from_str(json).map_err(value_error)
    }

    fn __getnewargs__(&self) -> (String,) {
        (json!(self).to_string(),)
    }

    fn __repr__(&self) -> String {
        let estimated = if self.is_estimate { ", estimated" } else { "" };
        format!("<Count {}{estimated}>", self.result)
    }
}
