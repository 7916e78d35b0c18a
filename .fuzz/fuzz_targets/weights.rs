//! No file makes the readers of weights panic, and what they accept runs and can be written again.
#![no_main]

use std::io::Write;

use kosumi_net::{CpuNetwork, Network, Weights, evaluate};
use kosumi_rules::{Game, Rules, Setup, Size, Symmetry};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let Ok(weights) = Weights::load(file.path()) else { return };
    assert_eq!(Weights::from_bytes(&weights.to_bytes()).unwrap().0, weights);
    weights.to_onnx();
    let game = Game::new(Setup::new(Size::square(3).unwrap(), Rules::CHINESE));
    evaluate(&mut *CpuNetwork::new(weights).evaluator(), &game, Symmetry::IDENTITY);
});
