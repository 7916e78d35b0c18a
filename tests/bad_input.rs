//! Mistakes get a message that names the place and the cause, and nothing is written.

mod common;

use common::{assert_fails, in_repository, json, kosumi};

#[test]
fn settings() {
    let folder = tempfile::tempdir().unwrap();
    let run = folder.path().join("run");
    for (setting, phrases) in [
        ("selfplay.visist=3", ["unknown key `selfplay.visist`", "did you mean `selfplay.visits`"]),
        ("batch=3", ["unknown key", "did you mean `train.batch`"]),
        ("train.batch=0", ["`train.batch` cannot be 0", "from 1 to"]),
        ("train.rate=nan", ["`train.rate`", "from"]),
        ("train.batch=many", ["`train.batch`", "\"many\""]),
        ("game.size=25", ["`game.size`", "from 2 to 19"]),
        ("game.rules=french fries", ["`game.rules`", "japanese"]),
        ("game.rules.ko=never", ["`game.rules.ko`", "POSITIONAL"]),
        ("game.komi=6.3", ["`game.komi`", "multiple of 0.5"]),
        ("game.handicap=10", ["`game.handicap`", "to 9"]),
        ("net.size=0x48", ["`net.size`", "blocks"]),
        ("gate.mode=lenient", ["`gate.mode`", "strict"]),
        ("gate.elo0=50", ["`gate.elo0`", "below `gate.elo1`"]),
        ("nonsense", ["KEY=VALUE", "nonsense"]),
    ] {
        assert_fails(words!["run", "--dir", run, "--set", setting], 2, &phrases);
    }
    assert_fails(words!["run", "smok", "--dir", run], 2, &["smok", "smoke"]);
    assert_fails(words!["run", folder.path(), "--dir", run], 2, &["a folder", "run --dir"]);
    assert_fails(words!["run", "--minutes", "-1", "--dir", run], 2, &["above 0"]);
    assert!(!run.exists());
}

#[test]
fn a_name_of_the_wrong_kind() {
    assert_fails(words!["eval", "random", "gnugo"], 1, &["gnugo: no such file", "gtp:gnugo"]);
    assert_fails(words!["sgf", "info", in_repository("docs")], 1, &["docs: it is a folder"]);
}

#[test]
fn config_files() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("mine.toml");
    for (text, phrase) in [
        ("[train]\n\nbach = 3", "unknown key `train.bach`"),
        ("[train]\n\nbatch = ", "mine.toml"),
        ("\n\nformat_version = 3", "upgrade"),
        ("[train]\n\nbatch = { 0 = 8, 1_000 = 0 }", "`train.batch` cannot be 0 from 1000 on"),
        ("[game]\n\nrules = { 0 = 'aga' }", "cannot follow a schedule"),
    ] {
        std::fs::write(&file, text).unwrap();
        assert_fails(words!["config", file], 2, &["mine.toml, line 3", phrase]);
    }
    let windows = "\u{feff}# Ångström\r\n[train]\r\nbatch = 7\r\nrate = 1\r\n[game.rules]\r\nsuicide = true\r\n";
    for bytes in
        [windows.as_bytes().to_vec(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(
            json(words!["config", file]),
            json(words![
                "config",
                "--set",
                "train.batch=7",
                "--set",
                "train.rate=1.0",
                "--rules",
                "chinese,suicide=true"
            ])
        );
    }
}

#[test]
fn models() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["net.safetensors", "net.bin.gz"] {
        let file = folder.path().join(name);
        assert_fails(words!["gtp", "--model", file], 1, &[name, "no such file"]);
        json(words!["export", "random:1x16", "--out", file]);
        let mut bytes = std::fs::read(&file).unwrap();
        std::fs::write(&file, &bytes[..bytes.len() - 100]).unwrap();
        assert_fails(words!["gtp", "--model", file], 1, &[name, "damaged"]);
        *bytes.iter_mut().nth_back(1000).unwrap() ^= 1;
        std::fs::write(&file, &bytes).unwrap();
        assert_fails(words!["gtp", "--model", file], 1, &[name, "damaged"]);
    }
    assert_fails(
        words!["gtp", "--model", in_repository("Cargo.toml")],
        1,
        &["Cargo.toml", "not a network"],
    );
    assert_fails(words!["gtp", "--model", folder.path()], 1, &["holds no nets"]);
    assert_fails(words!["gtp", "--model", "random:9999x9999"], 1, &["random:9999x9999", "blocks"]);
    assert_fails(
        words!["gtp", "--model", in_repository("tests/fixtures/run-v1@7")],
        1,
        &["no net `7`", "0, 1"],
    );
}

#[test]
fn folders() {
    let folder = tempfile::tempdir().unwrap();
    let notes = folder.path().join("config.toml");
    let out = folder.path().join("out");
    std::fs::write(&notes, "mine").unwrap();
    assert_fails(words!["run", "smoke", "--dir", folder.path()], 1, &["not a run", "config.toml"]);
    assert_fails(words!["status", folder.path()], 1, &["not a run"]);
    assert_fails(words!["train", folder.path(), "--out", out], 1, &["no .parquet files"]);
    assert_fails(words!["train", notes, "--out", out], 1, &["config.toml", "Parquet"]);
    assert_eq!(
        (std::fs::read_dir(folder.path()).unwrap().count(), std::fs::read(notes).unwrap()),
        (1, b"mine".to_vec())
    );
}

#[test]
fn the_kernel_can_be_forced_but_not_invented() {
    let bench = |kernel| {
        kosumi(words!["bench", "infer", "--model", "random:1x16", "--seconds", "0.01"])
            .env("KOSUMI_KERNEL", kernel)
            .output()
            .unwrap()
    };
    assert!(String::from_utf8(bench("portable").stdout).unwrap().contains("portable"));
    assert!(
        String::from_utf8(bench("quantum").stderr).unwrap().contains("KOSUMI_KERNEL is `quantum`")
    );
}
