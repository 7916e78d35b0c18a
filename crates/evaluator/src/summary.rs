//! A tournament's results in the shape that other programs read.

use serde::Serialize;

use crate::ladder;
use crate::score::{Elo, Score};
use crate::sprt::Sprt;
use crate::standings::{Scale, Standings};
use crate::table::serialize_elo;

/// A tournament's results. It serialises to the result of `kosumi eval --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Summary {
    /// Two players met.
    Match(MatchSummary),
    /// More than two met, or players climbed the ladder.
    Tournament {
        /// The rating of the only player, if there is just one. Its figures then stand where a match
        /// of two has them.
        #[serde(flatten)]
        only_player: Option<PlayerSummary>,
        /// Every match that has begun.
        matches: Vec<MatchSummary>,
        /// The ratings of the players who were named, in the same order.
        ratings: Vec<PlayerSummary>,
    },
}

/// The result of one match, from its first player's side.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MatchSummary {
    /// The players' names.
    pub players: [String; 2],
    /// The games that were finished.
    pub games: u32,
    /// The games that the first player won.
    pub wins: u32,
    /// The games that the first player lost.
    pub losses: u32,
    /// The games that nobody won.
    pub draws: u32,
    /// Those of the draws that were void and not counted.
    pub no_results: u32,
    /// The attempts that a program's failure ended, which are not games.
    pub forfeits: u32,
    /// The first player's forfeits, and the second's.
    pub forfeits_by_player: [u32; 2],
    /// Complete pairs of games, by their points: 0, ½, 1, 1½ and 2.
    pub pairs: [u32; 5],
    /// The first player's advantage, if a game was finished.
    #[serde(flatten, serialize_with = "serialize_elo")]
    pub elo: Option<Elo>,
    /// What the sequential test says, if there is one.
    #[serde(flatten)]
    pub test: Option<TestSummary>,
}

/// Where a sequential test stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TestSummary {
    /// What the test has accepted.
    #[serde(rename = "sprt")]
    pub decision: Decision,
    /// The log-likelihood ratio, which is positive in favour of the upper bound.
    pub log_ratio: f64,
}

/// What a sequential test has accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Decision {
    /// The first player's advantage is the upper bound.
    #[serde(rename = "H1")]
    Upper,
    /// The first player's advantage is the lower bound.
    #[serde(rename = "H0")]
    Lower,
    /// The games do not say yet.
    #[serde(rename = "undecided")]
    Undecided,
}

/// One player's rating.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PlayerSummary {
    /// The player's name.
    pub player: String,
    /// The games that the player finished.
    pub games: u32,
    /// The games that the player forfeited.
    pub forfeits: u32,
    /// The rating, unless no finished game links the player to the scale's zero.
    #[serde(flatten, serialize_with = "serialize_elo")]
    pub elo: Option<Elo>,
    /// The scale, for a player on the ladder. Other ratings are against the first player.
    #[serde(flatten)]
    pub ladder: Option<LadderScale>,
}

/// What a rating on the ladder is measured from.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LadderScale {
    /// This is `ladder` where the ladder is calibrated, and otherwise the closest rung, if any.
    pub against: Option<String>,
    /// GNU Go's rating on the same scale, where the ladder is calibrated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gnu_go: Option<f64>,
}

impl Summary {
    /// Sums up the `standings` of a tournament, whose matches may have been under a `test`.
    pub fn of(standings: &Standings, test: Option<Sprt>) -> Summary {
        let summarise = |(pairing, score): &([usize; 2], Score)| {
            MatchSummary::of(pairing.map(|index| standings.names[index].clone()), score, test)
        };
        if let [only] = &standings.matches[..]
            && standings.names.len() == 2
        {
            return Summary::Match(summarise(only));
        }
        let ratings: Vec<_> =
            (0..standings.players.len()).map(|index| PlayerSummary::of(standings, index)).collect();
        Summary::Tournament {
            only_player: (ratings.len() == 1).then(|| ratings[0].clone()),
            matches: standings.matches.iter().map(summarise).collect(),
            ratings,
        }
    }
}

impl MatchSummary {
    /// Sums up the `score` between two `players`, which may have been under a `test`.
    pub fn of(players: [String; 2], score: &Score, test: Option<Sprt>) -> MatchSummary {
        let test = test.map(|test| TestSummary {
            decision: match test.decision(score) {
                Some(true) => Decision::Upper,
                Some(false) => Decision::Lower,
                None => Decision::Undecided,
            },
            log_ratio: test.log_ratio(score),
        });
        MatchSummary {
            players,
            games: score.games(),
            wins: score.wins,
            losses: score.losses,
            draws: score.draws,
            no_results: score.no_results,
            forfeits: score.forfeits,
            forfeits_by_player: score.forfeits_by_player(),
            pairs: score.pairs,
            elo: (score.games() > 0).then(|| score.elo()),
            test,
        }
    }
}

impl PlayerSummary {
    fn of(standings: &Standings, index: usize) -> PlayerSummary {
        let row = &standings.players[index];
        let ladder = match &standings.scale {
            Scale::FirstPlayer => None,
            Scale::Ladder => Some(LadderScale {
                against: Some(ladder::NAME.into()),
                gnu_go: Some(ladder::GNU_GO),
            }),
            Scale::Rungs(closest) => Some(LadderScale {
                against: closest[index].map(|rung| rung.to_string()),
                gnu_go: None,
            }),
        };
        PlayerSummary {
            player: row.name.clone(),
            games: row.games,
            forfeits: row.forfeits,
            elo: row.elo,
            ladder,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::ladder::{Climb, Rung};

    #[test]
    fn a_match_without_games_has_null_ratings_and_no_test() {
        let score = Score { forfeits: 1, ..Score::default() };
        let standings =
            Standings::of_round_robin(vec!["a".into(), "b".into()], vec![([0, 1], score)]);
        let expected = json!({
            "players": ["a", "b"], "games": 0, "wins": 0, "losses": 0, "draws": 0, "no_results": 0,
            "forfeits": 1, "forfeits_by_player": [0, 1], "pairs": [0, 0, 0, 0, 0],
            "elo": null, "elo_low": null, "elo_high": null,
        });
        assert_eq!(json!(Summary::of(&standings, None)), expected);
        let tested = json!(Summary::of(&standings, Sprt::new(0.0, 35.0, 0.05)));
        assert_eq!(tested["sprt"], "undecided");
    }

    #[test]
    fn one_player_on_the_ladder_has_its_figures_at_the_top() {
        let mut climb = Climb::default();
        climb.add(
            Rung::named("ladder:2").unwrap(),
            Score { wins: 5, losses: 5, ..Score::default() },
        );
        let names = ["a".into()].into_iter().chain(Rung::all().map(|rung| rung.to_string()));
        let standings = Standings::of_ladder(names.collect(), &[climb], true);
        let summary = json!(Summary::of(&standings, None));
        assert_eq!(summary["against"], "ladder");
        assert_eq!(summary["gnu_go"], ladder::GNU_GO);
        assert!(summary["elo"].is_f64() && summary["elo"] == summary["ratings"][0]["elo"]);
        assert_eq!(summary["matches"][0]["players"], json!(["a", "ladder:2"]));
    }
}
