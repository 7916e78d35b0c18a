//! `report.html`: a run's figures as JSON, in one page with the script that draws them.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use kosumi_evaluator::Elo;
use kosumi_net::{CpuNetwork, Network};
use kosumi_rules::{Board, Setup};
use kosumi_runs::layout::{NETS, REPORT};
use kosumi_runs::{FileError, GateResult, History, Metrics, Opponent, State};
use kosumi_store::Store;
use serde_json::{Value, json};

use crate::assets;
use crate::diagnostics;
use crate::games;
use crate::lessons::Lesson;
use crate::warnings;

/// Longer runs are drawn in groups of generations.
const MOST_POINTS: usize = 300;
const OPENINGS_SHOWN: usize = 8;
/// A lesson's chance is averaged over so many generations, to say whether it is mastered.
const MASTERY_SPAN: usize = 3;
/// A lesson is mastered from where that mean stays at or above this chance.
const MASTERY_CHANCE: f32 = 0.5;

/// What the page shows of a run's settings.
#[derive(Clone, Debug)]
pub struct RunDescription {
    /// How the run's games begin.
    pub setup: Setup,
    /// The size of the run's first net, as in `4x48`.
    pub first_net: String,
    /// Every setting, as TOML.
    pub settings: String,
}

/// Writes the page of the run in `folder`, which may be live, and returns the page's path. Games
/// that the best net cannot go through within the `time_limit` are left out.
pub fn write_page(
    folder: &Path,
    state: &State,
    run: &RunDescription,
    time_limit: Option<Duration>,
) -> Result<PathBuf, FileError> {
    let deadline = time_limit.map(|limit| Instant::now() + limit);
    let store = Store::at(folder);
    let history = History::read(&store, state)?;
    let best = kosumi_models::load_file(&store.path(&NETS.name(state.best)))?;
    let teachers = best.provenance.outside_sources();
    let best = CpuNetwork::new(best);
    let generations = history.generations();

    let net = history.net().unwrap_or(&run.first_net);
    let mut subject =
        format!("A {net} net on {} under {} rules", run.setup.board.size(), run.setup.rules);
    if !teachers.is_empty() {
        subject += &format!(", which has learned from {}", teachers.join(", "));
    }
    let origins: Vec<_> = state.origins.iter().map(ToString::to_string).collect();
    let forked_from = state.forked_from.as_ref().map(ToString::to_string);
    let lessons: Vec<_> = Lesson::ALL.iter().map(|lesson| progress(lesson, generations)).collect();
    let more = json!({
        "subject": subject,
        "origins": origins,
        "forkedFrom": forked_from,
        "diagnostics": diagnostics::for_page(generations),
        "openings": openings(generations, &run.setup.board),
        "lessons": lessons,
        "games": games::samples(&store, state, deadline, &mut *best.evaluator()),
        "settings": run.settings,
    });
    let data: Value =
        figures(&folder.to_string_lossy(), state, &history).chain(entries(more)).collect();
    let scripts = [assets::BOARD, assets::RUNS, include_str!("../page/report.js")];
    store.put(REPORT, page(&data, &scripts).as_bytes())?;
    Ok(store.path(REPORT))
}

/// The main figures of the run in `folder`, which may be live, under this `name`, and its newest games.
/// Unlike its page, they take no net.
pub fn overview(folder: &Path, name: &str) -> Result<Value, FileError> {
    let store = Store::at(folder);
    let state = State::read(&store)?;
    let history = History::read(&store, &state)?;
    let more = json!({"newest": games::newest(&store, &state)});
    Ok(figures(name, &state, &history).chain(entries(more)).collect())
}

/// What the script [`assets::RUNS`] draws.
fn figures(name: &str, state: &State, history: &History) -> Entries {
    let mut warnings = warnings::in_words(history);
    warnings.extend_from_slice(history.damage());
    entries(json!({
        "name": name,
        "state": state,
        "warnings": warnings,
        "ratings": ratings(history),
        "curves": curves(history.generations()),
        "gates": gates(history.generations()),
    }))
}

/// The keys of a JSON object, with their values.
type Entries = serde_json::map::IntoIter;

fn entries(mut object: Value) -> Entries {
    object.as_object_mut().map(std::mem::take).unwrap_or_default().into_iter()
}

fn gates(generations: &[Metrics]) -> Vec<Value> {
    let gates = generations.iter().filter_map(|metrics| metrics.gate);
    let describe = |gate: GateResult| {
        let elo = (gate.score.games() > 0).then(|| gate.score.elo());
        json!({"match": gate, "elo": elo})
    };
    gates.map(describe).collect()
}

/// Whether these are the `contents` of a page that [`page`] made.
pub(crate) fn is_own_page(contents: &[u8]) -> bool {
    String::from_utf8_lossy(contents).contains("<code>kosumi status</code> prints the main figures")
}

/// A page on which some `scripts` draw the `data`.
pub(crate) fn page(data: &Value, scripts: &[&str]) -> String {
    let script = assets::CHARTS.to_owned() + &scripts.concat();
    include_str!("../page/page.html")
        .replace("/* style */", assets::STYLE)
        .replace("/* script */", &script)
        .replace("/* data */", &assets::embedded(data))
}

/// The rating of each net and anchor, on the scale of the newest one's.
fn ratings(history: &History) -> Option<Value> {
    let current = history.rating()?;
    let net = |generation: u32, elo: Elo| {
        let generations = history.generations();
        let made = generations.binary_search_by_key(&generation, |metrics| metrics.generation);
        let seconds = made.map_or(0.0, |index| generations[index].seconds);
        json!({"generation": generation, "seconds": seconds, "elo": elo})
    };
    let anchor = |name: &str, elo: f64| json!({"name": name, "elo": elo});
    let mut nets = Vec::new();
    let mut anchors = Vec::new();
    if let Some(gnu_go) = current.gnu_go {
        let ratings = history.comparable().filter_map(Metrics::ladder_rating);
        nets.extend(ratings.map(|rating| net(rating.net, rating.elo)));
        anchors.extend([anchor("random", 0.0), anchor("GNU Go", gnu_go)]);
    } else {
        let fit = history.ratings()?;
        for opponent in fit.players() {
            let Some(elo) = fit.difference(opponent, &current.against) else { continue };
            match opponent {
                Opponent::Net(generation) => nets.push(net(*generation, elo)),
                Opponent::Anchor(name) if *opponent == current.against => {
                    anchors.push(anchor(name, 0.0))
                }
                _ if history.is_unbeaten(opponent) || opponent.rung().is_some() => {}
                Opponent::Anchor(name) => anchors.push(anchor(name, elo.elo)),
            }
        }
    }
    Some(json!({
        "elo": current.elo, "bound": current.bound(), "scale": current.scale(),
        "onLadder": current.gnu_go.is_some(), "terms": history.rated().next_back()?.terms,
        "nets": nets, "anchors": anchors,
    }))
}

/// The generations of each point of a curve.
pub(crate) fn groups(generations: &[Metrics]) -> impl Iterator<Item = &[Metrics]> {
    generations.chunks(generations.len().div_ceil(MOST_POINTS).max(1))
}

/// The mean of the numbers that there are. JSON writes that of none as null.
pub(crate) fn mean(group: &[Metrics], number: impl Fn(&Metrics) -> Option<f64>) -> f32 {
    let numbers = group.iter().filter_map(number).filter(|number| number.is_finite());
    let numbers: Vec<_> = numbers.collect();
    (numbers.iter().sum::<f64>() / numbers.len() as f64) as f32
}

fn curves(generations: &[Metrics]) -> Vec<Value> {
    let point = |group: &[Metrics]| {
        let average = |number: fn(&Metrics) -> f64| mean(group, |metrics| Some(number(metrics)));
        let by_head = |losses: fn(&Metrics) -> Value| {
            let heads = json!(group[0].loss);
            let names = heads.as_object().into_iter().flat_map(|heads| heads.keys());
            let head = |name: &String| mean(group, |metrics| losses(metrics)[name].as_f64());
            names.map(|name| (name.clone(), json!(head(name)))).collect::<Value>()
        };
        let last = &group[group.len() - 1];
        json!({
            "generation": last.generation, "seconds": last.seconds,
            "loss": by_head(|metrics| json!(metrics.loss)),
            "heldOut": by_head(|metrics| json!(metrics.held_out_loss)),
            "solved": mean(group, |metrics| {
                metrics.problems.map(|score| (100 * score.solved) as f64 / score.count as f64)
            }),
            "games": average(|metrics| metrics.games as f64 / metrics.playing_seconds()),
            "samples": average(|metrics| metrics.samples as f64 / metrics.train_seconds),
            "moves": average(|metrics| metrics.moves as f64 / metrics.games as f64),
            "black": average(|metrics| (100 * metrics.black_wins) as f64 / metrics.games as f64),
        })
    };
    groups(generations).map(point).collect()
}

fn openings(generations: &[Metrics], board: &Board) -> Value {
    let fits = |metrics: &&Metrics| metrics.opening.len() == board.size().area() + 1;
    let known: Vec<_> = generations.iter().filter(fits).collect();
    let shown = games::spread(&known, OPENINGS_SHOWN).into_iter();
    let maps: Vec<_> =
        shown.map(|at| json!({"generation": at.generation, "policy": at.opening})).collect();
    json!({"width": board.size().width(), "stones": games::stones(board), "maps": maps})
}

fn progress(lesson: &Lesson, generations: &[Metrics]) -> Value {
    let chance = |metrics: &Metrics| metrics.lessons.get(lesson.name()).copied().map(f64::from);
    let chances: Vec<_> = groups(generations).map(|group| mean(group, chance)).collect();
    let game = lesson.game();
    json!({
        "name": lesson.name(), "task": lesson.task(), "stones": games::stones(game.board()),
        "answer": game.size().move_index(lesson.answer()), "chances": chances,
        "mastered": mastered(generations, chance),
    })
}

/// The generation from which the `chance` of the right answer stays high.
fn mastered(generations: &[Metrics], chance: impl Fn(&Metrics) -> Option<f64>) -> Option<u32> {
    let holds = |end: &usize| {
        mean(&generations[end.saturating_sub(MASTERY_SPAN - 1)..=*end], &chance) >= MASTERY_CHANCE
    };
    (0..generations.len()).rev().take_while(holds).last().map(|first| generations[first].generation)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_is_mastered_once_it_stays_learned() {
        let after = |chances: &[f64]| {
            let at = |(&rate, generation)| Metrics { generation, rate, ..Metrics::default() };
            let generations: Vec<_> = chances.iter().zip(1..).map(at).collect();
            mastered(&generations, |metrics| Some(metrics.rate))
        };
        assert_eq!(after(&[0.9, 0.0, 0.0, 0.9, 0.9, 0.9, 0.3, 0.9]), Some(5));
        assert_eq!(after(&[0.9, 0.9, 0.9, 0.1, 0.1]), None);
        assert_eq!(after(&[]), None);
    }
}
