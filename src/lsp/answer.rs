//! What a request comes to.

use std::path::Path;

use lsp_server::ErrorCode;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::engine::Step;

/// Reads a codemod's command line as if it were typed in a folder.
pub(crate) type Interpreter<'a> = &'a (dyn Fn(&Path, &[String]) -> Result<Step, String> + Sync);

/// Why a request has no result, in words for the user.
pub(super) struct Refusal(pub ErrorCode, pub String);

pub(super) type Answer<T = Value> = Result<T, Refusal>;

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Refusal(ErrorCode::RequestFailed, reason)
    }
}

pub(super) fn parsed<Params: DeserializeOwned>(params: Value) -> Answer<Params> {
    serde_json::from_value(params).map_err(|error| Refusal(ErrorCode::InvalidParams, error.to_string()))
}
