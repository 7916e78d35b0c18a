//! `kosumi eval`.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::time::Duration;

use clap::Args;
use kosumi_evaluator::{Arena, Contestant, Elo, Score, Sprt, ratings};
use kosumi_pipeline::stages::match_records;
use kosumi_rules::Size;
use serde_json::{Value, json};

use crate::options::{GameFlags, Shared, Thinking, Usage, contestant, count, seconds};
use crate::terminal::{bar, note, stop_flag};

#[derive(Args)]
pub struct Eval {
    /// A MODEL, or a program, as in "gtp:gnugo --mode gtp"
    #[arg(value_name = "PLAYER", required = true, num_args = 2..=64)]
    players: Vec<String>,
    /// Games between each two players [default: 100, or at most 20000 with --sprt]
    #[arg(long, value_name = "N", value_parser = count)]
    games: Option<u32>,
    #[command(flatten)]
    thinking: Thinking,
    /// Stop once it is clear, with 5% errors, whether the first player is ELO0 or ELO1 stronger
    #[arg(long, value_name = "ELO0,ELO1", value_parser = sprt, allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// Random moves that each pair of games begins with [default: 4, and fewer on small boards]
    #[arg(long, value_name = "N")]
    opening_moves: Option<u8>,
    /// Seconds that a program may take over one command before it forfeits the game
    #[arg(long, value_name = "S", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// Save the games in this file
    #[arg(long, value_name = "FILE")]
    sgf: Option<PathBuf>,
    #[command(flatten)]
    game: GameFlags,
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
        if self.sprt.is_some() && self.players.len() > 2 {
            return Err(Usage("--sprt compares two players".into()).into());
        }
        let games = self.games.unwrap_or(if self.sprt.is_some() { 20_000 } else { 100 });
        let mut arena = Arena::new(self.game.setup(Size::NINE)?, games, shared.seed());
        arena.opening_moves = self.opening_moves.map_or(arena.opening_moves, usize::from);
        let players = self.players.iter().zip(0..).map(|(name, index)| {
            contestant(name, arena.seed.wrapping_add(index), self.thinking.limit(), self.timeout)
        });
        let players = players.collect::<anyhow::Result<Vec<_>>>()?;

        let (stop, mut matches, mut records) = (stop_flag()?, Vec::new(), String::new());
        let pairings = (0..players.len()).flat_map(|a| (a + 1..players.len()).map(move |b| [a, b]));
        for pairing in pairings.take_while(|_| !stop.load(Ordering::Relaxed)) {
            let (bar, contestants) = (bar(games.into()), pairing.map(|index| &players[index]));
            let played = arena.play(contestants, |score| {
                bar.set_position(score.games().into());
                bar.set_message(format!("{}/{}", score.points(), score.games()));
                !stop.load(Ordering::Relaxed)
                    && self.sprt.is_none_or(|test| test.decision(score).is_none())
            })?;
            bar.finish_and_clear();
            for (report, number) in played.games.iter().zip(1..) {
                let loser =
                    contestants[usize::from(report.outcome.winner() == Some(report.first))].name();
                report.forfeit.iter().for_each(|reason| {
                    note(format_args!("warning: `{loser}` forfeits game {number}: {reason}"))
                });
            }
            records += &match_records(&played.games, contestants.map(Contestant::name));
            matches.push((pairing, played.score));
        }

        let (json, text) = match matches[..] {
            [(pairing, score)] if players.len() == 2 => self.describe_match(pairing, &score),
            _ => self.describe_round_robin(&matches),
        };
        shared.report(json, text)?;
        Ok(self
            .sgf
            .iter()
            .try_for_each(|file| kosumi_store::write_file(file, records.as_bytes()))?)
    }

    fn describe_match(&self, pairing: [usize; 2], score: &Score) -> (Value, String) {
        let ([first, second], elo) = (pairing.map(|index| &self.players[index]), score.elo());
        let &Score { wins, losses, draws, no_results, forfeits, pairs, .. } = score;
        let mut json = json!({
            "players": [first, second], "games": score.games(), "wins": wins, "losses": losses, "draws": draws,
            "no_results": no_results, "forfeits": forfeits, "pairs": pairs,
            "elo": elo.elo, "elo_low": elo.low, "elo_high": elo.high,
        });
        let mut text =
            format!("{first} against {second}: {wins} wins, {losses} losses, {draws} draws");
        for (count, kind) in [(no_results, "with no result"), (forfeits, "by forfeit")] {
            if count > 0 {
                text += &format!(" ({count} {kind})");
            }
        }
        text += &format!("\n  {}", with_interval(elo));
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

    fn describe_round_robin(&self, matches: &[([usize; 2], Score)]) -> (Value, String) {
        let (results, mut lines): (Vec<_>, Vec<_>) =
            matches.iter().map(|(pairing, score)| self.describe_match(*pairing, score)).unzip();
        let rated = || self.players.iter().zip(ratings(self.players.len(), matches));
        lines.push(format!("\nRatings, with {} at 0:", self.players[0]));
        lines
            .extend(rated().skip(1).map(|(name, elo)| format!("  {name}: {}", with_interval(elo))));
        let ratings: Vec<_> = rated().map(|(name, elo)| json!({"player": name, "elo": elo.elo, "elo_low": elo.low, "elo_high": elo.high})).collect();
        (json!({"matches": results, "ratings": ratings}), lines.join("\n"))
    }
}

fn with_interval(Elo { elo, low, high }: Elo) -> String {
    format!("{elo:+.0} Elo (95% interval {low:+.0} to {high:+.0})")
}
