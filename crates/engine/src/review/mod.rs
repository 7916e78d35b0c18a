//! A review of a game: what each move cost, and what would have been better.

mod annotate;
mod words;

use kosumi_net::Network;
use kosumi_player::{Abandon, Limit, Searched, search_each};
use kosumi_rules::{ByColor, Color, Game, KomiError, Move, Rules, Size};
use kosumi_sgf::Record;
use serde::Serialize;

/// This is over twice the longest game that people have played.
const MAX_MOVES: usize = 1000;
/// So many positions for each thread are searched between two reports of progress.
const POSITIONS_PER_THREAD: usize = 8;
/// A move is a mistake if it loses this many points. Smaller losses are within the net's own error.
const MISTAKE_POINTS: f64 = 2.0;
const WORST_MOVES: usize = 5;
const LINE_MOVES: usize = 8;

/// Why a game has no review.
#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    /// It has too many moves.
    #[error("it is past the limit of {MAX_MOVES} moves")]
    TooLong,
    /// Its komi is impossible.
    #[error(transparent)]
    Komi(#[from] KomiError),
    /// The review was no longer wanted.
    #[error("the review was stopped")]
    Abandoned,
}

/// How games are reviewed.
#[derive(Clone, Copy)]
pub struct Reviewer<'a> {
    /// The net that judges.
    pub network: &'a dyn Network,
    /// The search of each position.
    pub limit: Limit,
    /// The number of threads that search.
    pub threads: usize,
    /// The same seed gives the same review.
    pub seed: u64,
    /// Says whether the review is no longer wanted.
    pub abandon: Abandon<'a>,
}

/// The review of a record's main line. It serialises to an entry of `kosumi review --json`.
#[derive(Clone, Debug, Serialize)]
pub struct Review {
    /// The board.
    pub size: Size,
    /// The rules that it was judged by.
    pub rules: Rules,
    /// The komi that it was judged with.
    pub komi: f32,
    /// The result, as the record writes it.
    pub result: Option<String>,
    /// How Black played.
    pub black: Performance,
    /// How White played.
    pub white: Performance,
    /// The outlook before the first move.
    pub start: Outlook,
    /// Every move.
    pub moves: Vec<ReviewedMove>,
}

/// How one player did.
#[derive(Clone, Debug, Serialize)]
pub struct Performance {
    /// The name that the record gives.
    pub name: Option<String>,
    /// The mean of the points lost, unless the player made no move.
    pub mean_loss: Option<f64>,
    /// The numbers of the worst mistakes, the worst first.
    pub worst: Vec<usize>,
}

/// How a position stands for Black.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Outlook {
    /// The chance of winning, from 0 to 1.
    pub black_win_rate: f64,
    /// The lead in points.
    pub black_lead: f64,
}

/// One move of a review.
#[derive(Clone, Debug, Serialize)]
pub struct ReviewedMove {
    /// Its number, from 1.
    pub number: usize,
    /// The letter of its player.
    pub color: char,
    /// Its name.
    #[serde(rename = "move")]
    pub name: String,
    /// The name of the move that the net would have played.
    pub best: String,
    /// How far its player's lead fell. That is never below 0, and is 0 for the net's own move.
    pub points_lost: f64,
    /// Whether it lost enough to be sure of.
    pub is_mistake: bool,
    /// The names of the moves that the net expected, starting with its own.
    pub line: Vec<String>,
    /// The outlook after it.
    #[serde(flatten)]
    pub outlook: Outlook,
    /// Its player.
    #[serde(skip)]
    pub mover: Color,
    /// The moves of its `line`.
    #[serde(skip)]
    pub better: Vec<Move>,
}

/// What a review keeps of one search.
struct Reading {
    outlook: Outlook,
    /// The net's move, and what is expected to follow it.
    line: Vec<Move>,
}

impl Reading {
    fn of(game: &Game, Searched { mv, analysis }: Searched) -> Reading {
        let mut candidates = analysis.moves.iter().map(|variation| &variation.candidate);
        // The position's own value is a mean that the poor moves which were tried drag down.
        let value = candidates.clone().next().map_or(analysis.value, |best| best.value);
        let for_black = if game.to_move() == Color::Black { value } else { -value };
        let chosen = candidates.find(|candidate| candidate.mv == mv);
        let mut line = chosen.map_or(vec![mv], |chosen| chosen.line.clone());
        line.truncate(LINE_MOVES);
        let outlook = Outlook {
            black_win_rate: rounded(for_black.win_rate().into(), 3),
            black_lead: rounded(for_black.lead.into(), 2),
        };
        Reading { outlook, line }
    }
}

impl Reviewer<'_> {
    /// Reviews the main line of a `record` under these `rules`. `advance` hears of each number of
    /// positions that it has got through, of which there is one more than there are moves.
    pub fn review(
        &self,
        record: &Record,
        rules: Rules,
        mut advance: impl FnMut(usize),
    ) -> Result<Review, ReviewError> {
        if record.moves() > MAX_MOVES {
            return Err(ReviewError::TooLong);
        }
        let turns: Vec<usize> = (0..=record.moves()).collect();
        let mut readings = Vec::new();
        for turns in turns.chunks(POSITIONS_PER_THREAD * self.threads) {
            let games = turns.iter().map(|&turn| record.game(turn, rules));
            readings.extend(self.read(&games.collect::<Result<Vec<_>, _>>()?)?);
            advance(turns.len());
        }

        let mut outlooks: Vec<_> = readings.iter().map(|reading| reading.outlook).collect();
        // Stones that are set up after a move are not that move's doing.
        for turn in record.edited_turns().filter(|&turn| turn > 0) {
            let mut game = record.game(turn - 1, rules)?;
            game.play_unchecked(record.line()[turn - 1].1);
            outlooks[turn] = self.read(&[game])?[0].outlook;
        }

        let size = record.size();
        let judge = |(index, &played): (usize, _)| {
            judged(index + 1, played, &readings[index], outlooks[index + 1], size)
        };
        let moves: Vec<_> = record.line().iter().enumerate().map(judge).collect();
        let names = ByColor { black: &record.black_name, white: &record.white_name };
        let ByColor { black, white } =
            ByColor::from_fn(|color| performance(names[color].clone(), color, &moves));
        Ok(Review {
            size,
            rules,
            komi: record.game(0, rules)?.setup().komi.points(),
            result: record.result.clone(),
            black,
            white,
            start: readings[0].outlook,
            moves,
        })
    }

    fn read(&self, games: &[Game]) -> Result<Vec<Reading>, ReviewError> {
        let Reviewer { network, limit, threads, seed, abandon } = *self;
        let found = search_each(network, games, limit, threads, seed, abandon);
        let found = found.ok_or(ReviewError::Abandoned)?;
        Ok(games.iter().zip(found).map(|(game, found)| Reading::of(game, found)).collect())
    }
}

/// The move with this `number`, by the reading `before` it and the outlook `after` it.
fn judged(
    number: usize,
    (mover, mv): (Color, Move),
    before: &Reading,
    after: Outlook,
    size: Size,
) -> ReviewedMove {
    let best = before.line[0];
    let blacks_gain = after.black_lead - before.outlook.black_lead;
    let fall = if mover == Color::Black { -blacks_gain } else { blacks_gain };
    let points_lost = if mv == best || fall <= 0.0 { 0.0 } else { rounded(fall, 2) };
    ReviewedMove {
        number,
        color: mover.letter(),
        name: size.move_name(mv),
        best: size.move_name(best),
        points_lost,
        is_mistake: points_lost >= MISTAKE_POINTS,
        line: before.line.iter().map(|&mv| size.move_name(mv)).collect(),
        outlook: after,
        mover,
        better: before.line.clone(),
    }
}

fn performance(name: Option<String>, color: Color, moves: &[ReviewedMove]) -> Performance {
    let mut own: Vec<_> = moves.iter().filter(|reviewed| reviewed.mover == color).collect();
    let total: f64 = own.iter().map(|reviewed| reviewed.points_lost).sum();
    let mean_loss = (!own.is_empty()).then(|| rounded(total / own.len() as f64, 2));
    own.retain(|reviewed| reviewed.is_mistake);
    own.sort_by(|first, second| second.points_lost.total_cmp(&first.points_lost));
    let worst = own.iter().take(WORST_MOVES).map(|reviewed| reviewed.number).collect();
    Performance { name, mean_loss, worst }
}

fn rounded(number: f64, decimals: i32) -> f64 {
    let scale = 10_f64.powi(decimals);
    (number * scale).round() / scale
}
