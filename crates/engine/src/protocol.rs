//! GTP's framing: lines in, replies out, and the words of a command.

use std::fmt::Display;
use std::io::{self, BufRead, Read, Write};
use std::str::FromStr;

use kosumi_rules::Color;

use crate::{Engine, commands};

const MAX_LINE_BYTES: u64 = 1 << 16;

/// The text of a success or of a failure.
pub(crate) type Reply = Result<String, String>;

impl Engine {
    /// Answers commands until `quit` or the end of the input.
    pub fn serve(&mut self, mut input: impl BufRead, mut output: impl Write) -> io::Result<()> {
        let mut bytes = Vec::new();
        while (&mut input).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 {
            let is_cut = bytes.len() as u64 == MAX_LINE_BYTES && !bytes.ends_with(b"\n");
            if is_cut {
                input.skip_until(b'\n')?;
            }
            let is_comment_cut = bytes.contains(&b'#');
            let line = cleaned(&std::mem::take(&mut bytes));
            let mut words = line.split_whitespace().peekable();
            let id = words.next_if(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
            let name = words.next().map(str::to_ascii_lowercase);
            let reply = match (id, &name) {
                _ if is_cut && !is_comment_cut => {
                    Err(format!("the line is longer than {MAX_LINE_BYTES} bytes"))
                }
                (None, None) => continue,
                _ => commands::execute(
                    self,
                    name.as_deref().unwrap_or(""),
                    Arguments(words.collect()),
                ),
            };
            let (mark, text) =
                reply.map_or_else(|failure| ('?', failure), |success| ('=', success));
            // An empty line would end the reply early.
            write!(
                output,
                "{mark}{} {}\n\n",
                id.unwrap_or(""),
                text.trim_end().replace("\n\n", "\n \n")
            )?;
            output.flush()?;
            if name.as_deref() == Some("quit") {
                break;
            }
        }
        Ok(())
    }
}

/// A line without its comment, its control characters or a byte order mark.
fn cleaned(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(line);
    let command = text.chars().take_while(|&c| c != '#');
    command.filter(|&c| c == '\t' || !(c.is_control() || c == '\u{feff}')).collect()
}

/// The words of a command that have not been read yet.
pub(crate) struct Arguments<'a>(std::collections::VecDeque<&'a str>);

impl<'a> Arguments<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn word(&mut self, what: &str) -> Result<&'a str, String> {
        self.0.pop_front().ok_or_else(|| format!("syntax error: the {what} is missing"))
    }

    pub fn parsed<T: FromStr<Err: Display>>(&mut self, what: &str) -> Result<T, String> {
        self.word(what)?.parse().map_err(|error| format!("syntax error in the {what}: {error}"))
    }

    pub fn color(&mut self) -> Result<Color, String> {
        let word = self.word("colour")?;
        Color::parse(word).ok_or_else(|| format!("syntax error: `{word}` is not a colour"))
    }

    /// Seconds. Less than none, as a server may report in a dispute with its own clock, is none.
    pub fn seconds(&mut self) -> Result<f64, String> {
        let seconds: f64 = self.parsed("time")?;
        if seconds.is_finite() {
            Ok(seconds.clamp(0.0, 1e9))
        } else {
            Err("syntax error: the time is not a number".into())
        }
    }

    pub fn rest(self) -> Vec<&'a str> {
        self.0.into()
    }
}
