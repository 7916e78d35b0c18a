//! `kosumi completions`.

use clap::Args;
use clap_complete::Shell;

use crate::terminal::say;

#[derive(Args)]
pub struct Completions {
    /// The shell to complete for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::command(), "kosumi", &mut script);
        say(String::from_utf8_lossy(&script).trim_end())
    }
}
