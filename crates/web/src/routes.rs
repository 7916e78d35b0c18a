//! The server's addresses. Each under `/api` takes JSON by POST, and answers with lines of JSON.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::rejection::{BytesRejection, JsonRejection};
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderValue, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use crate::app::App;
use crate::refusal::Refusal;
use crate::{analyse, page, play, position, records};

/// The most bytes in a request, and in a file of records once it is unpacked.
pub(crate) const MAX_BODY_BYTES: usize = 8 << 20;
/// A search that has had no turn after this time is refused.
const PATIENCE: Duration = Duration::from_secs(10);

type Shared = State<Arc<App>>;
type Parsed<T> = Result<Json<T>, JsonRejection>;

pub(crate) fn router(app: Arc<App>) -> Router {
    Router::new()
        .route("/", get(front_page))
        .route("/api/ping", post(async || Json(Value::Null)))
        .route("/api/catalog", at_once(App::catalog))
        .route("/api/run", at_once(App::run))
        .route("/api/new", at_once(position::new_game))
        .route("/api/position", at_once(position::position))
        .route("/api/setup", at_once(position::set_up))
        .route("/api/result", at_once(play::result))
        .route("/api/sgf", at_once(records::write))
        .route("/api/open", post(open))
        .route("/api/reply", searched(play::own_turn))
        .route("/api/hint", searched(play::hint))
        .route("/api/judge", searched(play::judge))
        .route("/api/analyse", searched(analyse::position))
        .route("/api/review", searched(analyse::game))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(app.clone(), guarded))
        .with_state(app)
}

async fn guarded(State(app): Shared, request: Request, next: Next) -> Result<Response, Refusal> {
    app.guard.check(request.uri(), request.headers())?;
    let mut response = next.run(request).await;
    for (name, value) in [
        (CACHE_CONTROL, "no-store"),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    Ok(response)
}

/// The page, on which no script runs but its own, and which no other page may frame.
async fn front_page() -> impl IntoResponse {
    let nonce = format!("{:032x}", rand::random::<u128>());
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data:; \
         connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    );
    ([(CONTENT_SECURITY_POLICY, policy)], Html(page::app(&nonce)))
}

async fn open(contents: Result<Bytes, BytesRejection>) -> Result<Json<Value>, Refusal> {
    let contents = contents.map_err(|cause| unreadable(cause.status(), cause.body_text()))?;
    spawn_blocking(move || records::open(&contents)).await?.map(Json)
}

fn parsed<T>(request: Parsed<T>) -> Result<T, Refusal> {
    request.map(|Json(asked)| asked).map_err(|cause| unreadable(cause.status(), cause.body_text()))
}

fn unreadable(status: StatusCode, cause: String) -> Refusal {
    if status == StatusCode::PAYLOAD_TOO_LARGE {
        return Refusal::new(
            status,
            format_args!("it is past the limit of {} MB", MAX_BODY_BYTES >> 20),
        );
    }
    Refusal::new(status, cause)
}

/// A route whose `answer` takes no search.
fn at_once<T>(answer: fn(&App, T) -> Result<Value, Refusal>) -> MethodRouter<Arc<App>>
where
    T: DeserializeOwned + Send + 'static,
{
    post(async move |State(app): Shared, request: Parsed<T>| {
        let asked = parsed(request)?;
        spawn_blocking(move || answer(&app, asked)).await?.map(Json)
    })
}

/// Where a search sends what it finds.
pub(crate) struct Replies(mpsc::Sender<Value>);

impl Replies {
    pub fn send(&self, reply: Value) {
        _ = self.0.blocking_send(reply);
    }

    /// Whether the page has moved on, or its tab is closed.
    pub fn are_unwanted(&self) -> bool {
        self.0.is_closed()
    }
}

/// A route whose `search` waits for its turn, and sends any number of replies.
fn searched<T>(search: fn(&App, T, &Replies) -> Result<(), Refusal>) -> MethodRouter<Arc<App>>
where
    T: DeserializeOwned + Send + 'static,
{
    post(async move |State(app): Shared, request: Parsed<T>| -> Result<Response, Refusal> {
        let asked = parsed(request)?;
        let busy = |_| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the server is too busy");
        let waited = tokio::time::timeout(PATIENCE, app.searches.clone().acquire_owned()).await;
        let turn = waited.map_err(busy)??;
        let (sender, mut receiver) = mpsc::channel(1);
        spawn_blocking(move || {
            let replies = Replies(sender);
            if let Err(refusal) = search(&app, asked, &replies) {
                replies.send(refusal.to_json());
            }
            drop(turn);
        });
        let line = |reply: Value| Ok::<_, Infallible>(format!("{reply}\n"));
        let lines = futures_util::stream::poll_fn(move |context| {
            receiver.poll_recv(context).map(|reply| reply.map(line))
        });
        Ok(([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response())
    })
}
