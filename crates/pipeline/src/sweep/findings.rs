//! A sweep's results, as a table and as CSV.

use std::fmt;

use kosumi_evaluator::Elo;

/// What a sweep found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// What each variant adds to a run's strength.
    pub variants: Vec<Finding>,
    /// Each anchor's rating, with the base's first run at 0.
    pub anchors: Vec<Finding>,
    /// Each run's, on the same scale.
    pub runs: Vec<Finding>,
}

/// One line of the [`Findings`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What it is about.
    pub name: String,
    /// The difference in strength.
    pub elo: Elo,
    /// The games that it played, or that its runs did.
    pub games: u32,
}

impl Findings {
    fn sections(&self) -> [(&str, &str, &[Finding]); 3] {
        [
            ("variant", "Variant, against the base", &self.variants),
            ("anchor", "Anchor, against the first run", &self.anchors),
            ("run", "Run, against the first", &self.runs),
        ]
    }

    /// With the columns `kind`, `name`, `elo`, `elo_low`, `elo_high` and `games`.
    pub fn to_csv(&self) -> String {
        let mut csv = String::from("kind,name,elo,elo_low,elo_high,games\n");
        for (kind, _, lines) in self.sections() {
            for Finding { name, elo: Elo { elo, low, high }, games } in lines {
                // A spreadsheet would take a cell that begins with one of these for a formula.
                let guard = if name.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
                let name = name.replace('"', "\"\"");
                csv += &format!("{kind},\"{guard}{name}\",{elo:.1},{low:.1},{high:.1},{games}\n");
            }
        }
        csv
    }
}

/// As Markdown tables, which are aligned for a terminal too.
impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = |(_, heading, lines): (&str, &str, &[Finding])| {
            let names = lines.iter().map(|line| line.name.replace('|', "\\|"));
            let width = names.clone().map(|name| name.len()).fold(heading.len(), usize::max);
            let mut table = format!("| {heading:width$} |   Elo |   95% interval | Games |\n");
            table += &format!("|-{:-<width$}-|------:|---------------:|------:|", "");
            for (name, Finding { elo: Elo { elo, low, high }, games, .. }) in names.zip(lines) {
                table += &format!(
                    "\n| {name:width$} | {elo:+5.0} | {low:+5.0} to {high:+5.0} | {games:5} |"
                );
            }
            table
        };
        let filled = self.sections().into_iter().filter(|(.., lines)| !lines.is_empty());
        f.write_str(&filled.map(table).collect::<Vec<_>>().join("\n\n"))
    }
}
