//! The surroundings of a piece of work: where it runs, when it must stop, and who hears of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_data::Observer;
use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

use crate::device::Device;
use crate::event::Event;

/// A request to stop, which any thread may make. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Asks the work to stop at its next safe point.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether a stop has been asked for.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What long work takes from its caller, and not from its settings. Clones are cheap.
///
/// The default runs on the CPU and on rayon's global pool, is never cancelled, and tells nobody.
#[derive(Clone)]
pub struct Context<'a> {
    device: Device,
    /// With no pool of its own, work runs on the caller's, which is usually rayon's global one.
    pool: Option<Arc<ThreadPool>>,
    cancellation: Cancellation,
    listener: &'a (dyn Fn(Event) + Sync),
}

impl Default for Context<'_> {
    fn default() -> Self {
        Context {
            device: Device::Cpu,
            pool: None,
            cancellation: Cancellation::default(),
            listener: &|_| {},
        }
    }
}

impl<'a> Context<'a> {
    /// The same context, with networks on this `device`.
    pub fn with_device(self, device: Device) -> Context<'a> {
        Context { device, ..self }
    }

    /// The same context, with a pool of its own of so many `threads`.
    pub fn with_threads(self, threads: usize) -> Result<Context<'a>, ThreadPoolBuildError> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        Ok(Context { pool: Some(Arc::new(pool)), ..self })
    }

    /// The same context, which this `cancellation` stops.
    pub fn with_cancellation(self, cancellation: Cancellation) -> Context<'a> {
        Context { cancellation, ..self }
    }

    /// The same context, whose events go to this `listener`. It may be called on any thread.
    pub fn with_listener<'b>(self, listener: &'b (dyn Fn(Event) + Sync)) -> Context<'b> {
        Context { device: self.device, pool: self.pool, cancellation: self.cancellation, listener }
    }

    /// Where networks play and train.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The number of threads that work runs on.
    pub fn threads(&self) -> usize {
        self.pool
            .as_deref()
            .map_or_else(rayon::current_num_threads, ThreadPool::current_num_threads)
    }

    /// Runs `work` so that all of its parallel parts use this context's threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        match &self.pool {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }

    /// Whether the work should stop.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// Passes an `event` to the listener.
    pub fn emit(&self, event: Event) {
        (self.listener)(event);
    }

    /// Tells the listener of something that the user should know.
    pub fn notice(&self, text: &str) {
        self.emit(Event::Notice(text));
    }

    /// Does some `work` on files, which reports to the listener and stops if the context does.
    pub fn observe<T>(&self, work: impl FnOnce(Observer) -> T) -> T {
        work(Observer { notice: &|text| self.notice(text), is_cancelled: &|| self.is_cancelled() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_derived_context_has_its_own_threads_and_stops_with_its_parent() {
        let cancellation = Cancellation::default();
        let parent = Context::default().with_cancellation(cancellation.clone());
        let child = parent.clone().with_threads(3).unwrap();
        assert_eq!(child.threads(), 3);
        assert_eq!(child.install(rayon::current_num_threads), 3);

        assert!(!child.is_cancelled());
        cancellation.cancel();
        assert!(parent.is_cancelled() && child.is_cancelled());
        assert!(!Context::default().is_cancelled());
    }
}
