//! Built-in players whose nets have changed since a tournament or a sweep began.
//!
//! A later release may carry another net under a built-in name. The games of the earlier net stay in
//! the results, and the new one must not add to them.

use std::collections::HashSet;

use kosumi_evaluator::Book;
use kosumi_models::{Entrant, PlayerSpec};
use kosumi_pipeline::Context;

/// The names of the players that keep their games, and play no more.
#[derive(Default)]
pub(crate) struct Retired(HashSet<String>);

impl Retired {
    /// Retires the `entrant` of this `spec` if it is built in, and the `book` has games of another net
    /// under its name. If that net never played, the new one takes its place.
    pub fn check(
        &mut self,
        spec: &PlayerSpec,
        entrant: &Entrant,
        book: &mut Book,
        context: &Context,
    ) {
        let name = entrant.name();
        // A sweep of version 1 did not note which nets played.
        let may_have_had_another_net =
            book.players.get(name).is_none_or(|before| entrant.differs_only_in_net(before));
        if spec.built_in_model().is_none() || !may_have_had_another_net {
            return;
        }
        if book.has_played(name) {
            context.notice(&format!(
                "`{name}` keeps its games and plays no more, since they were played with the nets of another release; choose another folder for this release's"
            ));
            self.0.insert(name.to_owned());
        } else {
            book.replace(name, &entrant.identity);
        }
    }

    /// Whether the player of this `name` is retired.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }
}
