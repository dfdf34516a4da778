//! Finds an address in the test files that the index does not read.

use super::{Code, Context, Finding};
use crate::model::{Address, Kind, Site};
use crate::syntax::{FileKind, TokenKind, scan};
use crate::text::{Excerpt, Span};

/// Declines if a test names the address in JSON, in another module's test, or in a run of another
/// module.
pub(crate) fn check<'a>(context: &Context<'a>, address: Address<'a>) -> Result<(), Finding> {
    let model = context.model;
    let direct = std::cell::LazyCell::new(|| model.neighbours.tests(model.folder()));
    for path in &model.surroundings().tests {
        let own = context.index.module.file(&model.name_of(path));
        let text = &*own.map_or_else(|| model.workspace.read(path).unwrap_or_default(), |own| own.source.clone());
        let mentions = match address.kind {
            // A caller's tests have variables of their own, but may read or override our outputs.
            Kind::Variable if !direct.contains(path) => continue,
            Kind::Variable | Kind::Output
                if own.is_some_and(|own| own.body.blocks().all(|it| own.runs_own_module(it))) =>
            {
                continue;
            }
            Kind::Variable | Kind::Output => words(&code_of(text, address), address.name),
            _ => addresses(&code_of(text, address), address),
        };
        let references =
            context.index.references_to(address).iter().filter(|it| it.file.name.kind() != FileKind::Configuration);
        let is_followed = |span: &Span| {
            references.clone().any(|it| own.is_some_and(|own| own.name == it.file.name) && span.contains(it.name))
        };
        if let Some(span) = mentions.into_iter().find(|span| !is_followed(span)) {
            let site = Site { path: path.clone(), excerpt: Excerpt::new(text, span) };
            return Err(Finding::elsewhere(
                Code::TEST_FILE,
                &site,
                format!("a test names {address} in a way that tf-mod cannot follow"),
            )
            .help("take the address out of the test, run again, and put the new one in"));
        }
    }
    Ok(())
}

/// The text with its comments and strings blanked. JSON, and what does not scan, stays whole.
fn code_of(text: &str, address: Address) -> String {
    if !text.contains(address.name) {
        return String::new();
    }
    let mut code = text.to_owned();
    let is_prose = |kind| matches!(kind, TokenKind::Comment | TokenKind::Text) && !text.trim_start().starts_with('{');
    for prose in scan(text).iter().flatten().filter(|token| is_prose(token.kind)) {
        code.replace_range(prose.span.range(), &" ".repeat(prose.span.len()));
    }
    code
}

fn words(code: &str, word: &str) -> Vec<Span> {
    let found = code.match_indices(word).map(|(start, _)| Span::new(start, start + word.len()));
    found.filter(|span| span.is_whole_name_in(code)).collect()
}

/// Where the code says the address's last two names.
fn addresses(code: &str, address: Address) -> Vec<Span> {
    let written = address.to_string();
    let first = written.rsplit('.').nth(1).unwrap_or_default();
    let found = words(code, address.name).into_iter().filter_map(|name| {
        let before = code[..name.start].trim_end().strip_suffix('.')?.trim_end().strip_suffix(first)?;
        let span = Span::new(before.len(), name.end);
        (span.is_whole_name_in(code) && before.ends_with("data.") == (address.kind == Kind::Data)).then_some(span)
    });
    found.collect()
}
