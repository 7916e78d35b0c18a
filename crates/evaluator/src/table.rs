//! Tables of ratings, as Markdown, CSV and JSON.

use serde::Serialize;
use serde::ser::{SerializeStruct, Serializer};

use crate::ratings::Ratings;
use crate::score::{Elo, Score};

/// One line of a table of ratings.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RatingRow {
    /// The player or the variant that is rated.
    pub name: String,
    /// The rating, unless no finished game links the player to the table's zero.
    #[serde(flatten, serialize_with = "serialize_elo")]
    pub elo: Option<Elo>,
    /// The games that the player finished, or that the variant's runs did.
    pub games: u32,
    /// The games that the player forfeited, which no other figure counts.
    pub forfeits: u32,
}

/// Writes the fields `elo`, `elo_low` and `elo_high`, which are null where there is no rating.
pub(crate) fn serialize_elo<S: Serializer>(
    elo: &Option<Elo>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut fields = serializer.serialize_struct("Elo", 3)?;
    fields.serialize_field("elo", &elo.map(|elo| elo.elo))?;
    fields.serialize_field("elo_low", &elo.map(|elo| elo.low))?;
    fields.serialize_field("elo_high", &elo.map(|elo| elo.high))?;
    fields.end()
}

/// Rates the players of these `names` by their `matches`, against the first who finished a game.
pub fn rate(names: &[String], matches: &[([usize; 2], Score)]) -> Vec<RatingRow> {
    let unrated =
        |name: &String| RatingRow { name: name.clone(), elo: None, games: 0, forfeits: 0 };
    let mut rows: Vec<_> = names.iter().map(unrated).collect();
    for (pairing, score) in matches {
        for (&player, forfeits) in pairing.iter().zip(score.forfeits_by_player()) {
            rows[player].games += score.games();
            rows[player].forfeits += forfeits;
        }
    }
    if let Some(zero) = rows.iter().position(|row| row.games > 0) {
        let ratings = Ratings::fit(names.len(), matches);
        for (player, row) in rows.iter_mut().enumerate() {
            row.elo = ratings.difference(player, zero);
        }
    }
    rows
}

/// The columns of a CSV file of ratings.
pub struct Csv {
    has_forfeits: bool,
}

impl Csv {
    /// The columns for these `rows`. There is one for forfeits only if they have any.
    pub fn of(rows: &[RatingRow]) -> Csv {
        Csv { has_forfeits: rows.iter().any(|row| row.forfeits > 0) }
    }

    /// The file's first line, with its line end.
    pub fn header(&self) -> String {
        let forfeits = if self.has_forfeits { ",forfeits" } else { "" };
        format!("name,elo,elo_low,elo_high,games{forfeits}\n")
    }

    /// The line for one `row`, with its line end.
    pub fn line(&self, row: &RatingRow) -> String {
        let RatingRow { name, elo, games, forfeits } = row;
        let rating = elo
            .map_or(",,".into(), |Elo { elo, low, high }| format!("{elo:.1},{low:.1},{high:.1}"));
        let forfeits = if self.has_forfeits { format!(",{forfeits}") } else { String::new() };
        format!("{},{rating},{games}{forfeits}\n", csv_text(name))
    }
}

/// A `text` as a cell of a CSV file.
pub fn csv_text(text: &str) -> String {
    // A spreadsheet would take a cell that begins with one of these for a formula.
    let guard = if text.starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

/// A Markdown table that is aligned for a terminal too. It has a column of forfeits if there were any.
pub fn markdown(heading: &str, rows: &[RatingRow]) -> String {
    let names = rows.iter().map(|row| row.name.replace('|', "\\|"));
    let width = names.clone().map(|name| name.len()).fold(heading.len(), usize::max);
    let has_forfeits = rows.iter().any(|row| row.forfeits > 0);
    let forfeit_cell =
        |text: &str| if has_forfeits { format!("{text:>9} |") } else { String::new() };
    let mut table = format!(
        "| {heading:width$} |   Elo |   95% interval | Games |{}\n",
        forfeit_cell("Forfeits")
    );
    table += &format!("|-{:-<width$}-|------:|---------------:|------:|", "");
    table += if has_forfeits { "---------:|" } else { "" };
    for (name, RatingRow { elo, games, forfeits, .. }) in names.zip(rows) {
        let rating = match elo.map(Elo::rounded) {
            Some(Elo { elo, low, high }) => format!("{elo:+5.0} | {low:+5.0} to {high:+5.0}"),
            None => format!("{:5} | {:>14}", "", "not rated"),
        };
        table += &format!(
            "\n| {name:width$} | {rating} | {games:5} |{}",
            forfeit_cell(&forfeits.to_string())
        );
    }
    table
}
