//! Code actions: what the codemods offer at the cursor, and the fixes of diagnostics.

use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::{Answer, Refusal, parsed};
use super::buffers::Document;
use super::client::{EXTRACT, INLINE, QUICK_FIX, REWRITE};
use super::diagnostics::{Fix, SOURCE};
use super::position::Range;
use super::session::{Command, Prepared, Session, Task};
use crate::edit::Description;
use crate::offer::{Cursor, OfferKind};
use crate::workspace::Workspace;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    text_document: Document,
    range: Range,
    #[serde(default)]
    context: Context,
}

#[derive(Default, Deserialize)]
struct Context {
    #[serde(default)]
    diagnostics: Vec<Value>,
    /// The kinds that the editor wants, each with its subkinds.
    only: Option<Vec<String>>,
}

/// Editors ask at every move of the cursor, so code that does not parse has no actions and is no error.
pub(super) fn list(session: &Session, Params { text_document, range, context }: &Params) -> Answer {
    let Ok(offered) = session.at(text_document, *range, |cursor, _| offers(cursor)) else { return Ok(json!([])) };
    let is_wanted = |action: &Value| {
        let kind = action["kind"].as_str().unwrap_or_default();
        let covers = |wanted: &String| kind == wanted || kind.starts_with(&format!("{wanted}."));
        context.only.as_ref().is_none_or(|only| only.iter().any(covers))
    };
    let actions = context.diagnostics.iter().filter_map(quick_fix).chain(offered).filter(is_wanted);
    if session.client.resolves_edits {
        return Ok(actions.collect());
    }
    let path = text_document.path()?;
    let workspace = session.workspace(path.parent().unwrap_or(&path));
    let completed = actions.filter_map(|mut action| {
        match prepared(session, &action, &workspace) {
            Ok(prepared) => action["edit"] = prepared.edit,
            Err(Refusal(_, reason)) if session.client.shows_disabled_actions => {
                action["disabled"] = json!({ "reason": reason })
            }
            Err(_) => return None,
        }
        Some(action)
    });
    Ok(completed.collect())
}

/// Runs the codemod of the action that the user has chosen.
pub(super) fn resolve(session: &Session, mut action: Value) -> Answer {
    let Command { folder, .. } = parsed(action["data"].clone())?;
    action["edit"] = prepared(session, &action, &session.workspace(&folder))?.announce();
    Ok(action)
}

fn prepared(session: &Session, action: &Value, workspace: &Workspace) -> Answer<Prepared> {
    let prepared = session.prepare(&parsed(action["data"].clone())?, workspace)?;
    if prepared.is_empty { Err("there is nothing to change here".to_owned().into()) } else { Ok(prepared) }
}

fn offers(cursor: &Cursor) -> Vec<Value> {
    let of_codemod = |description: &'static Description| {
        (description.offers)(cursor).into_iter().map(|offer| {
            let kind = match offer.kind {
                OfferKind::Rewrite => REWRITE,
                OfferKind::Extract => EXTRACT,
                OfferKind::Inline => INLINE,
            };
            let task = Task::Codemod([vec![description.name.to_owned()], offer.arguments].concat());
            let command = Command { folder: cursor.model.folder().to_owned(), task };
            json!({ "title": offer.title, "kind": kind, "data": command })
        })
    };
    Description::all().into_iter().flat_map(of_codemod).collect()
}

/// The editor hands our own diagnostics back, each with its fix.
fn quick_fix(diagnostic: &Value) -> Option<Value> {
    let Fix { title, command } = parsed(diagnostic["data"].clone()).ok().filter(|_| diagnostic["source"] == SOURCE)?;
    Some(json!({ "title": title, "kind": QUICK_FIX, "diagnostics": [diagnostic], "data": command }))
}
