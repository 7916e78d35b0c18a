//! The analysis engine: queries and replies as lines of JSON. `docs/analysis.md` lists the fields.

mod query;
mod reply;

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufRead, Write};
use std::rc::Rc;
use std::str::FromStr;
use std::time::{Duration, Instant};

use kosumi_net::Network;
use kosumi_player::{Player, Request};
use kosumi_rules::Game;
use serde_json::{Value, json};

use self::query::{Fault, Fields, Query};
use self::reply::{no_results, reply};
use crate::inbox::{Inbox, Line};
use crate::{Note, Options};

const MAX_LINE_BYTES: u64 = 1 << 20;
/// Positions that are searched in turns, so that a long search does not hold up the others.
const SEARCHES_AT_ONCE: usize = 4;
const TURN: Duration = Duration::from_millis(50);

/// Whose chances and points are reported.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Perspective {
    /// Black's.
    Black,
    /// White's.
    White,
    /// Those of the side to move.
    #[default]
    Mover,
}

impl FromStr for Perspective {
    type Err = String;

    fn from_str(name: &str) -> Result<Perspective, String> {
        match name.to_ascii_lowercase().as_str() {
            "b" | "black" => Ok(Perspective::Black),
            "w" | "white" => Ok(Perspective::White),
            "sidetomove" => Ok(Perspective::Mover),
            _ => Err(format!("`{name}` is not BLACK, WHITE or SIDETOMOVE")),
        }
    }
}

/// Answers queries about whole games, several at a time.
pub struct Analyst {
    options: Options,
    perspective: Perspective,
    idle: Vec<Player>,
    /// Positions that have not begun, by priority and then by arrival.
    waiting: BTreeMap<(Reverse<i64>, u64), (Rc<Query>, usize)>,
    arrivals: u64,
    searching: VecDeque<Task>,
    outbox: Vec<Value>,
}

struct Task {
    query: Rc<Query>,
    game: Game,
    request: Request,
    player: Player,
    /// When it first had a turn.
    began: Option<Instant>,
    reported: Instant,
}

impl Analyst {
    /// Queries that do not say otherwise get the limit in `options`, and this `perspective`. All
    /// searches together keep to the memory that `search` allows one.
    pub fn new(
        network: &dyn Network,
        mut search: kosumi_player::Options,
        options: Options,
        perspective: Perspective,
    ) -> Analyst {
        search.tree_bytes /= SEARCHES_AT_ONCE;
        let idle = Player::team(network, search, SEARCHES_AT_ONCE);
        let (waiting, arrivals, searching, outbox) = Default::default();
        Analyst { options, perspective, idle, waiting, arrivals, searching, outbox }
    }

    /// Answers queries until the input has ended and none is left.
    pub fn serve(
        &mut self,
        input: impl BufRead + Send + 'static,
        mut output: impl Write,
        listener: &mut dyn FnMut(Note),
    ) -> io::Result<()> {
        let mut inbox = Inbox::new(input, MAX_LINE_BYTES);
        loop {
            let is_idle = self.waiting.is_empty() && self.searching.is_empty();
            if is_idle || inbox.peek(Duration::ZERO).is_some() {
                let Some(line) = inbox.next() else { return Ok(()) };
                listener(Note::Received(String::from_utf8_lossy(&line.bytes).trim_end()));
                self.receive(&line);
            } else {
                self.begin_searches(listener);
                self.search_for_a_turn(&mut inbox);
            }
            for message in self.outbox.drain(..).map(|message| message.to_string()) {
                listener(Note::Sent(&message));
                writeln!(output, "{message}")?;
                output.flush()?;
            }
        }
    }

    fn receive(&mut self, line: &Line) {
        let bytes = line.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line.bytes);
        let message = match serde_json::from_slice(bytes) {
            _ if line.is_cut => Err(format!("the line is longer than {MAX_LINE_BYTES} bytes")),
            _ if bytes.trim_ascii().is_empty() => return,
            parsed => parsed.map_err(|error| format!("the line is not a JSON object: {error}")),
        };
        let error = match message.map(Fields) {
            Err(error) => json!({"error": error}),
            Ok(fields) => {
                let id = fields.0.get("id").filter(|id| id.is_string()).cloned();
                let Err((field, error)) = self.obey(fields) else { return };
                let parts =
                    [("id", id), ("field", Some(field.into())), ("error", Some(error.into()))];
                parts.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
            }
        };
        self.outbox.push(error);
    }

    fn obey(&mut self, mut fields: Fields) -> Result<(), Fault> {
        let mut echo = Value::from(fields.0.clone());
        let id: String = fields.required("id", Ok)?;
        match fields.optional::<String>("action")?.as_deref() {
            None => return self.enqueue(id, fields),
            Some("query_version") => {
                echo["version"] = self.options.identity.1.as_str().into();
                echo["git_hash"] = "<omitted>".into();
            }
            Some("query_models") => {
                let name =
                    self.options.trained_on.name.as_ref().unwrap_or(&self.options.identity.0);
                echo["models"] =
                    json!([{"name": name, "internalName": name, "usesHumanSLProfile": false}]);
            }
            Some("clear_cache") => {
                let busy = self.searching.iter_mut().map(|task| &mut task.player);
                self.idle.iter_mut().chain(busy).take(1).for_each(|player| player.forget());
            }
            Some(action @ ("terminate" | "terminate_all")) => {
                let only: Option<String> = (action == "terminate")
                    .then(|| fields.required("terminateId", Ok))
                    .transpose()?;
                let turns: Option<Vec<usize>> = fields.optional("turnNumbers")?;
                self.outbox.push(echo);
                self.terminate(|query, turn| {
                    only.as_ref().is_none_or(|id| *id == query.id)
                        && turns.as_ref().is_none_or(|turns| turns.contains(&turn))
                });
                return Ok(());
            }
            Some(other) => return Err(("action".into(), format!("`{other}` is not an action"))),
        }
        self.outbox.push(echo);
        Ok(())
    }

    fn enqueue(&mut self, id: String, mut fields: Fields) -> Result<(), Fault> {
        let limit = self.options.limit_or_default();
        let query = Rc::new(Query::read(id, &mut fields, limit, self.perspective)?);
        for (field, _) in fields.0.iter().filter(|(_, value)| value.as_bool() != Some(false)) {
            self.outbox
                .push(json!({"id": query.id, "field": field, "warning": "the field is ignored"}));
        }
        for &turn in &query.turns {
            self.arrivals += 1;
            self.waiting.insert((Reverse(query.priority), self.arrivals), (query.clone(), turn));
        }
        Ok(())
    }

    fn terminate(&mut self, is_meant: impl Fn(&Query, usize) -> bool) {
        for task in std::mem::take(&mut self.searching) {
            match is_meant(&task.query, task.game.turn()) {
                true => self.finish(task),
                false => self.searching.push_back(task),
            }
        }
        let dropped = self.waiting.extract_if(.., |_, (query, turn)| is_meant(query, *turn));
        self.outbox.extend(dropped.map(|(_, (query, turn))| no_results(&query, turn)));
    }

    fn begin_searches(&mut self, listener: &mut dyn FnMut(Note)) {
        while !self.idle.is_empty()
            && let Some((_, (query, turn))) = self.waiting.pop_first()
            && let Some(mut player) = self.idle.pop()
        {
            let game = query.game(turn).expect("the moves were checked");
            self.options
                .novelties(&game)
                .iter()
                .for_each(|warning| listener(Note::Warning(warning)));
            let (request, reported) = (query.request(game.to_move()), Instant::now());
            player.drop_tree();
            self.searching.push_back(Task { query, game, request, player, began: None, reported });
        }
    }

    fn search_for_a_turn(&mut self, inbox: &mut Inbox) {
        let Some(mut task) = self.searching.pop_front() else { return };
        let allowed = task.query.limit.time.unwrap_or(Duration::MAX);
        let began = *task.began.get_or_insert_with(Instant::now);
        task.request.limit.time = Some(TURN.min(allowed.saturating_sub(began.elapsed())));
        let is_spent =
            task.player.search(&task.game, &task.request, || inbox.peek(Duration::ZERO).is_some());
        if is_spent || began.elapsed() >= allowed {
            return self.finish(task);
        }
        if task.query.interval.is_some_and(|interval| task.reported.elapsed() >= interval) {
            task.reported = Instant::now();
            self.outbox.push(reply(&task.query, &task.game, task.player.analysis(), false));
        }
        self.searching.push_back(task);
    }

    fn finish(&mut self, Task { query, game, mut player, .. }: Task) {
        self.outbox.push(reply(&query, &game, player.analysis(), true));
        self.idle.push(player);
    }
}
