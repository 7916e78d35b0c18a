//! No bytes make the analysis engine panic, and each line that it writes is a JSON object.
#![no_main]

use std::io::Cursor;
use std::sync::LazyLock;

use kosumi_engine::{Analyst, EngineOptions, Perspective};
use kosumi_net::{CpuNetwork, Weights};
use kosumi_player::Limit;
use kosumi_rules::{Rules, Setup, Size};

static NETWORK: LazyLock<CpuNetwork> =
    LazyLock::new(|| CpuNetwork::new(Weights::random("1x16".parse().unwrap(), 1)));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A query may ask for a search of any length, which a tiny tree or a last message ends.
    let mut search = kosumi_player::PlayerOptions::new(1, 1);
    search.cache_entries = 16;
    search.tree_bytes = 4000;
    let mut options = EngineOptions::new(Setup::new(Size::NINE, Rules::CHINESE));
    options.limit = Some(Limit::visits(2));
    let mut analyst = Analyst::new(&*NETWORK, search, options, Perspective::Mover);
    let mut output = Vec::new();
    let input = [bytes, b"\n{\"id\":\"end\",\"action\":\"terminate_all\"}\n"].concat();
    let input = if bytes.windows(3).any(|word| word == b"max") { input } else { bytes.to_vec() };
    analyst.serve(Cursor::new(input), &mut output, &mut |_| {}).unwrap();
    for line in String::from_utf8(output).unwrap().lines() {
        assert!(serde_json::from_str::<serde_json::Value>(line).unwrap().is_object());
    }
});
