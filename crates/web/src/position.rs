//! A position as the page draws it, and moves that a person makes in it.

use std::collections::BTreeMap;

use kosumi_engine::{Sitting, commentary};
use kosumi_rules::{ByColor, Game, IllegalMove, Komi, Move, Point, PointSet, Setup};
use kosumi_sgf::Tree;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::App;
use crate::nodes::{self, Line, Node, Played};
use crate::refusal::Refusal;

#[derive(Deserialize)]
pub(crate) struct NewGame {
    size: String,
    rules: String,
    komi: Option<f64>,
    handicap: usize,
    /// Black's name and White's.
    names: [String; 2],
}

/// The root of a new game's record.
pub(crate) fn new_game(_: &App, asked: NewGame) -> Result<Value, Refusal> {
    let setup = Setup::new(asked.size.parse()?, asked.rules.parse()?);
    let komi = asked.komi.map(Komi::new).transpose()?.or(Sitting::komi_for(asked.handicap));
    let setup = setup.with_komi(komi.unwrap_or(setup.komi)).with_fixed_handicap(asked.handicap)?;
    let [black, white] = &asked.names;
    let tree = Tree::of_game(&Game::new(setup), ByColor { black, white }, None);
    Ok(json!(Node::of(&tree.nodes()[0], setup.board.size())))
}

#[derive(Deserialize)]
pub(crate) struct PositionRequest {
    line: Line,
    /// The node that follows it in its record, if any.
    next: Option<Node>,
    /// The index of a move to add to the line.
    play: Option<usize>,
    /// The colour of the person who is told of the last move, in a game against a net.
    human: Option<String>,
}

/// The position at the end of a line, and the node of any move that was added to it.
pub(crate) fn position(_: &App, asked: PositionRequest) -> Result<Value, Refusal> {
    let mut game = asked.line.game_before(asked.next.as_ref())?;
    let mut node = None;
    if let Some(index) = asked.play {
        let mv = game.size().move_at(index).ok_or(IllegalMove::OffBoard)?;
        game.play(mv).map_err(|cause| Refusal::because(commentary::why_not(cause)))?;
        node = Some(Node::of_last_move(&game));
    }
    let human = asked.human.as_deref().map(nodes::color).transpose()?;
    let words = human.map(|human| commentary::last_move(&game, human));
    Ok(json!({"node": node, "position": describe(&game), "words": words}))
}

#[derive(Deserialize)]
pub(crate) struct SetupRequest {
    line: Line,
    point: usize,
    /// The colour of the stone, or none to clear the point.
    stone: Option<String>,
}

/// A node that sets up one point, and leaves the turn as it is.
pub(crate) fn set_up(_: &App, asked: SetupRequest) -> Result<Value, Refusal> {
    let game = asked.line.game()?;
    let size = game.size();
    let point = size.move_at(asked.point).and_then(Move::point).ok_or(IllegalMove::OffBoard)?;
    let mut node = kosumi_sgf::Node::default();
    node.add_setup(point, asked.stone.as_deref().map(nodes::color).transpose()?, size);
    node.add("PL", game.to_move().letter());
    Ok(json!({"node": Node::of(&node, size)}))
}

fn describe(game: &Game) -> Value {
    let size = game.size();
    let (board, ko) = game.position_before(0);
    let why_not = |point: Point| Some((point.index(), game.check(Move::Play(point)).err()?));
    let illegal = (board.empty() - game.legal_points()).iter().filter_map(why_not);
    let illegal: BTreeMap<_, _> =
        illegal.map(|(index, cause)| (index, commentary::why_not(cause))).collect();
    json!({
        "width": size.width(),
        "stones": size.points().map(|point| board.mark(point)).collect::<String>(),
        "toMove": game.to_move().letter(),
        "last": game.moves().next_back().map(|played| Played::new(played, size)),
        "illegal": illegal,
        "ataris": indices(board.liberties().one),
        "ko": ko.map(Point::index),
        "prisoners": {"B": game.prisoners().black, "W": game.prisoners().white},
        "isOver": game.ending().is_some(),
        "rules": game.rules().to_string(),
        "komi": game.setup().komi.points(),
    })
}

pub(crate) fn indices(points: PointSet) -> Vec<usize> {
    points.iter().map(Point::index).collect()
}
