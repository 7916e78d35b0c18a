//! `kosumi eval`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;
use kosumi_evaluator::summary::{Decision, MatchSummary, Summary};
use kosumi_evaluator::{Arena, Sprt};
use kosumi_experiments::Tournament;
use kosumi_models::PlayerOptions;
use kosumi_pipeline::{Event, GateSettings, load_positions};
use kosumi_rules::Size;
use kosumi_runs::Output;
use serde_json::json;

use crate::options::{
    FlagError, GameFlags, PositionFlags, Shared, Thinking, Usage, count, players, seconds,
};
use crate::progress::{self, SHARE_STEPS, set_share};
use crate::terminal::{counted, points_of_games, warn};

const DEFAULT_GAMES: u32 = 100;
/// A sequential test ends by itself, so it is allowed far more games.
const DEFAULT_TEST_GAMES: u32 = 20_000;
/// A sequential test makes either mistake with this chance.
const TEST_ERROR: f64 = 0.05;

/// The first player has failed the gate, which the result has already said.
#[derive(Debug, thiserror::Error)]
#[error("it fails the gate")]
pub struct FailedGate;

#[derive(Args)]
pub struct Eval {
    /// A MODEL, which may have its own limits, as in "net.bin.gz,visits=50" or ",seconds=0.5", or a
    /// level of play, as in "builtin,level=3"; every net of a run, as DIR@all; a program, as in
    /// "gtp:gnugo --mode gtp"; random; a rung, as in ladder:7; or ladder, which rates the others
    /// against the rungs nearest to them
    #[arg(value_name = "PLAYER", required = true)]
    players: Vec<String>,
    /// Games between each two players, or of each on the ladder [default: 100, or at most 20000 with --sprt]
    #[arg(long, value_name = "N", value_parser = count)]
    games: Option<u32>,
    #[command(flatten)]
    thinking: Thinking,
    /// Stop once it is clear, with 5% errors, whether the first player is ELO0 or ELO1 stronger
    #[arg(long, value_name = "ELO0,ELO1", value_parser = sprt, allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// Test the first player against the second as a run's gate would, and exit with 3 if it fails;
    /// --sprt, --games and --visits replace the gate's own
    #[arg(long)]
    gate: bool,
    /// Each player meets only the next N [default: all, and 3 among the nets of DIR@all]
    #[arg(long, value_name = "N", value_parser = count)]
    span: Option<u32>,
    /// Networks resign hopeless games, as the engine does
    #[arg(long)]
    resign: bool,
    /// Random moves that each pair of games begins with [default: 4, and fewer on small boards]
    #[arg(long, value_name = "N")]
    opening_moves: Option<u8>,
    /// Seconds that a program may take over one command before it forfeits the game
    #[arg(long, value_name = "S", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// Keep the scores, the games and a table in this folder; repeat the command to go on
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Add the games to this file
    #[arg(long, value_name = "FILE")]
    sgf: Option<PathBuf>,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    chosen: PositionFlags,
}

fn sprt(text: &str) -> Result<Sprt, FlagError> {
    let test = |(low, high): (&str, &str)| {
        Sprt::new(low.trim().parse().ok()?, high.trim().parse().ok()?, TEST_ERROR)
    };
    text.split_once(',').and_then(test).ok_or(FlagError::Sprt)
}

impl Eval {
    pub fn run(mut self, shared: &Shared) -> anyhow::Result<()> {
        if self.gate {
            self.take_gate_terms()?;
        }
        let arena = self.arena(shared)?;
        if let Some(file) = &self.sgf {
            Output::Records.check(file, self.chosen.positions.as_deref().as_slice())?;
        }
        let tournament = Tournament {
            players: players(&self.players)?,
            options: PlayerOptions {
                resign: self.resign,
                timeout: self.timeout,
                ..PlayerOptions::new(self.thinking.limit())
            },
            arena,
            span: self.span.map(|span| span as usize),
            test: self.sprt,
            folder: self.dir,
            collection: self.sgf,
        };

        let bar = progress::bar(SHARE_STEPS);
        let listener = |event: Event| show(&bar, event);
        let context = shared.context(&listener)?;
        let standings = tournament.play(&context)?;
        bar.finish_and_clear();
        let summary = Summary::of(&standings, tournament.test);
        let text = match &summary {
            Summary::Match(only) => describe(only),
            Summary::Tournament { matches, .. } => {
                let lines: String = matches.iter().map(|played| describe(played) + "\n").collect();
                format!("{lines}\n{}", standings.table())
            }
        };
        match summary {
            Summary::Match(only) if self.gate && !context.is_cancelled() => {
                give_verdict(&only, &text, shared)
            }
            _ => {
                shared.report(json!(summary), text)?;
                anyhow::ensure!(!self.gate, "stopped before the gate had decided");
                Ok(())
            }
        }
    }

    /// Fills in the flags that were not given with the terms of a run's gate.
    fn take_gate_terms(&mut self) -> Result<(), Usage> {
        if self.players.len() != 2 {
            return Err(Usage(
                "--gate needs two players: the new one, and then the best so far".into(),
            ));
        }
        let gate = GateSettings::default();
        self.sprt = self.sprt.or(Sprt::new(gate.elo0, gate.elo1, gate.error));
        self.games.get_or_insert(2 * gate.max_pairs);
        if self.thinking.given().is_none() {
            self.thinking.visits = Some(gate.visits);
        }
        Ok(())
    }

    fn arena(&self, shared: &Shared) -> anyhow::Result<Arena> {
        let default_games = if self.sprt.is_some() { DEFAULT_TEST_GAMES } else { DEFAULT_GAMES };
        let games = self.games.unwrap_or(default_games);
        let mut arena = Arena::new(self.game.setup(Size::NINE)?, games, shared.seed());
        arena.opening_moves = self.opening_moves.map_or(arena.opening_moves, usize::from);
        let PositionFlags { positions, positions_after, positions_share } = &self.chosen;
        if let Some(place) = positions {
            let moves = positions_after.map(|moves| moves as usize);
            let positions = load_positions(place, moves, &arena.setup, &|text| warn(text))?;
            arena.positions = positions.with_share(positions_share.unwrap_or(1.0));
        } else if positions_after.is_some() || positions_share.is_some() {
            return Err(Usage("name the records with --positions".into()).into());
        }
        Ok(arena)
    }
}

/// Reports a match that was `played` for the gate, which a `text` describes. If its test has not
/// decided, the evidence so far does.
fn give_verdict(played: &MatchSummary, text: &str, shared: &Shared) -> anyhow::Result<()> {
    anyhow::ensure!(played.games > 0, "no game was finished, so the gate cannot decide");
    let passed = played.test.is_some_and(|test| test.log_ratio > 0.0);
    let mut json = json!(played);
    json["passed"] = json!(passed);
    let verdict = if passed { "passes" } else { "fails" };
    let reported =
        shared.report(json, format_args!("{text}\n  {} {verdict} the gate", played.players[0]));
    if passed { reported } else { Err(FailedGate.into()) }
}

fn describe(played: &MatchSummary) -> String {
    let [first, second] = &played.players;
    let results = [
        counted(played.wins, "win"),
        counted(played.losses, "loss"),
        counted(played.draws, "draw"),
    ];
    let mut text = format!("{first} against {second}: {}", results.join(", "));
    if played.no_results > 0 {
        text += &format!(" ({} with no result)", played.no_results);
    }
    for (name, count) in played.players.iter().zip(played.forfeits_by_player) {
        if count > 0 {
            text += &format!("\n  not counted: {} by {name}", counted(count, "forfeit"));
        }
    }
    text += &played.elo.map_or("\n  no game was finished".into(), |elo| format!("\n  {elo}"));
    if let Some(test) = played.test {
        let words = match test.decision {
            Decision::Upper => "accepts the upper bound",
            Decision::Lower => "accepts the lower bound",
            Decision::Undecided => "is undecided",
        };
        text +=
            &format!("\n  the test {words}, at a log-likelihood ratio of {:.2}", test.log_ratio);
    }
    text
}

/// Moves a tournament's `bar`, and tells of forfeits.
fn show(bar: &ProgressBar, event: Event) {
    let Event::TournamentGames { done, names, score, games } = event else {
        return progress::show(bar, event);
    };
    let [first, second] = names;
    set_share(bar, done);
    bar.set_message(format!("{} for {first} against {second}", points_of_games(&score)));
    let first_number = score.games() + score.forfeits + 1 - games.len() as u32;
    for (report, number) in games.iter().zip(first_number..) {
        if let Some((loser, reason)) = report.forfeit() {
            bar.suspend(|| {
                warn(format_args!("`{}` forfeits game {number}: {reason}", names[loser]))
            });
        }
    }
}
