//! `kosumi review`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use kosumi_data::{Observer, for_each_tree};
use kosumi_engine::{Review, Reviewer};
use kosumi_models::built_in;
use kosumi_player::Limit;
use kosumi_runs::Output;
use kosumi_sgf::{Record, Tree};
use serde_json::{Value, json};

use super::sgf::RecordFlags;
use crate::options::{Shared, Usage, count};
use crate::progress::bar;
use crate::terminal::{cancel_on_signal, note, warn};

#[derive(Args)]
pub struct ReviewGames {
    /// Records in any format, or archives or folders of them
    #[arg(value_name = "GAME", required = true)]
    games: Vec<PathBuf>,
    /// A new .sgf file for the games with their reviews, or an .html file for a page of them
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The network that judges
    #[arg(long, default_value = built_in::NAME)]
    model: String,
    /// Visits for each position
    #[arg(long, value_name = "N", default_value = "200", value_parser = count)]
    visits: u32,
    #[command(flatten)]
    flags: RecordFlags,
}

/// A game, with words that say where it is.
struct Found {
    place: String,
    tree: Tree,
    record: Record,
}

impl ReviewGames {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        let output = self.out.as_deref().map(|file| self.checked_output(file)).transpose()?;
        let games = self.read()?;
        let reviewed = self.review(games, shared)?;
        if let Some((file, output)) = self.out.as_ref().zip(output) {
            kosumi_store::write_file(file, contents(&reviewed, output).as_bytes())?;
            note(format_args!("The review is in {}.", file.display()));
        }
        let entry = |(game, review): &(Found, Review)| {
            let mut entry = json!(review);
            entry["game"] = json!(game.place);
            entry
        };
        let words = |(game, review): &(Found, Review)| {
            format!("{}: {review}", game.place.replace(char::is_control, " "))
        };
        let text = reviewed.iter().map(words).collect::<Vec<_>>().join("\n\n");
        shared.report(reviewed.iter().map(entry).collect::<Value>(), text)
    }

    /// What kind of `file` the review goes to, if it may be written.
    fn checked_output(&self, file: &Path) -> anyhow::Result<Output> {
        let suffix = file.extension().unwrap_or_default().to_ascii_lowercase();
        let output = match suffix.to_str() {
            Some("sgf") => Output::ReviewedRecords,
            Some("html" | "htm") => Output::ReviewPage,
            _ => return Err(Usage(format!("{}: end it in .sgf or .html", file.display())).into()),
        };
        output.check(file, &Vec::from_iter(self.games.iter().map(PathBuf::as_path)))?;
        Ok(output)
    }

    fn read(&self) -> anyhow::Result<Vec<Found>> {
        let mut games = Vec::new();
        for path in &self.games {
            let observer = Observer { notice: &|text| warn(text), ..Observer::NOBODY };
            for_each_tree(path, observer, |place, tree, record| {
                games.push(Found { place: place.into(), tree, record });
                Ok(())
            })?;
        }
        anyhow::ensure!(!games.is_empty(), "there is no game that can be read");
        Ok(games)
    }

    /// Each of the `games` with its review. After Ctrl-C, those are the ones that were finished.
    fn review(&self, games: Vec<Found>, shared: &Shared) -> anyhow::Result<Vec<(Found, Review)>> {
        let model = shared.model(&self.model)?;
        let mut trained_on = model.trained_on();
        let cancellation = cancel_on_signal()?;
        let reviewer = Reviewer {
            network: &*shared.network(model),
            limit: Limit::visits(self.visits),
            threads: rayon::current_num_threads(),
            seed: shared.seed(),
            abandon: &|| cancellation.is_cancelled(),
        };
        let bar = bar(games.iter().map(|game| game.record.moves() as u64 + 1).sum());
        let mut reviewed = Vec::new();
        for mut game in games {
            let warn = |text: &str| bar.suspend(|| warn(format_args!("{}: {text}", game.place)));
            let rules = bar.suspend(|| self.flags.settle(&mut game.record, &game.place));
            if game.record.komi.is_none() {
                warn("the record has no komi, so it is judged with none; --komi gives one");
            }
            for warning in trained_on.unfamiliar_warnings(game.record.size(), rules) {
                warn(&warning);
            }
            match reviewer.review(&game.record, rules, |positions| bar.inc(positions as u64)) {
                Ok(review) => reviewed.push((game, review)),
                Err(_) if cancellation.is_cancelled() => break,
                Err(cause) => warn(&format!("{cause}; it is left out")),
            }
        }
        (!reviewed.is_empty()).then_some(reviewed).context("no game was reviewed")
    }
}

fn contents(reviewed: &[(Found, Review)], output: Output) -> String {
    if output == Output::ReviewPage {
        return kosumi_web::review_page(
            reviewed.iter().map(|(game, review)| (&game.record, review)),
        );
    }
    let annotated = |(game, review): &(Found, Review)| {
        let mut tree = game.tree.clone();
        review.annotate(&mut tree);
        tree.to_string()
    };
    reviewed.iter().map(annotated).collect()
}
