//! One thread of self-play. It begins games, keeps their batches full, and hands on their rows.

use std::time::Instant;

use kosumi_net::Network;
use kosumi_player::Batch;
use kosumi_rules::Size;

use crate::active_game::ActiveGame;
use crate::game_batch::GameBatch;
use crate::job::{FinishedGame, SelfPlayJob, SelfPlayOutput};

/// On a CPU, no more games than this share a batch.
const MAX_GAMES_IN_CPU_BATCH: usize = 8;
/// A device's batch is made of the requests of this many [`GameBatch`]es.
const GAME_BATCHES_IN_DEVICE_BATCH: usize = 16;
/// All threads together keep games for this many of a device's batches: one runs, one waits, and
/// one is being gathered.
const DEVICE_BATCHES_IN_FLIGHT: usize = 3;
/// A batch stops waiting to be filled once its thread has begun this many games on other boards.
/// Its own board is rare, or no longer played at all.
const MAX_GAMES_PASSING_BY: u64 = 64;

/// The games that one thread has in progress. The caller drives them, a batch at a time, and may
/// change the job and the network in mid-game.
pub struct SelfPlayThread {
    /// The thread's index among those that play.
    index: usize,
    /// The number of threads that play, which share a device if there is one.
    threads: usize,
    batches: Vec<GameBatch>,
    played: SelfPlayOutput,
}

impl SelfPlayThread {
    /// The one with this `index` of so many `threads`, with no games yet.
    pub fn new(index: usize, threads: usize) -> SelfPlayThread {
        SelfPlayThread { index, threads, batches: Vec::new(), played: SelfPlayOutput::default() }
    }

    /// Takes some games one evaluation further, and returns false if there were none.
    ///
    /// Where there is room for a new game of the `job`, `next_number` gives its number or refuses
    /// it. Games that end go to `deliver`. A `network` other than the last must be announced with
    /// [`SelfPlayThread::switch_to`].
    pub fn advance(
        &mut self,
        job: &SelfPlayJob,
        network: &dyn Network,
        mut next_number: impl FnMut() -> Option<u64>,
        mut deliver: impl FnMut(FinishedGame),
    ) -> bool {
        match network.device_batch() {
            None => self.advance_on_cpu(job, network, &mut next_number, &mut deliver),
            Some(len) => self.advance_on_device(job, network, len, &mut next_number, &mut deliver),
        }
    }

    /// Has the games in progress go on with another `network`, beside new ones of this `job`.
    pub fn switch_to(&mut self, job: &SelfPlayJob, network: &dyn Network) {
        for batch in self.batches.iter_mut().filter(|batch| !batch.is_teachers) {
            batch.collect(&mut self.played);
            self.played.evaluations += batch.evaluations();
            batch.switch_to(network, job.settings.visits);
        }
    }

    /// The games that have begun and not ended.
    pub(crate) fn games(&self) -> impl Iterator<Item = &ActiveGame> {
        self.batches.iter().flat_map(|batch| &batch.games)
    }

    /// Drops the games in progress, and returns the thread's counts.
    pub(crate) fn into_counts(mut self) -> SelfPlayOutput {
        self.played.evaluations += self.batches.iter().map(GameBatch::evaluations).sum::<u64>();
        self.played
    }

    /// Evaluates one batch. While games may still begin, only a full batch plays on, so that
    /// batches stay full on any mix of board sizes.
    fn advance_on_cpu(
        &mut self,
        job: &SelfPlayJob,
        network: &dyn Network,
        next_number: &mut dyn FnMut() -> Option<u64>,
        deliver: &mut dyn FnMut(FinishedGame),
    ) -> bool {
        let capacity = |size| Batch::best_len(size).min(MAX_GAMES_IN_CPU_BATCH);
        let has_games = |batch: &GameBatch| !batch.games.is_empty();
        let is_ready = |batch: &GameBatch| {
            batch.is_full() || (has_games(batch) && batch.passed_by >= MAX_GAMES_PASSING_BY)
        };
        // A call begins at most one game, so that a few games still spread over all threads.
        let next = (self.batches.iter().position(is_ready))
            .or_else(|| Some(self.begin_game(job, network, next_number()?, capacity)))
            .or_else(|| self.batches.iter().position(has_games));
        let Some(batch) = next else { return false };
        self.batches[batch].submit(&mut self.played, deliver);
        self.batches[batch].collect(&mut self.played);
        true
    }

    /// Leaves each batch's requests with the device while the thread works on the other batches.
    /// `device_batch` is the number of positions that fill the device.
    fn advance_on_device(
        &mut self,
        job: &SelfPlayJob,
        network: &dyn Network,
        device_batch: usize,
        next_number: &mut dyn FnMut() -> Option<u64>,
        deliver: &mut dyn FnMut(FinishedGame),
    ) -> bool {
        let capacity = device_batch.div_ceil(GAME_BATCHES_IN_DEVICE_BATCH);
        let max_games = (DEVICE_BATCHES_IN_FLIGHT * device_batch).div_ceil(self.threads);
        let room = max_games.saturating_sub(self.games().count());
        for number in std::iter::from_fn(next_number).take(capacity.min(room)) {
            self.begin_game(job, network, number, |_| capacity);
        }
        let has_games = self.games().next().is_some();
        for batch in &mut self.batches {
            batch.collect(&mut self.played);
            batch.submit(&mut self.played, deliver);
        }
        has_games
    }

    /// Begins the job's game with this `number`, and returns the index of its batch. If that batch
    /// is new, `capacity` says how many games it holds.
    fn begin_game(
        &mut self,
        job: &SelfPlayJob,
        network: &dyn Network,
        number: u64,
        capacity: impl Fn(Size) -> usize,
    ) -> usize {
        let began = Instant::now();
        let game = ActiveGame::new(job, number);
        let size = game.size();
        let with_room = self.batches.iter().position(|batch| batch.has_room_for(&game));
        let index = with_room.unwrap_or_else(|| {
            let seed = job.seed ^ self.index as u64;
            let capacity = capacity(size);
            self.batches.push(match job.teacher.as_ref().filter(|_| game.is_teachers()) {
                Some(teacher) => GameBatch::for_teacher(&*teacher.network, size, capacity, seed),
                None => GameBatch::new(network, size, capacity, job.settings.visits, seed),
            });
            self.batches.len() - 1
        });
        self.batches.iter_mut().for_each(|batch| batch.passed_by += 1);
        self.batches[index].passed_by = 0;
        self.batches[index].games.push(game);
        self.played.outside_network += began.elapsed();
        index
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use kosumi_net::{CpuNetwork, Evaluator, Weights, evaluate_batch};
    use kosumi_player::Batcher;
    use kosumi_replay::{PolicyTarget, TrainingBatch};
    use kosumi_rules::{Rules, Setup, Symmetry};

    use super::*;
    use crate::{PlayingTeacher, SelfPlaySettings};

    fn job(side: usize) -> SelfPlayJob {
        let setup = Setup::new(Size::square(side).unwrap(), Rules::CHINESE);
        SelfPlayJob::new(setup, SelfPlaySettings { visits: 2, ..Default::default() }, 0, 7)
    }

    fn network(seed: u64) -> CpuNetwork {
        CpuNetwork::new(Weights::random("1x16".parse().unwrap(), seed))
    }

    /// A network whose evaluators each hold a count, which shows whether any is left.
    struct Counted(CpuNetwork, Arc<()>);

    struct CountedEvaluator(Box<dyn Evaluator>, #[expect(dead_code)] Arc<()>);

    impl Network for Counted {
        fn evaluator(&self) -> Box<dyn Evaluator> {
            Box::new(CountedEvaluator(self.0.evaluator(), self.1.clone()))
        }
    }

    impl Evaluator for CountedEvaluator {
        fn submit(&mut self, inputs: &kosumi_net::Inputs) {
            self.0.submit(inputs);
        }

        fn collect(&mut self, into: &mut kosumi_net::Outputs) {
            self.0.collect(into);
        }
    }

    #[test]
    fn games_go_on_with_another_network_and_let_go_of_the_old_one() {
        for is_on_device in [false, true] {
            let place = |network: Counted| -> Box<dyn Network> {
                if is_on_device { Box::new(Batcher::new(&network, 32)) } else { Box::new(network) }
            };
            let old_count = Arc::new(());
            let old = place(Counted(network(1), old_count.clone()));
            let new = place(Counted(network(2), Arc::new(())));
            let job = job(5);
            let mut thread = SelfPlayThread::new(0, 1);
            let mut numbers = 0..4;
            let mut finished = Vec::new();
            for _ in 0..4 {
                thread.advance(&job, &*old, || numbers.next(), |game| finished.push(game));
            }
            assert_eq!(thread.games().count(), 4);

            thread.switch_to(&job, &*new);
            drop(old);
            assert_eq!(Arc::strong_count(&old_count), 1);
            while thread.advance(&job, &*new, || None, |game| finished.push(game)) {}
            assert_eq!(finished.len(), 4);
            let evaluations: u64 = finished.iter().map(|game| game.evaluations).sum();
            assert_eq!(thread.into_counts().evaluations, evaluations);
        }
    }

    /// Whether the `network`, under some symmetry, gives a game's last row its targets.
    fn has_labelled(network: &dyn Network, game: &FinishedGame) -> bool {
        let last = game.episode.rows() - 1;
        Symmetry::preserving(game.episode.size()).iter().any(|&symmetry| {
            let batch = TrainingBatch::new(&[game.episode.sample(last, symmetry)]);
            let outputs = evaluate_batch(&mut *network.evaluator(), &batch.inputs);
            let is_close = |found: f32, expected: f32| (found - expected).abs() < 2e-3;
            let mut owners = outputs.ownership(0).iter().zip(&batch.ownership);
            let policy = batch.policy(PolicyTarget::Own);
            let pass = policy.len() - 1;
            let logit = |index: usize| outputs.policy(0)[index] - outputs.policy(0)[pass];
            let mut shares = policy.iter().enumerate().filter(|&(_, &share)| share > 0.0);
            is_close(outputs.values[0].value(true).win, batch.outcome[[0, 0]])
                && owners.all(|(logit, &owner)| is_close(logit.tanh(), owner))
                && shares
                    .all(|(index, &share)| is_close(policy[[0, pass]] * logit(index).exp(), share))
        })
    }

    #[test]
    fn a_teacher_plays_its_share_of_the_games_and_labels_them_with_no_more_evaluations() {
        for is_on_device in [false, true] {
            let place = |seed| -> Arc<dyn Network> {
                let network = network(seed);
                if is_on_device { Arc::new(Batcher::new(&network, 32)) } else { Arc::new(network) }
            };
            let mut job = job(5);
            job.teacher =
                Some(PlayingTeacher { name: "sensei".into(), network: place(3), share: 0.25 });
            let students = [place(1), place(2)];
            let mut thread = SelfPlayThread::new(0, 1);
            let mut numbers = 0..100;
            let mut finished = Vec::new();
            for student in students.iter().cycle() {
                thread.switch_to(&job, &**student);
                if !thread.advance(&job, &**student, || numbers.next(), |game| finished.push(game))
                {
                    break;
                }
            }
            let evaluations: u64 = finished.iter().map(|game| game.evaluations).sum();
            assert_eq!((finished.len(), thread.into_counts().evaluations), (100, evaluations));

            let (taught, own): (Vec<_>, Vec<_>) =
                finished.iter().partition(|game| game.episode.teacher() == Some("sensei"));
            assert!((15..=35).contains(&taught.len()), "{}", taught.len());
            assert!(own.iter().all(|game| !game.episode.is_labelled()));
            for game in taught {
                assert!(game.evaluations <= game.game.turn() as u64);
                assert!(has_labelled(&network(3), game) && !has_labelled(&network(1), game));
            }
        }
    }

    #[test]
    fn games_on_a_board_that_is_no_longer_played_still_end() {
        let network = network(1);
        let mut thread = SelfPlayThread::new(0, 1);
        thread.advance(&job(5), &network, || Some(0), |_| panic!("one evaluation ends no game"));

        let later = job(3);
        let mut numbers = 1..;
        let mut sides = Vec::new();
        while sides.len() < 2 * MAX_GAMES_PASSING_BY as usize {
            let note_side = |finished: FinishedGame| sides.push(finished.game.size().width());
            thread.advance(&later, &network, || numbers.next(), note_side);
        }
        assert!(sides.contains(&5));
    }
}
