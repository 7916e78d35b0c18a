//! `kosumi test`.

use clap::Args;
use kosumi_data::{Figures, SizeFigures, Summary};
use kosumi_evaluator::table::csv_text;
use kosumi_pipeline::Event;
use kosumi_pipeline::stages::{Exam, Failure, ProblemResults, Results, Tested};
use serde_json::json;

use crate::data_flags::FilterFlags;
use crate::options::{Shared, Usage, count};
use crate::progress;
use crate::terminal::say;

const DEFAULT_POSITIONS: u32 = 50_000;
const DEFAULT_SEARCHED_POSITIONS: u32 = 1000;
/// A failure shows so many of a problem's right moves.
const ANSWERS_SHOWN: usize = 6;

#[derive(Args)]
pub struct Test {
    /// Each MODEL, or every net of a run as DIR@all; and last the DATA, which is a file, an archive
    /// or a folder of records, rows or problems
    #[arg(value_name = "MODEL... DATA", required = true)]
    names: Vec<String>,
    /// Test a search of so many visits [default: 1, which is the net alone]
    #[arg(long, value_name = "N", value_parser = count)]
    visits: Option<u32>,
    /// The most positions or problems to test [default: 50000, or 1000 with a search]
    #[arg(long, value_name = "N", value_parser = count)]
    limit: Option<u32>,
    /// Print the table as CSV, with every board and phase
    #[arg(long)]
    csv: bool,
    #[command(flatten)]
    filter: FilterFlags,
}

impl Test {
    pub fn run(mut self, shared: &Shared) -> anyhow::Result<()> {
        let data = self.names.pop().filter(|_| !self.names.is_empty());
        let data = data.ok_or(Usage(
            "name a model and then the data, as in `kosumi test runs/001 games`".into(),
        ))?;
        if self.csv && shared.json {
            return Err(Usage("choose either --csv or --json".into()).into());
        }
        let visits = self.visits.unwrap_or(1);
        let default_limit = if visits > 1 { DEFAULT_SEARCHED_POSITIONS } else { DEFAULT_POSITIONS };
        let exam = Exam {
            models: self.names,
            data: data.into(),
            filter: self.filter.into(),
            visits,
            most_positions: self.limit.unwrap_or(default_limit).into(),
            seed: shared.seed(),
        };
        let bar = progress::bar(1);
        let listener = |event: Event| progress::show(&bar, event);
        let tested = exam.work(&shared.context(&listener)?)?;
        bar.finish_and_clear();
        anyhow::ensure!(!tested.is_empty(), "stopped before any model was tested");

        if self.csv {
            return say(Table::of(&tested, true).csv());
        }
        // The figures of a single model also stand at the top.
        let mut json = if let [only] = &tested[..] { json!(only) } else { json!({}) };
        json["models"] = json!(tested);
        shared.report(json, Table::of(&tested, tested.len() == 1).aligned() + &failures(&tested))
    }
}

enum Cell {
    Text(String),
    Count(u64),
    Share(Option<f64>),
    Number(Option<f64>),
}

/// A line of a table, with the heading of each cell.
type Line = Vec<(&'static str, Cell)>;

struct Table(Vec<Line>);

impl Table {
    /// A line for each of the `tested` models, and with `details` for each board and phase too.
    fn of(tested: &[Tested], details: bool) -> Table {
        let lines = |Tested { model, results }: &Tested| match results {
            Results::Games(summary) => game_lines(model, summary, details),
            Results::Problems(results) => vec![problem_line(model, results)],
        };
        Table(tested.iter().flat_map(lines).collect())
    }

    fn csv(&self) -> String {
        let text = |(_, cell): &(_, Cell)| match cell {
            Cell::Text(text) => csv_text(text),
            Cell::Count(count) => count.to_string(),
            Cell::Share(number) | Cell::Number(number) => {
                number.map_or(String::new(), |number| format!("{number:.5}"))
            }
        };
        let headings: Vec<_> = self.0[0].iter().map(|(heading, _)| *heading).collect();
        let lines = self.0.iter().map(|line| line.iter().map(text).collect::<Vec<_>>().join(","));
        [headings.join(",")].into_iter().chain(lines).collect::<Vec<_>>().join("\n")
    }

    /// The table for a terminal, without the columns that have no figures.
    fn aligned(&self) -> String {
        let mut lines = vec![String::new(); 1 + self.0.len()];
        for (index, (heading, first)) in self.0[0].iter().enumerate() {
            let cells: Vec<_> = self.0.iter().map(|line| shown(&line[index].1)).collect();
            if cells.iter().all(String::is_empty) {
                continue;
            }
            let texts = [heading.to_string()].into_iter().chain(cells);
            let width = texts.clone().map(|text| text.chars().count()).max().unwrap_or(0);
            for (line, text) in lines.iter_mut().zip(texts) {
                *line += &match first {
                    Cell::Text(_) => format!("{text:width$}  "),
                    _ => format!("{text:>width$}  "),
                };
            }
        }
        lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
    }
}

fn shown(cell: &Cell) -> String {
    match cell {
        Cell::Text(text) => text.clone(),
        Cell::Count(count) => count.to_string(),
        Cell::Share(share) => share.map_or(String::new(), |share| format!("{:.1}%", 100.0 * share)),
        Cell::Number(number) => number.map_or(String::new(), |number| format!("{number:.3}")),
    }
}

fn game_lines(model: &str, summary: &Summary, details: bool) -> Vec<Line> {
    let mut lines = Vec::new();
    if summary.by_size.len() > 1 {
        lines.push(game_line([model, "all", "all"], &summary.overall.whole));
    }
    for (size, SizeFigures { whole, by_phase }) in &summary.by_size {
        let size = size.to_string();
        lines.push(game_line([model, &size, "all"], whole));
        lines.extend(
            by_phase
                .iter()
                .map(|(phase, figures)| game_line([model, &size, phase.name()], figures)),
        );
    }
    lines.truncate(if details { lines.len() } else { 1 });
    lines
}

fn game_line([model, size, phase]: [&str; 3], figures: &Figures) -> Line {
    vec![
        ("model", Cell::Text(model.into())),
        ("size", Cell::Text(size.into())),
        ("phase", Cell::Text(phase.into())),
        ("positions", Cell::Count(figures.positions)),
        ("accuracy", Cell::Share(figures.accuracy)),
        ("top5", Cell::Share(figures.top5)),
        ("winner_accuracy", Cell::Share(figures.winner_accuracy)),
        ("calibration_error", Cell::Share(figures.calibration_error)),
        ("policy_loss", Cell::Number(figures.policy_loss)),
        ("value_loss", Cell::Number(figures.value_loss)),
        ("ownership_loss", Cell::Number(figures.ownership_loss)),
        ("score_error", Cell::Number(figures.score_error)),
    ]
}

fn problem_line(model: &str, results: &ProblemResults) -> Line {
    vec![
        ("model", Cell::Text(model.into())),
        ("problems", Cell::Count(results.problems as u64)),
        ("solved", Cell::Count(results.solved as u64)),
        ("share_solved", Cell::Share(Some(results.share_solved))),
    ]
}

/// The problems that each of the `tested` models failed, as further lines.
fn failures(tested: &[Tested]) -> String {
    let mut text = String::new();
    for Tested { model, results } in tested {
        let Results::Problems(ProblemResults { failures, .. }) = results else { continue };
        if !failures.is_empty() {
            text += &format!("\n\n{model} fails:");
        }
        for Failure { problem, played, right } in failures {
            let shown = right[..right.len().min(ANSWERS_SHOWN)].join(" or ");
            let others = if right.len() > ANSWERS_SHOWN { " or others" } else { "" };
            text += &format!("\n  {problem}: it plays {played}, and not {shown}{others}");
        }
    }
    text
}
