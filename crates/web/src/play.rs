//! A game against a net: its moves, its hints, and the result.

use kosumi_engine::commentary::{self, NextGame};
use kosumi_engine::{EngineOptions, Sitting};
use kosumi_player::{Action, Judgement, Level};
use kosumi_rules::{ByColor, Color, Count, Game, Move, Outcome, Point, PointSet, Verdict};
use kosumi_sgf::Tree;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::{App, NetChoice};
use crate::nodes::{self, Line, Node, Played};
use crate::position::indices;
use crate::refusal::Refusal;
use crate::routes::Replies;

/// A game in progress.
#[derive(Deserialize)]
pub(crate) struct Table {
    /// The page's own number for the game.
    id: u64,
    line: Line,
    net: NetChoice,
    human: String,
    level: usize,
}

impl Table {
    fn level(&self) -> Result<Level, Refusal> {
        let level = self.level.to_string().parse();
        level.map_err(|cause| Refusal::because(format_args!("the level: {cause}")))
    }

    /// Has the net `act` in this game, and sends what that returns with any warnings.
    fn consult(
        &self,
        app: &App,
        replies: &Replies,
        act: impl FnOnce(&mut Sitting) -> Result<Value, Refusal>,
    ) -> Result<(), Refusal> {
        let game = self.line.game()?;
        let net = app.net(&self.net)?;
        let (human, level) = (nodes::color(&self.human)?, self.level()?);
        let key = (self.id, net.source.clone());
        let mut sitting = app.sittings.take(&key).unwrap_or_else(|| {
            let mut options = EngineOptions::new(*game.setup());
            options.trained_on = net.trained_on.clone();
            options.seed = rand::random();
            Sitting::new(app.player(&net, Level::TOP.limit()), options, human, level)
        });
        sitting.level = level;
        sitting.follow(game);
        let mut reply = act(&mut sitting)?;
        reply["warnings"] = json!(sitting.warnings());
        // A search that was cut short must not count towards resigning.
        if !replies.are_unwanted() {
            app.sittings.put(key, sitting);
        }
        replies.send(reply);
        Ok(())
    }
}

/// The node of the net's move, or none if it resigns.
pub(crate) fn own_turn(app: &App, table: Table, replies: &Replies) -> Result<(), Refusal> {
    table.consult(app, replies, |sitting| {
        if sitting.game.ending().is_some() {
            return Err(Refusal::because("the game is over"));
        }
        let has_moved = sitting.own_turn(|| replies.are_unwanted()) != Action::Resign;
        Ok(json!({"node": has_moved.then(|| Node::of_last_move(&sitting.game))}))
    })
}

pub(crate) fn hint(app: &App, table: Table, replies: &Replies) -> Result<(), Refusal> {
    table.consult(app, replies, |sitting| {
        let mv = sitting.hint(|| replies.are_unwanted());
        Ok(json!({"hint": Played::new((sitting.game.to_move(), mv), sitting.game.size())}))
    })
}

/// The stones that the net takes for dead.
pub(crate) fn judge(app: &App, table: Table, replies: &Replies) -> Result<(), Refusal> {
    table.consult(app, replies, |sitting| Ok(json!({"dead": indices(sitting.dead_stones())})))
}

#[derive(Deserialize)]
pub(crate) struct ResultRequest {
    #[serde(flatten)]
    table: Table,
    /// The colour that has resigned, unless the game is counted.
    resigned: Option<String>,
    dead: Vec<usize>,
    /// A stone whose chain is to change between dead and alive.
    disputed: Option<usize>,
}

/// How the game came out, its record, and the terms for a closer one.
pub(crate) fn result(_: &App, asked: ResultRequest) -> Result<Value, Refusal> {
    let (record, rules) = asked.table.line.record()?;
    let game = record.game(usize::MAX, rules)?;
    let human = nodes::color(&asked.table.human)?;
    let names = ByColor { black: &record.black_name, white: &record.white_name };
    let names = names.map(|name| name.as_deref().unwrap_or_default());

    let (outcome, count) = match &asked.resigned {
        Some(loser) => (Outcome::Resignation { winner: !nodes::color(loser)? }, None),
        None => {
            let verdict = Verdict::with_dead(game.board(), dead_stones(&game, &asked));
            let outcome = Judgement::counted(&game, verdict).outcome;
            (outcome, (outcome != Outcome::NoResult).then(|| Count::new(&game, verdict)))
        }
    };
    let tree = match &count {
        Some(count) => Tree::of_counted_game(&game, names, count),
        None => Tree::of_game(&game, names, Some(outcome)),
    };
    let next = commentary::next_game(&game, outcome, human, asked.table.level()?);
    Ok(json!({
        "result": outcome.to_string(),
        "words": commentary::verdict(outcome, human),
        "count": count.map(|count| describe_count(&game, &count)),
        "next": next.map(describe_next),
        "sgf": tree.to_string(),
    }))
}

fn dead_stones(game: &Game, asked: &ResultRequest) -> PointSet {
    let point = |index: &usize| game.size().move_at(*index).and_then(Move::point);
    let dead = asked.dead.iter().filter_map(point).collect();
    let disputed = asked.disputed.as_ref().and_then(point);
    disputed.and_then(|point| Sitting::disputed(game, dead, point)).unwrap_or(dead)
}

fn describe_count(game: &Game, count: &Count) -> Value {
    let owner = |point: Point| {
        let holds = |color: Color| i8::from(count.tallies[color].territory.contains(point));
        holds(Color::Black) - holds(Color::White)
    };
    json!({
        "dead": indices(count.verdict.dead),
        "owners": Vec::from_iter(game.size().points().map(owner)),
        "sums": Color::BOTH.map(|color| count.sum_in_words(color)),
        "canDispute": game.rules().removes_dead_stones(),
    })
}

fn describe_next(NextGame { level, handicap, human }: NextGame) -> Value {
    json!({"level": level, "handicap": handicap, "human": human.letter()})
}
