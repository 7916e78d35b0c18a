//! A run as it goes: a panel on a terminal, and a plain line for each generation anywhere.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kosumi_pipeline::{Event, Phase};
use kosumi_runs::{Challenge, GateResult, Growth, History, Metrics};

use crate::progress::{SHARE_STEPS, set_share};
use crate::terminal::{clock_time, note, points_of_games, warn};

const SECONDS_PER_DAY: f64 = 86_400.0;
/// The games of a day are rounded to a multiple of this.
const GAMES_ROUNDING: f64 = 1000.0;

pub struct Display {
    bar: ProgressBar,
    panel: Mutex<Panel>,
}

#[derive(Default)]
struct Panel {
    doing: String,
    /// The match that is being played, which the panel shows in place of the work beside it.
    playing: Option<String>,
    /// The share of the plan that is done. A match reports less than the training beside it.
    done: f64,
    countdown: Option<Countdown>,
    /// The run's time when the last generation ended.
    seconds: f64,
    /// The shape of that generation's net.
    net: Option<String>,
    figures: Vec<String>,
    rating: Option<String>,
}

/// The time that the plan had left at some moment. A match can last for minutes with no newer word.
#[derive(Clone, Copy)]
struct Countdown {
    seconds: f64,
    since: Instant,
}

impl Display {
    pub fn new() -> Display {
        let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {msg}");
        let bar = ProgressBar::new(SHARE_STEPS).with_style(style.expect("it is valid"));
        Display { bar: bar.with_finish(ProgressFinish::AndClear), panel: Mutex::default() }
    }

    /// Begins from what a run has done before.
    pub fn recall(&self, history: &History) {
        let mut panel = self.panel();
        panel.seconds = history.generations().last().map_or(0.0, |last| last.seconds);
        panel.net = history.net().map(String::from);
        panel.rating = history.rating().map(|rating| format!("rating: {rating}"));
    }

    pub fn show(&self, event: Event) {
        let mut panel = self.panel();
        match event {
            Event::Phase { generation, phase, done, seconds_left } => {
                let name = match phase {
                    Phase::SelfPlay => "self-play",
                    Phase::Training => "training",
                    Phase::Gate => "gate",
                    Phase::Waiting => "waiting for workers",
                    Phase::Rating => "rating",
                };
                panel.done = panel.done.max(done);
                set_share(&self.bar, panel.done);
                let text = format!("generation {generation}: {name}");
                match phase {
                    Phase::Gate | Phase::Rating => panel.playing = Some(text),
                    _ => panel.doing = text,
                }
                // A plan that is not in minutes is taken to go on at its pace so far.
                let has_pace = self.bar.position() > 0 && !self.bar.is_hidden();
                let estimate = has_pace.then(|| self.bar.eta().as_secs_f64());
                let since = Instant::now();
                panel.countdown =
                    seconds_left.or(estimate).map(|seconds| Countdown { seconds, since });
            }
            Event::Match { opponent, score, most } => {
                let phase = panel.activity().split(',').next().unwrap_or("");
                let score = points_of_games(&score);
                panel.playing =
                    Some(format!("{phase}, {score} against {opponent}, of up to {most}"));
            }
            Event::Generation(metrics) => self.bar.suspend(|| note(panel.add(metrics))),
            Event::Notice(text) => self.bar.suspend(|| warn(text)),
            _ => {}
        }
        if !self.bar.is_hidden() && !panel.activity().is_empty() {
            let first = format!("{}{}", panel.activity(), panel.time_left());
            let lines = [&first].into_iter().chain(&panel.figures).chain(&panel.rating);
            self.bar.set_message(lines.map(String::as_str).collect::<Vec<_>>().join("\n  "));
        }
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }

    fn panel(&self) -> MutexGuard<'_, Panel> {
        self.panel.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Panel {
    fn activity(&self) -> &str {
        self.playing.as_ref().unwrap_or(&self.doing)
    }

    fn time_left(&self) -> String {
        let Some(Countdown { seconds, since }) = self.countdown else { return String::new() };
        let left = (seconds - since.elapsed().as_secs_f64()).max(0.0);
        format!("; {} left", clock_time(left))
    }

    /// Takes in a finished generation, and returns the lines that tell of it.
    fn add(&mut self, metrics: &Metrics) -> String {
        let games = metrics.games as f64;
        // A generation that waited for the one before is saved right after it.
        let seconds = (metrics.seconds - self.seconds).max(metrics.selfplay_seconds);
        let games_a_day = games * SECONDS_PER_DAY / seconds;
        let speed = format!(
            "{:.1} games/s, {:.0} samples/s, {:.0} games a day",
            games / metrics.playing_seconds(),
            metrics.samples as f64 / metrics.train_seconds,
            (games_a_day / GAMES_ROUNDING).round() * GAMES_ROUNDING
        );
        let loss =
            format!("loss: policy {:.2}, value {:.2}", metrics.loss.policy, metrics.loss.value);
        let held_out = metrics.held_out_loss.as_ref().map_or(String::new(), |held_out| {
            format!("; held out: {:.2} and {:.2}", held_out.policy, held_out.value)
        });
        let time = clock_time(metrics.seconds);
        let mut lines = vec![format!(
            "{time} generation {}: {speed}; {loss}{}",
            metrics.generation,
            self.time_left()
        )];
        self.seconds = metrics.seconds;
        self.playing = None;
        self.figures = vec![speed, loss + &held_out];

        if let Some(Growth { net, loss, challenge }) = &metrics.growth {
            self.figures
                .push(format!("growing {net}: policy {:.2}, value {:.2}", loss.policy, loss.value));
            lines.extend(challenge.map(|challenge| challenge_line(net, &challenge)));
        }
        if let Some(before) = self.net.replace(metrics.net.clone())
            && before != metrics.net
        {
            lines.push(format!("growth: the net is now {}, and was {before}", metrics.net));
        }
        lines.extend(metrics.gate.as_ref().map(gate_line));
        if let Some(rating) = &metrics.rating {
            let line = format!("rating: {rating}");
            self.rating = Some(line.clone());
            lines.push(line);
        }
        lines.join("\n        ")
    }
}

fn challenge_line(net: &str, challenge: &Challenge) -> String {
    let [larger_visits, smaller_visits] = challenge.visits;
    let verdict = if challenge.passed { "takes over" } else { "trains on" };
    let score = points_of_games(&challenge.score);
    format!(
        "growth: the {net} net scores {score} at {larger_visits} visits against {smaller_visits}, and {verdict}"
    )
}

fn gate_line(gate: &GateResult) -> String {
    let verdict = if gate.passed { "is the new best" } else { "fails" };
    let result = match gate.score.games() {
        0 => "has no time to play".into(),
        _ => format!("scores {}", points_of_games(&gate.score)),
    };
    format!("gate: net {} {result} against net {} and {verdict}", gate.candidate, gate.incumbent)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_time_left_runs_down_during_a_match() {
        let countdown = Countdown { seconds: 2.0, since: Instant::now() - Duration::from_secs(3) };
        let panel = Panel { countdown: Some(countdown), ..Panel::default() };
        assert_eq!(panel.time_left(), "; 0:00:00 left");
    }
}
