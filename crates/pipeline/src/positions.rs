//! Chosen positions, read from records.

use std::path::Path;

use kosumi_data::{Observer, for_each_record};
use kosumi_player::Positions;
use kosumi_rules::{Game, KomiError, Setup};
use kosumi_runs::FileError;
use kosumi_sgf::Record;

use crate::error::Error;

const MAX_POSITIONS: usize = 10_000;

/// Why a record has no position to play on from.
#[derive(Debug, thiserror::Error)]
enum Unplayable {
    #[error("it has been counted, so choose an earlier move")]
    Counted,
    #[error("it is over, so choose an earlier move")]
    Over,
    #[error(transparent)]
    Komi(#[from] KomiError),
}

/// A position from each game in the file, archive or folder at `place`: the last of its main
/// line, or that after so many `moves`. It is played under the rules of `setup`, and with its komi
/// if the record is of an even game and has none. `notice` hears of each game that is left out.
pub fn load_positions(
    place: &Path,
    moves: Option<usize>,
    setup: &Setup,
    notice: &dyn Fn(&str),
) -> Result<Positions, Error> {
    let mut games = Vec::new();
    for_each_record(place, Observer { notice, ..Observer::NOBODY }, |name, record| {
        match position(&record, moves, setup) {
            Ok(_) if games.len() == MAX_POSITIONS => {
                let cause = format!("it is past the limit of {MAX_POSITIONS} positions");
                return Err(FileError::invalid(place, cause));
            }
            Ok(game) => games.push(game),
            Err(cause) => notice(&format!("{name}: {cause}; it is left out")),
        }
        Ok(())
    })?;
    match games.is_empty() {
        true => Err(Error::file(place, "it holds no SGF position to play on from")),
        false => Ok(Positions::new(games)),
    }
}

fn position(record: &Record, moves: Option<usize>, setup: &Setup) -> Result<Game, Unplayable> {
    if moves.is_none_or(|moves| moves >= record.moves())
        && record.outcome().is_some_and(|outcome| outcome.margin(setup.to_move).is_some())
    {
        return Err(Unplayable::Counted);
    }
    let mut game = record.game(moves.unwrap_or(usize::MAX), setup.rules)?;
    if game.ending().is_some() || game.turn() >= 2 * game.size().area() {
        return Err(Unplayable::Over);
    }
    game.set_cleanup_phases(setup.cleanup_phases);
    if record.komi.is_none() && game.setup().handicap == 0 {
        game.set_komi(setup.komi);
    }
    Ok(game)
}

/// Words that tell these `positions` from others, after a comma. There are none for no positions.
pub fn describe_positions(positions: &Positions) -> String {
    if positions.share() == 0.0 {
        return String::new();
    }
    let add = |sum, game: &Game| {
        let text = format!("{} {} {}", game.board(), game.to_move(), game.setup().komi);
        crc32c::crc32c_append(sum, text.as_bytes())
    };
    let games = positions.games();
    let percent = 100.0 * positions.share();
    let checksum = games.iter().fold(0, add);
    format!(", {percent:.0}% from {} positions ({checksum:08x})", games.len())
}
