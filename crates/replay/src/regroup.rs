//! Rows in any order, put back into their games.

use std::cmp::Ordering;
use std::collections::HashMap;

use crate::episode::{Episode, Source};
use crate::row::Row;

/// What a move with no row means, among rows that do not say how many follow them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gaps {
    /// The move was played fast, and never had a row.
    AreFastMoves,
    /// Another program may have dropped the move's row.
    MayBeLosses,
}

/// Joins `pieces`, each of which holds some rows of one game, into whole games. They come in the
/// order of their first pieces. A target that looks ahead is left out wherever a row that it needs
/// is missing.
pub(crate) fn regroup(pieces: Vec<Episode>, gaps: Gaps) -> Vec<Episode> {
    let mut games: Vec<Episode> = Vec::new();
    let mut index_by_key = HashMap::new();
    for piece in pieces {
        let index = *index_by_key.entry(piece.key()).or_insert(games.len());
        match games.get_mut(index) {
            Some(game) => game.rows.extend(piece.rows),
            None => games.push(piece),
        }
    }
    games.into_iter().flat_map(separate_copies).map(|game| with_known_targets(game, gaps)).collect()
}

/// Sorts a game's rows. If several have the same move number, they go to as many games.
fn separate_copies(mut game: Episode) -> Vec<Episode> {
    let mut rows = std::mem::take(&mut game.rows);
    rows.sort_by(|a, b| a.move_number.cmp(&b.move_number).then_with(|| by_contents(a, b)));
    // Games of different runs can agree in everything but their moves, and then nothing says
    // which row follows which.
    let are_rivals = |two: &[Row]| two[0].move_number == two[1].move_number && two[0] != two[1];
    if game.source == Source::SelfPlay && rows.windows(2).any(are_rivals) {
        game.source = Source::MixedSelfPlay;
    }
    let mut copies: Vec<Episode> = Vec::new();
    let mut copy = 0;
    let mut previous = None;
    for row in rows {
        copy = if previous == Some(row.move_number) { copy + 1 } else { 0 };
        previous = Some(row.move_number);
        if copy == copies.len() {
            copies.push(game.clone());
        }
        copies[copy].rows.push(row);
    }
    copies.iter_mut().for_each(|copy| copy.rows.shrink_to_fit());
    copies
}

/// An order that does not depend on where the rows were found.
fn by_contents(a: &Row, b: &Row) -> Ordering {
    let [first, second] = [a, b].map(|row| (&row.planes, &row.policy, row.root_value));
    first.partial_cmp(&second).unwrap_or(Ordering::Equal)
}

/// Gives short-term values to those rows of a `game` after which no row is missing.
fn with_known_targets(game: Episode, gaps: Gaps) -> Episode {
    if game.source != Source::SelfPlay {
        return game;
    }
    let mut game = game.with_short_term_values();
    let mut next_move = None;
    for (row, found_after) in game.rows.iter_mut().rev().zip(0..) {
        let is_known = match row.rows_after {
            Some(made_after) => made_after == found_after,
            None if gaps == Gaps::AreFastMoves => true,
            None => next_move.is_some_and(|next| next - row.move_number == 1),
        };
        if !is_known {
            row.short_term = None;
        }
        next_move = Some(row.move_number);
    }
    game
}
