//! Why a request gets no answer.

use std::fmt::Display;

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

/// A status, and words that the page shows as they are.
#[derive(Debug)]
pub(crate) struct Refusal {
    status: StatusCode,
    words: String,
}

impl Refusal {
    pub fn new(status: StatusCode, words: impl Display) -> Refusal {
        Refusal { status, words: words.to_string() }
    }

    /// The request cannot be carried out as it is.
    pub fn because(words: impl Display) -> Refusal {
        Refusal::new(StatusCode::BAD_REQUEST, words)
    }

    pub fn to_json(&self) -> Value {
        json!({"error": self.words})
    }
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Refusal {
        Refusal::because(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, Json(self.to_json())).into_response()
    }
}
