//! No bytes make the reader panic, and whatever it reads, it reads again from what it writes.
#![no_main]

use kosumi_rules::{Count, Rules, Verdict};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(trees) = kosumi_sgf::parse(bytes) else { return };
    let written: String = trees.iter().map(ToString::to_string).collect();
    let again = kosumi_sgf::parse(written.as_bytes()).expect("what is written is readable");
    assert_eq!(again.iter().map(ToString::to_string).collect::<String>(), written);

    let records = kosumi_sgf::read(bytes).ok();
    assert_eq!(kosumi_sgf::read(written.as_bytes()).ok(), records);
    for record in records.into_iter().flatten() {
        if let Ok(game) = record.game(usize::MAX, record.rules().unwrap_or(Rules::JAPANESE)) {
            assert_eq!((*game.board(), game.prisoners()), (record.board, record.captures));
            Count::new(&game, Verdict::default()).outcome();
        }
    }
});
