//! A generation's metrics as a TensorBoard event file.

use std::time::SystemTime;

use prost::Message;
use serde_json::Value;

use crate::Metrics;

/// The parts of TensorBoard's schema that scalars need, under their field numbers there.
#[derive(Message)]
struct Event {
    #[prost(double, tag = "1")]
    wall_time: f64,
    #[prost(int64, tag = "2")]
    step: i64,
    #[prost(string, optional, tag = "3")]
    file_version: Option<String>,
    #[prost(message, optional, tag = "5")]
    summary: Option<Summary>,
}

#[derive(Message)]
struct Summary {
    #[prost(message, repeated, tag = "1")]
    values: Vec<Scalar>,
}

#[derive(Message)]
struct Scalar {
    #[prost(string, tag = "1")]
    tag: String,
    #[prost(float, optional, tag = "2")]
    value: Option<f32>,
}

/// The contents of a file with one step, which is the generation.
pub(crate) fn events(metrics: &Metrics) -> Vec<u8> {
    let wall_time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let values = scalars(metrics).map(|(tag, value)| Scalar { tag, value: Some(value as f32) });
    let opening =
        Event { wall_time, file_version: Some("brain.Event:2".into()), ..Event::default() };
    let summary = Some(Summary { values: values.collect() });
    let step = Event { wall_time, step: metrics.generation.into(), summary, ..Event::default() };

    let mut file = Vec::new();
    for data in [opening, step].iter().map(Message::encode_to_vec) {
        for part in [&(data.len() as u64).to_le_bytes()[..], &data] {
            let masked = crc32c::crc32c(part).rotate_right(15).wrapping_add(0xa282_ead8);
            file.extend(part.iter().chain(&masked.to_le_bytes()));
        }
    }
    file
}

fn scalars(metrics: &Metrics) -> impl Iterator<Item = (String, f64)> {
    let per_game = |count: u64| count as f64 / metrics.games as f64;
    let plain = [
        ("selfplay/games_per_second", metrics.games as f64 / metrics.playing_seconds()),
        ("selfplay/moves_per_game", per_game(metrics.moves)),
        ("selfplay/black_wins", per_game(metrics.black_wins)),
        ("train/samples_per_second", metrics.samples as f64 / metrics.train_seconds),
        ("train/rate", metrics.rate),
        ("train/window", metrics.window as f64),
    ];
    let mut scalars = Vec::from(plain.map(|(tag, value)| (tag.to_owned(), value)));
    let json = serde_json::to_value(metrics).expect("metrics are plain data");
    for group in ["loss", "held_out_loss", "lessons"] {
        let numbers = json[group].as_object().into_iter().flatten();
        let tagged =
            |(name, value): (_, &Value)| Some((format!("{group}/{name}"), value.as_f64()?));
        scalars.extend(numbers.filter_map(tagged));
    }
    let gate = metrics.gate.map(|gate| gate.score.points() / f64::from(gate.score.games()));
    scalars.extend(gate.map(|share| ("gate/score".into(), share)));
    let rating = metrics.rating.as_ref();
    scalars
        .extend(rating.map(|rating| (format!("elo/against {}", rating.against), rating.elo.elo)));
    scalars.into_iter().filter(|(_, value)| value.is_finite())
}
