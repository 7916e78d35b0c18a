//! `kosumi.gtp`.

use std::io::{self, BufReader, Read, Write, stdin, stdout};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use kosumi_engine::{Engine, EngineConfig, Note};
use kosumi_player::{Player, PlayerOptions};
use kosumi_settings::Changes;
use pyo3::prelude::*;

use crate::arguments::seed_or_random;
use crate::errors::value_error;
use crate::net::Net;
use crate::threads::thread_count;
use crate::work::{Caller, wait_for};

/// An engine that waits for a command notices an exception within this time.
const CANCELLATION_POLL: Duration = Duration::from_millis(50);
/// The thread that reads the input waits while this much of it has not been taken.
const READ_AHEAD_BYTES: usize = 4096;

/// Speaks GTP on the standard streams. Each of the `settings` is an engine's key, and its text.
#[pyfunction]
pub fn gtp(
    py: Python,
    net: &Net,
    settings: Vec<(String, String)>,
    threads: Option<i64>,
    seed: Option<u64>,
) -> PyResult<()> {
    let mut changes = Changes::default();
    settings.iter().for_each(|(key, text)| changes.put_text(key, key, text));
    let mut config = EngineConfig::load(&[], &[], &changes).map_err(value_error)?;
    config.options.seed = seed_or_random(seed);
    config.options.trained_on = net.model().map(|model| model.trained_on()).unwrap_or_default();
    let mut search = PlayerOptions::new(thread_count(threads)?, config.options.seed);
    search.tree_bytes = config.settings.tree_bytes();
    wait_for(py, |caller| {
        let mut engine = Engine::new(Player::new(&*net.network(caller), search), config.options);
        let mut listener = |note: Note| {
            if let Note::Warning(text) = note {
                caller.warn(text);
            }
        };
        let commands = BufReader::new(Commands::new(caller.clone()));
        Ok(engine.serve(commands, Replies(caller), &mut listener)?)
    })
}

/// The standard input, which ends as soon as an exception is raised.
struct Commands {
    bytes: Receiver<u8>,
    caller: Caller,
}

impl Commands {
    fn new(caller: Caller) -> Commands {
        let (sender, bytes) = mpsc::sync_channel(READ_AHEAD_BYTES);
        let input = || stdin().lock().bytes().map_while(Result::ok);
        std::thread::spawn(move || input().try_for_each(|byte| sender.send(byte)));
        Commands { bytes, caller }
    }
}

impl Read for Commands {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.caller.is_cancelled() {
            match self.bytes.recv_timeout(CANCELLATION_POLL) {
                Ok(byte) => return [byte].as_slice().read(buffer),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Ok(0)
    }
}

/// The standard output, which takes nothing once an exception is raised. A move that was searched
/// with a broken net is then never played.
struct Replies<'a>(&'a Caller);

impl Write for Replies<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.is_cancelled() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        stdout().flush()
    }
}
