//! Testing nets on games or on problems, without playing.

use std::path::PathBuf;

use kosumi_data::{Collection, Entry, Filter, Judge, Marks, Problem, Summary, load_problems};
use kosumi_models::Model;
use kosumi_replay::{Episode, Sample};
use rayon::prelude::*;
use serde::Serialize;

use crate::context::Context;
use crate::error::Error;
use crate::event::Event;

/// Positions are chosen from games with at least this many rows, so that few come from any one.
const LEAST_ROWS_TO_CHOOSE_FROM: u64 = 100_000;
/// About this many visits are made between two looks at whether to stop.
const VISITS_AT_ONCE: usize = 2000;

/// Which nets to test, and on what.
#[derive(Clone, Debug)]
pub struct Exam {
    /// The models' names. `FOLDER@all` stands for each net that a folder has kept.
    pub models: Vec<String>,
    /// Records, rows or problems, or an archive or a folder of them.
    pub data: PathBuf,
    /// Which games are wanted.
    pub filter: Filter,
    /// The visits for each position. With one, the net's own outputs are tested.
    pub visits: u32,
    /// The most positions or problems that are tested.
    pub most_positions: u64,
    /// This fixes the weights of a random net.
    pub seed: u64,
}

/// How one model did.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Tested {
    /// The model's name.
    pub model: String,
    /// What it scored.
    #[serde(flatten)]
    pub results: Results,
}

/// The results of one model, which depend on the kind of data.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Results {
    /// How well it foresees the moves and the results of games.
    Games(Box<Summary>),
    /// How many problems it solves.
    Problems(ProblemResults),
}

/// How a model did on some problems.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ProblemResults {
    /// The number of problems.
    pub problems: usize,
    /// The number in which its move is a right one.
    pub solved: usize,
    /// The share that those are of all.
    pub share_solved: f64,
    /// The others.
    pub failures: Vec<Failure>,
}

/// A problem that was not solved.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Failure {
    /// The problem's file, and its place there.
    pub problem: String,
    /// The move that was chosen.
    pub played: String,
    /// The right moves.
    pub right: Vec<String>,
}

impl Exam {
    /// Tests each model on the same positions. If the `context` is cancelled, the models that were
    /// not finished are missing.
    pub fn work(&self, context: &Context) -> Result<Vec<Tested>, Error> {
        context.install(|| self.test_all(context))
    }

    fn test_all(&self, context: &Context) -> Result<Vec<Tested>, Error> {
        let mut names = Vec::new();
        for name in &self.models {
            names.extend(Model::expand(name)?);
        }
        // A name that is wrong should not wait for the data to be read.
        for name in &names {
            Model::load(name, self.seed)?;
        }
        let problems = self.problems(context)?;
        let games = if problems.is_empty() { self.games(context)? } else { Vec::new() };
        let samples =
            evenly_spaced(games.iter().flat_map(Episode::samples).collect(), self.most_positions);

        let positions = (problems.len() + samples.len()) as u64;
        let total = positions * names.len() as u64;
        let mut tested = Vec::new();
        for name in names {
            let model = Model::load(&name, self.seed)?;
            let mut trained_on = model.trained_on();
            let of_samples = samples.iter().map(|sample| (sample.size(), sample.rules()));
            let of_problems = problems.iter().map(|problem| (problem.size(), problem.rules()));
            for (size, rules) in of_samples.chain(of_problems) {
                for warning in trained_on.unfamiliar_warnings(size, rules) {
                    context.notice(&format!("{name}: {warning}"));
                }
            }
            let judge = Judge::new(model.network(context.device()), self.visits);
            let before = positions * tested.len() as u64;
            let advance = |done: usize| {
                context.emit(Event::Advanced { done: before + done as u64, total });
                !context.is_cancelled()
            };
            let at_once = (VISITS_AT_ONCE / self.visits as usize).max(context.threads());
            let results = if problems.is_empty() {
                mark(&judge, &samples, at_once, advance)
            } else {
                attempt(&judge, &problems, at_once, advance)
            };
            let Some(results) = results else { break };
            tested.push(Tested { model: name, results });
        }
        Ok(tested)
    }

    /// The problems to test, of which there are none if the data is games.
    fn problems(&self, context: &Context) -> Result<Vec<Problem>, Error> {
        let all = context.observe(|observer| load_problems(&self.data, observer))?;
        let is_wanted = |problem: &&Problem| self.filter.allows_size(problem.size());
        let wanted: Vec<_> = all.iter().filter(is_wanted).collect();
        if wanted.is_empty() && !all.is_empty() {
            return Err(Error::file(&self.data, "none of its problems is on such a board"));
        }
        Ok(evenly_spaced(wanted, self.most_positions).into_iter().cloned().collect())
    }

    /// The first games of the data in its shuffled order, as many as the test needs.
    fn games(&self, context: &Context) -> Result<Vec<Episode>, Error> {
        let places = std::slice::from_ref(&self.data);
        let wanted = self.most_positions.max(LEAST_ROWS_TO_CHOOSE_FROM);
        let mut collection = context.observe(|observer| {
            Collection::read(places, &self.filter, LEAST_ROWS_TO_CHOOSE_FROM, observer)
        })?;
        let mut counts = collection.left_out;
        let mut entries = Vec::new();
        let mut rows = 0;
        for index in 0..collection.parts() {
            let part = collection.part(index)?;
            counts += part.counts;
            for entry in part.entries {
                rows += entry.rows();
                entries.push(entry);
                if rows >= wanted {
                    return Ok(entries.into_par_iter().map(Entry::into_episode).collect());
                }
            }
        }
        if entries.is_empty() && !context.is_cancelled() {
            return Err(Error::no_games(places, counts));
        }
        Ok(entries.into_par_iter().map(Entry::into_episode).collect())
    }
}

/// At `most` so many of the `items`, evenly spaced.
fn evenly_spaced<T: Copy>(items: Vec<T>, most: u64) -> Vec<T> {
    let len = items.len() as u64;
    let count = len.min(most);
    (0..count).map(|index| items[(index * len / count) as usize]).collect()
}

/// Marks a `judge` on the `samples`, so many `at_once`, unless `advance` says to stop.
fn mark(
    judge: &Judge,
    samples: &[Sample],
    at_once: usize,
    advance: impl Fn(usize) -> bool,
) -> Option<Results> {
    let mut marks = Marks::default();
    for (index, some) in samples.chunks(at_once).enumerate() {
        advance(index * at_once).then_some(())?;
        for (sample, opinion) in some.iter().zip(judge.opinions(some)) {
            marks.add(sample, &opinion);
        }
    }
    advance(samples.len()).then(|| Results::Games(Box::new(marks.summary())))
}

/// The same for `problems`.
fn attempt(
    judge: &Judge,
    problems: &[Problem],
    at_once: usize,
    advance: impl Fn(usize) -> bool,
) -> Option<Results> {
    let mut failures = Vec::new();
    for (index, some) in problems.chunks(at_once).enumerate() {
        advance(index * at_once).then_some(())?;
        let attempts = some.iter().zip(judge.attempts(some));
        failures.extend(attempts.filter(|(_, attempt)| !attempt.is_right).map(
            |(problem, attempt)| Failure {
                problem: problem.name.clone(),
                played: problem.move_name(attempt.choice),
                right: problem.answers().map(|mv| problem.move_name(mv)).collect(),
            },
        ));
    }
    let solved = problems.len() - failures.len();
    let share_solved = solved as f64 / problems.len() as f64;
    Some(Results::Problems(ProblemResults {
        problems: problems.len(),
        solved,
        share_solved,
        failures,
    }))
}
