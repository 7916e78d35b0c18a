//! A player that is loaded, with what identifies it behind its name.

use std::time::Duration;

use kosumi_evaluator::Contestant;
use kosumi_net::Provenance;
use kosumi_player::Limit;

use crate::backend::Backend;
use crate::model::Model;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// How players play, unless their names say otherwise.
#[derive(Clone, Copy, Debug)]
pub struct PlayerOptions {
    /// A network's search for each move.
    pub limit: Limit,
    /// The temperature at which a network draws its moves from the policy, if it is to play weakly.
    pub temperature: Option<f32>,
    /// Whether networks resign.
    pub resign: bool,
    /// How long a program may take over one command.
    pub timeout: Duration,
}

impl PlayerOptions {
    /// Networks search up to this `limit` and never resign, and programs get two minutes.
    pub fn new(limit: Limit) -> PlayerOptions {
        PlayerOptions { limit, temperature: None, resign: false, timeout: DEFAULT_TIMEOUT }
    }
}

/// A player that is ready for matches.
#[derive(Clone)]
pub struct Entrant {
    /// What plays the games.
    pub contestant: Contestant,
    /// Text that changes if the player does. Results are pooled only under the same identity.
    pub identity: String,
    /// What the player's network was trained on, if it has one.
    pub trained_on: Provenance,
}

impl Entrant {
    /// A player of this `name` that searches with a `model`.
    pub fn of_model(
        name: &str,
        model: Model,
        options: &PlayerOptions,
        backend: &dyn Backend,
    ) -> Entrant {
        let limit = options.limit;
        let mut identity = format!("net {:08x}", model.checksum());
        if limit.visits < u32::MAX {
            identity += &format!(", {} visits", limit.visits);
        }
        if let Some(time) = limit.time {
            identity += &format!(", {} seconds", time.as_secs_f64());
        }
        let trained_on = model.trained_on();
        let mut contestant = Contestant::network(name, model.network(backend), limit);
        if let Some(temperature) = options.temperature {
            identity += &format!(", temperature {temperature}");
            contestant = contestant.careless(temperature);
        }
        if options.resign {
            identity += ", resigning";
            contestant = contestant.resigning();
        }
        Entrant { contestant, identity, trained_on }
    }

    /// Whether the player of this other `identity` is the same but for its net.
    pub fn differs_only_in_net(&self, identity: &str) -> bool {
        let [(our_net, our_search), (their_net, their_search)] = [&*self.identity, identity]
            .map(|identity| identity.split_once(", ").unwrap_or((identity, "")));
        our_net != their_net && our_search == their_search
    }

    /// The player's name in results and records.
    pub fn name(&self) -> &str {
        self.contestant.name()
    }

    /// The same player under another `name`.
    pub fn named(self, name: impl Into<String>) -> Entrant {
        Entrant { contestant: self.contestant.named(name), ..self }
    }
}
