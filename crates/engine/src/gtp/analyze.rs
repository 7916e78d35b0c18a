//! Live analysis: the commands that report on a search while it runs.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::time::{Duration, Instant};

use kosumi_player::{Analysis, Limit, Request};
use kosumi_rules::{Color, Game, Move, Size};

use super::Engine;
use super::commands::move_name;
use super::protocol::Arguments;
use crate::figures::{self, Figure};
use crate::inbox::Inbox;

const SHORTEST_INTERVAL: Duration = Duration::from_millis(10);

/// Whose way of writing a report is followed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    Leela,
    KataGo,
}

/// Each command's name, its dialect, and whether it ends by playing a move.
pub(super) const COMMANDS: [(&str, Dialect, bool); 6] = [
    ("lz-analyze", Dialect::Leela, false),
    ("kata-analyze", Dialect::KataGo, false),
    ("analyze", Dialect::KataGo, false),
    ("lz-genmove_analyze", Dialect::Leela, true),
    ("kata-genmove_analyze", Dialect::KataGo, true),
    ("genmove_analyze", Dialect::KataGo, true),
];

/// What one such command asks for.
pub(super) struct Stream {
    dialect: Dialect,
    plays: bool,
    color: Color,
    interval: Duration,
    max_moves: usize,
    barred: Vec<Move>,
    root_info: bool,
    ownership: bool,
    moves_ownership: bool,
}

impl Stream {
    pub fn parse(
        dialect: Dialect,
        plays: bool,
        mut words: Arguments,
        game: &Game,
    ) -> Result<Stream, String> {
        let mut stream = Stream {
            dialect,
            plays,
            color: words.next_if(Color::parse).unwrap_or(game.to_move()),
            interval: words.next_if(centiseconds).unwrap_or(Duration::from_secs(1)),
            max_moves: usize::MAX,
            barred: Vec::new(),
            root_info: false,
            ownership: false,
            moves_ownership: false,
        };
        while !words.is_empty() {
            match words.word("option")?.to_ascii_lowercase().as_str() {
                "interval" => {
                    let interval = words.next_if(centiseconds);
                    stream.interval =
                        interval.ok_or("syntax error: the interval is in centiseconds")?;
                }
                "maxmoves" => stream.max_moves = words.parsed("number of moves")?,
                "minmoves" => _ = words.parsed::<usize>("number of moves")?,
                "rootinfo" => stream.root_info = words.switch()?,
                "ownership" => stream.ownership = words.switch()?,
                "movesownership" => stream.moves_ownership = words.switch()?,
                "ownershipstdev" | "movesownershipstdev" | "pvvisits" | "pvedgevisits" => {
                    words.switch()?;
                }
                kind @ ("avoid" | "allow") => {
                    stream.restrict(kind == "allow", &mut words, game.size())?
                }
                other => return Err(format!("syntax error: `{other}` is not an option")),
            }
        }
        Ok(stream)
    }

    fn restrict(&mut self, allows: bool, words: &mut Arguments, size: Size) -> Result<(), String> {
        let (color, list) = (words.color()?, words.word("list of moves")?);
        let named =
            list.split(',').filter(|name| !name.is_empty()).map(|name| size.parse_move(name));
        let named: Vec<_> =
            named.collect::<Result<_, _>>().map_err(|error| format!("syntax error: {error}"))?;
        if words.parsed::<u32>("depth")? > 0 && color == self.color {
            self.barred.extend(figures::barred(size, &named, allows));
        }
        Ok(())
    }

    /// One line with every candidate, unless there is none yet.
    fn report(&self, analysis: &Analysis, size: Size) -> Option<String> {
        let mut line = String::new();
        for (order, (candidate, forecast)) in analysis.moves.iter().take(self.max_moves).enumerate()
        {
            _ = write!(line, "info move {}", size.move_name(candidate.mv));
            line += &self.pairs(figures::of_move(candidate, forecast, order, false));
            line += " pv";
            candidate.line.iter().for_each(|&mv| _ = write!(line, " {}", size.move_name(mv)));
            if self.moves_ownership {
                line += &grid("movesOwnership", &forecast.ownership);
            }
            line += " ";
        }
        line.pop()?;
        if self.root_info {
            line += &format!(" rootInfo{}", self.pairs(figures::of_root(analysis, false)));
        }
        if self.ownership {
            line += &grid("ownership", &analysis.forecast.ownership);
        }
        Some(line)
    }

    fn pairs(&self, figures: Vec<(&str, Figure)>) -> String {
        let pair = |(name, figure)| match (self.dialect, name, figure) {
            (Dialect::KataGo, _, Figure::Count(count))
            | (_, "visits" | "order", Figure::Count(count)) => Some(format!(" {name} {count}")),
            (Dialect::KataGo, _, Figure::Real(real)) => Some(format!(" {name} {real:.6}")),
            (_, "winrate" | "prior" | "lcb", Figure::Real(rate)) => {
                Some(format!(" {name} {:.0}", 1e4 * rate.clamp(0.0, 1.0)))
            }
            _ => None,
        };
        figures.into_iter().filter_map(pair).collect()
    }
}

fn centiseconds(word: &str) -> Option<Duration> {
    let time = Duration::try_from_secs_f64(word.parse::<f64>().ok()? / 100.0).ok()?;
    Some(time.clamp(SHORTEST_INTERVAL, Duration::from_secs(86_400)))
}

fn grid(name: &str, values: &[f32]) -> String {
    values.iter().fold(format!(" {name}"), |text, value| text + &format!(" {value:.4}"))
}

impl Engine {
    /// Writes reports until any input comes. If the `stream` plays, it goes on until its move is
    /// due, or until `stop` or an empty line, and returns the reply's last line.
    pub(super) fn stream(
        &mut self,
        stream: &Stream,
        inbox: &mut Inbox,
        output: &mut impl Write,
    ) -> io::Result<Option<String>> {
        let (game, began) = (self.take_turn(stream.color), Instant::now());
        let limit = if stream.plays { self.limit(&game) } else { Limit::visits(u32::MAX) };
        let mut request = Request::new(limit);
        (request.barred, request.detailed) = (stream.barred.clone(), true);
        let is_interrupted = |inbox: &mut Inbox, within| match stream.plays {
            true => inbox.peek(within).is_some_and(|line| {
                line.bytes.trim_ascii().is_empty() || line.bytes.trim_ascii().ends_with(b"stop")
            }),
            false => inbox.has_news(within),
        };

        let mut has_reported = false;
        loop {
            let left = limit.time.map(|time| time.saturating_sub(began.elapsed()));
            request.limit.time = Some(stream.interval.min(left.unwrap_or(Duration::MAX)));
            let is_spent =
                self.player.search(&game, &request, || is_interrupted(inbox, Duration::ZERO));
            let is_due =
                stream.plays && (is_spent || left.is_some_and(|left| left <= stream.interval));
            let pause = if is_spent { stream.interval } else { Duration::ZERO };
            let is_over = is_due || is_interrupted(inbox, pause);
            if (!is_over || stream.plays || !has_reported)
                && let Some(report) =
                    self.player.analysis().and_then(|found| stream.report(&found, game.size()))
            {
                writeln!(output, "{report}")?;
                output.flush()?;
                has_reported = true;
            }
            if is_over {
                break;
            }
        }
        Ok(stream.plays.then(|| {
            let choice = self.decide(&game, false, began);
            self.commit(stream.color, choice);
            format!("play {}", move_name(choice, game.size()))
        }))
    }
}
