//! Files of records on their way to the page, and back.

use std::ops::ControlFlow;
use std::path::Path;

use kosumi_archive::{Member, Unpacker};
use kosumi_sgf::{Record, Tree, is_record, read_each_tree};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::App;
use crate::nodes::{self, MAX_NODES, Node};
use crate::refusal::Refusal;
use crate::routes::MAX_BODY_BYTES;

/// The most games that are taken from one file.
const MAX_GAMES: usize = 100;
/// What messages call the file. The page says its name, which is no business of the server's.
const NAME: &str = "the file";

/// The games in the `contents` of a file, which may be in any format and may be an archive.
pub(crate) fn open(contents: &[u8]) -> Result<Value, Refusal> {
    let mut games = Vec::new();
    let mut warnings = Vec::new();
    let mut nodes = 0;
    let mut take = |game: Result<(Tree, Record), String>| {
        match game {
            Err(damage) => warnings.push(damage),
            Ok((tree, record)) => {
                nodes += tree.nodes().len();
                if games.len() == MAX_GAMES || nodes > MAX_NODES {
                    let limit = format!("{MAX_GAMES} games and {MAX_NODES} nodes");
                    warnings.push(format!("the page opens no more than {limit} of a file"));
                    return ControlFlow::Break(());
                }
                games.push(describe(&tree, &record));
            }
        }
        if warnings.len() < MAX_GAMES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let mut visit = |Member { name, contents }| match contents {
        Err(cause) => take(Err(format!("{}: {cause}", name.display()))),
        Ok(bytes) => (read_each_tree(&name, &bytes).into_iter())
            .try_for_each(|game| take(game.map_err(|damage| damage.to_string()))),
    };
    let unpacker = Unpacker { largest: MAX_BODY_BYTES as u64, is_wanted: &is_record };
    unpacker.unpack_bytes(Path::new(NAME), contents, &mut visit);
    if games.is_empty() {
        let no_records = format!("{NAME} holds no records");
        return Err(Refusal::because(warnings.first().unwrap_or(&no_records)));
    }
    Ok(json!({"games": games, "warnings": warnings}))
}

fn describe(tree: &Tree, record: &Record) -> Value {
    let nodes: Vec<_> = tree.nodes().iter().map(|node| Node::of(node, record.size())).collect();
    json!({"nodes": nodes})
}

#[derive(Deserialize)]
pub(crate) struct Whole {
    nodes: Vec<Node>,
}

/// A record as SGF.
pub(crate) fn write(_: &App, record: Whole) -> Result<Value, Refusal> {
    Ok(json!({"sgf": nodes::tree(&record.nodes)?.to_string()}))
}
