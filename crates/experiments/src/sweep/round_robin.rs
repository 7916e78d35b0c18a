//! The round robin between a sweep's runs and its anchors.

use std::sync::Mutex;

use kosumi_evaluator::{Arena, Contestant, GameReport, Score};
use kosumi_pipeline::{Context, Event};
use kosumi_rules::Setup;

use super::manifest::Manifest;
use crate::error::Error;
use crate::retired::Retired;
use crate::save_timer::SaveTimer;
use crate::seed::seed_for;

/// Each match's score, with the indices of its players.
pub(super) type Matches = Vec<([usize; 2], Score)>;

/// Each run meets every other run and every anchor. Anchors do not meet each other.
pub(super) struct RoundRobin {
    pub setup: Setup,
    /// The runs' best nets, and then the anchors.
    pub players: Vec<Contestant>,
    /// The anchors that play no more games.
    pub retired: Retired,
    /// How many of the players are runs.
    pub runs: usize,
    /// About how many games each run plays against the other runs together.
    pub games: u32,
    /// The games that each run plays against each anchor.
    pub anchor_games: u32,
}

impl RoundRobin {
    /// Plays the games that the `manifest` lacks, and returns every match, unless the `context` is
    /// cancelled first.
    pub fn play(
        &self,
        manifest: &mut Manifest,
        context: &Context,
    ) -> Result<Option<Matches>, Error> {
        let opponents = |first| (first + 1..self.players.len()).map(move |second| [first, second]);
        let pairings: Vec<_> = (0..self.runs).flat_map(opponents).collect();
        let mut matches = Vec::new();
        let mut timer = SaveTimer::new();
        for &pairing in pairings.iter().take_while(|_| !context.is_cancelled()) {
            matches.push((pairing, self.play_match(pairing, manifest, &mut timer, context)?));
            context
                .emit(Event::Advanced { done: matches.len() as u64, total: pairings.len() as u64 });
        }
        manifest.save()?;
        Ok((!context.is_cancelled()).then_some(matches))
    }

    /// Brings one match to its length, and returns its whole score.
    fn play_match(
        &self,
        pairing: [usize; 2],
        manifest: &mut Manifest,
        timer: &mut SaveTimer,
        context: &Context,
    ) -> Result<Score, Error> {
        let contestants = pairing.map(|index| &self.players[index]);
        let names = contestants.map(Contestant::name);
        let is_between_runs = pairing[1] < self.runs;
        let wanted = if is_between_runs {
            self.games.div_ceil(self.runs as u32 - 1)
        } else {
            self.anchor_games
        };
        let before = *manifest.book.score(names);
        if self.retired.contains(names[1]) {
            return Ok(before);
        }
        let lacking = wanted.saturating_sub(before.games()).next_multiple_of(2);
        let seed = seed_for(manifest.seed(), &names);
        let arena = Arena::new(self.setup, before.games() + lacking, seed.into());

        let shared = Mutex::new((manifest, Ok(())));
        let timer = Mutex::new(timer);
        let played =
            arena.resume(contestants, before, &|| context.is_cancelled(), |&score, games| {
                // Only a program can forfeit, and only the second player can be one.
                if let Some((_, reason)) = games.iter().find_map(GameReport::forfeit) {
                    context.notice(&format!("`{}` forfeits a game: {reason}", names[1]));
                }
                let (manifest, saved) = &mut *shared.lock().expect("no thread panicked");
                *manifest.book.score(names) = score;
                let mut timer = timer.lock().expect("no thread panicked");
                if timer.is_due() {
                    *saved = timer.time(|| manifest.save());
                }
                saved.is_ok()
            });
        let (manifest, saved) = shared.into_inner().expect("no thread panicked");
        saved?;
        if played.is_err() {
            manifest.save()?;
        }
        Ok(played?)
    }
}
