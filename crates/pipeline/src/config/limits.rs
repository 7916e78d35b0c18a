//! The range that each setting must be in.

use kosumi_net::Architecture;

use super::{Config, FORMAT_VERSION};

const MAX_ANCHORS: usize = 32;
const MAX_ENTRIES: usize = 400;

/// By key, or by the table that holds it. Both ends are allowed.
const RANGES: &[(&str, f64, f64)] = &[
    ("run.minutes", 0.0, 1e7),
    ("run.generations", 0.0, 1e6),
    ("run.rows_per_generation", 1.0, 1e7),
    ("run.saved_games", 0.0, 1e5),
    ("run.kept_nets", 1.0, 1e9),
    ("run.kept_megabytes", 0.0, 1e12),
    ("game.handicap", 0.0, 9.0),
    ("mix.fair_handicap_share", 0.0, 1.0),
    ("positions.selfplay_share", 0.0, 1.0),
    ("positions.match_share", 0.0, 1.0),
    ("grow.every", 1.0, 1e9),
    ("selfplay.visits", 1.0, 1e5),
    ("selfplay.fast_visits", 0.0, 1e5),
    ("selfplay.fast_share", 0.0, 0.99),
    ("selfplay.decided_fast_share", 0.0, 1.0),
    ("selfplay.komi_spread", 0.0, 50.0),
    ("selfplay.wide_komi_share", 0.0, 1.0),
    ("selfplay.opening_share", 0.0, 1.0),
    ("selfplay.search.candidates", 2.0, 362.0),
    ("selfplay.search.value_scale", 0.0, 100.0),
    ("selfplay.search.exploration", 0.0, 100.0),
    ("selfplay.search.first_play_reduction", 0.0, 10.0),
    ("selfplay.search.score_weight", 0.0, 10.0),
    ("selfplay.search.gain_weight", 0.0, 10.0),
    ("selfplay.search.gain_scale", 0.01, 100.0),
    ("early.visits", 1.0, 1e5),
    ("workers.shard_rows", 1.0, 1e6),
    ("replay.window", 1.0, 1e9),
    ("replay.growth", 0.0, 1.0),
    ("replay.exponent", 0.01, 1.0),
    ("replay.largest", 1.0, 1e9),
    ("replay.held_out", 0.0, 0.5),
    ("replay.buffer", 1.0, 1e9),
    ("train.batch", 1.0, 65536.0),
    ("train.reuse", 0.01, 1000.0),
    ("train.rate", 1e-9, 1.0),
    ("train.edge_rate", 0.0, 100.0),
    ("train.weight_decay", 0.0, 1.0),
    ("train.decay_share", 0.0, 1.0),
    ("train.final_rate", 0.0, 1.0),
    ("train.clip", 1e-6, 1e9),
    ("train.average_steps", 1.0, 1e9),
    ("train.bootstrap", 0.0, 1.0),
    ("train.loss", 0.0, 1000.0),
    ("gate.every", 1.0, 1e9),
    ("gate.visits", 1.0, 1e6),
    ("gate.elo0", -1000.0, 1000.0),
    ("gate.elo1", -1000.0, 1000.0),
    ("gate.error", 1e-6, 0.49),
    ("gate.max_pairs", 1.0, 1e6),
    ("gate.rollback_after", 1.0, 1e9),
    ("rating.share", 0.0, 0.5),
];

/// Why `key` cannot have this `value`, whatever the other settings are.
pub(super) fn check(key: &str, value: &toml::Value) -> Result<(), String> {
    let number = value.as_float().or(value.as_integer().map(|integer| integer as f64));
    let table = key.rsplit_once('.').map_or("", |(table, _)| table);
    let range = RANGES.iter().find(|(name, ..)| [key, table].contains(name));
    let names = || value.as_table().into_iter().flat_map(|table| table.keys());
    match (key, number, range) {
        ("format_version", Some(version), _) if version > f64::from(FORMAT_VERSION) => {
            Err(format!("this Kosumi reads up to version {FORMAT_VERSION}; upgrade Kosumi"))
        }
        ("net.size", ..) => check_net(value.as_str().unwrap_or("")),
        _ if value.as_table().is_some_and(|table| table.len() > MAX_ENTRIES) => {
            Err(format!("it may have up to {MAX_ENTRIES} entries"))
        }
        ("grow.nets", ..) => names().try_for_each(|size| check_net(size)),
        ("mix.handicaps", ..)
            if !names().all(|name| matches!(name.trim().parse(), Ok(0..=9_u8))) =>
        {
            Err("a handicap must be from 0 to 9 stones".into())
        }
        ("rating.anchors", ..) if value.as_array().is_none_or(|list| list.len() > MAX_ANCHORS) => {
            Err(format!(
                r#"it must be a list of up to {MAX_ANCHORS} players, as in ["random", "gnugo"]"#
            ))
        }
        (_, Some(number), Some(&(_, low, high))) if !(low..=high).contains(&number) => {
            Err(format!("it must be from {low} to {high}"))
        }
        _ => Ok(()),
    }
}

fn check_net(size: &str) -> Result<(), String> {
    size.parse::<Architecture>().map(drop).map_err(|error| error.to_string())
}

/// Why these settings cannot go together.
pub(super) fn check_whole(config: &Config) -> Result<(), String> {
    config.game.setup().and(config.job(0, 0, 0)).map_err(|error| error.to_string())?;
    if config.gate.elo0 >= config.gate.elo1 {
        return Err(format!(
            "`gate.elo0` is {}, and must be below `gate.elo1`, which is {}",
            config.gate.elo0, config.gate.elo1
        ));
    }
    Ok(())
}
