//! Matches between any players, which go on after a stop if they are given a folder.

mod ledger;

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use kosumi_evaluator::{Arena, Contestant, GameReport, Score, Sprt, ratings};
use kosumi_store::Store;

use self::ledger::Ledger;
use crate::player::every_net;
use crate::positions::describe;
use crate::stages::match_records;
use crate::sweep::{Finding, scramble};
use crate::table::{CSV_COLUMNS, csv_line, markdown};
use crate::{Error, Terms};

const MAX_PLAYERS: usize = 1000;
/// The most play that a kill can lose, besides the games in progress.
const SAVE_EVERY: Duration = Duration::from_secs(3);
/// The later nets of its run that each net meets, unless the tournament says.
const SPAN_IN_A_RUN: usize = 3;

/// Who plays, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tournament {
    /// As [`Terms::contestant`] takes them. `FOLDER@all` stands for every net that a run has kept.
    pub players: Vec<String>,
    /// How they play.
    pub terms: Terms,
    /// The games of each match.
    pub arena: Arena,
    /// How many of the following players each one meets. By default all, but for the nets of a run.
    pub span: Option<usize>,
    /// Ends a match once it is decided.
    pub test: Option<Sprt>,
    /// Where it is saved as it goes.
    pub folder: Option<PathBuf>,
}

/// News from a tournament: a match has grown by these games. It may come from any thread.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The match's number from 0, and how many there are.
    pub place: (usize, usize),
    /// Its players.
    pub names: [&'a str; 2],
    /// From the first one's side.
    pub score: Score,
    /// The last pair.
    pub games: &'a [GameReport],
}

/// What a tournament showed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standings {
    /// Each player, with the first at 0.
    pub players: Vec<Finding>,
    /// Each match that has begun, by the indices of its players.
    pub matches: Vec<([usize; 2], Score)>,
    /// Every game, as one SGF collection.
    pub records: String,
}

/// The ledger, and the games that it has yet to save.
struct Desk {
    ledger: Ledger,
    records: String,
    saved: Instant,
    failure: Option<Error>,
}

impl Desk {
    fn save(&mut self, store: Option<&Store>) -> Result<(), Error> {
        self.saved = Instant::now();
        store.map_or(Ok(()), |store| self.ledger.save(store, &std::mem::take(&mut self.records)))
    }
}

impl Tournament {
    /// A round robin that is not saved.
    pub fn new(players: Vec<String>, terms: Terms, arena: Arena) -> Tournament {
        Tournament { players, terms, arena, span: None, test: None, folder: None }
    }

    /// Plays the games that are lacking, until `stop` is set, on every thread of the current rayon
    /// pool. A folder gets `results.md`, `results.csv` and the records.
    pub fn play(
        &self,
        stop: &AtomicBool,
        listener: &(dyn Fn(Progress) + Sync),
    ) -> Result<Standings, Error> {
        let store = self.folder.as_ref().map(Store::at);
        let (store, (names, pairings)) = (store.as_ref(), self.draw()?);
        let (mut ledger, mut players) = (Ledger::new(self.arena.seed, self.game()), Vec::new());
        let mut _lease = None;
        if let Some(store) = store {
            // The first reading keeps the lock out of a stranger's folder; the second is under it.
            ledger.clone().or_saved(store)?;
            _lease = Some(store.lease()?);
            ledger = ledger.or_saved(store)?;
        }
        for (index, name) in names.iter().enumerate() {
            let label = label(&names, index);
            let seed = scramble(ledger.seed as u32, &[&label]);
            let (contestant, identity) = self.terms.identified(name, seed.into())?;
            let contestant = contestant.named(label);
            store.map_or(Ok(()), |store| ledger.enter(store, contestant.name(), &identity))?;
            contestant.check(&self.arena.setup)?;
            players.push(contestant);
        }
        let mut desk =
            Desk { ledger, records: String::new(), saved: Instant::now(), failure: None };
        desk.save(store)?;

        let mut matches = Vec::new();
        for (number, &pairing) in pairings.iter().enumerate() {
            let place = (number, pairings.len());
            let contestants = pairing.map(|index| &players[index]);
            let score = self.play_match(contestants, &mut desk, store, stop, |score, games| {
                listener(Progress {
                    place,
                    names: contestants.map(Contestant::name),
                    score,
                    games,
                });
            })?;
            matches.extend((score.games() > 0).then_some((pairing, score)));
        }
        let records = store.map_or(Ok(desk.records), |store| desk.ledger.records(store))?;
        let standings = Standings { players: findings(&players, &matches), matches, records };
        if let Some(store) = store {
            store.put("results.md", format!("{}\n", standings.table()).as_bytes())?;
            let lines: String = standings.players.iter().map(csv_line).collect();
            store.put("results.csv", format!("{CSV_COLUMNS}\n{lines}").as_bytes())?;
        }
        Ok(standings)
    }

    fn game(&self) -> String {
        let Arena { setup, opening_moves, positions, .. } = &self.arena;
        let (size, rules, komi, handicap) =
            (setup.board.size(), setup.rules, setup.komi, setup.handicap);
        format!("{size}, {rules}, komi {komi}, handicap {handicap}, {opening_moves} opening moves")
            + &describe(positions)
    }

    /// Every player's name, and who meets whom.
    fn draw(&self) -> Result<(Vec<String>, Vec<[usize; 2]>), Error> {
        let (mut names, mut sources) = (Vec::new(), Vec::new());
        for (source, name) in self.players.iter().enumerate() {
            names.extend(every_net(name)?.unwrap_or_else(|| vec![name.clone()]));
            sources.resize(names.len(), source);
        }
        let count = names.len();
        if !(2..=MAX_PLAYERS).contains(&count) {
            let advice = format!("name from 2 to {MAX_PLAYERS} players, or a run as DIR@all");
            return Err(Error::Setting(advice));
        }
        if self.test.is_some() && count > 2 {
            return Err(Error::Setting("--sprt compares two players".into()));
        }
        let meet = |&[a, b]: &[usize; 2]| match self.span {
            Some(span) => b - a <= span,
            None => sources[a] != sources[b] || b - a <= SPAN_IN_A_RUN,
        };
        let all = (0..count).flat_map(|a| (a + 1..count).map(move |b| [a, b]));
        Ok((names, all.filter(meet).collect()))
    }

    fn play_match(
        &self,
        contestants: [&Contestant; 2],
        desk: &mut Desk,
        store: Option<&Store>,
        stop: &AtomicBool,
        listener: impl Fn(Score, &[GameReport]) + Sync,
    ) -> Result<Score, Error> {
        let names = contestants.map(Contestant::name);
        let goes_on = |score: &Score| {
            !stop.load(Ordering::Relaxed)
                && self.test.is_none_or(|test| test.decision(score).is_none())
        };
        let (mut arena, before) = (self.arena.clone(), *desk.ledger.score(names));
        if store.is_some() {
            // Half a pair could not be added to.
            arena.games = arena.games.saturating_add(arena.games % 2);
        }
        if !goes_on(&before) || before.games() >= arena.games {
            return Ok(before);
        }
        arena.seed = desk.ledger.seed ^ u64::from(scramble(0, &names));
        let shared = Mutex::new(&mut *desk);
        let played = arena.resume(contestants, before, |&score, games| {
            listener(score, games);
            let mut desk = shared.lock().expect("no thread panicked");
            *desk.ledger.score(names) = score;
            desk.records += &match_records(games, names);
            if desk.saved.elapsed() > SAVE_EVERY {
                desk.failure = desk.save(store).err();
            }
            desk.failure.is_none() && goes_on(&score)
        });
        desk.failure.take().map_or_else(|| desk.save(store), Err)?;
        Ok(played?)
    }
}

impl Standings {
    /// The ratings as a Markdown table, which is aligned for a terminal too.
    pub fn table(&self) -> String {
        markdown("Player, against the first", &self.players)
    }
}

/// The name of the player at `index`, with a number if an earlier one has the same.
fn label(names: &[String], index: usize) -> String {
    match names[..index].iter().filter(|name| **name == names[index]).count() {
        0 => names[index].clone(),
        twins => format!("{} ({})", names[index], twins + 1),
    }
}

/// Rates the `players` by their `matches`.
pub(crate) fn findings(players: &[Contestant], matches: &[([usize; 2], Score)]) -> Vec<Finding> {
    let finding = |(index, elo)| {
        let own = matches.iter().filter(|(pairing, _)| pairing.contains(&index));
        let player: &Contestant = &players[index];
        Finding {
            name: player.name().into(),
            elo,
            games: own.map(|(_, score)| score.games()).sum(),
        }
    };
    ratings(players.len(), matches).into_iter().enumerate().map(finding).collect()
}
