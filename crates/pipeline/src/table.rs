//! Ratings as Markdown and as CSV.

use kosumi_evaluator::Elo;

use crate::sweep::Finding;

pub(crate) const CSV_COLUMNS: &str = "name,elo,elo_low,elo_high,games";

pub(crate) fn csv_line(Finding { name, elo: Elo { elo, low, high }, games }: &Finding) -> String {
    // A spreadsheet would take a cell that begins with one of these for a formula.
    let guard = if name.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\",{elo:.1},{low:.1},{high:.1},{games}\n", name.replace('"', "\"\""))
}

/// Aligned for a terminal too.
pub(crate) fn markdown(heading: &str, lines: &[Finding]) -> String {
    let names = lines.iter().map(|line| line.name.replace('|', "\\|"));
    let width = names.clone().map(|name| name.len()).fold(heading.len(), usize::max);
    let mut table = format!("| {heading:width$} |   Elo |   95% interval | Games |\n");
    table += &format!("|-{:-<width$}-|------:|---------------:|------:|", "");
    for (name, Finding { elo, games, .. }) in names.zip(lines) {
        let Elo { elo, low, high } = elo.rounded();
        table +=
            &format!("\n| {name:width$} | {elo:+5.0} | {low:+5.0} to {high:+5.0} | {games:5} |");
    }
    table
}
