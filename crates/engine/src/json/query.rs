//! A query's fields, checked.

use std::time::Duration;

use kosumi_player::{Limit, Request};
use kosumi_rules::{Board, Color, Game, IllegalMove, Komi, Move, Rules, Setup, Size};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Perspective;
use crate::figures;

const MAX_MOVES: usize = 5000;

/// A field, and what is wrong with it.
pub(super) type Fault = (String, String);

pub(super) struct Query {
    pub id: String,
    setup: Setup,
    moves: Vec<(Color, Move)>,
    pub turns: Vec<usize>,
    pub priority: i64,
    pub limit: Limit,
    pub interval: Option<Duration>,
    pub perspective: Perspective,
    barred: Vec<(Color, Move)>,
    pub ownership: bool,
    pub moves_ownership: bool,
    pub policy: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Settings {
    max_visits: Option<u64>,
    max_time: Option<f64>,
    report_analysis_winrates_as: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Restriction {
    player: String,
    moves: Vec<String>,
    until_depth: u32,
}

/// The fields of a message that have not been read yet.
pub(super) struct Fields(pub Map<String, Value>);

impl Fields {
    /// Reads a field, if it is there, and `check`s it.
    pub fn checked<T: DeserializeOwned, U>(
        &mut self,
        name: &str,
        check: impl FnOnce(T) -> Result<U, String>,
    ) -> Result<Option<U>, Fault> {
        let read =
            |value| serde_json::from_value(with_integers(value)).map_err(|error| error.to_string());
        let value = self.0.remove(name).filter(|value| !value.is_null());
        value
            .map(|value| read(value).and_then(check))
            .transpose()
            .map_err(|cause| (name.into(), cause))
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Fault> {
        self.checked(name, Ok)
    }

    pub fn required<T: DeserializeOwned, U>(
        &mut self,
        name: &str,
        check: impl FnOnce(T) -> Result<U, String>,
    ) -> Result<U, Fault> {
        self.checked(name, check)?.ok_or_else(|| (name.into(), "the field is missing".into()))
    }
}

impl Query {
    /// Takes the `fields` that it knows. What they leave open is as `limit` and `perspective` say.
    pub fn read(
        id: String,
        fields: &mut Fields,
        mut limit: Limit,
        perspective: Perspective,
    ) -> Result<Query, Fault> {
        let mut setup = read_setup(fields)?;
        let size = setup.board.size();
        let moves = fields.required("moves", |pairs| read_moves(pairs, size))?;
        let first = fields.checked("initialPlayer", |name: String| read_color(&name))?;
        setup.to_move = moves.first().map(|&(color, _)| color).or(first).unwrap_or(setup.to_move);
        let turns = fields.checked("analyzeTurns", |turns: Vec<usize>| {
            match turns.iter().find(|&&turn| turn > moves.len()) {
                _ if turns.is_empty() => Err("the list is empty".into()),
                Some(turn) => Err(format!("turn {turn} is past the {} moves", moves.len())),
                None => Ok(turns),
            }
        })?;

        let (settings, visits): (Settings, _) = (
            fields.optional("overrideSettings")?.unwrap_or_default(),
            fields.optional("maxVisits")?,
        );
        let wrong = |cause| ("overrideSettings".to_owned(), cause);
        if let Some(visits) = settings.max_visits.or(visits) {
            limit.visits = u32::try_from(visits).unwrap_or(u32::MAX);
        }
        if limit.visits == 0 {
            return Err(("maxVisits".into(), "it must be at least 1".into()));
        }
        limit.time = settings.max_time.map(seconds).transpose().map_err(wrong)?.or(limit.time);
        let side = settings.report_analysis_winrates_as.map(|name| name.parse()).transpose();

        let mut barred = Vec::new();
        for (name, allows) in [("avoidMoves", false), ("allowMoves", true)] {
            barred.extend(
                fields.checked(name, |list| read_barred(list, size, allows))?.unwrap_or_default(),
            );
        }
        let query = Query {
            id,
            setup,
            turns: turns.unwrap_or(vec![moves.len()]),
            moves,
            priority: fields.optional("priority")?.unwrap_or(0),
            limit,
            interval: fields.checked("reportDuringSearchEvery", seconds)?,
            perspective: side.map_err(wrong)?.unwrap_or(perspective),
            barred,
            ownership: fields.optional("includeOwnership")?.unwrap_or(false),
            moves_ownership: fields.optional("includeMovesOwnership")?.unwrap_or(false),
            policy: fields.optional("includePolicy")?.unwrap_or(false),
        };
        query.game(usize::MAX).map_err(|cause| ("moves".into(), cause))?;
        Ok(query)
    }

    /// The game after `turn` moves. A ko that was retaken too soon stands, as in a record.
    pub fn game(&self, turn: usize) -> Result<Game, String> {
        let mut game = Game::new(self.setup);
        for (number, &(color, mv)) in self.moves.iter().enumerate() {
            game.give_turn(color);
            if number == turn {
                break;
            }
            if let Err(cause @ (IllegalMove::Occupied | IllegalMove::Suicide)) = game.check(mv) {
                return Err(format!(
                    "Illegal move {number}: {} ({cause})",
                    game.size().move_name(mv)
                ));
            }
            game.play_unchecked(mv);
        }
        Ok(game)
    }

    pub fn request(&self, mover: Color) -> Request {
        let mut request = Request::new(self.limit);
        request
            .barred
            .extend(self.barred.iter().filter(|barred| barred.0 == mover).map(|barred| barred.1));
        request.detailed = true;
        request
    }
}

/// Many languages write a count as `100.0`.
fn with_integers(value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(with_integers).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, value)| (name, with_integers(value))).collect()
        }
        _ => value
            .as_f64()
            .filter(|number| number.fract() == 0.0)
            .map_or(value, |whole| (whole as i64).into()),
    }
}

fn read_setup(fields: &mut Fields) -> Result<Setup, Fault> {
    let size = |width, height| Size::new(width, height).map_err(|error| error.to_string());
    let width = fields.required("boardXSize", |width| size(width, 2))?.width();
    let size = fields.required("boardYSize", |height| size(width, height))?;
    let rules: Rules = fields.required("rules", Ok)?;
    let bonus = fields.checked("whiteHandicapBonus", |bonus: String| {
        rules.with_fields([("whiteHandicapBonus", &*bonus)]).map_err(|error| error.to_string())
    })?;
    let board = fields.checked("initialStones", |pairs| {
        let mut board = Board::new(size);
        for (color, mv) in read_moves(pairs, size)? {
            board.set(mv.point().ok_or("a stone cannot be a pass")?, Some(color));
        }
        match board.chains().any(|(_, chain)| board.liberties_of(chain).is_empty()) {
            true => Err("some of the stones have no liberty".into()),
            false => Ok(board),
        }
    })?;
    let mut setup =
        Setup::from_board(board.unwrap_or(Board::new(size)), Color::Black, bonus.unwrap_or(rules));
    let komi = fields.checked("komi", |komi| Komi::new(komi).map_err(|error| error.to_string()))?;
    setup.to_move = if setup.handicap > 0 { Color::White } else { Color::Black };
    setup.cleanup_phases = false;
    Ok(setup.with_komi(komi.unwrap_or(setup.komi)))
}

fn read_color(name: &str) -> Result<Color, String> {
    Color::parse(name).ok_or_else(|| format!("`{name}` is not a colour"))
}

fn read_move(name: &str, size: Size) -> Result<Move, String> {
    size.parse_move(name).map_err(|error| error.to_string())
}

fn read_moves(pairs: Vec<(String, String)>, size: Size) -> Result<Vec<(Color, Move)>, String> {
    if pairs.len() > MAX_MOVES {
        return Err(format!("it may hold at most {MAX_MOVES} moves"));
    }
    pairs.iter().map(|(color, mv)| Ok((read_color(color)?, read_move(mv, size)?))).collect()
}

fn read_barred(
    list: Vec<Restriction>,
    size: Size,
    allows: bool,
) -> Result<Vec<(Color, Move)>, String> {
    let mut barred = Vec::new();
    for color in Color::BOTH {
        let mut named: Option<Vec<Move>> = None;
        for Restriction { player, moves, until_depth } in &list {
            if read_color(player)? == color && *until_depth > 0 {
                let moves = moves.iter().map(|name| read_move(name, size));
                named.get_or_insert_default().extend(moves.collect::<Result<Vec<_>, _>>()?);
            }
        }
        barred.extend(
            named
                .iter()
                .flat_map(|named| figures::barred(size, named, allows))
                .map(|mv| (color, mv)),
        );
    }
    Ok(barred)
}

/// Programs write a huge number for no limit, so anything past a year is a year.
fn seconds(seconds: f64) -> Result<Duration, String> {
    Duration::try_from_secs_f64(seconds.min(3e7)).map_err(|_| "a time cannot be negative".into())
}
