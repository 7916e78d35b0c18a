//! A game against a person at a terminal.

mod picture;

use std::io::{self, BufRead, Write};

use kosumi_player::{Action, Level, Player};
use kosumi_rules::{Color, Count, Ending, Game, Move, Outcome, Setup, Verdict};

use crate::inbox::Inbox;
use crate::options::EngineOptions;
use crate::sitting::{Sitting, commentary};

const HELP: &str =
    "Type a point such as C3 to play there, or: pass, undo, hint, resign, quit, help.
Surround more of the board than Kosumi does. Stones with no empty point beside them are captured.
Pass when you see nothing left to gain; two passes end the game.";

const MAX_LINE_BYTES: u64 = 1000;

/// A game against a person.
pub struct Console {
    sitting: Sitting,
    /// Whether the board is drawn in colour, which takes a terminal.
    pub is_colored: bool,
}

/// What follows a turn.
enum Next {
    Play,
    /// The game is over, with the count that was accepted if it was counted.
    End(Outcome, Option<Box<Count>>),
    Leave,
}

struct Dialogue<W> {
    inbox: Inbox,
    output: W,
}

impl<W: Write> Dialogue<W> {
    fn say(&mut self, text: impl std::fmt::Display) -> io::Result<()> {
        writeln!(self.output, "{text}")
    }

    /// The answer in lower case. The end of the input quits.
    fn ask(&mut self, prompt: &str) -> io::Result<String> {
        write!(self.output, "{prompt}> ")?;
        self.output.flush()?;
        let line = self.inbox.next().map_or(b"quit".into(), |line| line.bytes);
        let is_noise = |c: char| c.is_control() || c == '\u{feff}';
        Ok(String::from_utf8_lossy(&line).replace(is_noise, " ").trim().to_lowercase())
    }
}

impl Console {
    /// A game from the setup in `options`, in which a person has the colour `human`.
    pub fn new(player: Player, options: EngineOptions, human: Color, level: Level) -> Console {
        Console { sitting: Sitting::new(player, options, human, level), is_colored: false }
    }

    /// Plays until the game ends or the person leaves. `save` gets the game whenever it has changed,
    /// and at last its outcome and any count, so that nothing is lost however the process ends.
    pub fn play(
        &mut self,
        input: impl BufRead + Send + 'static,
        output: impl Write,
        mut save: impl FnMut(&Game, Option<Outcome>, Option<&Count>),
    ) -> io::Result<Option<Outcome>> {
        let mut dialogue = Dialogue { inbox: Inbox::new(input, MAX_LINE_BYTES), output };
        let Sitting { human, level, .. } = self.sitting;
        let Setup { rules, komi, .. } = *self.sitting.game.setup();
        dialogue.say(format_args!(
            "You are {human}, against level {level} of 10, under {rules} rules with a komi of {komi}.\n{HELP}",
        ))?;
        for warning in self.sitting.warnings() {
            dialogue.say(format_args!("Note that {warning}."))?;
        }
        loop {
            let turn = self.sitting.game.turn();
            let next = match self.sitting.game.ending() {
                Some(Ending::Cycle) => Next::End(Outcome::NoResult, None),
                Some(_) => self.count(&mut dialogue)?,
                None if self.sitting.game.to_move() == human => self.human_turn(&mut dialogue)?,
                None => self.own_turn(&mut dialogue)?,
            };
            match next {
                Next::Play if self.sitting.game.turn() != turn => {
                    save(&self.sitting.game, None, None)
                }
                Next::Play => {}
                Next::Leave => return Ok(None),
                Next::End(outcome, count) => {
                    save(&self.sitting.game, Some(outcome), count.as_deref());
                    let verdict = commentary::verdict(outcome, human);
                    let advice = commentary::next_time(&self.sitting.game, outcome, human, level);
                    dialogue.say(format!("{verdict} {advice}").trim_end())?;
                    return Ok(Some(outcome));
                }
            }
        }
    }

    fn own_turn(&mut self, dialogue: &mut Dialogue<impl Write>) -> io::Result<Next> {
        match self.sitting.own_turn(|| false) {
            Action::Resign => {
                dialogue.say("Kosumi resigns.")?;
                Ok(Next::End(Outcome::Resignation { winner: self.sitting.human }, None))
            }
            Action::Play(_) => {
                dialogue.say(commentary::last_move(&self.sitting.game, self.sitting.human))?;
                Ok(Next::Play)
            }
        }
    }

    fn human_turn(&mut self, dialogue: &mut Dialogue<impl Write>) -> io::Result<Next> {
        let size = self.sitting.game.size();
        let board = picture::board(&self.sitting.game, None, self.is_colored);
        let own = self.sitting.game.prisoners()[self.sitting.human];
        let other = self.sitting.game.prisoners()[!self.sitting.human];
        dialogue.say(format_args!("\n{board}Captures: you {own}, Kosumi {other}."))?;
        loop {
            let answer = match dialogue.ask(&self.sitting.human.to_string())?.as_str() {
                "quit" | "exit" | "q" => return Ok(Next::Leave),
                "resign" => {
                    return Ok(Next::End(
                        Outcome::Resignation { winner: !self.sitting.human },
                        None,
                    ));
                }
                "undo" | "u" if self.sitting.take_back() => return Ok(Next::Play),
                "undo" | "u" => "You have no move to take back.".into(),
                "hint" => match self.sitting.hint(|| false) {
                    Move::Play(best) => format!("Kosumi would play {}.", size.point_name(best)),
                    Move::Pass => "Kosumi would pass.".into(),
                },
                "" | "help" | "?" => HELP.into(),
                text => {
                    match size
                        .parse_move(&text.replace(' ', ""))
                        .map(|mv| self.sitting.game.play(mv))
                    {
                        Ok(Ok(())) => break,
                        Ok(Err(cause)) => format!("You cannot play there: {cause}."),
                        Err(cause) => format!("Sorry: {cause}. Type help for the commands."),
                    }
                }
            };
            dialogue.say(answer)?;
        }
        dialogue.say(commentary::last_move(&self.sitting.game, self.sitting.human))?;
        Ok(Next::Play)
    }

    fn count(&mut self, dialogue: &mut Dialogue<impl Write>) -> io::Result<Next> {
        let board = *self.sitting.game.board();
        let can_dispute = self.sitting.game.rules().removes_dead_stones();
        let mut dead = self.sitting.dead_stones();
        loop {
            let count = Count::new(&self.sitting.game, Verdict::with_dead(&board, dead));
            let picture = picture::board(&self.sitting.game, Some(&count), self.is_colored);
            dialogue.say(format_args!("\n{picture}{}", picture::legend(self.is_colored)))?;
            for color in Color::BOTH {
                dialogue.say(count.sum_in_words(color))?;
            }
            dialogue.say(match can_dispute {
                true => "Press Enter to accept. Or name a stone to make its group dead or alive, or type play to go on.",
                false => "These rules count every stone. Press Enter to accept, or type play to go on.",
            })?;
            match dialogue.ask("Count")?.as_str() {
                "" | "ok" | "yes" | "y" | "done" | "accept" | "pass" => {
                    return Ok(Next::End(count.outcome(), Some(Box::new(count))));
                }
                "quit" | "exit" | "q" => return Ok(Next::Leave),
                "play" | "undo" | "resume" if self.sitting.take_back() => return Ok(Next::Play),
                text => {
                    let named = board.size().parse_point(text).ok();
                    match named.and_then(|point| Sitting::disputed(&self.sitting.game, dead, point))
                    {
                        Some(changed) => dead = changed,
                        None => dialogue.say("That is no stone that you can dispute.")?,
                    }
                }
            }
        }
    }
}
