//! The two pages, each put together from its scripts and from those that it shares with a run's report.

use kosumi_engine::Review;
use kosumi_report::assets;
use kosumi_sgf::Record;
use serde_json::{Value, json};

const STYLE: &str = include_str!("../page/app.css");
const GRAPH: &str = include_str!("../page/graph.js");
const APP_SCRIPTS: [&str; 9] = [
    include_str!("../page/server.js"),
    include_str!("../page/controls.js"),
    include_str!("../page/goban.js"),
    include_str!("../page/record.js"),
    include_str!("../page/reading.js"),
    include_str!("../page/play.js"),
    include_str!("../page/analyse.js"),
    include_str!("../page/watch.js"),
    include_str!("../page/app.js"),
];

/// The page of `kosumi serve`, whose script has this `nonce`.
pub(crate) fn app(nonce: &str) -> String {
    let shared = [assets::CHARTS, assets::BOARD, assets::RUNS, GRAPH];
    include_str!("../page/app.html")
        .replace("NONCE", nonce)
        .replace("/* style */", &[assets::STYLE, STYLE].concat())
        .replace("/* script */", &[shared.concat(), APP_SCRIPTS.concat()].concat())
}

/// A page that needs no server, with each of some `games` and its review.
pub fn review_page<'a>(games: impl IntoIterator<Item = (&'a Record, &'a Review)>) -> String {
    let data: Value = games.into_iter().map(|(record, review)| describe(record, review)).collect();
    let scripts = [assets::CHARTS, assets::BOARD, GRAPH, include_str!("../page/review.js")];
    include_str!("../page/review.html")
        .replace("/* style */", &[assets::STYLE, STYLE].concat())
        .replace("/* script */", &scripts.concat())
        .replace("/* data */", &assets::embedded(&data))
}

fn describe(record: &Record, review: &Review) -> Value {
    let size = record.size();
    let stones = |turn| {
        let game = record.game(turn, review.rules).expect("the game was reviewed");
        size.points().map(|point| game.board().mark(point)).collect::<String>()
    };
    let lines = review
        .moves
        .iter()
        .map(|reviewed| Vec::from_iter(reviewed.better.iter().map(|&mv| size.move_index(mv))));
    json!({
        "review": review,
        "width": size.width(),
        "boards": Vec::from_iter((0..=record.moves()).map(stones)),
        "points": Vec::from_iter(record.line().iter().map(|&(_, mv)| size.move_index(mv))),
        "lines": Vec::from_iter(lines),
    })
}
