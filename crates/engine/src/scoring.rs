//! What `kosumi sgf` says of a record: its description, and its count. Each serialises as the
//! command's JSON, and displays as its text.

use std::fmt;

use kosumi_player::Judgement;
use kosumi_rules::{Color, Count, Game, PointSet, Rules, Size, Status, Tally};
use kosumi_sgf::Record;
use serde::Serialize;

/// What a record says of its game.
#[derive(Clone, Debug, Serialize)]
pub struct RecordSummary {
    /// Its place in its file, from 1.
    #[serde(skip)]
    number: usize,
    #[serde(skip)]
    size: Size,
    width: usize,
    height: usize,
    komi: Option<f64>,
    handicap: usize,
    moves: usize,
    black_stones: usize,
    white_stones: usize,
    captures_by_black: usize,
    captures_by_white: usize,
    black_name: Option<String>,
    white_name: Option<String>,
    recorded_rules: Option<String>,
    recorded_result: Option<String>,
}

impl RecordSummary {
    /// Describes the `record` that has this `number` in its file.
    pub fn new(record: &Record, number: usize) -> RecordSummary {
        RecordSummary {
            number,
            size: record.size(),
            width: record.size().width(),
            height: record.size().height(),
            komi: record.komi,
            handicap: record.handicap,
            moves: record.moves(),
            black_stones: record.board.stones(Color::Black).len(),
            white_stones: record.board.stones(Color::White).len(),
            captures_by_black: record.captures.black,
            captures_by_white: record.captures.white,
            black_name: record.black_name.clone(),
            white_name: record.white_name.clone(),
            recorded_rules: record.rules_name.clone(),
            recorded_result: record.result.clone(),
        }
    }
}

impl fmt::Display for RecordSummary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        // A record's text must not be able to steer the terminal.
        let shown =
            |text: &Option<String>| text.as_deref().unwrap_or("?").replace(char::is_control, " ");
        let RecordSummary { number, size, moves, handicap, .. } = self;
        let komi = self.komi.map_or("?".into(), |komi| komi.to_string());
        writeln!(out, "Game {number}: {size}, {moves} moves, komi {komi}, handicap {handicap}")?;
        for (color, name, stones, captures) in [
            (Color::Black, &self.black_name, self.black_stones, self.captures_by_black),
            (Color::White, &self.white_name, self.white_stones, self.captures_by_white),
        ] {
            let name = shown(name);
            writeln!(
                out,
                "  {color}: {name}; stones on the board: {stones}, captures: {captures}"
            )?;
        }
        let rules = shown(&self.recorded_rules);
        write!(out, "  Recorded rules: {rules}; recorded result: {}", shown(&self.recorded_result))
    }
}

/// A record with its result.
#[derive(Clone, Debug, Serialize)]
pub struct ScoredRecord {
    #[serde(flatten)]
    summary: RecordSummary,
    /// As in the `RE` of a record.
    result: String,
    /// Whether the result rests on moves that were never played.
    estimate: bool,
    rules: Rules,
    dead: Vec<String>,
    seki: Vec<String>,
    black: Sum,
    white: Sum,
    #[serde(skip)]
    count: Count,
    #[serde(skip)]
    diagram: String,
    /// Whether the result is that of the count. It is not for a game that is far from its end.
    #[serde(skip)]
    is_counted: bool,
}

/// The parts of one player's score.
#[derive(Clone, Copy, Debug, Serialize)]
struct Sum {
    territory: usize,
    stones: usize,
    prisoners: usize,
    tax: usize,
    finishing: i32,
    komi: f32,
    bonus: f32,
    total: f32,
}

impl From<Tally> for Sum {
    fn from(tally: Tally) -> Sum {
        let Tally { territory, stones, prisoners, tax, finishing, komi, bonus } = tally;
        let total = tally.total();
        Sum { territory: territory.len(), stones, prisoners, tax, finishing, komi, bonus, total }
    }
}

impl ScoredRecord {
    /// Puts a record's `summary` together with the `judgement` on its `game`.
    pub fn new(summary: RecordSummary, game: &Game, judgement: Judgement) -> ScoredRecord {
        let count = Count::new(game, judgement.verdict);
        let names =
            |points: PointSet| points.iter().map(|point| game.size().point_name(point)).collect();
        ScoredRecord {
            summary,
            result: judgement.outcome.to_string(),
            estimate: judgement.is_estimate,
            rules: game.rules(),
            dead: names(judgement.verdict.dead),
            seki: names(judgement.verdict.seki),
            black: count.tallies.black.into(),
            white: count.tallies.white.into(),
            count,
            diagram: diagram(game, &count),
            is_counted: !judgement.is_estimate || judgement.outcome == count.outcome(),
        }
    }

    /// Whether the result counts for nobody some point that is not even beside a stone of `game`.
    pub fn ignores_open_space(&self, game: &Game) -> bool {
        let board = game.board();
        let held = self.count.tallies.black.territory | self.count.tallies.white.territory;
        !self.estimate && !(board.empty() - held - board.around(board.occupied())).is_empty()
    }
}

impl fmt::Display for ScoredRecord {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{}\n\n{}", self.summary, self.diagram.trim_end())?;
        writeln!(out, "X Black, O White; x o dead; + Black's territory, - White's; . neutral\n")?;
        for color in Color::BOTH.into_iter().filter(|_| self.is_counted) {
            writeln!(out, "{}", self.count.sum_in_words(color))?;
        }
        if !self.seki.is_empty() {
            writeln!(out, "In seki: {}", self.seki.join(" "))?;
        }
        write!(out, "Result under {} rules: {}", self.rules, self.result)?;
        if self.estimate {
            write!(out, " (an estimate: the record stops before the end of the game)")?;
        }
        Ok(())
    }
}

fn diagram(game: &Game, count: &Count) -> String {
    game.board().draw(|point| match game.board().mark(point) {
        stone if count.verdict.status(point) == Status::Dead => stone.to_ascii_lowercase(),
        '.' if count.tallies.black.territory.contains(point) => '+',
        '.' if count.tallies.white.territory.contains(point) => '-',
        mark => mark,
    })
}
