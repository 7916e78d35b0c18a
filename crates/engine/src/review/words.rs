//! A review in words.

use std::fmt;

use kosumi_rules::Color;

use super::{Outlook, Review, ReviewedMove};

impl fmt::Display for Outlook {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let leader = if self.black_lead >= 0.0 { Color::Black } else { Color::White };
        let percent = 100.0 * self.black_win_rate;
        write!(
            out,
            "{leader} leads by {:.1}, and Black's chance is {percent:.0}%.",
            self.black_lead.abs()
        )
    }
}

/// What the move cost.
impl fmt::Display for ReviewedMove {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let ReviewedMove { name, best, points_lost, .. } = self;
        if name == best {
            return write!(out, "{name} loses 0.0 points, and is the net's own choice.");
        }
        if *points_lost < 0.05 {
            return write!(out, "{name} loses 0.0 points, and is as good as the net's {best}.");
        }
        write!(out, "{name} loses {points_lost:.1} points against {best}.")
    }
}

/// Each player's mean loss and worst moves.
impl fmt::Display for Review {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Review { size, rules, komi, .. } = self;
        write!(out, "{size}, {} moves, {rules} rules, komi {komi}", self.moves.len())?;
        for (color, player) in [(Color::Black, &self.black), (Color::White, &self.white)] {
            // A record's text must not be able to steer the terminal.
            let name = player.name.as_deref().map(|name| name.replace(char::is_control, " "));
            write!(out, "\n  {color}{}", name.map_or(String::new(), |name| format!(", {name},")))?;
            match player.mean_loss {
                Some(loss) => write!(out, " lost {loss:.2} points a move")?,
                None => write!(out, " made no move")?,
            }
            for &number in &player.worst {
                write!(out, "\n    move {number}: {}", self.moves[number - 1])?;
            }
        }
        Ok(())
    }
}
