//! Which failures pass, and waiting until they do.

use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use object_store::client::HttpError;

use crate::StoreError;

/// The pause between two tries doubles from the first of these to the second.
const PAUSES: (Duration, Duration) = (Duration::from_millis(250), Duration::from_secs(4));

static LISTENER: OnceLock<fn(&StoreError)> = OnceLock::new();

/// Has the `listener` told whenever a store in this process begins to wait out an outage. Only the
/// first call counts.
pub fn on_outage(listener: fn(&StoreError)) {
    LISTENER.get_or_init(|| listener);
}

/// Repeats an `attempt` for as long as it finds the server unreachable, within `patience`.
pub(super) fn persist<T>(
    patience: Duration,
    mut attempt: impl FnMut() -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    let (began, mut pause) = (Instant::now(), PAUSES.0);
    loop {
        match attempt() {
            Err(outage @ StoreError::Unreachable { .. }) if began.elapsed() < patience => {
                if let Some(listener) = LISTENER.get().filter(|_| pause == PAUSES.0) {
                    listener(&outage);
                }
                std::thread::sleep(pause);
                pause = PAUSES.1.min(2 * pause);
            }
            outcome => return outcome,
        }
    }
}

/// An `error` of the library's, as one that passes or one that lasts.
pub(super) fn sort(error: object_store::Error, action: &'static str, path: PathBuf) -> StoreError {
    let chain = || std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let root = chain().last().map_or_else(String::new, ToString::to_string);
    // The library keeps the status to itself, but for this text.
    let status = root.split_once("status code: ").map_or("", |(_, status)| status);
    let is_busy = ["5", "408", "429"].iter().any(|code| status.starts_with(code));
    let cause = gist(&root);
    if is_busy || chain().any(|error| error.is::<HttpError>()) {
        return StoreError::Unreachable { path, cause };
    }
    StoreError::Io { action, path, cause: io::Error::other(cause) }
}

/// A server's refusal may quote the request, keys and all, so only its message is kept.
fn gist(text: &str) -> String {
    let head = text.split('<').next().unwrap_or(text).trim_end_matches([' ', ':', '\n']);
    let head = head.replace("Server returned non-2xx status code:", "the server answers");
    match text.split_once("<Message>").and_then(|(_, rest)| rest.split_once('<')) {
        Some((message, _)) => format!("{head}: {message}"),
        None => head,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(text: &str) -> StoreError {
        let source = format!("Server returned non-2xx status code: {text}").into();
        sort(object_store::Error::Generic { store: "S3", source }, "read", "s3://go/run".into())
    }

    #[test]
    fn an_outage_is_waited_out_and_a_refusal_is_not() {
        let mut answers = vec![Ok(7), Err(answer("503 Slow Down: "))];
        assert_eq!(persist(Duration::MAX, || answers.pop().unwrap()).unwrap(), 7);
        let outage = persist::<()>(Duration::ZERO, || Err(answer("500 Oops: ")));
        assert!(matches!(outage, Err(StoreError::Unreachable { .. })));

        let body = "<Error><Message>No.</Message><AWSAccessKeyId>mine</AWSAccessKeyId></Error>";
        let mut answers = vec![Ok(7), Err(answer(&format!("403 Forbidden: {body}")))];
        assert_eq!(
            persist(Duration::MAX, || answers.pop().unwrap()).unwrap_err().to_string(),
            "cannot read s3://go/run: the server answers 403 Forbidden: No."
        );
    }
}
