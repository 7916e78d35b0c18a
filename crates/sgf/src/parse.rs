//! Bytes to trees.

use encoding_rs::Encoding;

use crate::error::Fault;
use crate::{MAX_NODES, Tree, encoding};

/// What may stand between tokens besides ASCII white space: the ends of DOS files, and the no-break
/// space, ideographic space, zero-width space and byte order mark that come with pasted text.
const BLANKS: [&[u8]; 7] =
    [b"\x1a", b"\0", b"\xa0", b"\xc2\xa0", b"\xe3\x80\x80", b"\xe2\x80\x8b", b"\xef\xbb\xbf"];
/// A bound on a game's memory, with room for several values on each of its nodes.
const MAX_VALUES: usize = 4 * MAX_NODES;
/// How far into a node its `GM`, `FF` or `SZ` is looked for.
const ROOT_BYTES: usize = 300;

#[derive(Clone)]
pub(crate) struct Parser<'a> {
    bytes: &'a [u8],
    at: usize,
    /// Where the last game, or the last thing that was wrong, began.
    began: usize,
}

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a [u8]) -> Parser<'a> {
        Parser { bytes, at: 0, began: 0 }
    }

    /// Skips whatever is not a game, such as a mail's headers, and reads the next one.
    pub fn next_game(&mut self) -> Result<Option<Tree>, Fault> {
        let is_after_game = self.at > 0;
        while self.at < self.bytes.len() {
            self.began = self.at;
            match self.bytes[self.at..] {
                [b'(', ..] if self.opens_game() => return self.game().map(Some),
                [b';', b'B' | b'W', b'[', ..] if is_after_game => {
                    return Err(self.fault(
                        "a move stands outside any game; the one before has a `)` too many",
                    ));
                }
                _ => self.at += 1,
            }
        }
        Ok(None)
    }

    /// After a fault, moves to the next game. Only a root's properties tell one from a variation.
    pub fn recover(&mut self) {
        let opens_root = |&at: &usize| {
            let Some(rest) = self.bytes[at..].strip_prefix(b"(") else { return false };
            let near = &rest[..rest.len().min(ROOT_BYTES)];
            let node = near.trim_ascii_start().strip_prefix(b";").unwrap_or_default();
            let node = node.split(|&byte| byte == b';').next().unwrap_or_default();
            node.windows(3).any(|name| matches!(name, b"GM[" | b"FF[" | b"SZ["))
        };
        self.at = (self.began + 1..self.bytes.len()).find(opens_root).unwrap_or(self.bytes.len());
    }

    fn opens_game(&self) -> bool {
        let mut ahead = Parser { at: self.at + 1, ..*self };
        let has_semicolon = ahead.peek() == Some(b';');
        ahead.at += usize::from(has_semicolon);
        ahead.peek();
        let name = ahead.name();
        match ahead.peek() {
            Some(b'[') => {
                name.first().is_some_and(|first| has_semicolon || first.is_ascii_uppercase())
            }
            Some(b';' | b'(' | b')') => has_semicolon && name.is_empty(),
            Some(_) => false,
            None => has_semicolon || !name.is_empty(),
        }
    }

    fn game(&mut self) -> Result<Tree, Fault> {
        let encoding = encoding::of_game(self.rough_extent(false), self.rough_extent(true));
        self.at += 1;
        let (mut tree, mut last, mut values) = (Tree::new(), 0, 0);
        tree.nodes[0].offset = self.at;
        self.at += usize::from(self.peek() == Some(b';'));
        // The nodes that the open variations branch from.
        let mut open = Vec::new();
        // Whether the last token was a node's, so that a property may follow.
        let mut in_node = true;
        loop {
            let Some(byte) = self.peek() else {
                return Err(self.fault("unexpected end of file: the game lacks its closing `)`"));
            };
            if byte.is_ascii_alphabetic() && in_node {
                self.property(&mut tree, last, encoding, &mut values)?;
                continue;
            }
            match byte {
                b';' => {
                    last = tree.add_child(last);
                    tree.nodes[last].offset = self.at;
                }
                b'(' => open.push(last),
                b')' if open.is_empty() => break,
                b')' => last = open.pop().unwrap_or(0),
                _ => {
                    return Err(self.fault(format!(
                        "unexpected `{}`; a `]` inside text must be written `\\]`",
                        byte.escape_ascii()
                    )));
                }
            }
            if tree.nodes.len().max(open.len()) > MAX_NODES {
                return Err(self.fault(format!(
                    "the game is past the limit of {MAX_NODES} nodes or levels of nesting"
                )));
            }
            (self.at, in_node) = (self.at + 1, byte == b';');
        }
        self.at += 1;
        Ok(tree)
    }

    /// The game that opens here, or its root node alone, as far as can be told without its encoding.
    fn rough_extent(&self, root_only: bool) -> &'a [u8] {
        let bytes = &self.bytes[self.at..];
        let (mut at, mut depth, mut in_value, mut has_property) = (1, 1, false, false);
        while at < bytes.len() && depth > 0 {
            match bytes[at] {
                // After a byte that is not ASCII, `\` may be the rest of a character. It is taken for
                // that where a property's name or punctuation follows the bracket.
                b'\\'
                    if in_value && (bytes[at - 1].is_ascii() || !ends_value(&bytes[at + 1..])) =>
                {
                    at += 1
                }
                b']' => (in_value, has_property) = (false, true),
                _ if in_value => {}
                b'[' => in_value = true,
                b';' | b'(' if root_only && has_property => break,
                b'(' => depth += 1,
                b')' => depth -= 1,
                _ => {}
            }
            at += 1;
        }
        &bytes[..at.min(bytes.len())]
    }

    fn property(
        &mut self,
        tree: &mut Tree,
        node: usize,
        encoding: &'static Encoding,
        values: &mut usize,
    ) -> Result<(), Fault> {
        // Old records spell names out, as in `PlayerBlack`, and only the capitals count.
        let spelled = self.name();
        let has_capitals = spelled.iter().any(u8::is_ascii_uppercase);
        let counted = spelled.iter().filter(|letter| !has_capitals || letter.is_ascii_uppercase());
        let name: String = counted.map(|letter| char::from(letter.to_ascii_uppercase())).collect();
        if self.peek().is_some_and(|byte| byte != b'[') {
            return Err(self.fault(
                "expected `[` after a property's name; a `]` inside text must be written `\\]`",
            ));
        }
        let mut found = Vec::new();
        while self.peek() == Some(b'[') {
            *values += 1;
            if *values > MAX_VALUES {
                return Err(
                    self.fault(format!("the game is past the limit of {MAX_VALUES} values"))
                );
            }
            found.push(self.value(encoding)?);
        }
        tree.nodes[node].properties.push((name, found));
        Ok(())
    }

    /// Unescapes a value, with each line end as `\n`.
    fn value(&mut self, encoding: &'static Encoding) -> Result<String, Fault> {
        let (mut text, mut rest, mut is_escaped) = (Vec::new(), &self.bytes[self.at + 1..], false);
        loop {
            let taken = match *rest {
                [] => {
                    return Err(self
                        .fault("unexpected end of file: the value that opens here lacks its `]`"));
                }
                [b']', ..] if !is_escaped => break,
                [b'\\', ..] if !is_escaped => {
                    (rest, is_escaped) = (&rest[1..], true);
                    continue;
                }
                [b'\r' | b'\n', ..] => {
                    text.extend((!is_escaped).then_some(b'\n'));
                    if matches!(rest, [b'\r', b'\n', ..] | [b'\n', b'\r', ..]) { 2 } else { 1 }
                }
                [first, second @ b'@'..=u8::MAX, ..]
                    if encoding::hides_next_byte(encoding, first) =>
                {
                    text.extend([first, second]);
                    2
                }
                [byte, ..] => {
                    text.push(byte);
                    1
                }
            };
            (rest, is_escaped) = (&rest[taken..], false);
        }
        self.at = self.bytes.len() - rest.len() + 1;
        Ok(encoding.decode_without_bom_handling(&text).0.into_owned())
    }

    fn name(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let len = rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
        self.at += len;
        &rest[..len]
    }

    /// Moves to the next byte that is not blank.
    fn peek(&mut self) -> Option<u8> {
        loop {
            self.at = self.bytes.len() - self.bytes[self.at..].trim_ascii_start().len();
            match BLANKS.iter().find(|blank| self.bytes[self.at..].starts_with(blank)) {
                Some(blank) => self.at += blank.len(),
                None => return self.bytes.get(self.at).copied(),
            }
        }
    }

    fn fault(&self, cause: impl ToString) -> Fault {
        Fault::new(self.at, cause)
    }
}

/// Whether `bytes` are a `]` and then what could follow a value.
fn ends_value(bytes: &[u8]) -> bool {
    let after = bytes.strip_prefix(b"]").map(<[u8]>::trim_ascii_start);
    matches!(
        after,
        Some(
            [b';' | b'(' | b')', ..]
                | [b'A'..=b'Z', b'[', ..]
                | [b'A'..=b'Z', b'A'..=b'Z', b'[', ..]
        )
    )
}
