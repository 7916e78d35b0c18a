//! What a pickle holds of a game. SGF would not do, since it has no clean-up phases.

use kosumi_rules::{ByColor, Color, Game, IllegalMove, Komi, Rules, Setup, Size};
use kosumi_runs::document::{self, Document};
use pyo3::PyResult;
use serde::{Deserialize, Serialize};

use crate::errors::value_error;

#[derive(PartialEq, Serialize, Deserialize)]
pub struct SavedGame {
    format_version: u64,
    size: Size,
    rules: Rules,
    komi: f64,
    handicap: u16,
    cleanup_phases: bool,
    /// The names of Black's points at the start, and of White's.
    stones: [Vec<String>; 2],
    /// The prisoners that Black holds at the start, and those that White does.
    prisoners: [u32; 2],
    /// The letter of the colour whose turn it is at the start.
    first: String,
    /// Each move's colour and name.
    moves: Vec<(String, String)>,
    /// The letter of the colour whose turn it is now.
    to_move: String,
}

impl Document for SavedGame {
    const VERSION: u64 = 1;
}

impl SavedGame {
    pub fn of(game: &Game) -> SavedGame {
        let setup = game.setup();
        let size = game.size();
        let letter = |color: Color| color.letter().to_string();
        let stones =
            |color| setup.board.stones(color).iter().map(|at| size.point_name(at)).collect();
        SavedGame {
            format_version: SavedGame::VERSION,
            size,
            rules: setup.rules,
            komi: setup.komi.into(),
            handicap: setup.handicap as u16,
            cleanup_phases: setup.cleanup_phases,
            stones: Color::BOTH.map(stones),
            prisoners: Color::BOTH.map(|color| setup.prisoners[color] as u32),
            first: letter(setup.to_move),
            moves: game.moves().map(|(color, mv)| (letter(color), size.move_name(mv))).collect(),
            to_move: letter(game.to_move()),
        }
    }

    pub fn to_json(&self) -> String {
        document::to_line(self)
    }

    pub fn from_json(text: &str) -> PyResult<SavedGame> {
        let saved = document::parse(text.as_bytes());
        saved.map_err(|error| value_error(error.in_file("the pickled game".as_ref())))
    }

    pub fn game(&self) -> PyResult<Game> {
        let mut game = Game::new(self.setup()?);
        for (letter, name) in &self.moves {
            let mv = self.size.parse_move(name).map_err(value_error)?;
            game.give_turn(color(letter)?);
            // A game from a record may break the rules of ko and suicide.
            if game.check(mv) == Err(IllegalMove::Occupied) {
                return Err(value_error(format!("the pickled game plays on a stone at {name}")));
            }
            game.play_unchecked(mv);
        }
        game.give_turn(color(&self.to_move)?);
        Ok(game)
    }

    fn setup(&self) -> PyResult<Setup> {
        let mut setup = Setup::new(self.size, self.rules);
        for (color, names) in Color::BOTH.into_iter().zip(&self.stones) {
            for name in names {
                setup.board.set(self.size.parse_point(name).map_err(value_error)?, Some(color));
            }
        }
        let [black, white] = self.prisoners.map(|stones| stones as usize);
        setup.prisoners = ByColor { black, white };
        setup.komi = Komi::new(self.komi).map_err(value_error)?;
        setup.handicap = self.handicap.into();
        setup.cleanup_phases = self.cleanup_phases;
        setup.to_move = color(&self.first)?;
        Ok(setup)
    }
}

fn color(letter: &str) -> PyResult<Color> {
    Color::parse(letter).ok_or_else(|| value_error(format!("`{letter}` is no colour")))
}
