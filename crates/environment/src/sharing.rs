//! Sharing short work with a pool of threads.

use std::sync::{Mutex, PoisonError};

use rayon::ThreadPool;

/// Does some `tasks` on as many threads as the `pool` has.
///
/// The caller is one of those threads. A step takes tens of microseconds, so that putting the caller
/// to sleep and waking it again would add much to it. It takes tasks from the front and the others
/// from the back, which tends to keep a game in the cache of one core.
pub(crate) fn share<Tasks>(pool: &ThreadPool, tasks: Tasks, work: impl Fn(Tasks::Item) + Sync)
where
    Tasks: DoubleEndedIterator + ExactSizeIterator + Send,
{
    let threads = pool.current_num_threads().min(tasks.len());
    let tasks = Mutex::new(tasks);
    let work_through = |take: fn(&mut Tasks) -> Option<Tasks::Item>| {
        let next = || take(&mut tasks.lock().unwrap_or_else(PoisonError::into_inner));
        std::iter::from_fn(next).for_each(&work);
    };
    pool.in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| work_through(Tasks::next_back)));
        work_through(Tasks::next);
    });
}
