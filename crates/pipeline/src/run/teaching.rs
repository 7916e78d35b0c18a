//! A teacher that labels a run's own games, and then leaves the run to itself.

use std::sync::Arc;

use kosumi_data::Teacher;
use kosumi_net::Provenance;
use kosumi_replay::Episode;

use super::generation::Generation;
use crate::cores::Task;
use crate::error::Error;
use crate::games::spread_evenly;

/// The teacher has each thread label this many games between two looks at whether to stop.
const GAMES_PER_THREAD: usize = 2;

/// Has a `teacher` label its share of a `generation`'s `episodes`, from the `first` on. Those that it
/// played have their labels already.
pub(super) fn teach(
    teacher: &Teacher,
    generation: &Generation,
    episodes: &mut [Episode],
    first: usize,
) -> Result<(), Error> {
    let share = generation.config.teacher.share_at(generation.state.rows);
    let numbered = episodes.iter_mut().zip(generation.state.games..).skip(first);
    let unlabelled = numbered.filter(|(episode, _)| !episode.is_labelled());
    let chosen = unlabelled.filter(|&(_, number)| spread_evenly(number) < share);
    let mut chosen: Vec<_> = chosen.map(|(episode, _)| episode).collect();
    let threads = generation.cores.count();
    let notice = |text: &str| generation.context.notice(text);
    for some in chosen.chunks_mut(GAMES_PER_THREAD * threads) {
        // Games that are left keep the targets of their own search.
        if generation.is_cancelled() || generation.is_out_of_time() {
            break;
        }
        generation.cores.run(Task::Teaching, threads, |_| teacher.teach(some, &notice))?;
    }
    Ok(())
}

/// Credits the `episodes` that name no teacher to the outside sources of their `player`, so that a net
/// which learns from them does not pass for self-taught.
pub(super) fn pass_on_credit(player: &Provenance, episodes: &mut [Episode]) {
    if player.is_self_taught() {
        return;
    }
    let sources: Arc<str> = player.outside_sources().join("; ").into();
    for episode in episodes.iter_mut().filter(|episode| episode.teacher().is_none()) {
        episode.credit(sources.clone());
    }
}
