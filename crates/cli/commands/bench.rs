//! `kosumi bench`.

use std::time::Duration;

use clap::{Args, ValueEnum};
use kosumi_pipeline::{bench, device};
use serde_json::json;

use crate::options::{GameFlags, Settings, Shared, count, seconds};
use crate::terminal::counted;

#[derive(Args)]
pub struct Bench {
    /// What to measure
    kind: Kind,
    /// The network [default: random weights of net.size]
    #[arg(long)]
    model: Option<String>,
    /// How long to measure
    #[arg(long, value_name = "S", default_value = "5", value_parser = seconds)]
    seconds: Duration,
    /// Visits in each search [default: 1600 for search, selfplay.visits for selfplay]
    #[arg(long, value_name = "N", value_parser = count)]
    visits: Option<u32>,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    game: GameFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Evaluations, with their features and with no cache
    Infer,
    /// Visits of a match search
    Search,
    /// Rows of self-play
    Selfplay,
    /// Samples through the whole training step
    Train,
}

impl Bench {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let config = self.settings.config(
            &self.game,
            self.visits.filter(|_| matches!(self.kind, Kind::Selfplay)),
            shared,
        )?;
        let model = self.model.unwrap_or(format!("random:{}", config.net.size));
        let weights = shared.model(&model)?.weights_for(&config);
        let (net, size) = (weights.architecture().to_string(), config.game.size.to_string());
        let (unit, measurement) = match self.kind {
            Kind::Infer => ("evaluations", bench::infer(weights, &config, self.seconds)?),
            Kind::Search => (
                "visits",
                bench::search(weights, &config, self.visits.unwrap_or(1600), self.seconds)?,
            ),
            Kind::Selfplay => ("rows", bench::selfplay(weights, &config, self.seconds)?),
            Kind::Train => ("samples", bench::train(weights, &config, self.seconds)?),
        };
        let rate = |count: u64| count as f64 / measurement.seconds;
        let (per_second, kernel, threads) =
            (rate(measurement.count), device::name(), rayon::current_num_threads());
        let mut json = json!({
            "per_second": per_second, "unit": unit, "seconds": measurement.seconds,
            "kernel": kernel, "threads": threads, "net": net, "size": size,
        });
        let mut text = format!(
            "{per_second:.0} {unit} a second: {net} on {size}, {}, {kernel}",
            counted(threads, "thread")
        );
        if let Some(evaluations) = measurement.evaluations.map(rate) {
            json["evaluations_per_second"] = json!(evaluations);
            text += &format!("\n{evaluations:.0} evaluations a second");
        }
        if let Some(microseconds) = measurement.microseconds_outside_network {
            json["microseconds_outside_network"] = json!(microseconds);
            text += &format!("\n{microseconds:.1} µs a visit outside the network");
        }
        shared.report(json, text)
    }
}
