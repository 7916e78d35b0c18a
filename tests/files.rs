//! People's own files, in the folders that Kosumi writes to and under the names that it is given.

mod common;

use std::fs;
use std::path::Path;

use common::{Folder, assert_fails, files_in, in_repository, json, typed};

const GAME: &str = "(;GM[1]SZ[5]PB[Ann];B[cc];W[bb])";

fn read(folder: &Folder, name: &str) -> Vec<u8> {
    fs::read(folder.path(name)).unwrap()
}

fn names(folder: &Folder, name: &str) -> Vec<String> {
    let files = files_in(Path::new(&folder.path(name)), "");
    files.iter().map(|file| file.file_name().unwrap().to_str().unwrap().to_owned()).collect()
}

#[test]
fn a_large_file_of_the_users_does_not_count_against_a_run() {
    let folder = Folder::new();
    let flags = "--set replay.window=600 --set replay.largest=600 --set run.kept_megabytes=20";
    folder.run("run", &format!("{flags} --generations 3"));
    for name in ["run/mine.iso", "run/rows/000900.parquet"] {
        fs::File::create(folder.path(name)).unwrap().set_len(30_000_000).unwrap();
    }
    let messages = folder.messages("run", &format!("{flags} --generations 1"));
    assert!(!messages.contains("warning"), "{messages}");
    assert_eq!(names(&folder, "run/rows").len(), 5);
    assert_eq!(read(&folder, "run/mine.iso").len(), 30_000_000);
}

#[test]
fn a_run_deletes_no_file_that_it_did_not_write_and_moves_one_that_is_in_its_way() {
    let folder = Folder::new();
    let flags = "--set run.kept_nets=1 --set gate.mode=off --set rating.share=0 --generations";
    folder.run("run", &format!("{flags} 4"));
    assert_eq!(names(&folder, "run/nets"), ["000000.safetensors", "000004.safetensors"]);
    let copy = read(&folder, "run/nets/000004.safetensors");
    let kept = ["nets/20270101", "nets/000002", "checkpoints/000001", "nets/000007"];
    for stem in kept.iter().chain(&["nets/000005"]) {
        fs::write(folder.path(&format!("run/{stem}.safetensors")), &copy).unwrap();
    }

    let messages = folder.messages("run", &format!("{flags} 2"));
    for stem in kept {
        assert!(read(&folder, &format!("run/{stem}.safetensors")) == copy, "{stem}");
    }
    assert!(read(&folder, "run/aside/nets/000005.safetensors.aside") == copy);
    assert!(messages.contains("000005.safetensors.aside"), "{messages}");
    assert_fails(words!["gtp", "--model", folder.path("run@2")], 1, &["no net `2`", "0, 6"]);
}

#[test]
fn nets_and_metrics_that_are_away_for_a_while_count_again_when_they_are_back() {
    let folder = Folder::new();
    let before = folder.run("run", "--generations 2");
    let moves = [("run/metrics", "metrics"), ("run/nets/000001.safetensors", "net")];
    moves.iter().for_each(|(from, to)| fs::rename(folder.path(from), folder.path(to)).unwrap());
    json(words!["run", "--dir", folder.path("run")]);
    moves.iter().for_each(|(to, from)| fs::rename(folder.path(from), folder.path(to)).unwrap());
    assert_eq!(json(words!["status", folder.path("run")]), before);
    json(words!["export", folder.path("run@1"), "--out", folder.path("net.safetensors")]);
}

#[test]
fn a_run_of_the_first_release_keeps_a_copy_with_a_later_number() {
    let folder = Folder::new();
    folder.copy_fixture("run-v1", "run");
    fs::write(folder.path("run/nets/20270101.safetensors"), "mine").unwrap();
    json(words!["run", "--dir", folder.path("run"), "--generations", "1"]);
    assert_eq!(read(&folder, "run/nets/20270101.safetensors"), b"mine");
}

#[test]
fn an_export_in_half_precision_is_half_the_size_and_a_model_like_any_other() {
    let folder = Folder::new();
    let [half, whole] = ["half.safetensors", "whole.safetensors"].map(|name| folder.path(name));
    let halved = json(words!["export", "builtin:9x9", "--format", "kosumi-half", "--out", half]);
    let widened = json(words!["export", half, "--out", whole]);
    let ratio = halved["bytes"].as_f64().unwrap() / widened["bytes"].as_f64().unwrap();
    assert!((0.5..0.51).contains(&ratio), "{ratio}");
}

#[test]
fn an_output_replaces_only_an_earlier_output_of_its_kind() {
    let folder = Folder::new();
    let game = folder.path("g.sgf");
    fs::write(&game, GAME).unwrap();
    let commands = [
        ("a.npz", format!("features {game}")),
        ("a.safetensors", "export random:1x16 --format kosumi".into()),
        ("a.onnx", "export random:1x16 --format onnx".into()),
        ("a.bin.gz", "export random:1x16 --format katago".into()),
    ];
    let write =
        |line: &str, name| typed(line).args(["--out", &folder.path(name)]).output().unwrap();
    commands.iter().for_each(|(name, line)| assert!(write(line, name).status.success()));
    let checkpoint = in_repository("tests/fixtures/run-v1/checkpoints/000001.safetensors");
    fs::copy(checkpoint, folder.path("checkpoint.safetensors")).unwrap();

    for (own, line) in &commands {
        let earlier = commands.iter().map(|(name, _)| *name);
        for name in earlier.chain(["tiny.toml", "checkpoint.safetensors", "g.sgf"]) {
            let before = read(&folder, name);
            let is_written = write(line, name).status.success();
            assert_eq!(is_written, name == *own, "{line}: {name}");
            assert!(is_written || read(&folder, name) == before, "{line}: {name}");
        }
    }
}

#[test]
fn an_output_never_replaces_an_input_or_a_file_of_a_run() {
    let folder = Folder::new();
    folder.run("run", "--generations 1");
    fs::write(folder.path("g.sgf"), GAME).unwrap();
    let [game, respelled] = ["g.sgf", "run/../g.sgf"].map(|name| folder.path(name));
    assert_fails(words!["features", game, "--out", respelled], 1, &["g.sgf", "an input"]);
    let positions = words!["eval", "random", "random", "--positions", game, "--sgf", game];
    assert_fails(positions, 1, &["an input"]);

    let net = folder.path("run/mine.safetensors");
    json(words!["export", folder.path("run"), "--out", net]);
    assert_fails(words!["export", net, "--out", net], 1, &["an input"]);
    for name in ["nets/000001.safetensors", "nets/000002.safetensors", "state.json", "config.toml"]
    {
        let out = folder.path(&format!("run/{name}"));
        let export = words!["export", "random:1x16", "--format", "kosumi", "--out", out];
        assert_fails(export, 1, &["belongs to"]);
    }
    let detour = folder.path("new/../g.sgf");
    assert_fails(words!["features", game, "--out", detour], 1, &["an input"]);
    #[cfg(unix)]
    {
        fs::rename(folder.path("run/nets"), folder.path("elsewhere")).unwrap();
        std::os::unix::fs::symlink(folder.path("elsewhere"), folder.path("run/nets")).unwrap();
        let linked = folder.path("run/nets/000001.safetensors");
        assert_fails(words!["export", "random:1x16", "--out", linked], 1, &["belongs to"]);
    }
    let games = folder.path("run/games/000001.sgf");
    assert_fails(words!["eval", "random", "random", "--sgf", games], 1, &["belongs to"]);
    let state = folder.path("run/state.json");
    assert_fails(words!["gtp", "--log", state], 1, &["belongs to"]);
    assert_fails(words!["gtp", "--model", net, "--log", net], 1, &["an input"]);
}

#[test]
fn a_match_adds_its_games_to_those_that_a_file_holds() {
    let folder = Folder::new();
    let file = folder.path("mine.sgf");
    fs::write(&file, GAME).unwrap();
    for games in [3, 5] {
        json(words!["eval", "random", "random", "--size", "5", "--games", "2", "--sgf", file]);
        assert_eq!(kosumi_sgf::load(Path::new(&file)).unwrap().len(), games);
    }
    assert!(read(&folder, "mine.sgf").starts_with(GAME.as_bytes()));

    let wide: Vec<_> =
        format!("\u{feff}{GAME}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [&b"my notes"[..], &GAME.as_bytes()[..20], &wide] {
        fs::write(&file, contents).unwrap();
        assert_fails(words!["eval", "random", "random", "--sgf", file], 1, &["mine.sgf", "SGF"]);
        assert_eq!(read(&folder, "mine.sgf"), contents);
    }
}

#[test]
fn self_play_never_uses_a_name_twice() {
    let folder = Folder::new();
    let play = || {
        let line = "selfplay --model random:1x16 --games 2 --visits 2 --size 4 --out";
        assert!(typed(line).arg(folder.path("o")).output().unwrap().status.success());
    };
    play();
    let first = read(&folder, "o/games/000001.sgf");
    fs::rename(folder.path("o/rows"), folder.path("rows")).unwrap();
    play();
    assert!(read(&folder, "o/games/000001.sgf") == first);
    fs::remove_dir_all(folder.path("o/rows")).unwrap();
    fs::remove_dir_all(folder.path("o/games")).unwrap();
    play();
    assert_eq!(names(&folder, "o/rows"), ["000003.parquet"]);
}

#[test]
fn generations_share_an_event_file_and_those_of_the_first_release_are_joined() {
    let folder = Folder::new();
    folder.run("run", "--generations 3");
    let events = "run/tensorboard/events.out.tfevents.000001";
    let whole = read(&folder, events);
    fs::write(folder.path(events), &whole[..whole.len() - 9]).unwrap();
    json(words!["run", "--dir", folder.path("run")]);
    assert_eq!(read(&folder, events).len(), whole.len(), "a torn record is written again");

    let state = folder.path("run/state.json");
    let mut first_release: serde_json::Value =
        serde_json::from_slice(&fs::read(&state).unwrap()).unwrap();
    first_release.as_object_mut().unwrap().remove("files");
    fs::write(state, first_release.to_string()).unwrap();
    fs::write(folder.path("run/tensorboard/events.out.tfevents.000002"), &whole).unwrap();
    folder.run("run", "--generations 1");
    assert_eq!(names(&folder, "run/tensorboard"), ["events.out.tfevents.000001"]);
    assert!((whole.len() + 100..whole.len() * 3 / 2).contains(&read(&folder, events).len()));
}
