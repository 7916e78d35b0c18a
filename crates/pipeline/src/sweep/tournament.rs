//! The round robin between a sweep's runs and its anchors.

use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_evaluator::{Arena, Contestant, Elo, Score};
use kosumi_rules::Setup;
use kosumi_store::Store;

use super::ledger::Ledger;
use super::{Entry, Finding, Findings, Sweep, SweepEvent, scramble};
use crate::model::load_best;
use crate::{Error, device};

impl Sweep {
    /// Plays the games that the `ledger` lacks, unless `stop` is set first.
    pub(super) fn rate(
        &self,
        store: &Store,
        ledger: &mut Ledger,
        entries: &[Entry],
        setup: Setup,
        stop: &AtomicBool,
        listener: &dyn Fn(SweepEvent),
    ) -> Result<Option<Findings>, Error> {
        let is_stopped = || stop.load(Ordering::Relaxed);
        if is_stopped() {
            return Ok(None);
        }
        let contestant = |entry: &Entry| {
            let network = device::network(load_best(&entry.store(store).path(""))?);
            Ok(Contestant::network(&entry.name, network, self.limit))
        };
        let mut players = entries.iter().map(contestant).collect::<Result<Vec<_>, Error>>()?;
        players.extend(self.anchors.iter().cloned());

        let runs = entries.len();
        let pairings: Vec<_> =
            (0..runs).flat_map(|a| (a + 1..players.len()).map(move |b| [a, b])).collect();
        let time = self.limit.time.map_or(String::new(), |time| format!(" in {time:?}"));
        let terms = format!("{} visits{time}", self.limit.visits);
        let (seed, mut matches) = (ledger.seed, Vec::new());
        for &pairing in &pairings {
            let contestants = pairing.map(|index| &players[index]);
            let names @ [first, second] = contestants.map(Contestant::name);
            let wanted = match pairing[1] < runs {
                true => self.games.div_ceil(runs as u32 - 1),
                false => self.anchor_games,
            };
            let score = ledger.score(&terms, names);
            let missing = wanted.next_multiple_of(2).saturating_sub(score.games());
            let seed = scramble(seed, &[first, second, &score.games().to_string()]);
            *score +=
                Arena::new(setup, missing, seed.into()).play(contestants, |_| !is_stopped())?.score;
            matches.push((pairing, *score));
            if missing > 0 {
                ledger.save(store)?;
            }
            if is_stopped() {
                return Ok(None);
            }
            listener(SweepEvent::Played(matches.len(), pairings.len()));
        }
        Ok(Some(self.findings(entries, &players, &matches)))
    }

    fn findings(
        &self,
        entries: &[Entry],
        players: &[Contestant],
        matches: &[([usize; 2], Score)],
    ) -> Findings {
        let mut runs = crate::tournament::findings(players, matches);
        let anchors = runs.split_off(entries.len());

        // Each interval is of a difference from the first run, and so holds two runs' noise.
        let variance = |run: &Finding| ((run.elo.high - run.elo.low) / 3.92).powi(2) / 2.0;
        let match_variance =
            runs.iter().map(variance).sum::<f64>() / (runs.len() - 1).max(1) as f64;
        let rated: Vec<_> = entries
            .iter()
            .zip(&runs)
            .map(|(entry, run)| (&entry.variants[..], run.elo.elo))
            .collect();
        let variant = |(index, elo): (usize, Elo)| {
            let own =
                entries.iter().zip(&runs).filter(|(entry, _)| entry.variants.contains(&index));
            let games = own.map(|(_, run)| run.games).sum();
            Finding { name: self.variants[index].0.clone(), elo, games }
        };
        let effects = self.design.effects(self.variants.len(), &rated, match_variance);
        Findings { variants: effects.into_iter().enumerate().map(variant).collect(), anchors, runs }
    }
}
