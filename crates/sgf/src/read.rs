//! Reading every game of a file, in whichever format it is.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;

use kosumi_archive::{Member, UnpackError, Unpacker, has_suffix};

use crate::encoding;
use crate::error::{Cause, Cursor, Fault, SgfError};
use crate::limits::{MAX_BROKEN_GAMES, MAX_FILE_BYTES, MAX_GAMES};
use crate::parse::Parser;
use crate::record::Record;
use crate::servers::Server;
use crate::tree::Tree;

const RECORD_SUFFIXES: [&str; 6] = ["sgf", "sgfs", "gib", "ngf", "ugf", "ugi"];

/// Whether a file has the `name` of records, which may be compressed.
pub fn is_record(name: &Path) -> bool {
    has_suffix(name, &RECORD_SUFFIXES)
}

/// The syntax of each game in the contents of a file.
pub fn parse(bytes: &[u8]) -> Result<Vec<Tree>, SgfError> {
    every_game(bytes, Ok)
}

/// The main line of each game in the contents of a file.
pub fn read(bytes: &[u8]) -> Result<Vec<Record>, SgfError> {
    every_game(bytes, |tree| Record::replay(&tree))
}

/// As [`read`], from a file, which an error then names. It may be compressed, or an archive.
pub fn load(path: &Path) -> Result<Vec<Record>, SgfError> {
    load_skipping(path, &mut |error| Err(error))
}

/// As [`load`], but `skip` hears of each damaged game or member in an archive, and may fail in its turn.
pub fn load_skipping(
    path: &Path,
    skip: &mut dyn FnMut(SgfError) -> Result<(), SgfError>,
) -> Result<Vec<Record>, SgfError> {
    if path.is_dir() {
        return Err(SgfError::of_file(Cause::Folder).in_file(path));
    }
    let mut records = Vec::new();
    let mut add = |Member { name, contents }| {
        let games = match contents {
            Ok(bytes) if name == path => {
                read(&bytes).map_err(|error| error.in_file(path))?.into_iter().map(Ok).collect()
            }
            Ok(bytes) => read_each(&name, &bytes),
            Err(cause) if name == path && records.is_empty() => {
                return Err(unpacking_error(cause).in_file(path));
            }
            Err(cause) => vec![Err(unpacking_error(cause).in_file(&name))],
        };
        for game in games {
            match game {
                Ok(_) if records.len() == MAX_GAMES => {
                    return Err(SgfError::of_file(Cause::TooManyGames).in_file(path));
                }
                Ok(record) => records.push(record),
                Err(error) => skip(error)?,
            }
        }
        Ok(())
    };
    let mut result = Ok(());
    Unpacker { largest: MAX_FILE_BYTES as u64, is_wanted: &is_record }.unpack(
        path,
        &mut |member| {
            result = add(member);
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        },
    );
    result?;
    if records.is_empty() {
        return Err(SgfError::of_file(Cause::NoRecords).in_file(path));
    }
    Ok(records)
}

fn unpacking_error(error: UnpackError) -> SgfError {
    SgfError::of_file(Cause::Unpack(error))
}

/// Each game in the `bytes` of the file with this `name`. A damaged game's error takes its place.
pub fn read_each(name: &Path, bytes: &[u8]) -> Vec<Result<Record, SgfError>> {
    each_game(name, bytes, |tree| Record::replay(&tree))
}

/// As [`read_each`], with every variation and comment beside each game's main line.
pub fn read_each_tree(name: &Path, bytes: &[u8]) -> Vec<Result<(Tree, Record), SgfError>> {
    each_game(name, bytes, |tree| Record::replay(&tree).map(|record| (tree, record)))
}

/// What `convert` makes of each game in the `bytes` of the file with this `name`.
fn each_game<T>(
    name: &Path,
    bytes: &[u8],
    convert: impl Fn(Tree) -> Result<T, Fault>,
) -> Vec<Result<T, SgfError>> {
    let mut games = Vec::new();
    let walked = walk(bytes, convert, |game, broken_games| {
        if games.len() == MAX_GAMES || broken_games > MAX_BROKEN_GAMES {
            return Err(SgfError::of_file(Cause::RestUnread));
        }
        games.push(game);
        Ok(())
    });
    games.extend(walked.err().map(Err));
    games.into_iter().map(|game| game.map_err(|error| error.in_file(name))).collect()
}

/// What `convert` makes of each game in the contents of a file, or the first error.
fn every_game<T>(
    bytes: &[u8],
    convert: impl Fn(Tree) -> Result<T, Fault>,
) -> Result<Vec<T>, SgfError> {
    let mut games = Vec::new();
    walk(bytes, convert, |game, _| {
        let game = game?;
        if games.len() == MAX_GAMES {
            return Err(SgfError::of_file(Cause::TooManyGames));
        }
        games.push(game);
        Ok(())
    })?;
    Ok(games)
}

/// Hands `take` what `convert` makes of each game in the contents of a file, until that fails. With
/// each comes the number of games so far whose syntax was broken.
fn walk<T>(
    bytes: &[u8],
    convert: impl Fn(Tree) -> Result<T, Fault>,
    mut take: impl FnMut(Result<T, SgfError>, usize) -> Result<(), SgfError>,
) -> Result<(), SgfError> {
    if bytes.len() > MAX_FILE_BYTES {
        return Err(unpacking_error(UnpackError::TooLarge(MAX_FILE_BYTES as u64)));
    }
    let bytes = encoding::honour_byte_order_mark(bytes);
    let mut cursor = Cursor::default();
    if let Some(server) = Server::of(&bytes) {
        let text: Cow<str> = encoding::of_game(&bytes, &[]).decode(&bytes).0;
        let game = server.parse(&text).and_then(convert);
        return take(game.map_err(|fault| fault.locate(text.as_bytes(), 1, &mut cursor)), 0);
    }
    let mut parser = Parser::new(&bytes);
    let mut games = 0;
    let mut broken_games = 0;
    while let Some(tree) = parser.next_game().transpose() {
        games += 1;
        let is_broken = tree.is_err();
        broken_games += usize::from(is_broken);
        let game = tree.and_then(&convert);
        take(game.map_err(|fault| fault.locate(&bytes, games, &mut cursor)), broken_games)?;
        if is_broken {
            parser.recover();
        }
    }
    if games == 0 { Err(SgfError::of_file(Cause::NoGame)) } else { Ok(()) }
}
