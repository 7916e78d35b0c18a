//! The nets inside the binary.

mod common;

use common::{Folder, assert_fails, fed, in_repository, json, typed};
use serde_json::Value;

#[test]
fn they_beat_random_play_on_small_and_large_boards() {
    for game in ["--size 7", "--size 9 --rules japanese", "--size 9x13", "--size 13"] {
        let line = format!("eval builtin random --games 4 --visits 4 --seed 1 --threads 1 {game}");
        let score: Value =
            serde_json::from_slice(&typed(&line).arg("--json").output().unwrap().stdout).unwrap();
        assert_eq!(score["wins"], 4, "{game}");
    }
}

#[test]
fn every_command_that_plays_needs_no_model() {
    let folder = Folder::new();
    let said = |line: &str, input: &str| {
        let done = fed(typed(line), input);
        let messages = String::from_utf8(done.stderr).unwrap();
        assert!(done.status.success() && !messages.contains("warning"), "{line}: {messages}");
        String::from_utf8(done.stdout).unwrap()
    };
    for game in [
        "--size 9 --rules japanese",
        "--size 13 --rules chinese-kgs",
        "--size 13",
        "--size 19 --rules japanese",
    ] {
        let reply = said(&format!("gtp {game} --visits 8"), "genmove b\n");
        assert!(reply.starts_with("= ") && !reply.contains("pass"), "{game}: {reply}");
    }
    let query = r#"{"id":"a","moves":[],"rules":"chinese","boardXSize":9,"boardYSize":9}"#;
    assert!(said("analysis --visits 8", query).contains("moveInfos"));
    said(&format!("play --sgf {}", folder.path("game.sgf")), "E5\n");
    assert_eq!(json(words!["sgf", "info", folder.path("game.sgf")])[0]["moves"], 2);
}

#[test]
fn the_board_chooses_the_net() {
    for (width, height, chosen, other) in
        [(9, 9, "9x9", "general"), (5, 7, "9x9", "general"), (9, 10, "general", "9x9")]
    {
        let board = format!(r#""boardXSize":{width},"boardYSize":{height}"#);
        let query = format!(r#"{{"id":"a","moves":[],"rules":"chinese",{board}}}"#);
        let view = |model: &str| {
            let line = format!("analysis --model {model} --visits 1 --seed 1 --threads 1");
            let reply: Value = serde_json::from_slice(&fed(typed(&line), &query).stdout).unwrap();
            reply["rootInfo"]["scoreLead"].as_f64().unwrap()
        };
        assert_eq!(view("builtin"), view(&format!("builtin:{chosen}")), "{board}");
        assert_ne!(view("builtin"), view(&format!("builtin:{other}")), "{board}");
    }
}

#[test]
fn only_a_rule_that_they_have_never_met_brings_a_warning() {
    let done = fed(typed("gtp --size 9 --visits 1 --rules aga-button"), "genmove b\ngenmove w\n");
    let messages = String::from_utf8(done.stderr).unwrap();
    assert_eq!(messages.matches("not trained on aga-button").count(), 1, "{messages}");
}

#[test]
fn matches_self_play_and_counting_warn_of_a_board_that_a_net_has_never_met() {
    let folder = Folder::new();
    std::fs::write(folder.path("g.sgf"), "(;SZ[4]RU[Chinese];B[bb];W[cc])").unwrap();
    let [out, record] = ["o", "g.sgf"].map(|name| folder.path(name));
    for line in [
        "eval builtin random --size 4 --games 1 --visits 1".to_owned(),
        format!("selfplay --model builtin --size 4 --games 1 --visits 1 --out {out}"),
        format!("sgf score {record} --visits 1"),
    ] {
        let messages = String::from_utf8(typed(&line).output().unwrap().stderr).unwrap();
        assert_eq!(messages.matches("not trained on 4x4").count(), 1, "{line}: {messages}");
    }
}

#[test]
fn a_run_starts_from_the_net_for_its_largest_board() {
    let folder = Folder::new();
    for (number, (boards, chosen)) in
        [("--size 9", "9x9"), ("--size 13", "general"), ("--set mix.sizes=[9,11]", "general")]
            .into_iter()
            .enumerate()
    {
        let run = folder.path(&number.to_string());
        let line = format!("run --prepare --from builtin {boards} --dir");
        assert!(typed(&line).arg(&run).output().unwrap().status.success(), "{boards}");
        let numbers = |model: &str| {
            let weights = kosumi_models::Model::load(model, 0).unwrap().weights().unwrap();
            weights.tensors().iter().flatten().copied().collect::<Vec<f32>>()
        };
        let distance = |name: &str| {
            let file = in_repository(&format!("crates/models/nets/{name}.safetensors"));
            let pairs = numbers(&run).into_iter().zip(numbers(file.to_str().unwrap()));
            pairs.map(|(ours, theirs)| (ours - theirs).abs()).fold(0.0, f32::max)
        };
        for name in ["9x9", "general"] {
            assert_eq!(distance(name) < 1e-3, name == chosen, "{boards}: {name}");
        }
    }
}

#[test]
fn the_marks_in_a_territory_matchs_records_agree_with_a_judgement_of_the_bare_boards() {
    let folder = Folder::new();
    let file = folder.path("games.sgf");
    let line = "eval builtin builtin --rules japanese --games 10 --visits 16 --seed 1 --sgf";
    assert!(typed(line).arg(&file).output().unwrap().status.success());
    let bare = std::fs::read_to_string(&file).unwrap().replace("TB[", "XB[").replace("TW[", "XW[");
    std::fs::write(&file, bare).unwrap();
    let games =
        json(words!["sgf", "score", file, "--visits", "16", "--seed", "1", "--threads", "1"]);
    let agreed = |game: &&Value| game["result"] == game["recorded_result"];
    assert!(games.as_array().unwrap().iter().filter(agreed).count() >= 8, "{games}");
}

#[test]
fn each_has_a_name_and_together_they_are_small() {
    let folder = Folder::new();
    let mut bytes = 0;
    for name in ["9x9", "general"] {
        let out = folder.path("net.safetensors");
        json(words!["export", format!("builtin:{name}"), "--format", "kosumi-half", "--out", out]);
        let exported = std::fs::read(out).unwrap();
        let file = in_repository(&format!("crates/models/nets/{name}.safetensors"));
        assert!(exported == std::fs::read(file).unwrap(), "{name}");
        bytes += exported.len();
    }
    assert!(bytes <= 6_000_000, "{bytes}");
    assert_fails(words!["gtp", "--model", "builtin:8x8"], 1, &["builtin:8x8", "builtin:9x9"]);
    let causes = ["more than one net", "builtin:9x9 or builtin:general"];
    assert_fails(words!["export", "builtin", "--out", folder.path("both.onnx")], 1, &causes);
}

#[test]
fn their_files_say_which_taught_itself_and_which_had_a_teacher() {
    let teachers = |name| kosumi_models::Model::load(name, 0).unwrap().trained_on().teachers;
    assert!(teachers("builtin:9x9").is_empty());
    let [teacher] = &teachers("builtin:general")[..] else { panic!("it had one teacher") };
    assert!(teacher.contains("b10c128-s1141046784"), "{teacher}");
}

#[test]
fn the_general_net_has_met_every_board_from_5x5_up() {
    let trained_on = kosumi_models::Model::load("builtin:general", 0).unwrap().trained_on();
    let mut sides: Vec<usize> = trained_on.sizes.iter().map(|size| size.width()).collect();
    sides.sort_unstable();
    assert_eq!(sides, Vec::from_iter(5..=19));
}

#[test]
fn each_recipe_is_valid_and_ends_with_its_nets_shape() {
    for name in ["9x9", "general"] {
        let recipe = in_repository(&format!("crates/models/nets/{name}.toml"));
        let size = json(words!["config", recipe])["net"]["size"].clone();
        let steps = size.as_object().into_iter().flatten();
        let last_step = steps.max_by_key(|(row, _)| row.parse::<u64>().unwrap());
        let last_shape = last_step.map_or(&size, |(_, shape)| shape);
        let model = kosumi_models::Model::load(&format!("builtin:{name}"), 0).unwrap();
        assert_eq!(*last_shape, model.weights().unwrap().architecture().to_string());
    }
}

#[test]
fn a_run_plays_them_but_is_not_rated_by_them_while_it_loses_every_game() {
    let folder = Folder::new();
    let status = folder.run("run", r#"--generations 1 --size 9 --set rating.anchors=["builtin"]"#);
    let metrics = std::fs::read_to_string(folder.path("run/metrics/000001.jsonl")).unwrap();
    assert!(metrics.contains("built-in "), "{metrics}");
    assert!(!status["rating"]["against"].to_string().contains("built-in"), "{status}");
}

#[test]
fn an_anchor_shows_which_built_in_net_it_was_under_any_of_its_names() {
    let folder = Folder::new();
    let anchors = r#"--set rating.anchors=["builtin:9x9,visits=1"]"#;
    folder.run("run", &format!("--generations 1 --size 9 {anchors}"));
    let metrics = std::fs::read_to_string(folder.path("run/metrics/000001.jsonl")).unwrap();
    let checksum = kosumi_models::Model::load("builtin:9x9", 0).unwrap().checksum();
    let label = format!("built-in:9x9,visits=1 {:04x}", checksum >> 16);
    assert!(metrics.contains(&label), "{metrics}");
}
