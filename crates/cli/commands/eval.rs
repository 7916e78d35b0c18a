//! `kosumi eval`.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use indicatif::ProgressBar;
use kosumi_evaluator::{Arena, Score, Sprt};
use kosumi_pipeline::sweep::Finding;
use kosumi_pipeline::tournament::{Progress, Standings, Tournament};
use kosumi_pipeline::{Terms, load_positions};
use kosumi_rules::Size;
use serde_json::{Value, json};

use crate::options::{GameFlags, PositionFlags, Shared, Thinking, Usage, count, seconds};
use crate::progress::bar;
use crate::terminal::{counted, note, stop_flag};

#[derive(Args)]
pub struct Eval {
    /// A MODEL, which may have its own limits, as in "net.bin.gz,visits=50" or ",seconds=0.5"; every
    /// net of a run, as DIR@all; a program, as in "gtp:gnugo --mode gtp"; or random
    #[arg(value_name = "PLAYER", required = true)]
    players: Vec<String>,
    /// Games between each two players [default: 100, or at most 20000 with --sprt]
    #[arg(long, value_name = "N", value_parser = count)]
    games: Option<u32>,
    #[command(flatten)]
    thinking: Thinking,
    /// Stop once it is clear, with 5% errors, whether the first player is ELO0 or ELO1 stronger
    #[arg(long, value_name = "ELO0,ELO1", value_parser = sprt, allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// Each player meets only the next N [default: all, and 3 among the nets of DIR@all]
    #[arg(long, value_name = "N", value_parser = count)]
    span: Option<u32>,
    /// Networks resign after three moves in a row with a chance under 2%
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
    /// Save the games in this file
    #[arg(long, value_name = "FILE")]
    sgf: Option<PathBuf>,
    #[command(flatten)]
    game: GameFlags,
    #[command(flatten)]
    chosen: PositionFlags,
}

fn sprt(text: &str) -> Result<Sprt, &'static str> {
    let test = |(low, high): (&str, &str)| {
        Sprt::new(low.trim().parse().ok()?, high.trim().parse().ok()?, 0.05)
    };
    text.split_once(',')
        .and_then(test)
        .ok_or("write two rising Elo differences within 1000, as in 0,35")
}

impl Eval {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let games = self.games.unwrap_or(if self.sprt.is_some() { 20_000 } else { 100 });
        let mut arena = Arena::new(self.game.setup(Size::NINE)?, games, shared.seed());
        arena.opening_moves = self.opening_moves.map_or(arena.opening_moves, usize::from);
        let PositionFlags { positions, positions_after, positions_share } = &self.chosen;
        if let Some(place) = positions {
            let warn = |text: &str| note(format_args!("warning: {text}"));
            let moves = positions_after.map(|moves| moves as usize);
            let positions = load_positions(place, moves, &arena.setup, &warn)?;
            arena.positions = positions.with_share(positions_share.unwrap_or(1.0));
            if arena.positions.share() * games as f32 > 20.0 * positions.games().len() as f32 {
                warn(
                    "with over ten pairs for each position, games may repeat and the interval be too narrow",
                );
            }
        } else if positions_after.is_some() || positions_share.is_some() {
            return Err(Usage("name the records with --positions".into()).into());
        }
        let mut terms = Terms::new(self.thinking.limit());
        (terms.resign, terms.patience) = (self.resign, self.timeout);
        let mut tournament = Tournament::new(self.players.clone(), terms, arena);
        (tournament.span, tournament.test, tournament.folder) =
            (self.span.map(|span| span as usize), self.sprt, self.dir.clone());

        let bar = bar(0);
        let standings = tournament.play(stop_flag()?, &|progress| show(progress, games, &bar))?;
        bar.finish_and_clear();
        let (json, text) = match standings.matches[..] {
            [(pairing, score)] if standings.players.len() == 2 => {
                self.describe_match(&standings, pairing, &score)
            }
            _ => self.describe_many(&standings),
        };
        shared.report(json, text)?;
        Ok(self
            .sgf
            .iter()
            .try_for_each(|file| kosumi_store::write_file(file, standings.records.as_bytes()))?)
    }

    fn describe_match(
        &self,
        standings: &Standings,
        pairing: [usize; 2],
        score: &Score,
    ) -> (Value, String) {
        let ([first, second], elo) =
            (pairing.map(|index| &standings.players[index].name), score.elo());
        let &Score { wins, losses, draws, no_results, forfeits, pairs, .. } = score;
        let mut json = json!({
            "players": [first, second], "games": score.games(), "wins": wins, "losses": losses, "draws": draws,
            "no_results": no_results, "forfeits": forfeits, "pairs": pairs,
            "elo": elo.elo, "elo_low": elo.low, "elo_high": elo.high,
        });
        let results = [counted(wins, "win"), counted(losses, "loss"), counted(draws, "draw")];
        let mut text = format!("{first} against {second}: {}", results.join(", "));
        for (count, kind) in [(no_results, "with no result"), (forfeits, "by forfeit")] {
            if count > 0 {
                text += &format!(" ({count} {kind})");
            }
        }
        text += &format!("\n  {elo}");
        if let Some(test) = self.sprt {
            let (verdict, words) = match test.decision(score) {
                Some(true) => ("H1", "accepts the upper bound"),
                Some(false) => ("H0", "accepts the lower bound"),
                None => ("undecided", "is undecided"),
            };
            (json["sprt"], json["log_ratio"]) = (json!(verdict), json!(test.log_ratio(score)));
            text += &format!(
                "\n  the test {words}, at a log-likelihood ratio of {:.2}",
                test.log_ratio(score)
            );
        }
        (json, text)
    }

    fn describe_many(&self, standings: &Standings) -> (Value, String) {
        let described = |(pairing, score): &(_, _)| self.describe_match(standings, *pairing, score);
        let (results, mut lines): (Vec<_>, Vec<_>) =
            standings.matches.iter().map(described).unzip();
        lines.push(format!("\n{}", standings.table()));
        let rating = |Finding { name, elo, games, .. }: &Finding| json!({"player": name, "elo": elo.elo, "elo_low": elo.low, "elo_high": elo.high, "games": games});
        let ratings: Vec<_> = standings.players.iter().map(rating).collect();
        (json!({"matches": results, "ratings": ratings}), lines.join("\n"))
    }
}

/// Moves the `bar` of a tournament whose matches have so many games `each`, and tells of forfeits.
fn show(progress: Progress, each: u32, bar: &ProgressBar) {
    let Progress { place: (number, matches), names, score, games, .. } = progress;
    bar.set_length(matches as u64 * u64::from(each));
    bar.set_position(number as u64 * u64::from(each) + u64::from(score.games()));
    bar.set_message(format!(
        "{}/{} for {} against {}",
        score.points(),
        score.games(),
        names[0],
        names[1]
    ));
    for (report, number) in games.iter().zip(score.games() + 1 - games.len() as u32..) {
        let loser = names[usize::from(report.outcome.winner() == Some(report.first))];
        if let Some(reason) = &report.forfeit {
            bar.suspend(|| {
                note(format_args!("warning: `{loser}` forfeits game {number}: {reason}"))
            });
        }
    }
}
