//! Rule sets, by name or field by field.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::komi::Komi;

/// The points that each living group pays under [`Tax::All`].
pub(crate) const GROUP_TAX: usize = 2;
/// The points that a player earns by taking the button.
pub(crate) const BUTTON_POINTS: f32 = 0.5;

/// Which repetitions are forbidden.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KoRule {
    /// Only retaking a ko at once is forbidden. A longer cycle ends the game with no result.
    Simple,
    /// No move may recreate an earlier board.
    Positional,
    /// No move may recreate an earlier board with the same player to move.
    Situational,
}

/// What counts as a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scoring {
    /// Stones count, and so do the points that they surround.
    Area,
    /// Surrounded points and prisoners count.
    Territory,
}

/// Which surrounded points do not count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tax {
    /// Every surrounded point counts.
    None,
    /// Eyes in a seki do not count.
    Seki,
    /// Eyes in a seki do not count, and neither do two points of every living group.
    All,
}

/// What White gets for Black's N handicap stones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HandicapBonus {
    /// White gets nothing.
    Zero,
    /// White gets N points.
    PerStone,
    /// White gets N - 1 points.
    PerExtraStone,
}

/// A rule set.
///
/// It is written as a name (`japanese`), as fields (`ko=positional,suicide=true`, changing
/// `chinese`), or as a name and then the fields that differ from it (`aga,tax=all`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Spelling", into = "String")]
pub struct Rules {
    /// Which repetitions are forbidden.
    pub ko: KoRule,
    /// What counts as a point.
    pub scoring: Scoring,
    /// Which surrounded points do not count.
    pub tax: Tax,
    /// Whether suicide of several stones is legal. That of one stone never is.
    pub suicide: bool,
    /// Whether the first pass earns half a point. Only under area scoring.
    pub button: bool,
    /// What White gets for handicap stones.
    pub handicap_bonus: HandicapBonus,
    /// Whether players of an area game may pass with dead stones on the board, and agree on them.
    pub friendly_pass: bool,
}

/// Text that describes no rule set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RulesError {
    /// No rule set has this name.
    #[error("unknown rules `{0}`: choose from {names}", names = NAMED.map(|(name, _)| name).join(", "))]
    Name(String),
    /// No field has this name.
    #[error("unknown rule `{0}`: choose from {fields}", fields = FIELDS.join(", "))]
    Field(String),
    /// A value that its field does not take.
    #[error("rule `{field}` cannot be `{value}`: choose from {choices}")]
    Value {
        /// The field.
        field: String,
        /// What was given.
        value: String,
        /// What it takes.
        choices: String,
    },
    /// The button was asked for under territory scoring.
    #[error("the button needs area scoring")]
    Button,
}

const FIELDS: [&str; 7] =
    ["ko", "scoring", "tax", "suicide", "hasButton", "whiteHandicapBonus", "friendlyPassOk"];
const KO_RULES: [(&str, KoRule); 3] = [
    ("SIMPLE", KoRule::Simple),
    ("POSITIONAL", KoRule::Positional),
    ("SITUATIONAL", KoRule::Situational),
];
const SCORINGS: [(&str, Scoring); 2] = [("AREA", Scoring::Area), ("TERRITORY", Scoring::Territory)];
const TAXES: [(&str, Tax); 3] = [("NONE", Tax::None), ("SEKI", Tax::Seki), ("ALL", Tax::All)];
const BONUSES: [(&str, HandicapBonus); 3] = [
    ("0", HandicapBonus::Zero),
    ("N", HandicapBonus::PerStone),
    ("N-1", HandicapBonus::PerExtraStone),
];
const SWITCH: [(&str, bool); 2] = [("true", true), ("false", false)];

/// Where several names mean the same rules, the first is the one printed.
const NAMED: [(&str, Rules); 15] = {
    let superko = Rules { ko: KoRule::Positional, ..Rules::CHINESE };
    let stone_scoring =
        Rules { tax: Tax::All, handicap_bonus: HandicapBonus::Zero, ..Rules::CHINESE };
    [
        ("chinese", Rules::CHINESE),
        ("japanese", Rules::JAPANESE),
        ("korean", Rules::JAPANESE),
        ("tromp-taylor", Rules::TROMP_TAYLOR),
        ("aga", Rules::AGA),
        ("bga", Rules::AGA),
        ("french", Rules::AGA),
        ("aga-button", Rules { button: true, ..Rules::AGA }),
        ("new-zealand", Rules::NEW_ZEALAND),
        ("chinese-kgs", superko),
        ("chinese-ogs", superko),
        ("ing", Rules { friendly_pass: true, ..Rules::TROMP_TAYLOR }),
        ("stone-scoring", stone_scoring),
        ("ancient-area", stone_scoring),
        ("ancient-territory", Rules { tax: Tax::All, ..Rules::JAPANESE }),
    ]
};

/// Other spellings that game records use.
const ALIASES: [(&str, &str); 8] = [
    ("nz", "new-zealand"),
    ("goe", "ing"),
    ("jp", "japanese"),
    ("jpn", "japanese"),
    ("japan", "japanese"),
    ("cn", "chinese"),
    ("china", "chinese"),
    ("korea", "korean"),
];

impl Rules {
    /// Area scoring and simple ko.
    pub const CHINESE: Rules = Rules {
        ko: KoRule::Simple,
        scoring: Scoring::Area,
        tax: Tax::None,
        suicide: false,
        button: false,
        handicap_bonus: HandicapBonus::PerStone,
        friendly_pass: true,
    };
    /// Territory scoring, with no points in seki. Korean rules are the same.
    pub const JAPANESE: Rules = Rules {
        scoring: Scoring::Territory,
        tax: Tax::Seki,
        handicap_bonus: HandicapBonus::Zero,
        friendly_pass: false,
        ..Rules::CHINESE
    };
    /// Area scoring, positional superko and suicide; every stone left on the board counts.
    pub const TROMP_TAYLOR: Rules =
        Rules { ko: KoRule::Positional, friendly_pass: false, ..Rules::NEW_ZEALAND };
    /// Area scoring and situational superko.
    pub const AGA: Rules = Rules {
        ko: KoRule::Situational,
        handicap_bonus: HandicapBonus::PerExtraStone,
        ..Rules::CHINESE
    };
    /// Area scoring, situational superko and suicide.
    pub const NEW_ZEALAND: Rules =
        Rules { suicide: true, handicap_bonus: HandicapBonus::Zero, ..Rules::AGA };

    /// Every name, with its rules.
    pub fn named() -> impl Iterator<Item = (&'static str, Rules)> {
        NAMED.into_iter()
    }

    /// The komi of an even game.
    pub fn default_komi(self) -> Komi {
        Komi::from_halves(match self.scoring {
            Scoring::Territory => 13,
            Scoring::Area if self.button => 14,
            Scoring::Area => 15,
        })
    }

    /// The points that White gets for a handicap of `stones`.
    pub(crate) fn handicap_points(self, stones: usize) -> usize {
        match self.handicap_bonus {
            HandicapBonus::PerStone if stones >= 2 => stones,
            HandicapBonus::PerExtraStone => stones.saturating_sub(1),
            _ => 0,
        }
    }

    /// Whether dead stones come off by agreement at the end, and need not be captured.
    pub fn removes_dead_stones(self) -> bool {
        self.friendly_pass || self.scoring == Scoring::Territory
    }

    /// Whether a game can repeat itself for good, and so end with no result.
    pub fn allows_no_result(self) -> bool {
        self.ko == KoRule::Simple || self.scoring == Scoring::Territory
    }

    /// Every field with its value, spelled as KataGo spells them.
    pub(crate) fn fields(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        FIELDS.into_iter().zip([
            spell(&KO_RULES, self.ko),
            spell(&SCORINGS, self.scoring),
            spell(&TAXES, self.tax),
            spell(&SWITCH, self.suicide),
            spell(&SWITCH, self.button),
            spell(&BONUSES, self.handicap_bonus),
            spell(&SWITCH, self.friendly_pass),
        ])
    }

    /// The fields as one JSON object with no spaces, as `kata-set-rules` takes them.
    pub fn to_json(self) -> String {
        let member = |(field, value)| match value {
            "true" | "false" => format!("\"{field}\":{value}"),
            _ => format!("\"{field}\":\"{value}\""),
        };
        format!("{{{}}}", self.fields().map(member).collect::<Vec<_>>().join(","))
    }

    /// These rules with some fields changed. Case, `-` and `_` do not matter.
    pub fn with_fields<'a>(
        mut self,
        fields: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Rules, RulesError> {
        for (field, value) in fields {
            match normalized(field).as_str() {
                "ko" => self.ko = choose(&KO_RULES, field, value)?,
                "scoring" => self.scoring = choose(&SCORINGS, field, value)?,
                "tax" => self.tax = choose(&TAXES, field, value)?,
                "suicide" => self.suicide = choose(&SWITCH, field, value)?,
                "hasbutton" | "button" => self.button = choose(&SWITCH, field, value)?,
                "whitehandicapbonus" | "handicapbonus" => {
                    self.handicap_bonus = choose(&BONUSES, field, value)?
                }
                "friendlypassok" | "friendlypass" => {
                    self.friendly_pass = choose(&SWITCH, field, value)?
                }
                _ => return Err(RulesError::Field(field.trim().to_owned())),
            }
        }
        if self.button && self.scoring == Scoring::Territory {
            return Err(RulesError::Button);
        }
        Ok(self)
    }

    fn by_name(name: &str) -> Result<Rules, RulesError> {
        let spelling = normalized(name);
        let key = ["rules", "rule"]
            .iter()
            .find_map(|word| spelling.strip_suffix(word))
            .unwrap_or(&spelling);
        let key = ALIASES
            .iter()
            .find(|(alias, _)| *alias == key)
            .map_or(key.to_owned(), |(_, name)| normalized(name));
        (Rules::named().find(|(name, _)| normalized(name) == key))
            .map(|(_, rules)| rules)
            .ok_or_else(|| RulesError::Name(name.trim().to_owned()))
    }
}

/// The `text` in lower case, with only its letters and digits.
fn normalized(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn spell<T: PartialEq>(table: &[(&'static str, T)], value: T) -> &'static str {
    table.iter().find(|entry| entry.1 == value).expect("the table lists every value").0
}

fn choose<T: Copy>(table: &[(&str, T)], field: &str, value: &str) -> Result<T, RulesError> {
    let found = table.iter().find(|(name, _)| name.eq_ignore_ascii_case(value.trim()));
    found.map(|entry| entry.1).ok_or_else(|| RulesError::Value {
        field: field.trim().to_owned(),
        value: value.trim().to_owned(),
        choices: table.iter().map(|entry| entry.0).collect::<Vec<_>>().join(", "),
    })
}

impl FromStr for Rules {
    type Err = RulesError;

    fn from_str(text: &str) -> Result<Rules, RulesError> {
        let mut parts = text.split(',').peekable();
        let base =
            parts.next_if(|part| !part.contains('=')).map_or(Ok(Rules::CHINESE), Rules::by_name)?;
        base.with_fields(parts.map(|part| part.split_once('=').unwrap_or((part, ""))))
    }
}

impl fmt::Display for Rules {
    /// The nearest name, and the fields that differ from it.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let changes =
            |base: Rules| self.fields().zip(base.fields()).filter(|(ours, theirs)| ours != theirs);
        let (name, base) =
            Rules::named().min_by_key(|&(_, base)| changes(base).count()).expect("there are names");
        f.write_str(name)?;
        changes(base).try_for_each(|((field, value), _)| write!(f, ",{field}={value}"))
    }
}

impl From<Rules> for String {
    fn from(rules: Rules) -> String {
        rules.to_string()
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "the name of a rule set, or a table of its fields")]
enum Spelling {
    Text(String),
    Fields(BTreeMap<String, FieldValue>),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum FieldValue {
    Text(String),
    Switch(bool),
    Number(i64),
}

impl TryFrom<Spelling> for Rules {
    type Error = RulesError;

    fn try_from(spelling: Spelling) -> Result<Rules, RulesError> {
        let fields = match spelling {
            Spelling::Text(text) => return text.parse(),
            Spelling::Fields(fields) => fields,
        };
        let as_text = |value| match value {
            FieldValue::Text(text) => text,
            FieldValue::Switch(on) => on.to_string(),
            FieldValue::Number(number) => number.to_string(),
        };
        let fields: Vec<(String, String)> =
            fields.into_iter().map(|(field, value)| (field, as_text(value))).collect();
        Rules::CHINESE
            .with_fields(fields.iter().map(|(field, value)| (field.as_str(), value.as_str())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_read_as_people_write_them() {
        for (text, rules) in [
            ("Japanese Rules", Rules::JAPANESE),
            ("KOREAN", Rules::JAPANESE),
            ("tromp_taylor", Rules::TROMP_TAYLOR),
            ("NZ", Rules::NEW_ZEALAND),
            ("New Zealand", Rules::NEW_ZEALAND),
            ("french", Rules::AGA),
        ] {
            assert_eq!(text.parse(), Ok(rules), "{text}");
        }
    }

    #[test]
    fn any_rule_set_survives_being_printed() {
        for (_, base) in Rules::named() {
            for (field, value) in [
                ("tax", "seki"),
                ("ko", "situational"),
                ("suicide", "true"),
                ("whiteHandicapBonus", "n-1"),
            ] {
                let rules = base.with_fields([(field, value)]).unwrap();
                assert_eq!(rules.to_string().parse(), Ok(rules));
            }
        }
    }

    #[test]
    fn json_takes_a_name_or_fields() {
        let fields = r#"{"scoring":"TERRITORY","tax":"SEKI","whiteHandicapBonus":"0","friendlyPassOk":false}"#;
        assert_eq!(serde_json::from_str::<Rules>(fields).unwrap(), Rules::JAPANESE);
        assert_eq!(serde_json::from_str::<Rules>(r#""aga""#).unwrap(), Rules::AGA);
    }

    #[test]
    fn mistakes_list_the_choices() {
        let message = |text: &str| text.parse::<Rules>().unwrap_err().to_string();
        assert!(message("klingon").contains("japanese"));
        assert!(message("ko=triple").contains("POSITIONAL"));
        assert!(message("chinese,colour=red").contains("suicide"));
        assert_eq!(message("japanese,button=true"), "the button needs area scoring");
    }
}
