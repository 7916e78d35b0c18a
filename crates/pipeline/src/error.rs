//! Why a run or one of its stages failed.

use std::path::{Path, PathBuf};

use kosumi_data::DataCounts;
use kosumi_evaluator::ContestantError;
use kosumi_models::PlayerError;
use kosumi_rules::HandicapError;
use kosumi_runs::FileError;
use kosumi_settings::InvalidValue;
use kosumi_store::StoreError;
use kosumi_trainer::TrainError;

/// A failure, worded for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A setting is unknown or impossible.
    #[error(transparent)]
    Setting(#[from] SettingError),
    /// A player's name is written wrongly. This holds a [`PlayerError::Name`].
    #[error(transparent)]
    PlayerName(PlayerError),
    /// A file or folder is not what it should be, or a later Kosumi wrote it.
    #[error(transparent)]
    File(FileError),
    /// The system refused to read or write.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Training broke down.
    #[error(transparent)]
    Train(#[from] TrainError),
    /// A player could not play.
    #[error(transparent)]
    Match(#[from] ContestantError),
}

/// What is wrong with a run's settings.
#[derive(Debug, thiserror::Error)]
pub enum SettingError {
    /// A file or the command line asks for a change that cannot be made.
    #[error(transparent)]
    Change(kosumi_settings::Error),
    /// A value that no change gave, such as a sized default, is impossible.
    #[error(transparent)]
    Invalid(InvalidValue),
    /// A folder of this name is given where a preset belongs.
    #[error("`{0}` is a folder, not a preset or a file")]
    FolderAsPreset(String),
    /// Nothing has a preset's name.
    #[error("`{name}` is neither a preset ({known}) nor a file")]
    UnknownPreset {
        /// The name as it was given.
        name: String,
        /// The names of all presets.
        known: String,
    },
    /// The handicap does not fit a board of the run.
    #[error("`game.handicap`: {0}")]
    Handicap(HandicapError),
    /// A shape in the schedule of `net.size` cannot hold the one before it.
    #[error(
        "`net.size` cannot be {after} from {rows} rows on: that shape has no room for the {before} net before it; `grow.nets` can bring in a larger net of any kind"
    )]
    NoRoom {
        /// The earlier shape.
        before: String,
        /// The later shape.
        after: String,
        /// The rows from which the later shape is due.
        rows: u64,
    },
    /// A fork has no budget, and the run in this folder has none left for it.
    #[error("{0} has finished its plan, so a fork of it needs a budget, such as --minutes")]
    ForkWithoutBudget(String),
    /// A run is given a teacher after so many rows, when the time for one is over.
    #[error(
        "the run has made {0} rows, so a teacher would label nothing; set `teacher.rows` to more than twice that"
    )]
    TeacherTooLate(u64),
    /// The gate's two hypotheses are in the wrong order.
    #[error("`gate.elo0` is {elo0}, and must be below `gate.elo1`, which is {elo1}")]
    GateBounds {
        /// The Elo gain at which a net should fail.
        elo0: f64,
        /// The Elo gain at which a net should pass.
        elo1: f64,
    },
}

impl Error {
    pub(crate) fn file(path: impl AsRef<Path>, cause: impl ToString) -> Error {
        Error::File(FileError::invalid(path, cause))
    }

    /// The error for `data` in which no game can be used, as its `counts` explain.
    pub fn no_games(data: &[PathBuf], counts: DataCounts) -> Error {
        let names: Vec<_> = data.iter().map(|place| place.display().to_string()).collect();
        let cause = match counts.filtered {
            0 => "there are no rows: no game here can be read".into(),
            games => format!("there are no rows: the filters leave none of the {games} games"),
        };
        Error::file(names.join(", "), cause)
    }

    /// Whether the user asked for something impossible, as opposed to work that failed.
    pub fn is_usage(&self) -> bool {
        matches!(self, Error::Setting(_) | Error::PlayerName(_))
    }
}

/// A store's failure is always [`Error::Store`], since callers wait such failures out.
impl From<FileError> for Error {
    fn from(error: FileError) -> Error {
        match error {
            FileError::Store(error) => Error::Store(error),
            error => Error::File(error),
        }
    }
}

/// A file that cannot be read is a failure, and everything else is wrong usage.
impl From<kosumi_settings::Error> for Error {
    fn from(error: kosumi_settings::Error) -> Error {
        match error {
            kosumi_settings::Error::File { path, cause } => Error::file(path, cause),
            mistake => SettingError::Change(mistake).into(),
        }
    }
}

impl From<PlayerError> for Error {
    fn from(error: PlayerError) -> Error {
        match error {
            PlayerError::Name { .. } => Error::PlayerName(error),
            PlayerError::File(error) => error.into(),
            PlayerError::Contestant(error) => error.into(),
        }
    }
}
