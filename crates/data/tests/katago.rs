//! KataGo's training rows, in a file that is laid out by hand.

use std::io::Write;

use kosumi_data::{Collection, Filter, Observer};
use kosumi_replay::{Episode, TrainingBatch};
use kosumi_rules::{Scoring, Size};

/// The side of the board that rows are padded to.
const PADDED: usize = 5;

fn npy(dtype: &str, shape: &str, data: Vec<u8>) -> Vec<u8> {
    let header = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape})}}");
    [&b"\x93NUMPY\x01\x00\x76\x00"[..], format!("{header:117}\n").as_bytes(), &data].concat()
}

/// One row on a 3x2 board with an own stone at its second point, after these `changes` to its targets.
fn arrays(changes: &[(usize, f32)]) -> Vec<(&'static str, Vec<u8>)> {
    let mut planes = vec![0_u8; 22 * 4];
    planes[0] = 0b1110_0111;
    planes[4] = 0b0100_0000;
    let mut globals = [0.0_f32; 19];
    globals[9] = 1.0;
    let mut policies = [0_i16; 2 * 26];
    (policies[PADDED], policies[25], policies[26 + 2]) = (30, 10, 7);
    let mut targets = [0.0_f32; 80];
    let usual = [
        (0, 1.0),
        (3, 4.5),
        (4, 0.75),
        (5, 0.25),
        (12, 0.5),
        (13, 0.5),
        (15, 1.5),
        (21, 2.0),
        (51, 6.0),
    ];
    for (channel, number) in
        usual.into_iter().chain((25..30).map(|weight| (weight, 1.0))).chain(changes.to_vec())
    {
        targets[channel] = number;
    }
    let mut maps = [0_i8; 5 * 25];
    (maps[1], maps[PADDED + 2]) = (1, -1);
    vec![
        ("binaryInputNCHWPacked.npy", npy("|u1", "1,22,4", planes)),
        ("globalInputNC.npy", npy("<f4", "1,19", globals.map(f32::to_le_bytes).concat())),
        // KataGo's own writer leaves the suffix out.
        ("policyTargetsNCMove", npy("<i2", "1,2,26", policies.map(i16::to_le_bytes).concat())),
        ("globalTargetsNC.npy", npy("<f4", "1,80", targets.map(f32::to_le_bytes).concat())),
        ("valueTargetsNCHW.npy", npy("|i1", "1,5,5,5", maps.map(i8::to_le_bytes).concat())),
    ]
}

/// The games in a file of these `arrays`, and what was said of it.
fn read(arrays: &[(&str, Vec<u8>)]) -> (Vec<Episode>, String) {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in arrays {
        let (mut entry, settings) = archive.new_file(*name).start().unwrap();
        let mut contents = settings.wrap(&mut entry);
        contents.write_all(bytes).unwrap();
        let (_, summary) = contents.finish().unwrap();
        entry.finish(summary).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("rows.npz");
    std::fs::write(&file, archive.finish().unwrap()).unwrap();
    let said = std::cell::RefCell::new(String::new());
    let observer =
        Observer { notice: &|text| said.borrow_mut().push_str(text), ..Observer::NOBODY };
    let part =
        Collection::read(&[file], &Filter::default(), 10, observer).unwrap().part(0).unwrap();
    (part.entries.into_iter().map(|entry| entry.into_episode()).collect(), said.take())
}

fn batch(changes: &[(usize, f32)]) -> TrainingBatch {
    TrainingBatch::new(&read(&arrays(changes)).0[0].samples().collect::<Vec<_>>())
}

#[test]
fn every_target_reaches_its_head_on_the_rows_own_board() {
    let (games, _) = read(&arrays(&[]));
    let sample = games[0].samples().next().unwrap();
    assert_eq!((sample.size(), sample.move_number()), (Size::new(3, 2).unwrap(), 7));
    assert_eq!(
        (sample.has_won(), sample.shown().rules().scoring),
        (Some(true), Scoring::Territory)
    );
    assert_eq!(sample.shown().planes, [1, 3, 1, 1, 1, 1]);
    assert_eq!(games[0].teacher(), Some("KataGo's self-play"));

    let batch = batch(&[]);
    let policies: Vec<f32> = batch.policies.iter().copied().collect();
    assert_eq!(policies[..7], [0.0, 0.0, 0.0, 0.75, 0.0, 0.0, 0.25]);
    assert_eq!(policies[7..14], [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!(batch.outcome.as_slice().unwrap(), [1.0, 0.0, 0.0]);
    assert_eq!(batch.short_term.as_slice().unwrap(), [0.5, 0.0, 0.0]);
    assert_eq!([batch.score[0], batch.lead[0], batch.short_term_score[0]], [4.5, 2.0, 1.5]);
    assert_eq!(batch.ownership.as_slice().unwrap(), [0.0, 1.0, 0.0, 0.0, 0.0, -1.0]);
    assert_eq!([batch.counted[0], batch.has_ownership[0]], [1.0, 1.0]);
}

#[test]
fn a_target_with_no_weight_is_left_out() {
    let side_position = batch(&[(27, 0.0), (28, 0.0)]);
    assert_eq!([side_position.counted[0], side_position.has_ownership[0]], [0.0, 0.0]);
    assert!(side_position.policies.iter().skip(7).take(7).all(|&share| share == 0.0));
    assert_eq!(batch(&[(29, 0.0)]).lead[0], 4.5);
    for change in [(25, 0.0), (26, 0.0), (24, 1.0), (35, 1.0)] {
        assert!(read(&arrays(&[change])).0.is_empty(), "{change:?}");
    }
}

#[test]
fn damage_is_named() {
    let with = |index: usize, bytes: Vec<u8>| {
        let mut arrays = arrays(&[]);
        arrays[index].1 = bytes;
        arrays
    };
    for (arrays, phrase) in [
        (arrays(&[])[1..].to_vec(), "no array `binaryInputNCHWPacked`"),
        (arrays(&[(3, f32::NAN)]), "row 1: a number"),
        (with(0, npy("|u1", "1,22,4", vec![0; 88])), "row 1: its first plane"),
        (with(1, npy("<f4", "2,19", vec![0; 152])), "`globalInputNC`: its shape"),
        (with(1, npy("<f4", "99999999999,19", Vec::new())), "cut short"),
        (with(3, b"not an array".to_vec()), "`globalTargetsNC`"),
    ] {
        let (games, said) = read(&arrays);
        assert!(games.is_empty() && said.contains("rows.npz") && said.contains(phrase), "{said}");
    }
}
