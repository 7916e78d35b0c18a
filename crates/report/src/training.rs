//! The status and the page of a folder that `kosumi train` writes.

use std::path::{Path, PathBuf};

use kosumi_runs::layout::{REPORT, STATE};
use kosumi_runs::{Check, FileError, LastTraining};
use kosumi_store::Store;
use serde::Serialize;
use serde_json::json;

use crate::page::{is_own_page, page};

/// Where a folder's last training stands. It serialises to the result of `kosumi status --json`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TrainingStatus {
    /// The folder or URL.
    pub dir: String,
    /// The number of the training's files.
    pub training: u32,
    /// Whether all its planned steps are taken.
    pub finished: bool,
    /// The steps up to its last check.
    pub steps: u64,
    /// All that the net has learned from besides its own games.
    pub teachers: Vec<String>,
    /// Its last check, unless it has had none.
    pub last: Option<Check>,
    /// The check with the lowest held-out loss, if any has one.
    pub best: Option<Check>,
    #[serde(skip)]
    checks: Vec<Check>,
}

impl TrainingStatus {
    /// Reads the status of the `folder`, which may be live, unless it is no training's.
    pub fn read(folder: &Path) -> Result<Option<TrainingStatus>, FileError> {
        let store = Store::at(folder);
        if !store.is_folder()? || store.contains(STATE)? {
            return Ok(None);
        }
        let Some(LastTraining { net, finished }) = LastTraining::read(&store)? else {
            return Ok(None);
        };
        let checks = Check::read_all(&store, net)?;
        let last = checks.last().cloned();
        Ok(Some(TrainingStatus {
            dir: folder.to_string_lossy().into(),
            training: net,
            finished,
            steps: last.as_ref().map_or(0, |last| last.step),
            teachers: last.iter().flat_map(|last| last.teachers.clone()).collect(),
            last,
            best: Check::best(&checks).cloned(),
            checks,
        }))
    }

    /// Writes the training's page into its `folder`, and returns the page's path.
    pub fn write_page(&self, folder: &Path) -> Result<PathBuf, FileError> {
        let store = Store::at(folder);
        if store.contains(REPORT)? && !is_own_page(&store.get(REPORT)?) {
            let cause = "Kosumi did not write this file, and will not write over it";
            return Err(FileError::invalid(store.path(REPORT), cause));
        }
        let data = json!({"status": self, "checks": self.checks});
        store.put(REPORT, page(&data, &[include_str!("../page/training.js")]).as_bytes())?;
        Ok(store.path(REPORT))
    }
}
