//! How far a long command has come: a bar on a terminal, and a line each minute in a job's log.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};
use kosumi_pipeline::Event;

use crate::terminal::{clock_time, note, warn};

/// A bar that shows a share of its work has so many steps.
pub const SHARE_STEPS: u64 = 1000;
/// Off a terminal, a bar prints a line this often.
const LOG_EVERY: Duration = Duration::from_secs(60);

/// A bar of `len` steps on stderr.
pub fn bar(len: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {percent:>3}% {wide_msg}")
        .expect("the template is valid");
    let bar = ProgressBar::new(len).with_style(style).with_finish(ProgressFinish::AndClear);
    if bar.is_hidden() {
        let bar = bar.downgrade();
        std::thread::spawn(move || {
            for line in lines(bar, LOG_EVERY) {
                note(line);
            }
        });
    }
    bar
}

/// Moves a bar of [`SHARE_STEPS`] to this `share` of its length.
pub fn set_share(bar: &ProgressBar, share: f64) {
    bar.set_position((share * SHARE_STEPS as f64) as u64);
}

/// Shows the events that mean the same for every command with a `bar`.
pub fn show(bar: &ProgressBar, event: Event) {
    match event {
        Event::Notice(text) => bar.suspend(|| warn(text)),
        Event::Advanced { done, total } => {
            // Only a new length needs the bar drawn again.
            if bar.length() != Some(total) {
                bar.set_length(total);
            }
            bar.set_position(done);
        }
        Event::Rows { rows, done } => {
            let pace = rows as f64 / bar.elapsed().as_secs_f64();
            show_pace(bar, done, format!("{rows} rows, {pace:.0} a second"));
        }
        Event::Stepped { steps, seconds, done } if steps > 0 => {
            show_pace(bar, done, format!("step {steps}, {:.1} a second", steps as f64 / seconds));
        }
        _ => {}
    }
}

/// Moves a bar of [`SHARE_STEPS`] to the share that is `done`, with a `text` and the time left.
fn show_pace(bar: &ProgressBar, done: f64, mut text: String) {
    set_share(bar, done.min(1.0));
    if done > 0.0 {
        text += &format!("; about {} left", clock_time(bar.eta().as_secs_f64()));
    }
    bar.set_message(text);
}

/// What the bar would show after each `pause`, until it is finished or dropped.
fn lines(bar: WeakProgressBar, pause: Duration) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        std::thread::sleep(pause);
        let bar = bar.upgrade().filter(|bar| !bar.is_finished())?;
        let percent = 100 * bar.position() / bar.length().unwrap_or(0).max(1);
        let time = clock_time(bar.elapsed().as_secs_f64());
        Some(format!("{time} {percent:>3}% {}", bar.message()).trim_end().to_owned())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_follows_the_bar_until_its_end() {
        let bar = ProgressBar::hidden();
        let mut log = lines(bar.downgrade(), Duration::ZERO);
        bar.set_length(0);
        assert!(log.next().unwrap().ends_with("   0%"));
        bar.set_length(8);
        bar.set_position(2);
        bar.set_message("1/2 for a against b");
        assert!(log.next().unwrap().ends_with("  25% 1/2 for a against b"));
        bar.finish_and_clear();
        assert_eq!(log.next(), None);
    }
}
