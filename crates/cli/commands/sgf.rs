//! `kosumi sgf info` and `kosumi sgf score`.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::{Args, Subcommand};
use kosumi_engine::{RecordSummary, ScoredRecord};
use kosumi_models::built_in;
use kosumi_player::{Judgement, Limit, Player};
use kosumi_rules::{Game, Komi, PointSet, Rules, Verdict};
use kosumi_sgf::{Record, SgfError};
use serde::Serialize;

use crate::help;
use crate::options::{Shared, Usage, count};
use crate::progress::bar;
use crate::terminal::{note, warn};

#[derive(Subcommand)]
pub enum Sgf {
    /// Replay each game in a file, and describe it
    Info {
        /// A file of records in any format, or an archive of them
        file: PathBuf,
    },
    /// Count each game in a file, or estimate its result if it stops early
    #[command(after_help = help::with_models(help::SGF))]
    Score(Score),
}

#[derive(Args)]
pub struct Score {
    /// A file of records in any format, or an archive of them
    file: PathBuf,
    /// The network that judges which stones are dead
    #[arg(long, default_value = built_in::NAME)]
    model: String,
    /// Say yourself which stones are dead: one of each chain, as in B3,Q16, or `none`
    #[arg(long, value_name = "POINTS")]
    dead: Option<Vec<String>>,
    #[command(flatten)]
    flags: RecordFlags,
    /// Visits for each search by which the network judges the position
    #[arg(long, value_name = "N", default_value_t = Player::JUDGING.visits, value_parser = count)]
    visits: u32,
}

#[derive(Args)]
pub struct RecordFlags {
    /// The rules [default: the record's, or else japanese]
    #[arg(long)]
    rules: Option<Rules>,
    /// White's komi [default: the record's, or else 0]
    #[arg(long, allow_negative_numbers = true)]
    komi: Option<Komi>,
}

impl RecordFlags {
    /// The whole game in a `record`, which messages call `place`.
    pub fn game(&self, mut record: Record, place: &str) -> anyhow::Result<Game> {
        let rules = self.settle(&mut record, place);
        record.game(usize::MAX, rules).context(place.to_owned())
    }

    /// Gives a `record` the komi of these flags, and returns the rules that it is judged by.
    pub fn settle(&self, record: &mut Record, place: &str) -> Rules {
        let rules = self.rules.or(record.rules());
        if let (None, Some(name)) = (rules, &record.rules_name) {
            note(format_args!(
                "warning: {place}: the rules {name:?} are unknown, so Japanese rules count it; --rules chooses others"
            ));
        }
        record.komi = self.komi.map(f64::from).or(record.komi);
        rules.unwrap_or(Rules::JAPANESE)
    }
}

impl Sgf {
    pub fn run(self, shared: &Shared) -> anyhow::Result<()> {
        match self {
            Sgf::Info { file } => {
                let records = load(&file)?;
                let summary = |(record, number)| RecordSummary::new(record, number);
                report(shared, records.iter().zip(1..).map(summary).collect())
            }
            Sgf::Score(score) => report(shared, score.count_all(shared)?),
        }
    }
}

/// The records in a `file`. A damaged member of an archive gets a warning, and costs only itself.
pub fn load(file: &Path) -> Result<Vec<Record>, SgfError> {
    kosumi_sgf::load_skipping(file, &mut |error| {
        warn(format_args!("{error}; it is left out"));
        Ok(())
    })
}

fn report(shared: &Shared, games: Vec<impl Serialize + Display>) -> anyhow::Result<()> {
    let texts: Vec<String> = games.iter().map(ToString::to_string).collect();
    shared.report(serde_json::to_value(games)?, texts.join("\n\n"))
}

impl Score {
    fn count_all(&self, shared: &Shared) -> anyhow::Result<Vec<ScoredRecord>> {
        let records = load(&self.file)?;
        let model = shared.model(&self.model)?;
        let mut trained_on = model.trained_on();
        let mut player = Player::new(&*shared.network(model), shared.search_options());
        let bar = bar(records.len() as u64);
        let count = |(record, number): (Record, usize)| {
            let place = format!("{}: game {number}", self.file.display());
            let warn = |text: &str| bar.suspend(|| note(format_args!("warning: {place}: {text}")));
            let game = bar.suspend(|| self.flags.game(record.clone(), &place))?;
            if record.komi.is_none() && self.flags.komi.is_none() {
                warn("the record has no komi, so it is counted with none; --komi gives one");
            }
            bar.set_message(format!("judging game {number}"));
            let judgement = match self.given_dead(&game, &record).context(place.clone())? {
                Some(dead) => Judgement::counted(&game, Verdict::with_dead(game.board(), dead)),
                None => {
                    if game.rules().removes_dead_stones() || game.ending().is_none() {
                        for warning in trained_on.unfamiliar_warnings(game.size(), game.rules()) {
                            warn(&warning);
                        }
                    }
                    player.judge(&game, Limit::visits(self.visits))
                }
            };
            bar.inc(1);
            let scored = ScoredRecord::new(RecordSummary::new(&record, number), &game, judgement);
            if scored.ignores_open_space(&game) {
                warn("the game seems unfinished; open space counts for nobody");
            }
            Ok(scored)
        };
        records.into_iter().zip(1..).map(count).collect()
    }

    /// The dead stones of a `game`, if the flags or its `record` settle them.
    fn given_dead(&self, game: &Game, record: &Record) -> Result<Option<PointSet>, Usage> {
        let stone = |name: &str| match game.size().parse_point(name) {
            Ok(point) if game.board().get(point).is_some() => Ok(point),
            Ok(_) => Err(Usage(format!("--dead: there is no stone on {name}"))),
            Err(cause) => Err(Usage(format!("--dead: {cause}"))),
        };
        Ok(match &self.dead {
            Some(lists) => {
                let names = lists
                    .iter()
                    .flat_map(|list| list.split([',', ' ']))
                    .filter(|name| !name.is_empty() && !name.eq_ignore_ascii_case("none"));
                Some(names.map(stone).collect::<Result<_, _>>()?)
            }
            None if !game.rules().removes_dead_stones() => None,
            // Before both have passed, marks may only illustrate a comment.
            None => record.marked_dead.filter(|_| game.ending().is_some()),
        })
    }
}
