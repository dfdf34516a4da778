//! Turns JSON heredocs into calls of `jsonencode`.
//!
//! `arguments` finds the heredocs and knows where new spacing is harmless; `render` writes the call.

mod arguments;
mod command;
mod render;

use crate::edit::templates::{Atoms, json};
use crate::edit::{
    Code, Codemod, Context, Finding, Pattern, Plan, Request, Rewrite, Round, check_modern, layout, margin, realigned,
    rewrite_of,
};
use crate::model::{Declaration, Exception, Leeway};
use crate::syntax::Module;
use crate::text::{Edit, Span, line_end};
use arguments::Heredoc;

pub(crate) const NAME: &str = "jsonencode";

crate::edit::codes! {
    Declined: TEXT_BUILT_JSON = "text-built-json";
}

pub(crate) struct Jsonencode(pub Request);

impl Codemod for Jsonencode {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        self.0.named.iter().collect()
    }

    fn may_apply(&self, module: &Module) -> bool {
        let has_json = |text: &str| text.match_indices("<<").any(|(at, _)| arguments::opens_json(&text[at..]));
        module.files().any(|file| has_json(file.text()))
    }

    fn plan(&self, context: &Context) -> Plan {
        let mut round = Round::default();
        for owner in &context.index.declarations {
            for heredoc in arguments::heredocs(context.index, owner) {
                if self.0.takes(context, owner)
                    && let Some(planned) = self.encode(context, owner, &heredoc).transpose()
                {
                    round.add(context, owner, planned);
                }
            }
        }
        round.plan
    }

    fn looks_for(&self) -> &'static str {
        "heredoc that holds a JSON object or array"
    }
}

impl Jsonencode {
    /// `None` for a heredoc that only starts as JSON does, such as an INI file.
    fn encode<'a>(
        &self,
        context: &Context<'a>,
        owner: &Declaration<'a>,
        heredoc: &Heredoc<'a>,
    ) -> Result<Option<(Rewrite, Vec<String>)>, Finding> {
        let (file, text, span) = (owner.file, owner.file.text(), heredoc.expr.span);
        let Some(atoms) = Atoms::of_string(text, heredoc.expr) else { return Ok(None) };
        let document = match json::parse(&atoms) {
            Ok(document) => document,
            Err(_) if !heredoc.is_compared_as_json && self.0.named.is_empty() => return Ok(None),
            Err(json::Invalid { span, reason }) => {
                let message = format!("{} cannot be read as JSON: {reason}", heredoc.name);
                return Err(Finding::at(Code::UNREADABLE_DOCUMENT, file, span, message).help("correct the JSON first"));
            }
        };
        self.0.check_replaceable(context, owner)?;
        check_modern(context)?;
        let (call, mut reasons) = render::call(context, file, heredoc.expr, &document)?;
        if !heredoc.is_compared_as_json {
            let name = &heredoc.name;
            reasons
                .insert(0, format!("jsonencode changes the spacing and key order, and {name} may be compared as text"));
        }
        let style = context.style(file).of_block(file, owner.block);
        let call = layout::aligned(&style.indented(&call, 0)).replace('\n', &format!("\n{}", margin(text, span.start)));
        let edits = realigned(file, owner.block, replacement(text, span, &style.end_lines(&call)));
        let opener = Span::new(span.start, line_end(text, span.start));
        let action = format!("write {} with jsonencode", heredoc.name);
        let leeway = Exception::around(owner, span, Leeway::JsonLayout).filter(|_| !reasons.is_empty());
        Ok(Some((rewrite_of(owner, action, edits, Vec::from_iter(leeway)).reported_at(owner.file, opener), reasons)))
    }
}

/// The `=` before a value of several lines aligns with no other.
fn replacement(text: &str, heredoc: Span, call: &str) -> Edit {
    match text[..heredoc.start].strip_suffix(" = ").filter(|_| call.contains('\n')) {
        Some(name) => Edit::new(Span::new(name.trim_end_matches(' ').len(), heredoc.end), format!(" = {call}")),
        None => Edit::new(heredoc, call),
    }
}
