//! Files of rows and of records, passed through a window of bounded size.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use kosumi_replay::{Episode, Settings, Window, is_held_out, shard};
use kosumi_store::Store;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::records::Example;
use crate::Error;
use crate::files::{check_local, files_in, has_suffix};

/// What some files hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Census {
    /// Games that can be learned from.
    pub games: u64,
    /// Their rows.
    pub rows: u64,
    /// Those of them that have no result, and teach only their moves.
    pub unfinished: u64,
    /// Games and files that are left out.
    pub damaged: u64,
}

/// A game whose rows may not have been made yet.
enum Item {
    Played(Episode),
    Recorded(Example),
}

pub(super) struct Feed {
    pub census: Census,
    /// What training draws from.
    pub window: Window,
    /// Some of the games that never get there.
    pub held_out: Window,
    files: Vec<PathBuf>,
    /// The file to read next, unless the window holds everything.
    next: Option<usize>,
    waiting: Vec<Item>,
    /// Rows that are due to come in; negative when a game has brought more.
    owed: f64,
    settings: Settings,
}

impl Feed {
    /// Reads every file in `data` once, to count its games and to fill the window, unless `stop` is
    /// set first. `notice` hears of each game that is damaged or unfinished.
    pub fn open(
        data: &[PathBuf],
        settings: Settings,
        rng: &mut Xoshiro256PlusPlus,
        stop: &AtomicBool,
        notice: &dyn Fn(&str),
    ) -> Result<Feed, Error> {
        let mut files = Vec::new();
        for place in data {
            files.extend(sources(place, notice)?);
        }
        files.shuffle(rng);
        let (mut census, mut next) = (Census::default(), None);
        let (mut window, mut held_out) = (Window::default(), Window::default());
        for (index, file) in files.iter().enumerate().take_while(|_| !stop.load(Ordering::Relaxed))
        {
            for item in read(file, rng, &mut census, notice)? {
                if item.is_held_out(settings.held_out) {
                    if held_out.rows() < settings.buffer.div_ceil(10) {
                        held_out.extend([item.episode()]);
                    }
                } else if window.rows() < settings.buffer {
                    window.extend([item.episode()]);
                } else {
                    next.get_or_insert(index);
                }
            }
        }
        // With so few games that all are held out, learning matters more than the test.
        if window.rows() == 0 {
            std::mem::swap(&mut window, &mut held_out);
        }
        Ok(Feed { census, window, held_out, files, next, waiting: Vec::new(), owed: 0.0, settings })
    }

    /// Takes in so many more `rows` in place of the oldest, and says whether the window changed.
    /// After the last file it begins again, in a new order.
    pub fn advance(&mut self, rows: f64, rng: &mut Xoshiro256PlusPlus) -> Result<bool, Error> {
        let Some(next) = &mut self.next else { return Ok(false) };
        self.owed += rows;
        let (is_due, mut fruitless) = (self.owed > 0.0, 0);
        while self.owed > 0.0 && fruitless <= 2 * self.files.len() {
            match self.waiting.pop() {
                Some(item) if item.is_held_out(self.settings.held_out) => {}
                Some(item) => {
                    let episode = item.episode();
                    (self.owed, fruitless) = (self.owed - episode.rows() as f64, 0);
                    self.window.extend([episode]);
                    self.window.trim_to(self.settings.buffer);
                }
                None => {
                    if *next == self.files.len() {
                        self.files.shuffle(rng);
                        *next = 0;
                    }
                    self.waiting = read(&self.files[*next], rng, &mut Census::default(), &|_| {})?;
                    (*next, fruitless) = (*next + 1, fruitless + 1);
                }
            }
        }
        Ok(is_due)
    }
}

impl Item {
    fn is_held_out(&self, share: f32) -> bool {
        match self {
            Item::Played(episode) => episode.is_held_out(share),
            Item::Recorded(example) => is_held_out(example.id(), share),
        }
    }

    fn episode(self) -> Episode {
        match self {
            Item::Played(episode) => episode,
            Item::Recorded(example) => example.episode(),
        }
    }
}

/// Self-play saves the same games as rows and as records, so a folder gives only one kind.
fn sources(place: &Path, notice: &dyn Fn(&str)) -> Result<Vec<PathBuf>, Error> {
    let files = files_in(place)?;
    if files == [place] {
        return Ok(files);
    }
    let [rows, records] = ["parquet", "sgf"].map(|suffix| {
        files.iter().filter(|file| has_suffix(file, suffix)).cloned().collect::<Vec<_>>()
    });
    if rows.is_empty() && records.is_empty() {
        return Err(Error::file(place, "the folder holds no .parquet files and no .sgf files"));
    }
    let own = ["games", "matches"].map(|folder| place.join(folder));
    let is_foreign = |file: &PathBuf| !own.iter().any(|folder| file.starts_with(folder));
    if let Some(record) = records.iter().find(|file| !rows.is_empty() && is_foreign(file)) {
        notice(&format!(
            "{} holds Parquet files, so records such as {} are left out; name them apart to learn from them too",
            place.display(),
            record.display()
        ));
    }
    Ok(if rows.is_empty() { records } else { rows })
}

/// The games in a `file`, in a random order.
fn read(
    file: &Path,
    rng: &mut Xoshiro256PlusPlus,
    census: &mut Census,
    notice: &dyn Fn(&str),
) -> Result<Vec<Item>, Error> {
    let mut items = Vec::new();
    if has_suffix(file, "sgf") {
        check_local(file)?;
        for (record, number) in kosumi_sgf::load_each(file).into_iter().zip(1..) {
            let named = |cause: &str| format!("{}: game {number}: {cause}", file.display());
            let record = record.map_err(|error| error.to_string());
            match record.and_then(|record| Example::new(record).map_err(|cause| named(&cause))) {
                Ok(example) => {
                    if example.outcome().is_none() {
                        census.unfinished += 1;
                        notice(&named("it was not decided on the board, so only its moves count"));
                    }
                    census.rows += example.rows();
                    items.push(Item::Recorded(example));
                }
                Err(cause) => {
                    census.damaged += 1;
                    notice(&format!("{cause}; it is left out"));
                }
            }
        }
    } else {
        let episodes = shard::read(Store::at(file).get("")?);
        for episode in episodes.map_err(|cause| Error::file(file, cause))? {
            census.rows += episode.rows() as u64;
            items.push(Item::Played(episode));
        }
    }
    census.games += items.len() as u64;
    items.shuffle(rng);
    Ok(items)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use kosumi_replay::Batch;
    use rand::SeedableRng;

    use super::*;

    /// The points at which the games of one move in `window` are played.
    fn moves(window: &Window) -> BTreeSet<usize> {
        let played = |sample| Batch::new(&[sample]).policies.iter().position(|&share| share == 1.0);
        window.samples().filter_map(played).collect()
    }

    #[test]
    fn a_small_window_sees_every_game_but_those_held_out() {
        let folder = tempfile::tempdir().unwrap();
        for y in 'a'..='i' {
            let games: String = ('a'..='i').map(|x| format!("(;SZ[9];B[{x}{y}])")).collect();
            std::fs::write(folder.path().join(format!("{y}.sgf")), games).unwrap();
        }
        let (mut settings, rng) = (Settings::default(), &mut Xoshiro256PlusPlus::seed_from_u64(1));
        (settings.buffer, settings.held_out) = (20, 0.2);
        let mut feed =
            Feed::open(&[folder.path().into()], settings, rng, &AtomicBool::new(false), &|_| {})
                .unwrap();
        let mut seen = BTreeSet::new();
        for _ in 0..100 {
            assert_eq!(feed.window.rows(), 20);
            seen.extend(moves(&feed.window));
            feed.advance(2.5, rng).unwrap();
        }
        assert_eq!((feed.census.games, feed.held_out.rows()), (81, 2));
        assert!((58..72).contains(&seen.len()) && seen.is_disjoint(&moves(&feed.held_out)));
    }
}
