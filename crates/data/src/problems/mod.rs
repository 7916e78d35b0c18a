//! Positions whose right moves are known.

mod regression;
mod variations;

use std::ops::ControlFlow;
use std::path::Path;

use kosumi_archive::has_suffix;
use kosumi_net::evaluate;
use kosumi_player::{MoveSet, Request, Restriction};
use kosumi_rules::{Color, Game, Move, Rules, Size, Symmetry};
use kosumi_runs::{FileError, ProblemScore};
use rayon::prelude::*;

use crate::files::{Observer, files_in};
use crate::judge::Judge;
use crate::sources::{for_each_file, may_hold_records};

const MAX_PROBLEMS: usize = 100_000;
/// A record that is no problem is a game if it has a result, or this many moves.
const GAME_MOVES: usize = 30;
/// Once the games outnumber the problems by this many, the rest of the files are not looked at.
const MAX_EXCESS_GAMES: usize = 1000;

/// A position, and the moves that solve it.
#[derive(Clone, Debug)]
pub struct Problem {
    /// Its file, and its place there.
    pub name: String,
    game: Game,
    right: MoveSet,
    /// The moves that it is about, unless that is the whole board.
    choices: Option<Choices>,
}

/// The moves to which a search is held.
#[derive(Clone, Copy, Debug)]
struct Choices {
    moves: MoveSet,
    /// The number of moves, by either player, for which that holds.
    depth: u32,
}

/// What a judge made of a problem.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Attempt {
    /// The move that it would play.
    pub choice: Move,
    /// Whether that is a right one.
    pub is_right: bool,
    /// The share of the net's own policy that goes to the right moves.
    pub chance: f32,
}

/// The problems in the file, archive or folder at a `place`, of which there may be none. There are none
/// in a collection that is mostly of games, unless a regression file refers to those.
pub fn load_problems(place: &Path, observer: Observer) -> Result<Vec<Problem>, FileError> {
    let (suites, mut records): (Vec<_>, Vec<_>) =
        files_in(place, observer)?.into_iter().partition(|file| is_suite(file));
    records.retain(|file| may_hold_records(file, place) && !has_suffix(file, &["parquet", "npz"]));
    let mut problems = Vec::new();
    let mut add = |found: Vec<Problem>| {
        problems.extend(found);
        if problems.len() > MAX_PROBLEMS {
            let cause = format!("it is past the limit of {MAX_PROBLEMS} problems");
            return Err(FileError::invalid(place, cause));
        }
        Ok(problems.len())
    };
    for suite in &suites {
        add(regression::read(suite, observer)?)?;
    }

    // Damage is told of only among problems, since a collection of games will be read again.
    let damage = std::cell::RefCell::new(Vec::new());
    let note_damage = |text: &str| damage.borrow_mut().push(text.to_owned());
    let quiet = Observer { notice: &note_damage, ..observer };
    let mut unmarked = 0;
    let mut games = 0;
    let mut packed_suite = None;
    let is_wanted = |name: &Path| kosumi_sgf::is_record(name) || is_suite(name);
    for_each_file(&records, is_wanted, quiet, |name, bytes| {
        if is_suite(name) {
            packed_suite.get_or_insert_with(|| name.to_owned());
            return Ok(ControlFlow::Continue(()));
        }
        let trees = kosumi_sgf::read_each_tree(name, bytes);
        let is_collection = trees.len() > 1;
        let mut found = Vec::new();
        for (tree, number) in trees.into_iter().zip(1..) {
            let Ok((tree, record)) = tree.map_err(|unreadable| quiet.left_out(unreadable)) else {
                continue;
            };
            let place = if is_collection { format!(": game {number}") } else { String::new() };
            match variations::problem(format!("{}{place}", name.display()), &tree, &record) {
                Some(problem) => found.push(problem),
                None => {
                    unmarked += 1;
                    games += usize::from(record.result.is_some() || record.moves() >= GAME_MOVES);
                }
            }
        }
        let is_hopeless = games >= add(found)? + MAX_EXCESS_GAMES && suites.is_empty();
        Ok(if is_hopeless { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    if let Some(suite) = packed_suite {
        let cause = "regression files are not read from an archive, so unpack it to test them";
        (observer.notice)(&format!("{}: {cause}", suite.display()));
    }
    if suites.is_empty() && games > problems.len() {
        problems.clear();
    }
    if !problems.is_empty() {
        damage.borrow().iter().for_each(|text| (observer.notice)(text));
        if suites.is_empty() && unmarked > 0 {
            let place = place.display();
            (observer.notice)(&format!(
                "{place}: records with no marked answer are left out: {unmarked}"
            ));
        }
    }
    Ok(problems)
}

/// Whether a `file` is named as a regression file.
fn is_suite(file: &Path) -> bool {
    has_suffix(file, &["tst", "gtp"])
}

impl Problem {
    /// The size of its board.
    pub fn size(&self) -> Size {
        self.game.size()
    }

    /// The rules under which it is solved.
    pub fn rules(&self) -> Rules {
        self.game.rules()
    }

    /// A `mv` as GTP writes it on the problem's board.
    pub fn move_name(&self, mv: Move) -> String {
        self.game.size().move_name(mv)
    }

    /// The right moves.
    pub fn answers(&self) -> impl Iterator<Item = Move> {
        self.right.points.iter().map(Move::Play).chain(self.right.pass.then_some(Move::Pass))
    }

    fn attempt(&self, judge: &Judge) -> Attempt {
        let mut policy =
            evaluate(&mut *judge.network().evaluator(), &self.game, Symmetry::IDENTITY).policy;
        policy.retain(|&(mv, _)| self.choices.is_none_or(|choices| choices.moves.contains(mv)));
        let total = policy.iter().map(|(_, share)| share).sum::<f32>().max(f32::MIN_POSITIVE);
        let right = policy.iter().filter(|&&(mv, _)| self.right.contains(mv));
        let chance = right.map(|(_, share)| share / total).sum();

        let likeliest = policy.iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let mut choice = likeliest.map_or(Move::Pass, |&(mv, _)| mv);
        if let Some((mut player, limit)) = judge.searcher() {
            let mut request = Request { evens_komi: true, ..Request::new(limit) };
            if let Some(Choices { moves, depth }) = self.choices {
                let held = |color| Restriction { color, moves, allows: true, until_depth: depth };
                request.scope.restrictions = Color::BOTH.map(held).into();
            }
            request.scope.resumes = true;
            player.search(&self.game, &request, || false);
            choice = player.choice();
        }
        Attempt { choice, is_right: self.right.contains(choice), chance }
    }
}

impl Judge {
    /// Its attempt at each of the `problems`, made on the threads of the current pool.
    pub fn attempts(&self, problems: &[Problem]) -> Vec<Attempt> {
        problems.par_iter().map(|problem| problem.attempt(self)).collect()
    }

    /// What its attempts at the `problems` come to, if there are any. They are made on this thread.
    pub fn score(&self, problems: &[Problem]) -> Option<ProblemScore> {
        let count = problems.len();
        let mut score = ProblemScore { count, ..ProblemScore::default() };
        for attempt in problems.iter().map(|problem| problem.attempt(self)) {
            score.solved += usize::from(attempt.is_right);
            score.chance += attempt.chance / count as f32;
        }
        (count > 0).then_some(score)
    }
}
