//! Long work, which runs on other threads while the caller's serves the interpreter.
//!
//! Python handles signals only on its main thread, and frameworks keep such modes as `no_grad` for
//! each thread. So every callback runs on the thread that called us, between checks for Ctrl-C.

use std::panic::resume_unwind;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use kosumi_pipeline::{Cancellation, Context, Event};
use pyo3::prelude::*;

use crate::errors::warn;
use crate::threads::no_threads;

/// A signal is noticed within this time.
const SIGNAL_POLL: Duration = Duration::from_millis(50);

type Errand = Box<dyn FnOnce(Python) -> PyResult<()> + Send>;

enum Message {
    Errand(Errand),
    Done,
}

/// The thread that waits for some work, as the work's own threads see it.
#[derive(Clone)]
pub struct Caller {
    messages: Sender<Message>,
    cancellation: Cancellation,
}

impl Caller {
    /// Has the caller run an `errand`, and waits for its result. There is none if this or anything
    /// earlier has raised an exception, and the work is then cancelled.
    pub fn ask<T: Send + 'static>(
        &self,
        errand: impl FnOnce(Python) -> PyResult<T> + Send + 'static,
    ) -> Option<T> {
        let (reply, result) = mpsc::channel();
        let errand: Errand = Box::new(move |py| errand(py).map(|done| _ = reply.send(done)));
        _ = self.messages.send(Message::Errand(errand));
        result.recv().inspect_err(|_| self.cancellation.cancel()).ok()
    }

    /// Issues a warning.
    pub fn warn(&self, text: &str) {
        let text = text.to_owned();
        self.ask(move |py| warn(py, &text));
    }

    /// Issues the warning that an `event` holds, if any.
    pub fn hear(&self, event: Event) {
        if let Event::Notice(text) = event {
            self.warn(text);
        }
    }

    /// Whether an exception has been raised, so that the work's result is no longer wanted.
    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_cancelled()
    }

    /// A context with so many `threads` of its own, which an exception cancels.
    pub fn context<'a>(
        &self,
        threads: usize,
        listener: &'a (dyn Fn(Event) + Sync),
    ) -> PyResult<Context<'a>> {
        let context = Context::default().with_threads(threads).map_err(no_threads)?;
        Ok(context.with_cancellation(self.cancellation.clone()).with_listener(listener))
    }
}

/// Ends the caller's wait when it is dropped, even by a panic.
struct Finish<'a>(&'a Caller);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        _ = self.0.messages.send(Message::Done);
    }
}

/// Does some `work`, with the interpreter lock released. An exception from a signal or from an errand
/// cancels it, and is raised in place of its result.
pub fn wait_for<T: Send>(
    py: Python,
    work: impl FnOnce(&Caller) -> PyResult<T> + Send,
) -> PyResult<T> {
    py.detach(|| {
        let (messages, inbox) = mpsc::channel();
        let caller = Caller { messages, cancellation: Cancellation::default() };
        std::thread::scope(|scope| {
            let worker = scope.spawn(|| {
                let _finish = Finish(&caller);
                work(&caller)
            });
            let served = serve(inbox).inspect_err(|_| caller.cancellation.cancel());
            let result = worker.join().unwrap_or_else(|panic| resume_unwind(panic));
            served.and(result)
        })
    })
}

/// Runs errands until the work is done, or an exception is raised. The `inbox` is then dropped, which
/// refuses every later errand.
fn serve(inbox: Receiver<Message>) -> PyResult<()> {
    loop {
        let errand = match inbox.recv_timeout(SIGNAL_POLL) {
            Ok(Message::Errand(errand)) => Some(errand),
            Err(RecvTimeoutError::Timeout) => None,
            Ok(Message::Done) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
        };
        Python::attach(|py| {
            py.check_signals()?;
            errand.map_or(Ok(()), |errand| errand(py))
        })?;
    }
}
