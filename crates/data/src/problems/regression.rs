//! Problems in GTP regression files, as GNU Go's test suites are written: commands that set up a
//! position, a numbered request for a move, and `#? [PATTERN]` for the right answers.

use std::path::Path;

use kosumi_player::MoveSet;
use kosumi_rules::{Color, Game, Move, Rules, Setup, Size};
use kosumi_runs::FileError;
use kosumi_store::Store;
use regex::RegexBuilder;

use super::{Choices, MAX_PROBLEMS, Problem};
use crate::files::Observer;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MOVE_REQUESTS: [&str; 4] = ["reg_genmove", "genmove", "gg_genmove", "restricted_genmove"];

/// Why a line cannot be followed, in words for the user.
type Fault = Box<dyn std::error::Error>;

/// The problems in the suite at `file`. Tests that ask for anything but a move are passed over.
pub(super) fn read(file: &Path, observer: Observer) -> Result<Vec<Problem>, FileError> {
    let store = Store::at(file);
    if store.size("")?.is_some_and(|bytes| bytes > MAX_FILE_BYTES) {
        let cause = format!("the file is past the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(FileError::invalid(file, cause));
    }
    let bytes = store.get("")?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let game = Some(Game::new(Setup::new(Size::NINETEEN, Rules::JAPANESE)));
    let mut suite = Suite { file, game, asked: None, problems: Vec::new() };
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (line, number) in text.split(line_end).zip(1..) {
        if let Err(cause) = suite.follow(line.trim(), number) {
            observer.left_out(FileError::invalid(file, format!("line {number}: {cause}")));
        }
        if suite.problems.len() > MAX_PROBLEMS {
            break;
        }
    }
    Ok(suite.problems)
}

struct Suite<'a> {
    file: &'a Path,
    /// The present position, unless a command failed to make it.
    game: Option<Game>,
    /// The last request for a move, until its answer comes.
    asked: Option<Problem>,
    problems: Vec<Problem>,
}

impl Suite<'_> {
    /// Takes in the `line` with this `number`.
    fn follow(&mut self, line: &str, number: usize) -> Result<(), Fault> {
        if let Some(answer) = line.strip_prefix("#?") {
            return self.answer(answer);
        }
        let command = line.split('#').next().unwrap_or_default();
        let mut words: Vec<&str> = command.split_whitespace().collect();
        let id = words.first().copied().filter(|word| word.parse::<u32>().is_ok());
        words.drain(..usize::from(id.is_some()));
        let Some((&name, arguments)) = words.split_first() else { return Ok(()) };
        self.asked = None;
        if MOVE_REQUESTS.contains(&name) {
            let place = id.map_or(format!("line {number}"), |id| format!("test {id}"));
            return self.ask(name, arguments, &place);
        }
        let before = self.game.take();
        self.game = self.changed(before, name, arguments)?;
        Ok(())
    }

    /// The position after the command of this `name`, which may leave the `game` as it is.
    fn changed(
        &self,
        game: Option<Game>,
        name: &str,
        arguments: &[&str],
    ) -> Result<Option<Game>, Fault> {
        let empty = |setup: Setup, size| {
            Some(Game::new(Setup::new(size, setup.rules).with_komi(setup.komi)))
        };
        let mut game = match (name, arguments, game) {
            ("loadsgf", [record, rest @ ..], _) => {
                return self.load(record, rest.first()).map(Some);
            }
            ("boardsize", [side], None) => {
                return Ok(Some(Game::new(Setup::new(side.parse()?, Rules::JAPANESE))));
            }
            (_, _, None) => return Ok(None),
            (_, _, Some(game)) => game,
        };
        match (name, arguments) {
            ("boardsize", [side]) => return Ok(empty(*game.setup(), side.parse()?)),
            ("clear_board", _) => return Ok(empty(*game.setup(), game.size())),
            ("fixed_handicap", [stones]) => {
                game = Game::new(game.setup().with_fixed_handicap(stones.parse()?)?);
            }
            ("set_free_handicap", points) => {
                let points = points.iter().map(|name| game.size().parse_point(name));
                game =
                    Game::new(game.setup().with_free_handicap(points.collect::<Result<_, _>>()?));
            }
            ("place_free_handicap" | "trymove" | "tryko", _) => {
                return Err(format!("`{name}` cannot be followed").into());
            }
            ("komi", [points]) => game.set_komi(points.parse()?),
            ("play", &[player, mv]) | (player @ ("black" | "white"), &[mv]) => {
                game.give_turn(color(player)?);
                game.play(game.size().parse_move(mv)?)?;
            }
            ("undo", _) => game.rewind_to(game.turn().saturating_sub(1)),
            _ => {}
        }
        Ok(Some(game))
    }

    /// The game in a `record` beside the suite, before the move with some `number` or at its end.
    fn load(&self, record: &str, number: Option<&&str>) -> Result<Game, Fault> {
        let record = kosumi_sgf::load(&self.file.with_file_name(record))?.swap_remove(0);
        let moves = match number {
            None => usize::MAX,
            Some(text) => match text.parse::<usize>() {
                Ok(number) => number.saturating_sub(1),
                Err(_) => {
                    let wanted = record.size().parse_move(text)?;
                    let place = record.line().iter().position(|&(_, mv)| mv == wanted);
                    place.ok_or("the record has no such move")?
                }
            },
        };
        Ok(record.game(moves, record.rules().unwrap_or(Rules::JAPANESE))?)
    }

    /// Takes in a request for a move by the command of this `name`, at a `place` in the file.
    fn ask(&mut self, name: &str, arguments: &[&str], place: &str) -> Result<(), Fault> {
        let mut game = self.game.clone().ok_or("its position could not be set up")?;
        let (player, listed) = arguments.split_first().ok_or("it names no player")?;
        game.give_turn(color(player)?);
        let mut choices = None;
        if name == "restricted_genmove" {
            let moves = listed.iter().map(|mv| game.size().parse_move(mv));
            choices = Some(Choices { moves: moves.collect::<Result<_, _>>()?, depth: 1 });
        }
        let name = format!("{}: {place}", self.file.display());
        self.asked = Some(Problem { name, game, right: MoveSet::default(), choices });
        Ok(())
    }

    /// Takes in an `answer` such as `[A1|B2]`, or `[!A1]` for any other move.
    fn answer(&mut self, answer: &str) -> Result<(), Fault> {
        let Some(mut problem) = self.asked.take() else { return Ok(()) };
        let inside = answer.split_once('[').and_then(|(_, rest)| rest.rsplit_once(']'));
        let (pattern, _) = inside.ok_or("its answer is not in square brackets")?;
        let (is_negated, pattern) =
            pattern.strip_prefix('!').map_or((false, pattern), |rest| (true, rest));
        let regex =
            RegexBuilder::new(&format!("^(?:{})$", pattern.trim())).case_insensitive(true).build();
        let regex = regex.map_err(|_| "its answer is not a regular expression")?;
        let size = problem.game.size();
        let moves = size.points().map(Move::Play).chain([Move::Pass]);
        problem.right =
            moves.filter(|&mv| regex.is_match(&size.move_name(mv)) != is_negated).collect();
        if problem.answers().next().is_none() {
            return Err("its answer names no move".into());
        }
        self.problems.push(problem);
        Ok(())
    }
}

fn color(name: &str) -> Result<Color, Fault> {
    Ok(Color::parse(name).ok_or("its player is not black or white")?)
}
