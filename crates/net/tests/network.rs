//! Inputs, and weights on their way through files.

use std::io::Read;
use std::sync::Arc;

use kosumi_net::{
    Activation, Architecture, AuxiliaryHead, Block, BySize, CpuNetwork, Encoder, ErrorForm,
    Features, Inputs, Network, Outputs, Query, Shown, Weights, WeightsError, evaluate,
};
use kosumi_rules::{Game, Rules, Setup, Size, Symmetry};

fn game(rules: Rules, moves: &str) -> Game {
    let mut game = Game::new(Setup::new(Size::NINE, rules));
    moves
        .split_whitespace()
        .for_each(|name| game.play(Size::NINE.parse_move(name).unwrap()).unwrap());
    game
}

fn features(game: &Game) -> Features {
    Encoder::default().encode(game, &Query::new(game)).clone()
}

fn plane(features: &Features, plane: usize) -> String {
    let set = Size::NINE.points().filter(|point| features.planes[point.index()] >> plane & 1 == 1);
    set.map(|point| Size::NINE.point_name(point)).collect::<Vec<_>>().join(" ")
}

#[test]
fn planes_show_stones_liberties_history_and_ladders() {
    let found = features(&game(Rules::CHINESE, "B3 C3 C2 J9 D2 J1"));
    let planes = [1, 2, 4, 9, 10, 13, 14, 17].map(|index| plane(&found, index));
    assert_eq!(planes[..6], ["B3 C2 D2", "J9 C3 J1", "J9 C3 J1", "J1", "D2", "C3"]);
    assert!(planes[6].contains("C3") && planes[7].contains("C4"), "{planes:?}");
}

#[test]
fn komi_takes_the_movers_view() {
    let [black, white] = ["", "E5"].map(|moves| features(&game(Rules::CHINESE, moves)).globals);
    assert_eq!([black[5], black[18], white[5], white[18]], [-0.375, -0.5, 0.375, 0.5]);
}

#[test]
fn a_friendly_pass_hides_the_history() {
    let [friendly, strict] =
        [Rules::CHINESE, Rules::TROMP_TAYLOR].map(|rules| features(&game(rules, "E5 pass")));
    assert_eq!((plane(&friendly, 10).as_str(), friendly.globals[14]), ("", 0.0));
    assert_eq!((plane(&strict, 10).as_str(), strict.globals[14]), ("E5", 1.0));
}

#[test]
fn an_encoders_memory_changes_nothing() {
    let mut encoder = Encoder::default();
    let moves = ["B3", "C3", "C2", "J9", "D2", "G6", "C4", "D3", "E3", "D4"];
    for played in 0..=moves.len() {
        let game = game(Rules::JAPANESE, &moves[..played].join(" "));
        assert_eq!(*encoder.encode(&game, &Query::new(&game)), features(&game));
    }
}

#[test]
fn a_symmetry_is_the_same_as_turning_the_game() {
    let mut evaluator = CpuNetwork::new(Weights::random("2x16".parse().unwrap(), 1)).evaluator();
    let original = game(Rules::CHINESE, "B3 C3 C2");
    for symmetry in Symmetry::ALL {
        let mut turned = game(Rules::CHINESE, "");
        original.moves().for_each(|(_, mv)| turned.play(symmetry.of_move(Size::NINE, mv)).unwrap());
        let expected = evaluate(&mut *evaluator, &turned, Symmetry::IDENTITY);
        for (mv, share) in evaluate(&mut *evaluator, &original, symmetry).policy {
            let image = symmetry.of_move(Size::NINE, mv);
            assert!(
                expected
                    .policy
                    .iter()
                    .any(|&(other, same)| other == image && (same - share).abs() < 1e-6)
            );
        }
    }
}

#[test]
fn weights_survive_both_formats() {
    let mut architecture: Architecture = "3x32".parse().unwrap();
    architecture.auxiliary.clear();
    architecture
        .blocks
        .push(Block::Nested { channels: 16, blocks: vec![Block::Ordinary { channels: 8 }] });
    let mut weights = Weights::random(architecture.clone(), 1);
    weights.provenance.sizes = vec![Size::NINE];
    weights.provenance.rules = vec![Rules::JAPANESE];
    assert_eq!(Weights::from_bytes(&weights.to_bytes()).unwrap().0, weights);

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, weights.to_katago().unwrap()).unwrap();
    let read = Weights::load(file.path()).unwrap();
    assert!(read.architecture() == &architecture && read.tensors() == weights.tensors());

    architecture.activation = Activation::Mish;
    std::fs::write(&file, Weights::random(architecture.clone(), 1).to_katago().unwrap()).unwrap();
    assert_eq!(Weights::load(file.path()).unwrap().architecture().activation, Activation::Mish);

    // A net of the first release has no errors, and with Mish the format makes it carry some.
    let mut first_release = architecture.clone();
    first_release.policy.outputs = 1;
    first_release.value.errors = None;
    let read = Weights::read(&Weights::random(first_release, 1).to_katago().unwrap()[..]).unwrap();
    assert_eq!(read.architecture().value.errors, Some(ErrorForm::Squared));

    architecture.policy.outputs = 3;
    assert!(matches!(
        Weights::random(architecture, 1).to_katago(),
        Err(WeightsError::Unsupported(_))
    ));
}

#[test]
fn a_newer_file_is_refused_as_newer() {
    let mut bytes = Weights::random("1x16".parse().unwrap(), 1).to_bytes();
    let version = br#"format_version\":1"#;
    let at = bytes.windows(version.len()).position(|window| window == version).unwrap();
    bytes[at + version.len() - 1] = b'3';
    assert!(Weights::from_bytes(&bytes).unwrap_err().to_string().contains("format version is 3"));
}

#[test]
fn half_precision_keeps_eleven_bits_of_each_weight_and_the_stored_sample_still_reads() {
    let fixtures = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures");
    let whole = Weights::load(&fixtures.join("run-v1/nets/000000.safetensors")).unwrap();
    let bytes = whole.to_half_bytes().unwrap();
    assert!(10 * bytes.len() < 6 * whole.to_bytes().len());
    let halved = Weights::read(&bytes[..]).unwrap();
    assert_eq!(halved, Weights::load(&fixtures.join("weights-v2.safetensors")).unwrap());
    assert_eq!(halved.provenance, whole.provenance);
    let pairs = halved.tensors().iter().flatten().zip(whole.tensors().iter().flatten());
    for (found, expected) in pairs {
        assert!((found - expected).abs() <= expected.abs() / 2048.0 + 1e-7, "{found}, {expected}");
    }
}

#[test]
fn a_weight_that_half_precision_cannot_hold_is_refused() {
    let weights = Weights::random("1x16".parse().unwrap(), 1);
    let mut tensors = weights.tensors().to_vec();
    tensors[0].fill(70_000.0);
    let large = Weights::new(weights.architecture().clone(), tensors).unwrap();
    assert!(large.to_half_bytes().unwrap_err().to_string().contains("a weight of 70000"));
}

#[test]
fn a_file_says_which_auxiliary_heads_it_has_and_gains_the_others() {
    use AuxiliaryHead::{Policies, Values};
    for (heads, stored) in
        [(vec![], "false"), (vec![Policies, Values], "true"), (vec![Values], r#"["values"]"#)]
    {
        let architecture = Architecture { auxiliary: heads, ..Architecture::new(1, 16).unwrap() };
        assert_eq!(serde_json::to_value(&architecture).unwrap()["auxiliary"].to_string(), stored);
        let saved = Weights::random(architecture, 1);
        let (read, _) = Weights::from_bytes(&saved.to_bytes()).unwrap();
        assert_eq!(read, saved);

        let whole = read.with_auxiliary();
        assert_eq!(whole.architecture().auxiliary.len(), AuxiliaryHead::ALL.len());
        assert!(whole.tensors().starts_with(saved.tensors()));
    }
}

/// A net in which no weight is at its starting value.
fn shaken(size: &str) -> Weights {
    let start = Weights::random(size.parse().unwrap(), 1);
    let shake = |tensor: &ndarray::ArrayD<f32>| {
        let mut tensor = tensor.clone();
        tensor.iter_mut().zip(0..).for_each(|(x, n): (_, u32)| *x += 0.02 * (n as f32).cos());
        tensor
    };
    Weights::new(start.architecture().clone(), start.tensors().iter().map(shake).collect()).unwrap()
}

#[test]
fn a_grown_net_computes_the_same_if_its_shape_has_room() {
    let game = game(Rules::CHINESE, "B3 C3 C2 J9 D2");
    let outputs = |weights: Weights| {
        let found = evaluate(&mut *CpuNetwork::new(weights).evaluator(), &game, Symmetry::IDENTITY);
        let policy = found.policy.iter().map(|(_, share)| share.ln());
        policy.chain(found.ownership).chain([found.value.win, found.value.score / 20.0]).collect()
    };
    let grown = |small, large: &str| shaken(small).grown(&large.parse().unwrap(), 2);
    for (small, large) in [
        ("4x48", "6x64"),
        ("6x64", "8x96"),
        ("3x16", "3x32"),
        ("3x64+nested+mish", "4x96+nested+mish"),
    ] {
        let [before, after]: [Vec<f32>; 2] =
            [shaken(small), grown(small, large).unwrap()].map(outputs);
        assert!(before.iter().zip(after).all(|(a, b)| (a - b).abs() < 2e-3), "{small} to {large}");
    }
    for other in ["6x64+mish", "6x128+nested", "3x96", "8x32"] {
        assert!(grown("4x48", other).is_none(), "{other}");
    }
}

#[test]
fn new_blocks_have_the_magnitudes_of_the_last_trained_ones() {
    let start = Weights::random("4x32".parse().unwrap(), 1);
    let tripled = start.tensors().iter().map(|tensor| tensor * 3.0).collect();
    let trained = Weights::new(start.architecture().clone(), tripled).unwrap();
    let grown = trained.grown(&"6x32".parse().unwrap(), 2).unwrap();
    let size = |name: &str| {
        let specs = grown.architecture().layers().specs;
        let index = specs.iter().position(|spec| spec.name == name).unwrap();
        grown.tensors()[index].pow2().mean().unwrap().sqrt()
    };
    for (old, part) in [(3, "first_norm.scale"), (3, "first"), (2, "pooling.conv")] {
        let ratio = size(&format!("blocks.5.{part}")) / size(&format!("blocks.{old}.{part}"));
        assert!((0.95..1.05).contains(&ratio), "{part}: {ratio}");
    }
    assert_eq!([size("blocks.5.second"), size("blocks.5.pooling.to_bias")], [0.0; 2]);
}

#[test]
fn each_board_goes_to_its_own_net_and_answers_keep_their_order() {
    let [small, large] = [1, 2]
        .map(|seed| Arc::new(CpuNetwork::new(Weights::random("1x16".parse().unwrap(), seed))));
    let mut both = BySize::new(small.clone(), 9, large.clone()).evaluator();
    let batches =
        [("9x10", &large), ("9", &small), ("5", &small), ("19", &large)].map(|(size, net)| {
            let game = Game::new(Setup::new(size.parse().unwrap(), Rules::CHINESE));
            let mut inputs = Inputs::new(game.size());
            inputs.push(&features(&game), Symmetry::IDENTITY);
            both.submit(&inputs);
            (inputs, net.evaluator())
        });
    for (inputs, mut own) in batches {
        let mut expected = Outputs::default();
        let mut found = Outputs::default();
        own.submit(&inputs);
        own.collect(&mut expected);
        both.collect(&mut found);
        assert_eq!(found.policy_logits, expected.policy_logits, "{}", inputs.size());
    }
}

/// A net in KataGo's format 16, as a file of format 17 with these further `changes` to its text.
fn in_format_17(weights: &Weights, changes: &[(&str, &str)]) -> Result<Weights, WeightsError> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(&weights.to_katago().unwrap()[..])
        .read_to_end(&mut bytes)
        .unwrap();
    let newer = [
        ("\n16\n22\n", "\n17\n22\n"),
        ("policy\n", "policy\n4\n0\n0\n0\n"),
        ("value\n", "value\n0\n0\n0\n"),
    ];
    for (old, new) in newer.iter().chain(changes) {
        let place =
            bytes.windows(old.len()).position(|window| window == old.as_bytes()).expect(old);
        bytes.splice(place..place + old.len(), new.bytes());
    }
    Weights::read(&bytes[..])
}

#[test]
fn katagos_format_17_is_read_unless_the_net_is_of_another_kind() {
    let mut architecture = Architecture::new(1, 16).unwrap();
    architecture.auxiliary.clear();
    architecture.policy.outputs = 4;
    architecture.policy.deep_pass = true;
    architecture.value.errors = Some(ErrorForm::Halved);
    let weights = Weights::random(architecture, 1);
    let header = "30\n0\n0\n0\n";
    for changes in [&[][..], &[(header, "30\n0\n1\n1\n")]] {
        assert_eq!(in_format_17(&weights, changes).unwrap().tensors(), weights.tensors());
    }
    for (change, phrases) in [
        (("ordinary_block", "transformer_attention_block"), ["a transformer", "b28c512nbt"]),
        (("16\n16\n0\n", "16\n16\n1\n"), ["RMS norm", "b28c512nbt"]),
        (("value\n0\n", "value\n1\n"), ["later KataGo", "b28c512nbt"]),
        ((header, "30\n1\n0\n0\n"), ["imitates", "human"]),
    ] {
        let message = in_format_17(&weights, &[change]).unwrap_err().to_string();
        assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{message}");
    }
}

#[test]
fn a_game_that_is_rebuilt_from_its_inputs_gives_the_same_inputs() {
    let ko = "E4 E5 D5 D6 F5 F6 A1 E7 E6";
    for rules in [Rules::TROMP_TAYLOR, Rules::JAPANESE, Rules::NEW_ZEALAND] {
        for moves in ["", "E5", "B3 C3 pass J9 D2 J1 A9", ko] {
            let original = game(rules, moves);
            let inputs = features(&original);
            let shown =
                Shown { size: Size::NINE, planes: &inputs.planes, globals: &inputs.globals };
            let rebuilt = shown.game(original.to_move(), shown.rules());
            assert_eq!(features(&rebuilt), inputs, "{rules}: {moves}");
            assert_eq!(rebuilt.legal_points(), original.legal_points(), "{rules}: {moves}");
        }
    }
}

#[test]
fn the_optimistic_policy_is_another_over_the_same_moves_if_the_net_has_one() {
    let game = game(Rules::CHINESE, "B3 C3");
    let found =
        |weights| evaluate(&mut *CpuNetwork::new(weights).evaluator(), &game, Symmetry::ALL[3]);
    let evaluation = found(shaken("1x16"));
    let optimistic: Vec<_> = evaluation.optimistic_policy().unwrap().collect();
    assert!(optimistic.iter().map(|(mv, _)| mv).eq(evaluation.policy.iter().map(|(mv, _)| mv)));
    assert!((optimistic.iter().map(|(_, share)| share).sum::<f32>() - 1.0).abs() < 1e-5);
    assert!(optimistic != evaluation.policy && evaluation.uncertainty.is_some());

    let mut plain = Architecture::new(1, 16).unwrap();
    plain.policy.outputs = 1;
    assert!(found(Weights::random(plain, 1)).optimistic_policy().is_none());
}
