//! People's games as rows, with the move played for the policy's target.

use kosumi_net::{Encoder, Query, Value};
use kosumi_replay::{Episode, Row};
use kosumi_rules::{Color, KomiError, Move, Outcome, Rules};
use kosumi_sgf::Record;

/// This is over twice the longest game that people have played.
const MAX_MOVES: usize = 1000;
/// One game needs less of an encoder's memory than a search does.
const REMEMBERED_POSITIONS: usize = 512;
const KOMI_WAS_CHECKED: &str = "an example's komi is sound";

/// Why a record cannot be learned from.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Unusable {
    #[error("it has no moves")]
    NoMoves,
    #[error("it is past the limit of {MAX_MOVES} moves")]
    TooLong,
    #[error(transparent)]
    Komi(#[from] KomiError),
}

/// A record that can be learned from.
#[derive(Debug)]
pub struct Example {
    pub(crate) record: Box<Record>,
    /// This is the same for every copy of a game, so that none is both trained on and held out.
    pub(crate) id: u64,
}

impl Example {
    pub(crate) fn new(record: Record) -> Result<Example, Unusable> {
        record.game(0, Rules::JAPANESE)?;
        match record.moves() {
            0 => Err(Unusable::NoMoves),
            1..=MAX_MOVES => Ok(Example { id: id_of(&record), record: Box::new(record) }),
            _ => Err(Unusable::TooLong),
        }
    }

    pub(crate) fn outcome(&self) -> Option<Outcome> {
        decided_outcome(&self.record)
    }

    /// What may differ between two games with the same moves, in a form that can be sorted.
    pub(crate) fn terms(&self) -> impl Ord {
        let record = &self.record;
        let result = record.outcome().map(|known| known.to_string()).or(record.result.clone());
        (record.komi.map(f64::to_bits), record.rules().map(|rules| rules.to_string()), result)
    }

    pub(crate) fn episode(&self) -> Episode {
        let rules = self.record.rules().unwrap_or(Rules::JAPANESE);
        let mut encoder = Encoder::remembering(REMEMBERED_POSITIONS);
        let mut rows = Vec::with_capacity(self.record.moves());
        let played_through = self.record.play_through(rules, |game, played| {
            let features = encoder.encode(game, &Query::new(game));
            rows.push(Row::new(game, features, &[(played, 1.0)], Value::default(), played));
        });
        played_through.expect(KOMI_WAS_CHECKED);
        let start = self.record.game(0, rules).expect(KOMI_WAS_CHECKED);
        Episode::recorded(self.id, &start, self.outcome(), rows)
    }
}

/// A checksum of the moves beside one of the last position.
fn id_of(record: &Record) -> u64 {
    fn checksum(indices: impl Iterator<Item = usize>) -> u64 {
        let bytes: Vec<u8> = indices.flat_map(|index| (index as u16).to_le_bytes()).collect();
        crc32c::crc32c(&bytes).into()
    }
    let moves = record.line().iter().map(|&(_, mv)| mv);
    let stones = Color::BOTH.into_iter().flat_map(|color| record.board.stones(color).iter());
    let index = |mv| record.size().move_index(mv);
    checksum(moves.map(index)) << 32 | checksum(stones.map(Move::Play).map(index))
}

/// A win on time or by forfeit says nothing of the board, and `Void` is also written for games that
/// were broken off, so neither is one.
pub(crate) fn decided_outcome(record: &Record) -> Option<Outcome> {
    let by_unknown_margin = || {
        let winner = Color::parse(record.result.as_deref()?.trim().strip_suffix('+')?)?;
        Some(Outcome::Resignation { winner })
    };
    record.outcome().or_else(by_unknown_margin).filter(|&known| known != Outcome::NoResult)
}
