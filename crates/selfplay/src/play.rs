//! Playing a job on all threads, and adding up what they made.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard};
use std::time::Instant;

use kosumi_net::Network;

use crate::job::{FinishedGame, GameEvent, SelfPlayJob, SelfPlayOutput, SelfPlayProgress};
use crate::thread::SelfPlayThread;

/// What the threads of a job share. They lock it only between batches.
#[derive(Default)]
struct Shared {
    tally: SelfPlayProgress,
    moves: u64,
    /// A hash of the moves of each finished game.
    move_hashes: HashSet<u64>,
}

impl Shared {
    fn add(&mut self, finished: &FinishedGame) {
        self.tally.add(finished);
        self.moves += finished.game.turn() as u64;
        self.move_hashes.insert(finished.moves_hash());
    }
}

impl SelfPlayJob {
    /// Plays on every thread of the current rayon pool. Before each new game `wants_more` is asked
    /// whether to begin it; games that have begun are always finished.
    pub fn play(
        &self,
        network: &dyn Network,
        wants_more: impl Fn(SelfPlayProgress) -> bool + Sync,
    ) -> SelfPlayOutput {
        self.play_until(network, |_| false, wants_more)
    }

    /// As [`SelfPlayJob::play`], but once `abandon` says so, the games in progress are dropped. It is asked
    /// before every batch.
    pub fn play_until(
        &self,
        network: &dyn Network,
        abandon: impl Fn(SelfPlayProgress) -> bool + Sync,
        wants_more: impl Fn(SelfPlayProgress) -> bool + Sync,
    ) -> SelfPlayOutput {
        let finished = Mutex::new(Vec::new());
        let mut played = self.stream(network, abandon, wants_more, |id, event| {
            if let GameEvent::Finished(episode, game) = event {
                let number = id & u64::from(u32::MAX);
                let is_recorded = number < self.records;
                lock(&finished).push((id, episode, is_recorded.then_some(game)));
            }
        });
        let mut finished = finished.into_inner().expect("no thread panicked");
        finished.sort_by_key(|(id, ..)| *id);
        for (_, episode, record) in finished {
            played.episodes.push(episode);
            played.records.extend(record);
        }
        played
    }

    /// As [`SelfPlayJob::play_until`], but it keeps no games. `deliver` gets each event, with the id
    /// of its game. If the `network` fails, play ends, and nothing more is delivered.
    pub fn stream(
        &self,
        network: &dyn Network,
        abandon: impl Fn(SelfPlayProgress) -> bool + Sync,
        wants_more: impl Fn(SelfPlayProgress) -> bool + Sync,
        deliver: impl Fn(u64, GameEvent) + Sync,
    ) -> SelfPlayOutput {
        let shared = Mutex::new(Shared::default());
        let tally = || lock(&shared).tally;
        let deliver = |id, event| {
            if !network.has_failed() {
                deliver(id, event);
            }
        };
        let must_stop = || network.has_failed() || abandon(tally());
        let finish = |finished: FinishedGame| {
            lock(&shared).add(&finished);
            deliver(finished.id, GameEvent::Finished(finished.episode, finished.game));
        };
        let snapshot = |thread: &SelfPlayThread| {
            for game in thread.games() {
                deliver(game.id(), GameEvent::InProgress(game.snapshot()));
            }
        };
        let parts = rayon::broadcast(|pool| {
            let mut thread = SelfPlayThread::new(pool.index(), pool.num_threads());
            let mut last_snapshot = Instant::now();
            // Once a thread has been refused a game, it does not ask again.
            let mut is_refused = false;
            let mut next_number = || {
                let tally = &mut lock(&shared).tally;
                is_refused = is_refused || !wants_more(*tally);
                (!is_refused).then(|| tally.begin())
            };
            while !must_stop() && thread.advance(self, network, &mut next_number, finish) {
                if self.snapshot_every.is_some_and(|every| last_snapshot.elapsed() > every) {
                    last_snapshot = Instant::now();
                    snapshot(&thread);
                }
            }
            if self.snapshot_every.is_some() {
                snapshot(&thread);
            }
            thread.into_counts()
        });

        let Shared { tally, moves, move_hashes } = shared.into_inner().expect("no thread panicked");
        let repeats = tally.games - move_hashes.len() as u64;
        let mut played = SelfPlayOutput { moves, repeats, ..SelfPlayOutput::default() };
        for part in parts {
            played.evaluations += part.evaluations;
            played.visits += part.visits;
            played.outside_network += part.outside_network;
        }
        played
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no thread panicked")
}

#[cfg(test)]
mod tests {
    use kosumi_net::{CpuNetwork, Weights};
    use kosumi_player::Batcher;
    use kosumi_rules::{Rules, Setup, Size};

    use super::*;
    use crate::SelfPlaySettings;

    #[test]
    fn a_device_gets_three_batches_of_games_at_once_and_all_of_them_finish() {
        let network = CpuNetwork::new(Weights::random("1x16".parse().unwrap(), 1));
        let setup = Setup::new(Size::square(5).unwrap(), Rules::CHINESE);
        let job = SelfPlayJob::new(setup, SelfPlaySettings::default(), 0, 7);
        let most_at_once = Mutex::new(0);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        let played = pool.install(|| {
            job.play(&Batcher::new(&network, 32), |tally| {
                let most_at_once = &mut *most_at_once.lock().unwrap();
                *most_at_once = (tally.started - tally.games + 1).max(*most_at_once);
                tally.started < 150
            })
        });
        assert_eq!((played.episodes.len(), most_at_once.into_inner().unwrap()), (150, 96));
        assert!(played.episodes.iter().all(|episode| episode.first_not_finite().is_none()));
    }
}
