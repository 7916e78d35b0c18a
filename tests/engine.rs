//! The GTP engine as a server or a study program uses it: live analysis, manners, config and log.

mod common;

use std::collections::HashSet;

use common::{Gtp, assert_fails, fed, in_repository, kosumi, peer, typed};
use regex::Regex;

fn untrained(flags: &str) -> Gtp {
    Gtp::start(typed(&format!("gtp --model random:1x16 --size 5 {flags}")))
}

fn trained(flags: &str) -> Gtp {
    let mut command = typed(&format!("gtp --size 9 --threads 1 {flags} --model"));
    command.arg(peer("nets/b6c96.bin.gz"));
    Gtp::start(command)
}

/// The first report of an analysis, which the next command then ends.
fn first_report(engine: &mut Gtp, command: &str) -> String {
    engine.send(format!("7 {command}"));
    assert_eq!(engine.line(), "=7");
    let report = engine.line();
    engine.send("protocol_version");
    assert!(engine.reply().lines().all(|line| line.starts_with("info move")));
    assert_eq!(engine.reply(), "= 2");
    report
}

fn number_after(text: &str, key: &str) -> f64 {
    text.split_whitespace().skip_while(|word| *word != key).nth(1).unwrap().parse().unwrap()
}

#[test]
fn each_dialect_of_analysis_streams_until_the_next_command() {
    let mut engine = untrained("");
    let leela =
        r"^(info move \w+ visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv( \w+)+ ?)+$";
    assert!(Regex::new(leela).unwrap().is_match(&first_report(&mut engine, "lz-analyze b 2")));

    let report = first_report(
        &mut engine,
        "kata-analyze interval 2 rootInfo true ownership true maxmoves 2",
    );
    assert!(
        (1..=2).contains(&report.matches("info move").count())
            && report.contains(" rootInfo visits ")
    );
    assert!(
        (0.0..=1.0).contains(&number_after(&report, "winrate"))
            && number_after(&report, "scoreStdev") > 0.0
    );
    assert_eq!(report.split_once(" ownership ").unwrap().1.split(' ').count(), 25);

    let report = first_report(&mut engine, "analyze w 2 allow w A1,B2 1 avoid w B2 1");
    assert!(
        report.starts_with("info move A1 ") && report.matches("info move").count() == 1,
        "{report}"
    );
    engine.send("kata-analyze b 2 ownership perhaps");
    assert!(engine.reply().starts_with("? syntax error"));
}

#[test]
fn a_genmove_with_analysis_plays_when_it_is_due_or_stopped() {
    let mut engine = untrained("--visits 50");
    let reply = engine.ask("kata-genmove_analyze b 1 allow b C3 1");
    assert!(
        reply.starts_with("info move C3 visits 49 ") && reply.ends_with("\nplay C3"),
        "{reply}"
    );
    engine.send("play w C3");
    assert!(engine.reply().contains("occupied"));

    let mut engine = untrained("--seconds 10000");
    engine.send("lz-genmove_analyze b 1\nstop");
    assert!(engine.reply().lines().last().unwrap().starts_with("play "));
    assert_eq!(engine.reply(), "= ");
}

#[test]
fn analysis_stops_growing_at_its_memory_and_ends_with_its_input() {
    let mut engine = untrained("--tree-megabytes 1 --threads 1 --seed 1");
    engine.ask("boardsize 19");
    engine.send("kata-analyze 5 rootInfo true maxmoves 1");
    engine.line();
    let mut visits = || number_after(engine.line().split_once("rootInfo").unwrap().1, "visits");
    let full = (0..1000)
        .map(|_| [visits(), visits(), visits()])
        .find(|seen| seen[0] == seen[2] && seen[0] > 200.0);
    assert!(full.unwrap()[0] < 300.0);

    let done =
        fed(typed("gtp --model random:1x16 --ponder --visits 2"), "genmove b\nlz-analyze 1\n");
    assert!(done.status.success() && done.stderr.is_empty() && done.stdout.ends_with(b"\n\n"));
}

#[test]
fn a_search_that_meets_only_finished_games_still_hears_input_and_its_clock() {
    let mut engine = untrained("--seconds 0.05 --ponder --no-resign");
    _ = ["play b C3", "play w pass"].map(|command| engine.ask(command));
    assert!(
        first_report(&mut engine, "kata-analyze b 2 allow b pass 1").starts_with("info move pass")
    );
    assert!(engine.ask("genmove_analyze b 2 allow b pass 1").contains("play "));
}

#[test]
fn pondering_leaves_visits_for_the_next_search() {
    let mut engine = untrained("--visits 2 --ponder --no-resign");
    engine.ask("genmove b");
    let has_grown = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        let reply = engine.ask("kata-genmove_analyze w rootInfo true");
        engine.ask("clear_board");
        engine.ask("genmove b");
        number_after(reply.split_once("rootInfo").unwrap().1, "visits") > 20.0
    });
    assert!(has_grown);
}

#[test]
fn a_config_file_gives_what_flags_leave_open_and_a_log_hears_everything() {
    let folder = tempfile::tempdir().unwrap();
    let (config, log) = (folder.path().join("bot.toml"), folder.path().join("bot.log"));
    let run = in_repository("tests/fixtures/run-v1");
    let text = format!(
        "\u{feff}model = {run:?}\r\nlog = {log:?}\r\nname = 'KataGo'\r\nvisits = 9\r\nno_resign = true\r\n"
    );
    std::fs::write(&config, text).unwrap();
    let input = "name\nkata-get-param maxVisits\nboardsize 13\ngenmove b\ngenmove w\n";
    let done = fed(kosumi(words!["gtp", "--config", config, "--visits", "3"]), input);
    assert!(done.stdout.starts_with(b"= KataGo\n\n= 3\n\n"));
    assert_eq!(String::from_utf8(done.stderr).unwrap().matches("not trained on 13x13").count(), 1);
    let log = std::fs::read_to_string(log).unwrap();
    assert!(
        log.contains("<< genmove w") && log.contains(".. 3 visits in") && log.contains(">> = 3"),
        "{log}"
    );

    for (text, phrases) in
        [("\nvisit = 1", ["line 2", "visits"]), ("lag = -1", ["line 1", "0 or more"])]
    {
        std::fs::write(&config, text).unwrap();
        assert_fails(words!["gtp", "--config", config], 2, &phrases);
    }
}

#[test]
fn even_an_untrained_net_does_not_pass_on_an_open_board() {
    for rules in ["chinese", "japanese", "tromp-taylor"] {
        let mut engine = untrained(&format!("--visits 30 --no-resign --rules {rules}"));
        engine.ask("play b pass");
        assert_ne!(engine.ask("genmove w"), "pass");
    }
}

/// Black has the left and White the right, each with a dead stone of the other's inside.
const SETTLED: &str = "set_position b E1 b E2 b E3 b E4 b E5 b E6 b E7 b E8 b E9 b C3 b C7 b B5 \
    w F1 w F2 w F3 w F4 w F5 w F6 w F7 w F8 w F9 w H2 w H5 w H8 w G5 w A1 b J9";

#[test]
#[ignore = "needs KataGo's nets"]
fn it_passes_on_a_settled_board_unless_told_to_clean_up() {
    for visits in [1, 100] {
        let mut engine = trained(&format!("--visits {visits} --no-resign --seed 1"));
        engine.ask(SETTLED);
        engine.ask("play w pass");
        assert_eq!(engine.ask("reg_genmove b"), "pass");
        let moves = (0..60).take_while(|_| {
            let mv = engine.ask("kgs-genmove_cleanup b");
            engine.ask("play w pass");
            mv != "pass"
        });
        assert!((2..60).contains(&moves.count()));
        assert!(!engine.ask("final_status_list dead").contains("A1"));
    }
}

#[test]
#[ignore = "needs KataGo's nets"]
fn it_does_not_answer_a_pass_while_a_group_can_still_be_killed() {
    let mut engine = trained("--visits 400 --no-resign --komi 7.5 --seed 1");
    let straight_three = "w A2 w B2 w C2 w D2 w D1 b A3 b B3 b D3";
    engine.ask(&format!("{} {straight_three}", SETTLED.replace(" w A1 b J9", "")));
    engine.ask("play w pass");
    assert_eq!(engine.ask("genmove b"), "B1");
}

#[test]
#[ignore = "needs KataGo's nets"]
fn it_varies_its_openings_and_resigns_only_what_is_lost() {
    let opening = |seed| {
        let mut engine = trained(&format!("--visits 60 --seed {seed}"));
        ["b", "w", "b", "w"].map(|color| engine.ask(&format!("genmove {color}")))
    };
    assert!((0..8).map(opening).collect::<HashSet<_>>().len() >= 5);

    let mut engine = trained("--visits 8 --seed 1");
    _ = ["boardsize 19", "komi 0.5", "fixed_handicap 9"].map(|command| engine.ask(command));
    assert!(
        (0..20).all(|turn| engine.ask(&format!("genmove {}", ["w", "b"][turn % 2])) != "resign")
    );
    _ = ["boardsize 9", "komi 50"].map(|command| engine.ask(command));
    let resigner = ["b", "w"]
        .iter()
        .cycle()
        .take(60)
        .find(|color| engine.ask(&format!("genmove {color}")) == "resign");
    assert_eq!(resigner, Some(&"b"));
}
