//! Which records of a collection are wanted.

use std::str::FromStr;

use kosumi_rules::{Outcome, Size};
use kosumi_sgf::Record;

use crate::example::decided_outcome;

/// The Chinese and Japanese numerals from 1 to 9.
const NUMERALS: &str = "一二三四五六七八九";
/// Professional ranks come after this many amateur dan ranks.
const AMATEUR_DANS: i32 = 10;

/// Conditions that a game must all meet. A record that does not say what one asks about fails it.
/// An empty list allows anything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// The boards. This is the only condition that applies to rows too.
    pub sizes: Vec<Size>,
    /// Neither player is weaker than this.
    pub min_rank: Option<Rank>,
    /// Neither player is stronger than this.
    pub max_rank: Option<Rank>,
    /// The game was played no earlier than this.
    pub since: Option<Date>,
    /// The game was played no later than this.
    pub until: Option<Date>,
    /// The numbers of handicap stones, with 0 for a game that has none.
    pub handicaps: Vec<usize>,
    /// The ways in which the game may have ended.
    pub endings: Vec<Ending>,
}

/// A condition that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FilterError {
    /// It is no rank.
    #[error("write a rank such as 5k, 3d or 1p")]
    Rank,
    /// It is no date.
    #[error("write a date such as 1990, 1990-06 or 1990-06-30")]
    Date,
    /// It is no way to end a game.
    #[error("choose among counted, resigned and unfinished")]
    Ending,
}

impl Filter {
    /// Whether games on a board of this `size` may be wanted.
    pub fn allows_size(&self, size: Size) -> bool {
        is_listed(&self.sizes, size)
    }

    /// Whether a `record` meets every condition.
    pub fn allows(&self, record: &Record) -> bool {
        let ranks = [&record.ranks.black, &record.ranks.white];
        let ranks = ranks.map(|text| text.as_deref()?.parse::<Rank>().ok());
        let both = |holds: &dyn Fn(Rank) -> bool| ranks.iter().all(|rank| rank.is_some_and(holds));
        let date = record.date.as_deref().and_then(Date::find);
        let handicap = if record.handicap < 2 { 0 } else { record.handicap };
        self.allows_size(record.size())
            && self.min_rank.is_none_or(|least| both(&|rank| rank >= least))
            && self.max_rank.is_none_or(|most| both(&|rank| rank <= most))
            && self.since.is_none_or(|since| date.is_some_and(|date| !date.is_before(since)))
            && self.until.is_none_or(|until| date.is_some_and(|date| !until.is_before(date)))
            && is_listed(&self.handicaps, handicap)
            && is_listed(&self.endings, Ending::of(record))
    }
}

fn is_listed<T: PartialEq>(list: &[T], item: T) -> bool {
    list.is_empty() || list.contains(&item)
}

/// A player's rank. Kyu ranks are below dan ranks, and those below a professional's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(i32);

impl FromStr for Rank {
    type Err = FilterError;

    /// Reads a number and a kind, as servers in any of the usual languages write them.
    fn from_str(text: &str) -> Result<Rank, FilterError> {
        let text = text.trim().to_lowercase().replace('初', "1");
        let as_digit = |c: char| match NUMERALS.chars().position(|numeral| numeral == c) {
            Some(index) => char::from(b'1' + index as u8),
            None => c,
        };
        let text: String = text.chars().map(as_digit).collect();
        // The Fox server writes a professional's rank as `P9段`.
        let (is_marked_professional, text) =
            text.strip_prefix('p').map_or((false, text.as_str()), |rest| (true, rest));
        let digits = text.find(|c: char| !c.is_ascii_digit()).ok_or(FilterError::Rank)?;
        let number = i32::from(text[..digits].parse::<u8>().map_err(|_| FilterError::Rank)?);
        match text[digits..].trim_start_matches([' ', '-']).chars().next() {
            _ if is_marked_professional => Ok(Rank(AMATEUR_DANS + number)),
            Some('k' | '级' | '級' | '급') => Ok(Rank(1 - number)),
            Some('d' | '段' | '단') => Ok(Rank(number)),
            Some('p') => Ok(Rank(AMATEUR_DANS + number)),
            _ => Err(FilterError::Rank),
        }
    }
}

/// A year, perhaps with a month and perhaps then a day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Date([Option<u16>; 3]);

impl Date {
    /// The first date in a `text`, which begins at a number of four digits.
    fn find(text: &str) -> Option<Date> {
        let text =
            text.split([',', '~']).find(|part| part.contains(|c: char| c.is_ascii_digit()))?;
        let text = text.trim();
        if text.len() == "20200102".len() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Date::find(&[&text[..4], &text[4..6], &text[6..]].join("-"));
        }
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        let mut numbers = numbers.skip_while(|part| part.len() != 4);
        let mut next_up_to =
            |most: u16| numbers.next()?.parse().ok().filter(|number| (1..=most).contains(number));
        let year = next_up_to(9999)?;
        let month = next_up_to(12);
        Some(Date([Some(year), month, month.and_then(|_| next_up_to(31))]))
    }

    /// Whether this is before the `other`, as far as both are known.
    fn is_before(self, other: Date) -> bool {
        let known = self.0.into_iter().zip(other.0).map_while(|(own, other)| own.zip(other));
        known
            .map(|(own, other)| own.cmp(&other))
            .find(|order| order.is_ne())
            .is_some_and(|order| order.is_lt())
    }
}

impl FromStr for Date {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Date, FilterError> {
        let is_whole = |date: &Date| date.0.iter().flatten().count() == text.split('-').count();
        let is_plain = text.chars().all(|c| c.is_ascii_digit() || c == '-');
        Date::find(text).filter(|date| is_plain && is_whole(date)).ok_or(FilterError::Date)
    }
}

/// How a game ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It has a margin, or was a draw.
    Counted,
    /// It has a winner, by resignation or by an unknown margin.
    Resigned,
    /// It has no result, is void, or was won on time or by forfeit.
    Unfinished,
}

impl Ending {
    fn of(record: &Record) -> Ending {
        match decided_outcome(record) {
            Some(Outcome::Counted { .. }) => Ending::Counted,
            Some(_) => Ending::Resigned,
            None => Ending::Unfinished,
        }
    }
}

impl FromStr for Ending {
    type Err = FilterError;

    fn from_str(text: &str) -> Result<Ending, FilterError> {
        match text {
            "counted" => Ok(Ending::Counted),
            "resigned" => Ok(Ending::Resigned),
            "unfinished" => Ok(Ending::Unfinished),
            _ => Err(FilterError::Ending),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_read_as_servers_write_them_and_are_in_order() {
        let rising = [
            &["18k", "18级"][..],
            &["2k?", "2 kyu", "2급"],
            &["1d", "初段", "1-dan"],
            &["7D*", "七段", "7단"],
            &["1p", "P1段"],
            &["9p", "9 p"],
        ];
        let rank = |text: &str| text.parse::<Rank>().unwrap();
        assert!(rising.iter().all(|same| same.iter().all(|text| rank(text) == rank(same[0]))));
        assert!(rising.windows(2).all(|two| rank(two[0][0]) < rank(two[1][0])));
        assert!(
            ["", "?", "Meijin", "1500", "999k"].iter().all(|text| text.parse::<Rank>().is_err())
        );
    }

    #[test]
    fn dates_are_read_as_records_write_them() {
        for text in
            ["2020-01-02", "20200102", "2020/1/2 10:00", "Published 2020-01-02,03", "2020年1月2日"]
        {
            assert_eq!(Date::find(text), Some(Date([2020, 1, 2].map(Some))), "{text}");
        }
    }

    #[test]
    fn a_record_must_meet_every_condition() {
        let game = b"(;SZ[9]HA[2]BR[3k]WR[1d]DT[1990-06-30,07-01]RE[W+R];W[ee])";
        let record = kosumi_sgf::read(game).unwrap().remove(0);
        let silent = kosumi_sgf::read(b"(;SZ[9];B[ee])").unwrap().remove(0);
        let any = Filter::default;
        for (filter, is_met) in [
            (Filter { sizes: vec![Size::NINETEEN], ..any() }, false),
            (Filter { min_rank: "3k".parse().ok(), ..any() }, true),
            (Filter { min_rank: "2k".parse().ok(), ..any() }, false),
            (Filter { max_rank: "1k".parse().ok(), ..any() }, false),
            (Filter { since: "1990".parse().ok(), until: "1990".parse().ok(), ..any() }, true),
            (Filter { since: "1990-07".parse().ok(), ..any() }, false),
            (Filter { until: "1990-06-29".parse().ok(), ..any() }, false),
            (Filter { handicaps: vec![2, 3], ..any() }, true),
            (Filter { endings: vec![Ending::Counted], ..any() }, false),
            (Filter { endings: vec![Ending::Resigned], ..any() }, true),
        ] {
            assert_eq!(
                (filter.allows(&record), filter.allows(&silent)),
                (is_met, false),
                "{filter:?}"
            );
        }
        assert!(
            ["90", "1990-13", "June 1990", "1990-6-1-2"]
                .iter()
                .all(|text| text.parse::<Date>().is_err())
        );
    }
}
