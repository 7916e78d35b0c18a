//! No bytes make the engine panic, and whatever it writes is a series of GTP replies.
#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use kosumi_engine::{Engine, EngineOptions};
use kosumi_net::{CpuNetwork, Weights};
use kosumi_player::{Limit, Player};
use kosumi_rules::{Rules, Setup, Size};

static NETWORK: LazyLock<CpuNetwork> =
    LazyLock::new(|| CpuNetwork::new(Weights::random("1x16".parse().unwrap(), 1)));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // One would open this machine's files, and the other may ask for a search of any length.
    let letters: Vec<u8> =
        bytes.to_ascii_lowercase().into_iter().filter(u8::is_ascii_alphabetic).collect();
    if [b"loadsgf", b"etparam"].iter().any(|name| letters.windows(7).any(|word| word == *name)) {
        return;
    }
    let mut search = kosumi_player::PlayerOptions::new(1, 1);
    search.cache_entries = 16;
    let mut options = EngineOptions::new(Setup::new(Size::square(4).unwrap(), Rules::CHINESE));
    options.limit = Some(Limit::visits(2));
    let mut engine = Engine::new(Player::new(&*NETWORK, search), options);
    let mut output = Vec::new();
    engine.serve(Cursor::new(bytes.to_vec()), &mut output, &mut |_| {}).unwrap();
    let output = String::from_utf8(output).unwrap();
    assert!(output.split_terminator("\n\n").all(|reply| reply.starts_with(['=', '?'])), "{output}");
});
