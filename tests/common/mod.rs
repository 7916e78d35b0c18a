//! Ways to run the binary and its peers.
#![allow(dead_code, reason = "each test file uses a part")]

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Output, Stdio};

use serde_json::Value;

/// A command line's words, each of which may be text or a path.
#[macro_export]
macro_rules! words {
    ($($word:expr),* $(,)?) => { &[$(AsRef::<std::ffi::OsStr>::as_ref(&$word)),*] };
}

mod folder;
#[allow(unused_imports, reason = "each test file uses a part")]
pub use folder::Folder;

/// Flags for a `train` that is quick and repeatable.
pub const SMALL_TRAINING: &str = "--seed 1 --threads 1 --set net.size=2x16 --set train.batch=32";

pub fn kosumi(words: &[&OsStr]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kosumi"));
    command.args(words).env_remove("KOSUMI_KERNEL");
    command
}

pub fn output(words: &[&OsStr]) -> Output {
    kosumi(words).output().unwrap()
}

/// What a command that must succeed prints with `--json`.
pub fn json(words: &[&OsStr]) -> Value {
    let done = kosumi(words).arg("--json").output().unwrap();
    assert!(done.status.success(), "{words:?}: {}", String::from_utf8_lossy(&done.stderr));
    serde_json::from_slice(&done.stdout).unwrap()
}

/// Checks that a command exits with `code`, prints no result, and says each of `phrases`.
#[track_caller]
pub fn assert_fails(words: &[&OsStr], code: i32, phrases: &[&str]) {
    let done = output(words);
    let message = String::from_utf8_lossy(&done.stderr);
    assert_eq!(done.status.code(), Some(code), "{words:?}: {message}");
    assert!(done.stdout.is_empty() && !message.contains("panicked"), "{words:?}: {message}");
    assert!(
        phrases.iter().all(|phrase| message.contains(phrase)),
        "{words:?}: {message} lacks one of {phrases:?}"
    );
}

/// Two briefly trained nets in `folder`: Kosumi's own kind, and one with mish and nested blocks.
pub fn nets_to_export(folder: &Path) -> [PathBuf; 2] {
    ["4x48", "3x64+nested+mish"].map(|net| {
        let run = folder.join(net);
        let size = format!("net.size={net}");
        json(words![
            "run",
            "smoke",
            "--dir",
            run,
            "--generations",
            "1",
            "--set",
            size,
            "--set",
            "gate.mode=off",
            "--set",
            "mix.rules={chinese=1,japanese=1}",
            "--seed",
            "1"
        ]);
        run
    })
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file that `scripts/install-peers.sh` makes.
pub fn peer(name: &str) -> PathBuf {
    let path =
        std::env::var_os("KOSUMI_PEERS").map_or(in_repository(".peers"), PathBuf::from).join(name);
    assert!(path.exists(), "{} is missing: run scripts/install-peers.sh", path.display());
    path
}

/// A folder of records that are not ours to ship.
pub fn outside_records(name: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("KOSUMI_RECORDS")
            .expect("KOSUMI_RECORDS names the folder of outside records"),
    )
    .join(name)
}

pub fn files_in(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths.filter(|path| path.to_string_lossy().ends_with(suffix)).collect();
    files.sort();
    assert!(!files.is_empty(), "no {suffix} in {}", folder.display());
    files
}

/// All that a command does with this `input`.
pub fn fed(mut command: Command, input: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    command.stdin(file).output().unwrap()
}

/// Words that are typed with spaces between them.
pub fn typed(line: &str) -> Command {
    kosumi(&line.split_whitespace().map(OsStr::new).collect::<Vec<_>>())
}

/// A running program that is spoken to in lines, most often GTP.
pub struct Gtp {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Gtp {
    pub fn start(mut command: Command) -> Gtp {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Gtp { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// KataGo, with every setting that would alter the network's inputs switched off.
    pub fn katago(net: &Path, side: usize, visits: u32) -> Gtp {
        let settings = format!("defaultBoardSize={side},maxVisits={visits}");
        let mut command = Command::new(peer("bin/katago"));
        command.args(words![
            "gtp",
            "-model",
            net,
            "-config",
            in_repository("tests/oracle.cfg"),
            "-override-config",
            settings
        ]);
        Gtp::start(command)
    }

    pub fn gnugo(flags: &[&str]) -> Gtp {
        let mut command = Command::new(peer("bin/gnugo"));
        command.args(["--mode", "gtp"]).args(flags);
        Gtp::start(command)
    }

    pub fn send(&mut self, line: impl AsRef<[u8]>) {
        self.child.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// The next line of output.
    pub fn line(&mut self) -> String {
        (&mut self.replies).lines().next().expect("the program has exited").unwrap()
    }

    /// The next reply, with its `=` or `?`.
    pub fn reply(&mut self) -> String {
        let lines =
            (&mut self.replies).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join("\n")
    }

    /// The text of a command's success.
    #[track_caller]
    pub fn ask(&mut self, command: &str) -> String {
        self.send(command);
        self.success(command)
    }

    #[track_caller]
    pub fn success(&mut self, command: &str) -> String {
        let reply = self.reply();
        assert!(reply.starts_with('='), "`{command}` got `{reply}`");
        reply[1..].trim().to_owned()
    }
}

impl Drop for Gtp {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Changes the stored `identity` of a player, as if it had had another net.
pub fn give_another_net(identity: &mut Value) {
    let (_, search) = identity.as_str().unwrap().split_once(", ").unwrap();
    *identity = format!("net 00000000, {search}").into();
}
