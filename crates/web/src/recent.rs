//! The few things that were used last.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Values by their keys. When it is full, the one that was put there first is dropped.
pub(crate) struct Recent<K, V> {
    entries: Mutex<VecDeque<(K, V)>>,
    capacity: usize,
}

impl<K: PartialEq, V> Recent<K, V> {
    pub fn new(capacity: usize) -> Recent<K, V> {
        Recent { entries: Mutex::default(), capacity }
    }

    pub fn take(&self, key: &K) -> Option<V> {
        let mut entries = self.lock();
        let index = entries.iter().position(|(own, _)| own == key)?;
        entries.remove(index).map(|(_, value)| value)
    }

    pub fn put(&self, key: K, value: V) {
        let mut entries = self.lock();
        entries.retain(|(own, _)| *own != key);
        entries.push_front((key, value));
        entries.truncate(self.capacity);
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<(K, V)>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
