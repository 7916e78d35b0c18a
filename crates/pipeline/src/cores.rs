//! Shares a run's cores among its stages, so that all are busy and none has two threads.
//!
//! Each stage has threads of its own, which compute only while they hold a [`Claim`]. Self-play
//! fills whatever the others leave, and gives way after any batch. Training gives way after any
//! step to the rest, which are matches and short chores.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::clock::Clock;
use crate::locks::{lock, wait_until};

/// So many idle pools are kept: for one thread, for all, and for the two sizes that training
/// usually wavers between.
const KEPT_POOLS: usize = 4;

/// A kind of work. [`ThreadSeconds`](kosumi_runs::ThreadSeconds) explains each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Task {
    SelfPlay,
    Teaching,
    Training,
    BetweenSteps,
    Matches,
    Intake,
    Saving,
}

const TASKS: usize = Task::Saving as usize + 1;

/// The cores that a run may use.
pub(crate) struct Cores {
    count: usize,
    occupancy: Mutex<Occupancy>,
    changed: Condvar,
    /// Whether self-play holds cores that are promised to other work. It looks after every batch,
    /// so this takes no lock.
    is_overbooked: AtomicBool,
    clock: Clock,
    /// The thread-seconds of each task since they were last taken.
    seconds: Mutex<[f64; TASKS]>,
    /// Pools that nobody is using, with the most recent first.
    idle_pools: Mutex<VecDeque<ThreadPool>>,
}

/// Who holds the cores, and who waits for one.
#[derive(Clone, Copy, Debug)]
struct Occupancy {
    cores: usize,
    /// The cores that self-play is on.
    playing: usize,
    /// The cores that other work holds, or will hold once self-play has left them.
    promised: usize,
    /// The threads that wait for a core and go before training.
    urgent: usize,
}

impl Occupancy {
    /// The most cores that a new claim for this `task` can have.
    fn room_for(&self, task: Task) -> usize {
        let taken = match task {
            Task::SelfPlay => self.promised + self.urgent + self.playing,
            Task::Teaching | Task::Training => self.promised + self.urgent,
            _ => self.promised,
        };
        self.cores.saturating_sub(taken)
    }

    fn is_overbooked(&self) -> bool {
        self.playing + self.promised > self.cores
    }

    /// Whether training, which `holds` so many cores and has use for those `wanted`, should claim
    /// anew: to give some up, or to get more.
    fn should_training_change(&self, holds: usize, wanted: usize) -> bool {
        let room = Occupancy { promised: self.promised - holds, ..*self }.room_for(Task::Training);
        room < holds || room.min(wanted) > holds
    }

    fn held_by(&mut self, task: Task) -> &mut usize {
        if task == Task::SelfPlay { &mut self.playing } else { &mut self.promised }
    }
}

/// The right to compute on some cores, until it is dropped.
pub(crate) struct Claim<'a> {
    cores: &'a Cores,
    task: Task,
    count: usize,
    /// When the cores were free for it, on the run's clock.
    since: f64,
}

impl Cores {
    /// So many cores, whose time is measured by this `clock`.
    pub fn new(count: usize, clock: Clock) -> Cores {
        Cores {
            count,
            occupancy: Mutex::new(Occupancy { cores: count, playing: 0, promised: 0, urgent: 0 }),
            changed: Condvar::new(),
            is_overbooked: AtomicBool::new(false),
            clock,
            seconds: Mutex::default(),
            idle_pools: Mutex::default(),
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// Waits until the `task` can have a core, and takes as many as it can of those `wanted`. A
    /// thread must not ask while it holds a claim.
    pub fn claim(&self, task: Task, wanted: usize) -> Claim<'_> {
        let urgency =
            usize::from(!matches!(task, Task::SelfPlay | Task::Teaching | Task::Training));
        let mut occupancy = lock(&self.occupancy);
        occupancy.urgent += urgency;
        occupancy = wait_until(&self.changed, occupancy, |now| now.room_for(task) > 0);
        occupancy.urgent -= urgency;

        let count = wanted.clamp(1, occupancy.room_for(task));
        *occupancy.held_by(task) += count;
        self.is_overbooked.store(occupancy.is_overbooked(), Ordering::Relaxed);
        drop(wait_until(&self.changed, occupancy, |now| !now.is_overbooked()));
        Claim { cores: self, task, count, since: self.clock.seconds() }
    }

    /// Claims cores, and does the `work` in a rayon pool with a thread for each.
    pub fn run<T: Send>(
        &self,
        task: Task,
        wanted: usize,
        work: impl FnOnce(&Claim) -> T + Send,
    ) -> T {
        let claim = self.claim(task, wanted);
        self.in_pool(claim.count, || work(&claim))
    }

    /// Does the `work` in a rayon pool with a thread for every core. It claims nothing, so each
    /// thread must claim its own core.
    pub fn in_full_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.in_pool(self.count, work)
    }

    /// The thread-seconds that a `task` has had since this was last called for it.
    pub fn take_seconds(&self, task: Task) -> f64 {
        std::mem::take(&mut lock(&self.seconds)[task as usize])
    }

    fn in_pool<T: Send>(&self, threads: usize, work: impl FnOnce() -> T + Send) -> T {
        let pool = self.take_idle_pool(threads).unwrap_or_else(|| {
            let builder = ThreadPoolBuilder::new().num_threads(threads);
            builder.build().expect("the system can start a thread for each core")
        });
        let result = pool.install(work);
        let mut idle = lock(&self.idle_pools);
        idle.push_front(pool);
        idle.truncate(KEPT_POOLS);
        result
    }

    fn take_idle_pool(&self, threads: usize) -> Option<ThreadPool> {
        let mut idle = lock(&self.idle_pools);
        let index = idle.iter().position(|pool| pool.current_num_threads() == threads)?;
        idle.remove(index)
    }
}

impl Claim<'_> {
    /// Whether the holder, which now has use for the `wanted` cores, should drop this claim and
    /// make another. Only self-play and training ever should.
    pub fn should_change(&self, wanted: usize) -> bool {
        match self.task {
            Task::SelfPlay => self.cores.is_overbooked.load(Ordering::Relaxed),
            Task::Training => {
                lock(&self.cores.occupancy).should_training_change(self.count, wanted)
            }
            _ => false,
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        let cores = self.cores;
        // The clock may have been set back meanwhile.
        let seconds = self.count as f64 * (cores.clock.seconds() - self.since).max(0.0);
        lock(&cores.seconds)[self.task as usize] += seconds;

        let mut occupancy = lock(&cores.occupancy);
        *occupancy.held_by(self.task) -= self.count;
        cores.is_overbooked.store(occupancy.is_overbooked(), Ordering::Relaxed);
        drop(occupancy);
        cores.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;
    use std::thread;

    use super::*;

    const IDLE: Occupancy = Occupancy { cores: 8, playing: 0, promised: 0, urgent: 0 };

    #[test]
    fn self_play_gets_what_is_left_and_training_what_nothing_urgent_wants() {
        let busy = Occupancy { playing: 4, promised: 3, urgent: 1, ..IDLE };
        let room = [Task::SelfPlay, Task::Training, Task::Matches].map(|task| busy.room_for(task));
        assert_eq!(room, [0, 4, 5]);
    }

    #[test]
    fn training_claims_anew_only_to_give_way_or_to_get_more() {
        let sharing = Occupancy { playing: 5, promised: 3, ..IDLE };
        assert!(sharing.should_training_change(3, 4));
        assert!(!sharing.should_training_change(3, 3) && !sharing.should_training_change(3, 1));

        let beside_a_match = Occupancy { promised: 8, ..IDLE };
        assert!(!beside_a_match.should_training_change(3, 8));
        assert!(Occupancy { urgent: 1, ..beside_a_match }.should_training_change(3, 3));
    }

    #[test]
    fn a_pool_has_as_many_threads_as_its_claim_got() {
        let cores = Cores::new(4, Clock::starting_at(0.0));
        let threads = |wanted| cores.run(Task::Training, wanted, |_| rayon::current_num_threads());
        assert_eq!([1, 3, 9].map(threads), [1, 3, 4]);
        let _game = cores.claim(Task::Matches, 1);
        assert_eq!(threads(4), 3);
        assert!(cores.take_seconds(Task::Training) > 0.0);
        assert_eq!(cores.take_seconds(Task::Training), 0.0);
    }

    #[test]
    fn work_that_never_ends_gives_way_and_no_core_is_ever_held_twice() {
        let cores = Cores::new(3, Clock::starting_at(0.0));
        let held = AtomicUsize::new(0);
        let most_held = AtomicUsize::new(0);
        let is_over = AtomicBool::new(false);
        let hold = |task, wanted, is_endless: bool| {
            let claim = cores.claim(task, wanted);
            let now_held = held.fetch_add(claim.count, Ordering::SeqCst) + claim.count;
            most_held.fetch_max(now_held, Ordering::SeqCst);
            while is_endless && !claim.should_change(wanted) && !is_over.load(Ordering::SeqCst) {
                thread::yield_now();
            }
            held.fetch_sub(claim.count, Ordering::SeqCst);
        };
        thread::scope(|scope| {
            let players = [(Task::SelfPlay, 1); 3];
            for (task, wanted) in players.into_iter().chain([(Task::Training, 3)]) {
                let (hold, is_over) = (&hold, &is_over);
                scope.spawn(move || {
                    while !is_over.load(Ordering::SeqCst) {
                        hold(task, wanted, true);
                    }
                });
            }
            for turn in 0..200 {
                hold(Task::Intake, 1 + turn % 3, false);
                thread::yield_now();
            }
            is_over.store(true, Ordering::SeqCst);
        });
        assert!(most_held.into_inner() <= 3);
    }
}
