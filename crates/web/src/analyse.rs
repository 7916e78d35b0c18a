//! Searches that report as they go: of one position, and of a whole game.

use std::time::{Duration, Instant};

use kosumi_engine::{EngineOptions, Reviewer};
use kosumi_player::{Analysis, Candidate, Limit};
use kosumi_rules::{Color, Game};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::{App, NetChoice};
use crate::nodes::{Line, Node};
use crate::refusal::Refusal;
use crate::routes::Replies;

/// A position is searched for no more than these visits, and no longer than this.
const MAX_VISITS: u32 = 4000;
const MAX_TIME: Duration = Duration::from_secs(30);
/// The first report comes after this time, and each later one after twice as long as the last.
const FIRST_REPORT: Duration = Duration::from_millis(50);
const LONGEST_REPORT: Duration = Duration::from_millis(500);
const MOVES_SHOWN: usize = 10;
const LINE_MOVES: usize = 12;
/// A game is reviewed at each of these visits in turn.
const REVIEW_VISITS: [u32; 3] = [1, 8, 100];
/// The review of a game with a slow net ends after this time.
const MAX_REVIEW_TIME: Duration = Duration::from_secs(600);

#[derive(Deserialize)]
pub(crate) struct Study {
    line: Line,
    /// The node that follows it in its record, if any.
    next: Option<Node>,
    net: NetChoice,
}

/// Searches the position at the end of a line.
pub(crate) fn position(app: &App, study: Study, replies: &Replies) -> Result<(), Refusal> {
    let game = study.line.game_before(study.next.as_ref())?;
    let mut net = app.net(&study.net)?;
    let warnings = net.trained_on.unfamiliar_warnings(game.size(), game.rules());
    let limit = Limit::visits(MAX_VISITS);
    let mut player = app.player(&net, limit);
    let mut request = EngineOptions::new(*game.setup()).detailed_request(game.to_move());
    let began = Instant::now();
    let mut slice = FIRST_REPORT;
    let mut is_final = false;
    while !is_final && !replies.are_unwanted() {
        request.limit = limit.within(slice);
        let is_spent = player.search(&game, &request, || replies.are_unwanted());
        is_final = is_spent || began.elapsed() >= MAX_TIME;
        let analysis = player.analysis().expect("the position was searched");
        let mut report = describe(&analysis, &game);
        report["isFinal"] = json!(is_final);
        report["warnings"] = json!(warnings);
        replies.send(report);
        slice = LONGEST_REPORT.min(2 * slice);
    }
    Ok(())
}

/// The whole position from Black's side, and each move from its player's.
fn describe(analysis: &Analysis, game: &Game) -> Value {
    let size = game.size();
    let is_black = game.to_move() == Color::Black;
    let candidates = analysis.moves.iter().map(|variation| &variation.candidate);
    let best = candidates.clone().next().map_or(analysis.value, |best| best.value);
    let for_black = if is_black { best } else { -best };
    let owner = |&owner: &f32| hundredths(if is_black { owner } else { -owner });
    let mut policy = vec![0.0; size.area() + 1];
    analysis.policy.iter().for_each(|&(mv, share)| policy[size.move_index(mv)] = share);
    let candidate = |candidate: &Candidate| {
        let line = candidate.line.iter().take(LINE_MOVES).map(|&mv| size.move_index(mv));
        json!({
            "name": size.move_name(candidate.mv), "point": size.move_index(candidate.mv),
            "visits": candidate.visits, "prior": candidate.prior, "line": Vec::from_iter(line),
            "win": candidate.value.win_rate(), "lead": candidate.value.lead,
            "loss": (best.lead - candidate.value.lead).max(0.0),
        })
    };
    json!({
        "visits": analysis.visits,
        "black_win_rate": for_black.win_rate(),
        "black_lead": for_black.lead,
        "owners": Vec::from_iter(analysis.forecast.ownership.iter().map(owner)),
        "policy": policy,
        "moves": Vec::from_iter(candidates.take(MOVES_SHOWN).map(candidate)),
    })
}

fn hundredths(number: f32) -> f64 {
    f64::from((100.0 * number).round()) / 100.0
}

/// Reviews every move of a line, at first with no search and then with more and more.
pub(crate) fn game(app: &App, study: Study, replies: &Replies) -> Result<(), Refusal> {
    let (record, rules) = study.line.record()?;
    let net = app.net(&study.net)?;
    let began = Instant::now();
    let abandon = || replies.are_unwanted() || began.elapsed() > MAX_REVIEW_TIME;
    for visits in REVIEW_VISITS {
        let reviewer = Reviewer {
            network: &*net.network,
            limit: Limit::visits(visits),
            threads: app.threads,
            seed: 0,
            abandon: &abandon,
        };
        let review = reviewer.review(&record, rules, |_| {})?;
        let is_final = REVIEW_VISITS.ends_with(&[visits]);
        replies.send(json!({"review": review, "visits": visits, "isFinal": is_final}));
    }
    Ok(())
}
