//! Time spent working.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

const TICK: Duration = Duration::from_millis(200);
/// A longer silence between two ticks means that the process was stopped or the machine asleep.
const LONGEST_GAP: Duration = Duration::from_secs(2);

/// A stopwatch that stands still while its process does.
pub(crate) struct Clock(Arc<Mutex<(Instant, f64)>>);

impl Clock {
    pub fn starting_at(seconds: f64) -> Clock {
        let shared = Arc::new(Mutex::new((Instant::now(), seconds)));
        let watched: Weak<_> = Arc::downgrade(&shared);
        std::thread::spawn(move || {
            while watched.upgrade().map(|shared| Clock(shared).seconds()).is_some() {
                std::thread::sleep(TICK);
            }
        });
        Clock(shared)
    }

    /// Disowns the time that has passed since it showed these `seconds`.
    pub fn set_back(&self, seconds: f64) {
        *self.0.lock().expect("nothing panics under the lock") = (Instant::now(), seconds);
    }

    pub fn seconds(&self) -> f64 {
        let (last, seconds) = &mut *self.0.lock().expect("nothing panics under the lock");
        let now = Instant::now();
        let gap = now - std::mem::replace(last, now);
        *seconds += if gap > LONGEST_GAP { TICK } else { gap }.as_secs_f64();
        *seconds
    }
}
