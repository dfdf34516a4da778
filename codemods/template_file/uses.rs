//! Points what read a data source's `rendered` at the local that holds the text now.

use super::loops;
use crate::edit::Request;
use crate::edit::{Code, Context, Finding};
use crate::model::{Declaration, Reference, Usage};
use crate::syntax::{FileName, Step};
use crate::text::{Edit, Span};

pub(super) fn redirect<'a>(
    context: &Context<'a>,
    request: &Request,
    source: &Declaration<'a>,
    local: &str,
) -> Result<Vec<(FileName, Edit)>, Finding> {
    let mut edits = Vec::new();
    for reference in context.index.references_to(source.address) {
        let (file, address) = (reference.file, source.address);
        let lists = file.body().blocks().filter_map(|block| block.body.value("depends_on"));
        if lists.into_iter().any(|list| list.span.contains(reference.span)) {
            let message = format!("`depends_on` names {address}, and cannot name the local that would replace it");
            return Err(Finding::at(Code::TEMPLATE_IN_USE, file, reference.whole(), message).help(
                "remove this entry if the block reads the text; otherwise list what the vars read in its place",
            ));
        }
        let Some(changes) = redirected(source, reference, local) else {
            let message = format!("this use of {address} is not its `rendered` text, which is all that a local has");
            return Err(Finding::at(Code::TEMPLATE_IN_USE, file, reference.whole(), message)
                .help("read `.rendered` here, or remove the use; `.id` is `sha256()` of that text"));
        };
        request.check_editable(context, file, reference.span)?;
        edits.extend(changes.into_iter().map(|edit| (file.name.clone(), edit)));
    }
    Ok(edits)
}

fn redirected(source: &Declaration, reference: &Reference, local: &str) -> Option<Vec<Edit>> {
    let (text, is_counted) = (reference.file.text(), source.value("count").is_some());
    let is_repeated = is_counted || source.value("for_each").is_some();
    if is_repeated
        && reference.tail.is_empty()
        && reference.usage == Usage::Value
        && reference.owner != Some(source.address)
    {
        return loops::redirected(reference, &format!("local.{local}"), is_counted);
    }
    let (instance, rest) = reference.tail.split_at_checked(usize::from(is_repeated))?;
    let rendered = rest.first()?.as_attribute().filter(|name| &text[*name] == "rendered")?;
    let has_comments = !reference.file.comments_in(Span::new(reference.span.start, rendered.end)).is_empty();
    if reference.usage != Usage::Value || reference.owner == Some(source.address) || has_comments {
        return None;
    }
    let whole = |key: &str| Edit::new(Span::new(reference.span.start, rendered.end), format!("local.{local}{key}"));
    match instance.first() {
        None => Some(vec![whole("")]),
        Some(Step::Index(_, key)) => Some(vec![
            Edit::new(reference.span, format!("local.{local}")),
            Edit::new(Span::new(key.end, rendered.end), ""),
        ]),
        Some(step @ Step::Other(legacy, _)) if !step.is_splat() => Some(vec![whole(&format!("[{}]", &legacy[1..]))]),
        // After `.*` a bracket picks from the list; after `[*]` it would index each text.
        Some(Step::Other(splat, _)) if is_counted => {
            let picks = |step: &Step| *splat == ".*" && step.as_index().is_some();
            rest.get(1).is_none_or(picks).then(|| vec![whole("")])
        }
        Some(_) => None,
    }
}
