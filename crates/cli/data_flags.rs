//! The flags and the words of the commands that read collections of games.

use clap::Args;
use kosumi_data::{DataCounts, Date, Ending, Filter, Rank};
use kosumi_rules::Size;

#[derive(Args)]
#[command(next_help_heading = "Which games")]
pub struct FilterFlags {
    /// Only these boards, as in 19 or 9,13
    #[arg(long, value_delimiter = ',')]
    size: Vec<Size>,
    /// Only records in which both players have at least this rank, as in 5k, 3d or 1p
    #[arg(long, value_name = "RANK")]
    min_rank: Option<Rank>,
    /// Only records in which both have at most this rank
    #[arg(long, value_name = "RANK")]
    max_rank: Option<Rank>,
    /// Only records from this date on, as in 1990 or 1990-06-30
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// Only records up to the end of this date
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// Only records with these handicaps, as in 0 or 2,3
    #[arg(long, value_name = "STONES", value_delimiter = ',')]
    handicap: Vec<usize>,
    /// Only records that ended so: counted, resigned or unfinished, or a list of them
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    result: Vec<Ending>,
}

impl From<FilterFlags> for Filter {
    fn from(flags: FilterFlags) -> Filter {
        let FilterFlags { size, min_rank, max_rank, since, until, handicap, result } = flags;
        Filter {
            sizes: size,
            min_rank,
            max_rank,
            since,
            until,
            handicaps: handicap,
            endings: result,
        }
    }
}

/// A further line of a result that tells of the unusual games among some `counts`, if there are any.
pub fn describe_unusual(counts: DataCounts) -> String {
    let kinds = [
        (counts.unfinished, "unfinished"),
        (counts.damaged, "damaged and left out"),
        (counts.filtered, "filtered out"),
        (counts.copies, "dropped as copies"),
    ];
    let found = kinds.iter().filter(|(count, _)| *count > 0);
    let found: Vec<_> = found.map(|(count, kind)| format!("{kind}: {count}")).collect();
    if found.is_empty() { String::new() } else { format!("\n  games {}", found.join("; ")) }
}
