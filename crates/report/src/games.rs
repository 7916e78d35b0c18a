//! A few of a run's games, with a net's view of every position.

use std::time::Instant;

use kosumi_net::{Evaluator, evaluate};
use kosumi_rules::{Board, Game, Symmetry};
use kosumi_runs::State;
use kosumi_runs::layout::GAMES;
use kosumi_sgf::{Record, Tree};
use kosumi_store::Store;
use serde_json::{Value, json};

/// So many games are shown.
const SHOWN: usize = 4;

/// A game from each of a few generations, the newest first until the `deadline`. A file that is
/// damaged, or that a live run has just deleted, is passed over.
pub(crate) fn samples(
    store: &Store,
    state: &State,
    deadline: Option<Instant>,
    evaluator: &mut dyn Evaluator,
) -> Vec<Value> {
    let saved = saved_generations(store, state);
    let sample = |generation: u32| {
        let records = kosumi_sgf::read(&store.get(&GAMES.name(generation)).ok()?).ok()?;
        let record = records.first()?;
        let game = record.game(usize::MAX, record.rules()?).ok()?;
        Some(json!({
            "generation": generation, "komi": record.komi, "result": record.result,
            "width": game.size().width(), "positions": positions(game, deadline, evaluator)?,
        }))
    };
    let mut samples: Vec<_> =
        spread(&saved, SHOWN).into_iter().rev().copied().filter_map(sample).collect();
    samples.reverse();
    samples
}

/// A few games of the last generation that saved any, each with its last position and its record.
pub(crate) fn newest(store: &Store, state: &State) -> Vec<Value> {
    let Some(generation) = saved_generations(store, state).pop() else { return Vec::new() };
    let name = GAMES.name(generation);
    let games = kosumi_sgf::read_each_tree(name.as_ref(), &store.get(&name).unwrap_or_default());
    let describe = |(tree, record): (Tree, Record)| {
        json!({
            "generation": generation, "result": record.result, "moves": record.moves(),
            "width": record.size().width(), "stones": stones(&record.board), "sgf": tree.to_string(),
        })
    };
    games.into_iter().flatten().take(SHOWN).map(describe).collect()
}

fn saved_generations(store: &Store, state: &State) -> Vec<u32> {
    let mut saved = GAMES.generations(store).unwrap_or_default();
    saved.retain(|&generation| state.has_file(GAMES, generation));
    saved
}

/// Up to `count` of the `items`, with the first and the last. Early ones differ most, so they are
/// picked more closely.
pub(crate) fn spread<T>(items: &[T], count: usize) -> Vec<&T> {
    let last = items.len().saturating_sub(1);
    let mut places: Vec<_> =
        (0..count).map(|k| (last * k * k).div_ceil((count - 1).pow(2))).collect();
    places.dedup();
    places.into_iter().filter_map(|place| items.get(place)).collect()
}

/// A mark for each point, in index order.
pub(crate) fn stones(board: &Board) -> String {
    board.size().points().map(|point| board.mark(point)).collect()
}

/// Each position of a `game` with the net's view of it, from Black's side.
/// Ownership is a digit for each point, from 0 for White to 8 for Black.
fn positions(
    mut game: Game,
    deadline: Option<Instant>,
    evaluator: &mut dyn Evaluator,
) -> Option<Vec<Value>> {
    let size = game.size();
    let mut positions = Vec::new();
    for turn in (0..=game.turn()).rev() {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            return None;
        }
        game.rewind_to(turn);
        let view = evaluate(evaluator, &game, Symmetry::IDENTITY);
        // The net answers for the side to move, and this sign turns that to Black's side.
        let sign = -game.to_move().sign();
        let digit = |own: &f32| char::from(b'0' + (4.0 + 4.0 * sign * own).round() as u8);
        let last = game.moves().next_back();
        positions.push(json!({
            "stones": stones(game.board()),
            "owners": view.ownership.iter().map(digit).collect::<String>(),
            "win": (500.0 * (1.0 + sign * view.value.expected_result())).round() / 1000.0_f32,
            "lead": sign * view.value.score,
            "move": last.map(|(color, mv)| format!("{} {}", color.letter(), size.move_name(mv))),
            "point": last.map(|(_, mv)| size.move_index(mv)),
        }));
    }
    positions.reverse();
    Some(positions)
}
