//! Renames what is under the cursor.

use serde::Deserialize;
use serde_json::{Value, json};

use super::answer::Answer;
use super::buffers::Document;
use super::position::{Position, Range};
use super::session::{Command, Session, Task};
use crate::edit::Description;
use crate::offer::Renamable;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Params {
    text_document: Document,
    position: Position,
    #[serde(default)]
    new_name: String,
}

/// The name that a rename would replace, or `null`.
pub(super) fn prepare(session: &Session, params: &Params) -> Answer {
    Ok(find(session, params)?.map_or(Value::Null, |(shown, ..)| shown))
}

pub(super) fn rename(session: &Session, params: &Params) -> Answer {
    let nothing = "put the cursor on the name of a resource, data source, module call, variable, local or output";
    let (_, codemod, Renamable { folder, arguments, .. }) = find(session, params)?.ok_or_else(|| nothing.to_owned())?;
    // Whatever the user has typed is a name, and no option.
    let words = [vec![codemod.to_owned()], arguments, vec!["--".to_owned(), params.new_name.clone()]].concat();
    let command = Command { folder, task: Task::Codemod(words) };
    Ok(session.prepare(&command, &session.workspace(&command.folder))?.announce())
}

/// What the editor is shown, the codemod that renames it, and how.
fn find(session: &Session, params: &Params) -> Answer<Option<(Value, &'static str, Renamable)>> {
    session.at(&params.text_document, Range { start: params.position, end: params.position }, |cursor, lines| {
        Description::all().into_iter().find_map(|description| {
            let found = (description.renamable)(cursor)?;
            let shown = json!({ "range": lines.range(found.name), "placeholder": cursor.file.text()[found.name] });
            Some((shown, description.name, found))
        })
    })
}
