//! Who plays in a match.

use std::sync::Arc;
use std::time::Duration;

use kosumi_net::Network;
use kosumi_player::{
    Abandon, Agent, AgentError, Limit, NetAgent, Player, PlayerOptions, RandomAgent, Resigning,
    Style,
};
use kosumi_rules::Setup;

use crate::ladder::player::{RungPlayer, Strategy};
use crate::program::Program;

/// A network, a program, a rung or random play. Each thread of a match makes its own instance.
#[derive(Clone)]
pub struct Contestant {
    name: String,
    kind: Kind,
}

#[derive(Clone)]
enum Kind {
    Network { network: Arc<dyn Network>, limit: Limit, style: Style },
    Random,
    Rung(Strategy),
    Program { words: Vec<String>, patience: Duration },
}

/// A contestant that cannot play at all.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("player `{name}`: {reason}")]
pub struct ContestantError {
    name: String,
    reason: String,
}

impl Contestant {
    /// A network that searches each move up to `limit`, and never resigns.
    pub fn network(name: impl Into<String>, network: Arc<dyn Network>, limit: Limit) -> Contestant {
        let style = Style::default();
        Contestant { name: name.into(), kind: Kind::Network { network, limit, style } }
    }

    /// The same contestant, except that a network resigns as an engine does, by [`Resigning::DEFAULT`].
    pub fn resigning(mut self) -> Contestant {
        if let Kind::Network { style, .. } = &mut self.kind {
            style.resigning = Some(Resigning::DEFAULT);
        }
        self
    }

    /// The same contestant, except that a network plays weakly, at this [`Style::temperature`].
    pub fn careless(mut self, temperature: f32) -> Contestant {
        if let Kind::Network { style, .. } = &mut self.kind {
            style.temperature = Some(temperature);
        }
        self
    }

    /// The same contestant under another `name`.
    pub fn named(self, name: impl Into<String>) -> Contestant {
        Contestant { name: name.into(), ..self }
    }

    /// A contestant that plays any legal move that does not fill one of its own eyes.
    pub fn random() -> Contestant {
        Contestant { name: "random".into(), kind: Kind::Random }
    }

    /// The ladder's net, playing by this `strategy`.
    pub(crate) fn rung(strategy: Strategy) -> Contestant {
        Contestant { name: format!("{strategy:?}"), kind: Kind::Rung(strategy) }
    }

    /// A GTP program. Its `command_line` is split as a shell would split it, but no shell runs it.
    /// It forfeits a game if it takes longer than `patience` over one command.
    pub fn program(command_line: &str, patience: Duration) -> Result<Contestant, ContestantError> {
        let name = format!("gtp:{command_line}");
        match split(command_line, cfg!(windows)).filter(|words| !words.is_empty()) {
            Some(words) => Ok(Contestant { name, kind: Kind::Program { words, patience } }),
            None => Err(ContestantError {
                name,
                reason: "its command line is empty or has an unclosed quote".into(),
            }),
        }
    }

    /// Its name in results and records.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Fails if it cannot begin a game from `setup`. A program is started to see, and has the
    /// benefit of the doubt if the check is abandoned.
    pub fn check(&self, setup: &Setup, abandon: Abandon) -> Result<(), ContestantError> {
        let checked = self.ready(&mut None, setup, 0, abandon).map(drop);
        if abandon() { Ok(()) } else { checked }
    }

    /// Whether it is another program.
    pub fn is_program(&self) -> bool {
        matches!(self.kind, Kind::Program { .. })
    }

    /// Whether it mostly waits for a device, and plays no worse for a longer wait.
    pub(crate) fn waits_on_device(&self) -> bool {
        matches!(&self.kind, Kind::Network { network, limit, .. }
            if network.device_batch().is_some() && limit.time.is_none())
    }

    /// Whether it plays as well on a crowded machine, and is cheap to have many times over.
    pub(crate) fn bears_a_crowd(&self) -> bool {
        match &self.kind {
            Kind::Network { limit, .. } => limit.time.is_none(),
            Kind::Random | Kind::Rung(_) => true,
            Kind::Program { .. } => false,
        }
    }

    /// Puts into `slot` an agent that is ready for a game from `setup`. A program that is running
    /// there is kept, if it still answers.
    pub(crate) fn ready<'a>(
        &self,
        slot: &'a mut Option<Box<dyn Agent>>,
        setup: &Setup,
        seed: u64,
        abandon: Abandon,
    ) -> Result<&'a mut dyn Agent, ContestantError> {
        if let Some(mut running) = slot.take().filter(|_| self.is_program())
            && running.begin(setup, abandon).is_ok()
        {
            return Ok(&mut **slot.insert(running));
        }
        let fail = |error: AgentError| ContestantError {
            name: self.name.clone(),
            reason: error.to_string(),
        };
        let mut agent = self.agent(seed, abandon).map_err(fail)?;
        agent.begin(setup, abandon).map_err(fail)?;
        Ok(&mut **slot.insert(agent))
    }

    fn agent(&self, seed: u64, abandon: Abandon) -> Result<Box<dyn Agent>, AgentError> {
        Ok(match &self.kind {
            Kind::Network { network, limit, style } => {
                let options = PlayerOptions::new(1, seed).with_cache_for(*limit);
                let player = Player::new(&**network, options);
                Box::new(NetAgent::new(player, *limit, *style, seed))
            }
            Kind::Random => Box::new(RandomAgent::new(seed)),
            Kind::Rung(strategy) => Box::new(RungPlayer::new(*strategy, seed)),
            Kind::Program { words, patience } => {
                Box::new(Program::start(words, *patience, abandon)?)
            }
        })
    }
}

/// Splits as a Unix shell would, unless backslashes are `literal`, as the paths of Windows need.
fn split(command_line: &str, literal: bool) -> Option<Vec<String>> {
    if !literal {
        return shlex::split(command_line);
    }
    let words = shlex::split(&command_line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = super::split(r#""C:\Go tools\gnugo.exe" -l \\host\a.sgf"#, true).unwrap();
        assert_eq!(words, [r"C:\Go tools\gnugo.exe", "-l", r"\\host\a.sgf"]);
        assert_eq!(super::split(r"go\ tool -l", false).unwrap(), ["go tool", "-l"]);
    }
}
