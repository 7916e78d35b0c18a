//! What a run shows of itself: its ratings, warnings, lessons, report and event files.

mod common;

use std::process::{Command, Stdio};

use common::{Folder, Gtp, json, peer};
use kosumi_report::Lesson;
use kosumi_runs::{History, Opponent, State};
use kosumi_store::Store;
use serde_json::Value;

/// A fair komi on 5x5.
const EVEN: &str = "--komi 24";
/// Training that changes nothing.
const FROZEN: &str = "--set train.rate=1e-9";

fn history(folder: &Folder, name: &str) -> History {
    let path = folder.path(name);
    History::read(&Store::at(&path), &State::read(&Store::at(&path)).unwrap()).unwrap()
}

fn report_data(folder: &Folder, name: &str) -> Value {
    let file = json(words!["report", folder.path(name)])["report"].clone();
    let page = std::fs::read_to_string(file.as_str().unwrap()).unwrap();
    let (_, rest) = page.split_once("application/json\">").unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// Checks that a run with these `flags` warns with `phrase` once, and that its status does too.
#[track_caller]
fn assert_warns(folder: &Folder, name: &str, flags: &str, phrase: &str) {
    let messages = folder.messages(name, flags);
    assert_eq!(messages.matches(phrase).count(), 1, "{messages}");
    let status = json(words!["status", folder.path(name)]);
    assert!(status["warnings"].to_string().contains(phrase), "{status}");
    assert_eq!(report_data(folder, name)["warnings"], status["warnings"]);
}

#[test]
fn it_warns_when_one_colour_wins_nearly_always() {
    let folder = Folder::new();
    assert_warns(&folder, "white", "--generations 9 --komi 60", "White wins nearly always");
    assert_warns(&folder, "black", "--generations 9 --komi -60", "Black wins nearly always");
}

#[test]
fn it_warns_when_the_net_learns_its_games_by_heart() {
    let flags = "--generations 9 --komi 0.5 --set run.rows_per_generation=400 --set replay.window=100 \
        --set replay.growth=0 --set replay.held_out=0.5 --set train.reuse=20 --set train.rate=0.01";
    assert_warns(&Folder::new(), "run", flags, "held-out loss has parted");
}

#[test]
fn it_warns_when_games_collapse_into_passes() {
    let folder = Folder::new();
    let net = folder.constant_net(|name, dimensions| {
        f32::from(name == "policy.pass" || name.starts_with("policy.") && dimensions == 1)
    });
    let flags = format!(
        "--generations 8 --from {net} {FROZEN} --set selfplay.visits=1 --set run.rows_per_generation=50"
    );
    assert_warns(&folder, "run", &flags, "collapse into passes");
}

#[test]
fn it_warns_when_games_repeat_each_other() {
    let folder = Folder::new();
    let flags = format!(
        "--generations 8 --from {} {FROZEN} --set selfplay.search.noise=false \
        --set selfplay.opening_share=0 --set selfplay.komi_spread=0",
        folder.constant_net(|_, _| 0.0)
    );
    assert_warns(&folder, "run", &flags, "repeat each other");
}

#[test]
fn it_warns_when_the_rating_stalls() {
    // A net of zeros plays the same at every generation, so each pair of games is split.
    let folder = Folder::new();
    let flags = format!(
        "--generations 16 --from {} {FROZEN} --set run.rows_per_generation=30 --set gate.max_pairs=20 \
        --set gate.error=0.001 --set rating.share=0",
        folder.constant_net(|_, _| 0.0)
    );
    assert_warns(&folder, "run", &flags, "rating has stalled");
}

#[test]
fn a_healthy_run_has_no_warning_and_is_rated_against_random_play() {
    let folder = Folder::new();
    let flags = "--generations 14 --size 6 --komi 4 --set replay.held_out=0.2 --set gate.max_pairs=10 \
        --set rating.share=0.5 --set rating.anchors=[\"random\"]";
    let messages = folder.messages("run", flags);
    assert!(!messages.contains("warning") && messages.contains("games a day"), "{messages}");
    let status = json(words!["status", folder.path("run")]);
    assert_eq!(
        (&status["rating"]["net"], &status["rating"]["against"]),
        (&14.into(), &"random".into())
    );
    let origin = &status["origins"][0];
    assert_eq!(
        (&origin["version"], &origin["seed"]),
        (&env!("CARGO_PKG_VERSION").into(), &1.into())
    );

    let data = report_data(&folder, "run");
    assert_eq!(data["curves"].as_array().unwrap().len(), 14);
    assert_eq!(data["gates"].as_array().unwrap().len(), 5);
    let nets = data["ratings"]["nets"].as_array().unwrap();
    assert!(
        nets[0]["elo"]["elo"].as_f64() < nets.last().unwrap()["elo"]["elo"].as_f64(),
        "{nets:?}"
    );
    let game = &data["games"][3];
    assert_eq!(
        (&game["generation"], &game["positions"][0]["stones"]),
        (&14.into(), &".".repeat(36).into())
    );
}

#[test]
fn an_anchor_that_cannot_start_or_that_forfeits_is_named_and_not_rated() {
    let folder = Folder::new();
    let quitter =
        r#"gtp:sh -c 'while read c r; do [ $c = genmove ] && exit; printf \"=\\n\\n\"; done'"#;
    let anchors = format!(r#"rating.anchors=["gtp:no-such-engine", "{quitter}"]"#);
    let mut command = folder.command("run", &format!("{EVEN} --minutes 10 --set rating.share=0.5"));
    let mut child = command.args(["--set", &anchors]).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufRead::lines(std::io::BufReader::new(child.stderr.take().unwrap()));
    let mut says = |phrase: &str| lines.any(|line| line.unwrap().contains(phrase));
    assert!(says("`gtp:no-such-engine`: it cannot be started"));
    assert!(!cfg!(unix) || says("forfeits a game") && says("rating: net"));

    // Both work while the run is live.
    let status = json(words!["status", folder.path("run")]);
    let data = report_data(&folder, "run");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(status["finished"] == false && status["seconds_left"].is_number(), "{status}");
    assert!(!cfg!(unix) || status["warnings"].to_string().contains("has forfeited"), "{status}");
    assert!(data["ratings"].is_null() || data["ratings"]["anchors"] == Value::Array(Vec::new()));
}

#[test]
fn no_rating_match_is_played_without_a_share_of_the_time() {
    let folder = Folder::new();
    folder.run("run", "--generations 4 --set rating.share=0");
    let history = history(&folder, "run");
    assert!(history.generations().iter().all(|metrics| metrics.matches.is_empty()));
    assert_eq!(history.rating().unwrap().against, Opponent::Net(0));
}

#[test]
fn the_signs_of_a_plateau_reach_the_metrics_the_report_and_the_event_files() {
    let folder = Folder::new();
    folder.run("run", "--generations 2");
    let second = history(&folder, "run").generations()[1].clone();
    let found = second.diagnostics.unwrap();
    assert!(found.rows > 10 && found.rows * 25 < second.rows, "{found:?}");
    assert!(found.target_entropy < found.policy_entropy && found.search_divergence > 0.1);
    let binned: u64 = found.calibration.filled_bins().map(|(_, bin)| bin.rows).sum();
    assert_eq!(binned, found.rows);
    assert!(found.opening_variety() > Some(0.5), "{found:?}");
    assert!(found.update_ratios.len() > 5);
    assert!(found.update_ratios.values().all(|ratio| (1e-5..1.0).contains(ratio)), "{found:?}");

    let drawn = &report_data(&folder, "run")["diagnostics"];
    let entropy = drawn["figures"]["policy_entropy"][1].as_f64().unwrap();
    assert_eq!(entropy as f32, found.policy_entropy);
    assert_eq!(drawn["updateRatios"].as_object().unwrap().len(), found.update_ratios.len());
    let events = std::fs::read(folder.path("run/tensorboard/events.out.tfevents.000001")).unwrap();
    for tag in ["diagnostics/search_divergence", "calibration/won in bin", "update_ratio/"] {
        assert!(String::from_utf8_lossy(&events).contains(tag), "{tag}");
    }
}

#[test]
fn a_run_without_noise_has_one_opening_and_a_net_of_zeros_an_even_chance() {
    let folder = Folder::new();
    let flags = format!(
        "--generations 1 --from {} {FROZEN} --set selfplay.search.noise=false \
        --set selfplay.opening_share=0 --set selfplay.komi_spread=0",
        folder.constant_net(|_, _| 0.0)
    );
    folder.run("run", &flags);
    let found = history(&folder, "run").generations()[0].diagnostics.clone().unwrap();
    assert!(found.opening_games > 1 && found.distinct_openings == 1, "{found:?}");
    assert!(found.calibration.filled_bins().map(|(_, bin)| bin.predicted()).eq([0.5]));
}

#[test]
fn generations_of_the_first_release_are_drawn_without_diagnostics() {
    let folder = Folder::new();
    folder.copy_fixture("run-v1", "run");
    assert!(report_data(&folder, "run")["diagnostics"].is_null());
    json(words!["run", "--dir", folder.path("run"), "--generations", "1", "--threads", "1"]);
    let entropies = &report_data(&folder, "run")["diagnostics"]["figures"]["target_entropy"];
    assert!(entropies[0].is_null() && entropies[1].is_number(), "{entropies}");
}

#[test]
fn damaged_metrics_cost_only_their_own_figures() {
    let folder = Folder::new();
    folder.run("run", "--generations 3");
    std::fs::write(folder.path("run/metrics/000002.jsonl"), "{\"games\": ").unwrap();
    let data = report_data(&folder, "run");
    assert_eq!(data["curves"].as_array().unwrap().len(), 2);
    assert!(data["warnings"].to_string().contains("000002.jsonl"));
    assert!(folder.messages("run", "--generations 1").contains("000002.jsonl"));
}

#[test]
#[ignore = "needs KataGo"]
fn katago_agrees_with_the_answer_to_every_lesson() {
    let mut katago = Gtp::katago(&peer("nets/b10c128.bin.gz"), 9, 300);
    katago.ask("kata-set-rules chinese");
    for lesson in Lesson::ALL {
        let board = *lesson.game().board();
        let stones = board.occupied().iter().map(|point| {
            format!("{} {}", board.get(point).unwrap().letter(), board.size().point_name(point))
        });
        katago.ask(&format!("set_position {}", stones.collect::<Vec<_>>().join(" ")));
        katago.ask("komi 7.5");
        assert_eq!(
            katago.ask("genmove b"),
            board.size().move_name(lesson.answer()),
            "{}",
            lesson.name()
        );
    }
}

#[test]
#[ignore = "needs TensorBoard"]
fn tensorboard_reads_the_event_files() {
    let folder = Folder::new();
    folder.run("run", "--generations 3");
    let script = "import sys, json; from tensorboard.backend.event_processing.event_accumulator import EventAccumulator as E;\
        print(json.dumps([[s.step, s.value] for s in E(sys.argv[1]).Reload().Scalars('loss/policy')]))";
    let done = Command::new(peer("bin/python"))
        .args(["-c", script, &folder.path("run/tensorboard")])
        .output()
        .unwrap();
    let read: Vec<(u32, f32)> = serde_json::from_slice(&done.stdout).unwrap();
    let history = history(&folder, "run");
    let written =
        history.generations().iter().map(|metrics| (metrics.generation, metrics.loss.policy));
    assert_eq!(read, written.collect::<Vec<_>>());
}

#[test]
#[ignore = "needs Chromium"]
#[cfg(unix)]
fn a_browser_draws_every_section_and_a_name_stays_text() {
    use std::os::unix::fs::MetadataExt;

    let folder = Folder::new();
    let name = "<img src=x onerror=alert(1)><!--<script>";
    folder.run(name, "--generations 4");
    std::fs::copy(folder.path(&format!("{name}/report.html")), folder.path("report.html")).unwrap();
    let is_root = std::fs::metadata(folder.path("report.html")).unwrap().uid() == 0;
    let done = Command::new(peer("bin/chromium"))
        .args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"])
        .args(["--disable-background-networking", "--disable-component-update", "--dump-dom"])
        .args(is_root.then_some("--no-sandbox"))
        .arg(format!("--user-data-dir={}", folder.path("profile")))
        .arg(format!("file://{}", folder.path("report.html")))
        .output()
        .unwrap();
    let page = String::from_utf8(done.stdout).unwrap();
    let drawn = page.split_once("<main>").unwrap().1.split_once("</main>").unwrap().0;
    assert_eq!(drawn.matches("<section>").count(), 9);
    assert!(drawn.contains("&lt;img src=x") && !drawn.contains("<img") && !drawn.contains("NaN"));
    assert!(drawn.matches("<polyline").count() >= 13 && drawn.contains("Black's chance is"));
    assert!(drawn.contains("Update over weight"));
}
