//! White's compensation for moving second.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Points given to White: a multiple of 0.5 from -150 to 150.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Komi {
    halves: i16,
}

/// A number that is no komi.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("komi `{0}` is not supported: it must be a multiple of 0.5 from -150 to 150")]
pub struct KomiError(String);

impl Komi {
    const LIMIT: f64 = 150.0;

    pub(crate) const fn from_halves(halves: i16) -> Komi {
        Komi { halves }
    }

    /// Exactly `points`.
    pub fn new(points: f64) -> Result<Komi, KomiError> {
        let komi = Komi::nearest(points);
        if f64::from(komi) == points { Ok(komi) } else { Err(KomiError(points.to_string())) }
    }

    /// The komi closest to `points`.
    pub fn nearest(points: f64) -> Komi {
        Komi { halves: (points.clamp(-Komi::LIMIT, Komi::LIMIT) * 2.0).round() as i16 }
    }

    /// In points.
    pub fn points(self) -> f32 {
        f32::from(self.halves) / 2.0
    }
}

impl From<Komi> for f64 {
    fn from(komi: Komi) -> f64 {
        komi.points().into()
    }
}

impl TryFrom<f64> for Komi {
    type Error = KomiError;

    fn try_from(points: f64) -> Result<Komi, KomiError> {
        Komi::new(points)
    }
}

impl FromStr for Komi {
    type Err = KomiError;

    fn from_str(text: &str) -> Result<Komi, KomiError> {
        Komi::new(text.trim().parse().map_err(|_| KomiError(text.to_owned()))?)
    }
}

impl fmt::Display for Komi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.points().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn komi_comes_in_halves() {
        for text in ["7.5", "0", "-4.5", "150"] {
            assert_eq!(text.parse::<Komi>().unwrap().to_string(), text);
        }
        for text in ["6.25", "150.5", "nan", "inf", "six"] {
            assert!(text.parse::<Komi>().is_err(), "{text}");
        }
    }
}
