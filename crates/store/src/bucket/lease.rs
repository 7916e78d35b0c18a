//! A lease without a lock: a blob that its holder keeps rewriting, and that another may take once
//! it has stood still for a term. Every write of it is conditional, and no two clocks are compared.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use object_store::{Error, ObjectStoreExt, PutMode, UpdateVersion};

use super::Bucket;
use crate::error::failed;
use crate::{Backend, LOCK, StoreError};

pub(super) const TERM: Duration = Duration::from_secs(30);
/// The holder renews it so many times in a term, and trusts it for a third of one.
const RENEWALS: u32 = 10;
/// The blob begins with this and its format's version. Then comes `free`, or a holder and a nonce.
const HEADER: &str = "kosumi-lease 1";

#[derive(Debug)]
pub(super) struct Tenure {
    holder: u64,
    /// By the wall clock, which goes on while a machine sleeps.
    renewed: SystemTime,
}

/// Renews the lease until it is dropped.
pub(super) struct Keeper(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Drop for Keeper {
    fn drop(&mut self) {
        if let Some((alive, thread)) = self.0.take() {
            drop(alive);
            _ = thread.join();
        }
    }
}

fn claim(holder: u64) -> String {
    format!("{HEADER} {holder:016x} {:016x}", rand::random::<u64>())
}

fn is_claim_of(holder: u64, text: &str) -> bool {
    text.starts_with(&format!("{HEADER} {holder:016x} "))
}

fn free() -> String {
    format!("{HEADER} free")
}

impl Bucket {
    pub(super) fn take_lease(&self) -> Result<Keeper, StoreError> {
        let holder = rand::random();
        let renewed = self.persist(|| self.acquire(holder))?;
        if self.persist(|| self.write_lock(claim(holder), PutMode::Create))? {
            _ = self.write_lock(free(), PutMode::Overwrite);
            let cause = "the server ignores conditional writes, which keep a second process out";
            return Err(failed("lock", &self.path(""))(io::Error::other(cause)));
        }
        *self.tenure() = Some(Tenure { holder, renewed });

        let (bucket, (alive, dropped)) = (self.clone(), mpsc::channel::<()>());
        let thread = thread::spawn(move || {
            // A renewal that fails is tried again by the next write, which reports it.
            while dropped.recv_timeout(bucket.term / RENEWALS) == Err(RecvTimeoutError::Timeout) {
                _ = bucket.renew_after(Duration::ZERO);
            }
            *bucket.tenure() = None;
            _ = bucket.rewrite(holder, free);
        });
        Ok(Keeper(Some((alive, thread))))
    }

    /// Fails if this store took the lease and can no longer be sure of it.
    pub(super) fn confirm_lease(&self) -> Result<(), StoreError> {
        self.renew_after(self.term / 3)
    }

    fn acquire(&self, holder: u64) -> Result<SystemTime, StoreError> {
        let (first, watched) = (self.read_lock()?, Instant::now());
        let mode = match first {
            None => PutMode::Create,
            Some((text, version)) if text == free() || is_claim_of(holder, &text) => {
                PutMode::Update(version)
            }
            Some((text, version)) => {
                while watched.elapsed() < self.term {
                    thread::sleep((self.term / RENEWALS).min(Duration::from_millis(500)));
                    match self.read_lock()? {
                        Some((now, _)) if now == text => {}
                        Some((now, _)) if now != free() => return Err(self.leased()),
                        _ => return self.acquire(holder),
                    }
                }
                PutMode::Update(version)
            }
        };
        let asked = SystemTime::now();
        match self.write_lock(claim(holder), mode)? {
            true => Ok(asked),
            false => self.acquire(holder),
        }
    }

    fn renew_after(&self, age: Duration) -> Result<(), StoreError> {
        let mut tenure = self.tenure();
        let is_due = |tenure: &&mut Tenure| !tenure.renewed.elapsed().is_ok_and(|own| own < age);
        if let Some(Tenure { holder, renewed }) = tenure.as_mut().filter(is_due) {
            let asked = SystemTime::now();
            self.rewrite(*holder, || claim(*holder))?;
            *renewed = asked;
        }
        Ok(())
    }

    /// It reads first, since a write whose answer was lost may have landed.
    fn rewrite(&self, holder: u64, text: impl Fn() -> String) -> Result<(), StoreError> {
        loop {
            let own = self.read_lock()?.filter(|(text, _)| is_claim_of(holder, text));
            let (_, version) = own.ok_or_else(|| self.leased())?;
            if self.write_lock(text(), PutMode::Update(version))? {
                return Ok(());
            }
        }
    }

    fn read_lock(&self) -> Result<Option<(String, UpdateVersion)>, StoreError> {
        self.ask("lock", LOCK, async |objects, key| match objects.get(key).await {
            Err(Error::NotFound { .. }) => Ok(None),
            found => {
                let found = found?;
                let version = UpdateVersion { e_tag: found.meta.e_tag.clone(), version: None };
                Ok(Some((String::from_utf8_lossy(&found.bytes().await?).into_owned(), version)))
            }
        })
    }

    /// Says whether the `mode`'s condition held.
    fn write_lock(&self, text: String, mode: PutMode) -> Result<bool, StoreError> {
        self.ask("lock", LOCK, async |objects, key| {
            match objects.put_opts(key, text.into(), mode.into()).await {
                Err(Error::AlreadyExists { .. } | Error::Precondition { .. }) => Ok(false),
                written => written.map(|_| true),
            }
        })
    }

    fn tenure(&self) -> MutexGuard<'_, Option<Tenure>> {
        self.tenure.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn leased(&self) -> StoreError {
        StoreError::Leased(self.path(""))
    }
}

#[cfg(test)]
mod tests {
    use super::super::tests::in_memory;
    use super::*;

    /// Another process's view of the same bucket.
    fn beside(bucket: &Bucket, term: Duration) -> Bucket {
        Bucket { term, tenure: Default::default(), ..bucket.clone() }
    }

    #[test]
    fn a_living_holder_keeps_others_out_until_it_lets_go() {
        let first = beside(&in_memory(), Duration::from_millis(100));
        let (lease, second) = (first.lease().unwrap(), beside(&first, Duration::MAX));
        assert!(matches!(second.lease(), Err(StoreError::Leased(_))));
        drop(lease);
        let _lease = second.lease().unwrap();
        second.put("state", b"").unwrap();
    }

    #[test]
    fn a_lease_that_stands_still_is_taken_and_its_holder_writes_no_more() {
        let (first, term) = (beside(&in_memory(), Duration::MAX), Duration::from_millis(50));
        let lease = first.lease().unwrap();
        first.put("state", b"first").unwrap();
        let (second, began) = (beside(&first, term), Instant::now());
        let _lease = second.lease().unwrap();
        assert!(began.elapsed() >= term);

        let woken = Bucket { term, ..first.clone() };
        assert!(matches!(woken.put("state", b"late"), Err(StoreError::Leased(_))));
        assert!(matches!(woken.delete("state"), Err(StoreError::Leased(_))));
        drop(lease);
        assert_eq!(second.get("state").unwrap(), b"first");
        second.renew_after(Duration::ZERO).unwrap();
    }
}
