//! Matches between any players, which go on after a stop if they are given a folder.

mod manifest;
mod recorder;
mod roster;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use kosumi_evaluator::ladder::{self, Climb, Rung};
use kosumi_evaluator::{Arena, Contestant, Score, Sprt, Standings};
use kosumi_models::{PlayerOptions, PlayerSpec};
use kosumi_pipeline::{Context, Event, describe_positions};
use kosumi_runs::layout::{RESULTS_CSV, RESULTS_TABLE};
use kosumi_store::Store;

use self::manifest::Manifest;
use self::recorder::Recorder;
use self::roster::Roster;
use crate::error::{Error, Mistake};
use crate::retired::Retired;
use crate::seed::seed_for;

/// A sequential test gives up once its forfeits outnumber its games by this many.
const MOST_EXCESS_FORFEITS: u32 = 20;

/// Who plays, and how.
#[derive(Clone, Debug)]
pub struct Tournament {
    /// The players. If the ladder is among them, each of the others plays the rungs nearest to it,
    /// and nobody else.
    pub players: Vec<PlayerSpec>,
    /// How players play, unless their names say otherwise.
    pub options: PlayerOptions,
    /// The games of each match, or of each player on the ladder.
    pub arena: Arena,
    /// How many of the following players each one meets. By default all, but for the nets of a run.
    pub span: Option<usize>,
    /// A test that ends the match of two players once it is decided.
    pub test: Option<Sprt>,
    /// The folder in which the tournament is saved as it goes.
    pub folder: Option<PathBuf>,
    /// An SGF file that the games are added to.
    pub collection: Option<PathBuf>,
}

impl Tournament {
    /// A round robin that is not saved.
    pub fn new(players: Vec<PlayerSpec>, options: PlayerOptions, arena: Arena) -> Tournament {
        Tournament {
            players,
            options,
            arena,
            span: None,
            test: None,
            folder: None,
            collection: None,
        }
    }

    /// Plays the games that are lacking, until the `context` is cancelled. A folder gets `results.md`,
    /// `results.csv` and the records.
    pub fn play(&self, context: &Context) -> Result<Standings, Error> {
        let roster = Roster::new(&self.players)?;
        if self.test.is_some() && (roster.named_count() > 2 || roster.has_ladder) {
            return Err(Mistake::TestOfMany.into());
        }
        let store = self.folder.as_ref().map(Store::at);
        let game = self.describe_game();
        let mut saved = None;
        let mut _lease = None;
        if let Some(store) = &store {
            // The first reading keeps the lock out of someone else's folder. The second is made
            // under the lock, and so cannot be out of date.
            Manifest::read(store, &game)?;
            _lease = Some(store.lease()?);
            saved = Manifest::read(store, &game)?;
        }
        let mut manifest = saved.unwrap_or_else(|| Manifest::new(self.arena.seed, game));
        let (players, retired) =
            self.load_players(&roster, &mut manifest, store.as_ref(), context)?;

        let mut recorder =
            Recorder::open(manifest, retired, store.clone(), self.collection.as_deref(), context)?;
        let standings = context.install(|| -> Result<Standings, Error> {
            if roster.has_ladder {
                let (climbers, rungs) = players.split_at(roster.named_count());
                let climbs = self.climb(climbers, rungs, &mut recorder, context)?;
                Ok(Standings::of_ladder(
                    roster.labels(),
                    &climbs,
                    ladder::is_calibrated(&self.arena),
                ))
            } else {
                let matches = self.round_robin(
                    &players,
                    &roster.pairings(self.span),
                    &mut recorder,
                    context,
                )?;
                Ok(Standings::of_round_robin(roster.labels(), matches))
            }
        });
        // The games before a failure are saved too.
        let saved = recorder.save();
        let standings = standings?;
        saved?;
        if let Some(store) = store {
            store.put(RESULTS_TABLE, format!("{}\n", standings.table()).as_bytes())?;
            store.put(RESULTS_CSV, standings.to_csv().as_bytes())?;
        }
        Ok(standings)
    }

    /// How every game begins, in the words that the manifest stores.
    fn describe_game(&self) -> String {
        let Arena { setup, opening_moves, positions, .. } = &self.arena;
        format!(
            "{}, {}, komi {}, handicap {}, {opening_moves} opening moves{}",
            setup.board.size(),
            setup.rules,
            setup.komi,
            setup.handicap,
            describe_positions(positions)
        )
    }

    /// Loads each player and checks that it can play. A saved tournament enters it in its `manifest`.
    fn load_players(
        &self,
        roster: &Roster,
        manifest: &mut Manifest,
        store: Option<&Store>,
        context: &Context,
    ) -> Result<(Vec<Contestant>, Retired), Error> {
        let setup = &self.arena.setup;
        let mut players = Vec::new();
        let mut retired = Retired::default();
        let mut warned = HashSet::new();
        for (spec, label) in roster.players.iter().zip(roster.labels()) {
            let seed = seed_for(manifest.seed as u32, &[&label]);
            let mut entrant =
                spec.load(&self.options, seed.into(), context.device())?.named(&label);
            retired.check(spec, &entrant, &mut manifest.book, context);
            if let Some(store) = store
                && !retired.contains(&label)
            {
                manifest.enter(store, &entrant)?;
            }
            entrant.contestant.check(setup, &|| false)?;
            for warning in entrant.trained_on.unfamiliar_warnings(setup.board.size(), setup.rules) {
                // The nets of one run would all say the same.
                if warned.insert(warning.clone()) {
                    context.notice(&format!("`{label}`: {warning}"));
                }
            }
            players.push(entrant.contestant);
        }
        Ok((players, retired))
    }

    fn round_robin(
        &self,
        players: &[Contestant],
        pairings: &[[usize; 2]],
        recorder: &mut Recorder,
        context: &Context,
    ) -> Result<Vec<([usize; 2], Score)>, Error> {
        let mut matches = Vec::new();
        for (number, &pairing) in pairings.iter().enumerate() {
            let contestants = pairing.map(|index| &players[index]);
            let played = recorder.score(contestants.map(Contestant::name)).games();
            let lacking = self.arena.games.saturating_sub(played);
            let share_done = |score: Score| {
                let of_match = f64::from(score.games()) / f64::from(self.arena.games);
                (number as f64 + of_match) / pairings.len() as f64
            };
            let score = self.play_match(contestants, lacking, share_done, recorder, context)?;
            if score.games() + score.forfeits > 0 {
                matches.push((pairing, score));
            }
        }
        Ok(matches)
    }

    /// Has each of the `players` play the `rungs` that are nearest to it.
    fn climb(
        &self,
        players: &[Contestant],
        rungs: &[Contestant],
        recorder: &mut Recorder,
        context: &Context,
    ) -> Result<Vec<Climb>, Error> {
        let mut climbs = Vec::new();
        for (number, player) in players.iter().enumerate() {
            let climb_so_far = |recorder: &mut Recorder| {
                let mut climb = Climb::default();
                for (rung, opponent) in Rung::all().zip(rungs) {
                    climb.add(rung, recorder.score([player.name(), opponent.name()]));
                }
                climb
            };
            let mut climb = climb_so_far(recorder);
            let mut lacking = self.arena.games.saturating_sub(climb.total().games());
            while lacking > 0 && !context.is_cancelled() {
                let rung = &rungs[climb.next_rung(None).number()];
                let games = climb.next_games().min(lacking);
                let of_climb = 1.0 - f64::from(lacking) / f64::from(self.arena.games);
                let share_done = |_| (number as f64 + of_climb) / players.len() as f64;
                self.play_match([player, rung], games, share_done, recorder, context)?;
                lacking -= games;
                climb = climb_so_far(recorder);
            }
            climbs.push(climb);
        }
        Ok(climbs)
    }

    /// Adds so many `games` to a match, and returns its whole score. `share_done` says how much of
    /// the tournament is played when the match has some score.
    fn play_match(
        &self,
        contestants: [&Contestant; 2],
        games: u32,
        share_done: impl Fn(Score) -> f64 + Sync,
        recorder: &mut Recorder,
        context: &Context,
    ) -> Result<Score, Error> {
        let names = contestants.map(Contestant::name);
        let before = recorder.score(names);
        let goes_on = |score: &Score| {
            let new_forfeits = score.forfeits - before.forfeits;
            let is_hopeless = new_forfeits >= score.games() - before.games() + MOST_EXCESS_FORFEITS;
            !context.is_cancelled()
                && self.test.is_none_or(|test| test.decision(score).is_none() && !is_hopeless)
        };
        if games == 0 || !recorder.may_add_to(names) || !goes_on(&before) {
            return Ok(before);
        }
        let mut arena = self.arena.clone();
        // A saved match has only whole pairs, since half a pair could not be added to.
        let odd_game = if self.folder.is_some() { games % 2 } else { 0 };
        arena.games = before.games().saturating_add(games).saturating_add(odd_game);
        arena.seed = recorder.seed() ^ u64::from(seed_for(0, &names));
        let shared = Mutex::new((recorder, Ok(())));
        let played = arena.resume(contestants, before, &|| false, |&score, games| {
            context.emit(Event::TournamentGames { done: share_done(score), names, score, games });
            let (recorder, saved) = &mut *shared.lock().expect("no thread panicked");
            *saved = recorder.add(names, score, games);
            saved.is_ok() && goes_on(&score)
        });
        let (_, saved) = shared.into_inner().expect("no thread panicked");
        saved?;
        Ok(played?)
    }
}
