//! A run's metrics and a training's checks as TensorBoard's event files.

use std::time::SystemTime;

use kosumi_runs::layout::EVENTS;
use kosumi_runs::{Archive, Check, FileError, Metrics};
use kosumi_store::Store;
use prost::Message;
use serde_json::Value;

use crate::diagnostics;

/// TensorBoard keeps every file open, so there must be few. A bucket writes a whole file again to
/// add to it, so they must be small.
const GENERATIONS_PER_FILE: u32 = 1000;
/// A record is its length, a checksum of that, its data, and a checksum of those.
const LENGTH_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;
/// The format stores a checksum rotated by so many bits, with `CHECKSUM_OFFSET` added.
const CHECKSUM_ROTATION: u32 = 15;
const CHECKSUM_OFFSET: u32 = 0xa282_ead8;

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

/// The event file that this `generation` is added to, by its first generation. There is none if a
/// new file is due.
pub fn file_for(archive: &Archive, generation: u32) -> Option<u32> {
    let has_room =
        |&first: &u32| generation.checked_sub(first).is_some_and(|age| age < GENERATIONS_PER_FILE);
    archive.newest(EVENTS).filter(has_room)
}

/// Adds a saved generation to the event file that begins with the `first`.
pub fn append(archive: &mut Archive, first: u32, metrics: &Metrics) -> Result<(), FileError> {
    archive.append(EVENTS, first, &event(metrics))
}

/// Puts a run's event files in order when it is opened. A kill may have left the newest without the
/// whole of the `last` generation.
pub fn repair(archive: &mut Archive, last: Option<&Metrics>) -> Result<(), FileError> {
    join_small_files(archive)?;
    let Some(last) = last else { return Ok(()) };
    let Some(first) = file_for(archive, last.generation) else { return Ok(()) };
    let bytes = archive.read_all(EVENTS, &[first])?.concat();
    let (whole, last_step) = whole_records(&bytes);
    if whole.len() < bytes.len() {
        archive.replace(EVENTS, first, whole)?;
    }
    if last_step < last.generation {
        append(archive, first, last)?;
    }
    Ok(())
}

/// Runs of the first release have an event file for each generation, which are more than
/// TensorBoard can keep open.
fn join_small_files(archive: &mut Archive) -> Result<(), FileError> {
    let generations = archive.generations(EVENTS);
    let mut rest = generations.as_slice();
    while let Some(&first) = rest.first() {
        let count = rest.partition_point(|later| later - first < GENERATIONS_PER_FILE);
        if count > 1 {
            let joined = join(&archive.read_all(EVENTS, &rest[..count])?);
            archive.replace(EVENTS, first, &joined)?;
            archive.delete_all(EVENTS, &rest[1..count])?;
        }
        rest = &rest[count..];
    }
    Ok(())
}

/// The contents of a new event file that begins with this generation.
pub fn new_file(metrics: &Metrics) -> Vec<u8> {
    [opening(), event(metrics)].concat()
}

/// Adds a `check` to the event file of the training with this `number`. That has a folder of its
/// own, so TensorBoard draws a line for each training.
pub fn add_check(store: &Store, number: u32, check: &Check) -> Result<(), FileError> {
    let name = format!("tensorboard/{number:06}/events.out.tfevents.{number:06}");
    let earlier = if store.contains(&name)? { store.get(&name)? } else { Vec::new() };
    let (whole, _) = whole_records(&earlier);
    if whole.is_empty() || whole.len() < earlier.len() {
        store.put(&name, &if whole.is_empty() { opening() } else { whole.to_vec() })?;
    }
    let plain = [
        ("train/rate", Some(check.rate)),
        ("loss/total", Some(check.total_loss.into())),
        ("held_out_loss/total", check.held_out_total_loss.map(f64::from)),
        ("held_out/accuracy", check.held_out_accuracy),
    ];
    let plain = plain.into_iter().filter_map(|(tag, value)| Some((tag.to_owned(), value?)));
    let losses = grouped(check, &["loss", "held_out_loss"]);
    Ok(store.append(&name, &scalars_at(check.step as i64, plain.chain(losses)))?)
}

/// The first record of every file.
fn opening() -> Vec<u8> {
    let file_version = Some("brain.Event:2".into());
    record(&Event { wall_time: wall_time(), file_version, ..Event::default() }.encode_to_vec())
}

/// The record that a generation adds to a file. The generation's number is the event's step.
fn event(metrics: &Metrics) -> Vec<u8> {
    scalars_at(metrics.generation.into(), scalars(metrics))
}

/// The record of some `scalars` at a `step`.
fn scalars_at(step: i64, scalars: impl Iterator<Item = (String, f64)>) -> Vec<u8> {
    let values = scalars.map(|(tag, value)| Scalar { tag, value: Some(value as f32) });
    let summary = Some(Summary { values: values.collect() });
    record(&Event { wall_time: wall_time(), step, summary, ..Event::default() }.encode_to_vec())
}

/// The numbers in some `groups` of the fields of these `figures`, each tagged `group/name`.
fn grouped(figures: &impl serde::Serialize, groups: &[&str]) -> Vec<(String, f64)> {
    let json = serde_json::to_value(figures).expect("figures are plain data");
    let mut scalars = Vec::new();
    for group in groups {
        let numbers = json[group].as_object().into_iter().flatten();
        let tagged =
            |(name, value): (_, &Value)| Some((format!("{group}/{name}"), value.as_f64()?));
        scalars.extend(numbers.filter_map(tagged));
    }
    scalars
}

/// The part of a `file` that is whole records, and the last generation among them.
fn whole_records(file: &[u8]) -> (&[u8], u32) {
    let length = records(file).map(|(bytes, _)| bytes.len()).sum();
    (&file[..length], records(file).last().map_or(0, |(_, step)| step))
}

/// One file with each step of these `files`, which are in order.
fn join(files: &[Vec<u8>]) -> Vec<u8> {
    let mut joined = Vec::new();
    let mut last_step = None;
    for (bytes, step) in files.iter().flat_map(|file| records(file)) {
        if last_step < Some(step) {
            joined.extend_from_slice(bytes);
            last_step = Some(step);
        }
    }
    joined
}

fn wall_time() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

fn record(data: &[u8]) -> Vec<u8> {
    let mut record = Vec::new();
    for part in [&(data.len() as u64).to_le_bytes()[..], data] {
        let masked =
            crc32c::crc32c(part).rotate_right(CHECKSUM_ROTATION).wrapping_add(CHECKSUM_OFFSET);
        record.extend(part.iter().chain(&masked.to_le_bytes()));
    }
    record
}

/// Each record with its step, up to the first that is damaged or cut short.
fn records(mut file: &[u8]) -> impl Iterator<Item = (&[u8], u32)> {
    std::iter::from_fn(move || {
        let length = usize::try_from(u64::from_le_bytes(*file.first_chunk()?)).ok()?;
        let data = file.get(LENGTH_BYTES + CHECKSUM_BYTES..)?.get(..length)?;
        let expected = record(data);
        let found = file.split_off(..expected.len()).filter(|found| **found == expected)?;
        Some((found, Event::decode(data).ok()?.step.try_into().ok()?))
    })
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
    scalars.extend(grouped(metrics, &["loss", "held_out_loss", "lessons", "problems"]));
    scalars.extend(metrics.diagnostics.iter().flat_map(diagnostics::scalars));
    let gate = metrics.gate.map(|gate| gate.score.points() / f64::from(gate.score.games()));
    scalars.extend(gate.map(|share| ("gate/score".into(), share)));
    let rating = metrics.rating.as_ref();
    scalars
        .extend(rating.map(|rating| (format!("elo/against {}", rating.against), rating.elo.elo)));
    scalars.into_iter().filter(|(_, value)| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_torn_record_is_cut_off_and_joined_files_have_each_step_once() {
        let at = |generation| Metrics { generation, ..Metrics::default() };
        let first = [new_file(&at(1)), event(&at(2))].concat();
        let torn = [&first[..], &event(&at(3))[..20]].concat();
        assert_eq!(whole_records(&torn), (&first[..], 2));

        let joined = join(&[torn, new_file(&at(2)), new_file(&at(3))]);
        assert!(records(&joined).map(|(_, step)| step).eq(0..=3));
    }
}
