//! From a game to rows, through Parquet, and into targets.

use half::f16;
use kosumi_net::{Encoder, Query, Value};
use kosumi_replay::{
    Episode, Label, ReplaySettings, Row, ShortTerm, Sorter, TrainingBatch, Window, shard,
};
use kosumi_rules::{Color, Game, Outcome, Rules, Setup, Size};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// Black plays A2, which no symmetry leaves in place, and holds the board.
fn episode(id: u64, side: usize, outcome: Option<Outcome>) -> Episode {
    let mut game = Game::new(Setup::new(Size::square(side).unwrap(), Rules::TROMP_TAYLOR));
    let mut rows = Vec::new();
    for name in ["A2", "pass", "pass"] {
        let mv = game.size().parse_move(name).unwrap();
        // The search expects each player's own move at A2, to show where that point is turned to.
        let policy = [(game.size().parse_move("A2").unwrap(), 1.0)];
        rows.push(Row::new(
            &game,
            Encoder::default().encode(&game, &Query::new(&game)),
            &policy,
            Value::default(),
            mv,
        ));
        game.play(mv).unwrap();
    }
    Episode::new(id, 3, &game, outcome.unwrap_or(game.score()), rows)
}

fn batch_of(episode: Episode) -> TrainingBatch {
    let mut window = Window::default();
    window.extend([episode]);
    TrainingBatch::new(&window.draw(64, &mut Xoshiro256PlusPlus::seed_from_u64(1)))
}

#[test]
fn episodes_of_every_outcome_survive_parquet() {
    let outcomes = [
        None,
        Some(Outcome::NoResult),
        Some(Outcome::Counted { white_margin: 0.0 }),
        Some(Outcome::Resignation { winner: Color::White }),
    ];
    let episodes: Vec<_> =
        (0..400).map(|id| episode(id, 4 + id as usize % 3, outcomes[id as usize % 4])).collect();
    assert!(shard::read(shard::write(&episodes).unwrap()).unwrap() == episodes);
}

#[test]
fn a_cut_or_newer_shard_is_an_error() {
    let mut bytes = shard::write(&[episode(0, 4, None)]).unwrap();
    assert!(shard::read(bytes[..bytes.len() - 9].to_vec()).is_err());
    let key = b"kosumi.format_version";
    let at = bytes.windows(key.len()).position(|window| window == key).unwrap();
    bytes[at + key.len() + 2] = b'3';
    assert!(shard::read(bytes).unwrap_err().to_string().contains("format version is 3"));
}

#[test]
fn inputs_and_targets_turn_together_and_take_the_movers_view() {
    let batch = batch_of(episode(0, 4, None));
    let mut places = std::collections::BTreeSet::new();
    for (index, planes) in batch.inputs.planes().outer_iter().enumerate() {
        let expected = (0..16).find(|&point| batch.policies[[index, 0, point]] == 1.0).unwrap();
        places.insert(expected);
        let stone = planes.iter().position(|bits| bits & 0b110 != 0);
        assert!(stone.is_none_or(|stone| stone == expected));

        let sign = if planes.iter().any(|bits| bits & 0b100 != 0) { -1.0 } else { 1.0 };
        assert_eq!(
            (batch.score[index], batch.outcome[[index, 0]]),
            (8.5 * sign, f32::from(sign > 0.0))
        );
        assert!(batch.ownership.row(index).iter().all(|&owner| owner == sign));
        assert!((0.0..8.5).contains(&(sign * batch.short_term_score[index])));
        assert!(
            batch
                .short_term
                .row(index)
                .iter()
                .all(|&value| value * sign > 0.0 && value.abs() < 1.0)
        );
    }
    assert_eq!(places.len(), 8);
}

#[test]
fn a_draw_a_resignation_and_a_void_game_each_have_their_target() {
    let targets = |outcome| {
        let batch = batch_of(episode(0, 4, Some(outcome)));
        let row = batch.outcome.row(0);
        (row[0].max(row[1]), row[2], batch.counted[0])
    };
    assert_eq!(targets(Outcome::Counted { white_margin: 0.0 }), (0.5, 0.0, 1.0));
    assert_eq!(targets(Outcome::Resignation { winner: Color::Black }), (1.0, 0.0, 0.0));
    assert_eq!(targets(Outcome::NoResult), (0.0, 1.0, 0.0));
}

#[test]
fn the_window_drops_the_oldest_and_never_mixes_sizes_in_a_batch() {
    let mut window = Window::default();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    window.extend((0..30).map(|id| episode(id, 3 + id as usize / 10, None)));
    window.trim_to(59);
    assert_eq!(window.rows(), 60);
    let sides: Vec<_> = (0..50)
        .map(|_| TrainingBatch::new(&window.draw(8, &mut rng)).inputs.size().width())
        .collect();
    assert!(!sides.contains(&3) && sides.contains(&4) && sides.contains(&5));
}

#[test]
fn the_window_grows_more_slowly_than_the_run_and_a_fair_share_is_held_out() {
    let mut settings =
        ReplaySettings { window: 1000, growth: 0.4, exponent: 0.5, ..ReplaySettings::default() };
    assert_eq!(
        [0, 1000, 4000, 100_000].map(|total| settings.rows_kept(total)),
        [1000, 1000, 1800, 8200]
    );
    settings.largest = 5000;
    assert_eq!(settings.rows_kept(100_000), 5000);
    let held_out = (0..1000).filter(|&id| episode(id, 2, None).is_held_out(0.1)).count();
    assert!((90..110).contains(&held_out), "{held_out}");
}

#[test]
fn a_small_file_that_would_unpack_to_much_is_refused_by_its_footer() {
    use arrow_array::types::Float32Type;
    use arrow_array::{ArrayRef, ListArray, RecordBatch};

    let zeros =
        ListArray::from_iter_primitive::<Float32Type, _, _>([Some(vec![Some(0.0); 100_000])]);
    let batch =
        RecordBatch::try_from_iter([("policy", std::sync::Arc::new(zeros) as ArrayRef)]).unwrap();
    let mut writer =
        parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();
    let message = shard::read(writer.into_inner().unwrap()).unwrap_err().to_string();
    assert!(message.starts_with("too large") && message.contains("policy"), "{message}");
}

#[test]
fn an_unfinished_record_teaches_only_its_moves() {
    let game = Game::new(Setup::new(Size::NINE, Rules::JAPANESE));
    let mut encoder = Encoder::default();
    let mv = Size::NINE.parse_move("E5").unwrap();
    let features = encoder.encode(&game, &Query::new(&game));
    let row = Row::new(&game, features, &[(mv, 1.0)], Value::default(), mv);
    let recorded = |outcome| Episode::recorded(0, &game, outcome, vec![row.clone()]);
    let masks = |outcome| {
        let batch = batch_of(recorded(outcome));
        [batch.policies.sum(), batch.outcome.sum(), batch.counted.sum(), batch.has_ownership.sum()]
    };
    assert_eq!(masks(None), [64.0, 0.0, 0.0, 0.0]);
    assert_eq!(masks(Some(Outcome::Counted { white_margin: 2.5 })), [64.0, 64.0, 64.0, 0.0]);
}

/// A label that gives the mover the first point, and the opponent the rest.
fn label(side: usize) -> Label {
    let value = Value { win: 0.75, loss: 0.25, score: 3.0, lead: 2.0 };
    let ownership = (0..side * side).map(|point| if point == 0 { f16::ONE } else { f16::NEG_ONE });
    Label {
        value,
        score_spread: None,
        short_term: ShortTerm::of_result(value),
        ownership: ownership.collect(),
        reply: [].into(),
    }
}

/// A game of each kind that only a shard of version 2 holds, and one of plain self-play.
fn mixed_episodes() -> Vec<Episode> {
    let recorded = |id, outcome| {
        let game = Game::new(Setup::new(Size::square(4).unwrap(), Rules::TROMP_TAYLOR));
        Episode::recorded(id, &game, outcome, episode(0, 4, None).into_id_and_rows().1)
    };
    let mut taught = recorded(3, None);
    taught.credit("teacher".into());
    taught.rows_mut().iter_mut().for_each(|row| row.teach(&[1.0 / 17.0; 17], label(4)));
    let resigned = Outcome::Resignation { winner: Color::White };
    vec![episode(0, 4, None), recorded(1, None), recorded(2, Some(resigned)), taught]
}

#[test]
fn records_and_labels_survive_parquet_and_the_stored_sample_still_reads() {
    let episodes = mixed_episodes();
    let bytes = shard::write(&episodes).unwrap();
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/rows-v2.parquet");
    assert!(shard::read(bytes).unwrap() == episodes);
    assert!(shard::read(std::fs::read(stored).unwrap()).unwrap() == episodes);
}

#[test]
fn a_teachers_spread_of_the_score_survives_parquet_and_reaches_the_batch() {
    let mut episodes = mixed_episodes();
    assert_eq!(batch_of(episodes[3].clone()).score_spread.sum(), 0.0);
    for row in episodes[3].rows_mut() {
        row.teach(&[1.0 / 17.0; 17], Label { score_spread: Some(6.5), ..label(4) });
    }
    let stored =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/rows-v2-with-spread.parquet");
    assert!(shard::read(std::fs::read(stored).unwrap()).unwrap() == episodes);
    let mut read = shard::read(shard::write(&episodes).unwrap()).unwrap();
    assert!(read == episodes);
    assert!(batch_of(read.remove(3)).score_spread.iter().all(|&spread| spread == 6.5));
}

#[test]
fn a_label_takes_the_place_of_every_target_and_turns_with_the_board() {
    let batch = batch_of(mixed_episodes().remove(3));
    assert!(batch.outcome.rows().into_iter().all(|row| row.to_vec() == [0.75, 0.25, 0.0]));
    assert_eq!((batch.score[0], batch.lead[0], batch.short_term[[0, 0]]), (3.0, 2.0, 0.5));
    assert_eq!(
        [&batch.counted, &batch.has_ownership, &batch.has_short_term].map(|mask| mask.sum()),
        [64.0; 3]
    );
    let owned =
        batch.ownership.rows().into_iter().map(|row| row.iter().position(|&owner| owner == 1.0));
    let corners: std::collections::BTreeSet<_> = owned.flatten().collect();
    assert_eq!(Vec::from_iter(corners), [0, 3, 12, 15]);
}

/// A shard with the rows of `episodes` at these `places`, counted through all of them.
fn rows_at(episodes: &[Episode], places: &[usize], without: Option<&str>) -> Vec<u8> {
    use parquet::arrow::ArrowWriter;
    use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

    let whole = bytes::Bytes::from(shard::write(episodes).unwrap());
    let mut table =
        ParquetRecordBatchReader::try_new(whole, 10_000).unwrap().next().unwrap().unwrap();
    if let Some(column) = without {
        table.remove_column(table.schema().index_of(column).unwrap());
    }
    let mut writer = ArrowWriter::try_new(Vec::new(), table.schema(), None).unwrap();
    places.iter().for_each(|&place| writer.write(&table.slice(place, 1)).unwrap());
    writer.into_inner().unwrap()
}

/// The games in some `files` in so many `parts`, with ten rows in memory at a time.
fn sorted(files: Vec<Vec<u8>>, parts: usize) -> Vec<Episode> {
    let mut sorter = Sorter::new(parts, 10).unwrap();
    files.into_iter().for_each(|file| sorter.add(file, &[]).unwrap());
    let mut games = sorter.finish().unwrap();
    (0..parts).flat_map(|part| games.part(part).unwrap()).collect()
}

#[test]
fn rows_in_any_order_and_any_files_give_the_same_games_in_the_same_order() {
    use rand::seq::SliceRandom;

    // Two runs use the same ids.
    let episodes: Vec<_> = (0..60).map(|id| episode(id / 2, 4 + id as usize % 2, None)).collect();
    let ours = sorted(vec![shard::write(&episodes).unwrap()], 1);
    assert!(ours.len() == 60 && episodes.iter().all(|episode| ours.contains(episode)));

    let mut places: Vec<_> = (0..180).collect();
    places.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(1));
    let files = places.chunks(17).map(|places| rows_at(&episodes, places, None)).collect();
    assert!(sorted(files, 8) == ours);
}

#[test]
fn a_target_that_looks_ahead_is_masked_where_a_row_that_it_needs_is_missing() {
    // For each row that is left, whether it has the opponent's policy and the short-term values.
    let masks = |places: &[usize], without| {
        let mut window = Window::default();
        window.extend(sorted(vec![rows_at(&[episode(0, 4, None)], places, without)], 1));
        let mask = |sample| {
            let batch = TrainingBatch::new(&[sample]);
            [batch.policies.slice(ndarray::s![0, 1, ..]).sum(), batch.has_short_term[0]]
        };
        window.samples().map(mask).collect::<Vec<_>>()
    };
    assert_eq!(masks(&[2, 0, 1], None), [[1.0, 1.0], [1.0, 1.0], [0.0, 1.0]]);
    assert_eq!(masks(&[0, 2], None), [[0.0, 0.0], [0.0, 1.0]]);
    assert_eq!(masks(&[0, 1], None), [[1.0, 0.0], [0.0, 0.0]]);
    assert_eq!(masks(&[0, 1], Some("rows_after")), [[1.0, 1.0], [0.0, 0.0]]);
    assert_eq!(masks(&[1, 1, 2, 2], None), [[1.0, 1.0], [0.0, 1.0], [1.0, 1.0], [0.0, 1.0]]);
}
