//! Points the references to a block at the places where its instances are going.

use std::fmt;

use super::{Code, Context, Finding, Move, object_key};
use crate::index::{Address, Key, Kind, Reference, Repetition, Site, TestFile, Usage};
use crate::syntax::{FileKind, FileName, TokenKind, quote, scan};
use crate::text::{Edit, Excerpt, Span};

/// Where each instance of one block goes. A block that keeps its instances together under a new
/// name counts as one instance with no key.
pub(crate) struct Relocation<'a> {
    pub address: Address<'a>,
    pub instances: Vec<(Option<Key>, Destination)>,
}

/// A block of the same type, or one of its instances.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Destination {
    pub name: String,
    pub key: Option<Key>,
}

/// Rewrites a reference that reads the block as a whole, or by a computed key.
pub(crate) type Whole<'w, 'a> = &'w dyn Fn(&Reference<'a>) -> Result<Vec<Edit>, Finding>;

impl<'a> Relocation<'a> {
    pub fn moves(&self) -> Vec<Move> {
        let moves = self.instances.iter().map(|(key, to)| Move {
            from: format!("{}{}", self.address, written(key.as_ref())),
            to: format!("{}{}", Address { name: &to.name, ..self.address }, written(to.key.as_ref())),
        });
        moves.filter(|it| it.from != it.to).collect()
    }

    /// The edits of every reference outside the block itself. `requested` are the files in which
    /// the user named a block.
    pub fn retarget(
        &self,
        context: &Context<'a>,
        requested: &[&FileName],
        whole: Whole<'_, 'a>,
    ) -> Result<Vec<(FileName, Edit)>, Finding> {
        check_other_tests(context, self.address)?;
        let (mut edits, mut checked) = (Vec::new(), None);
        for reference in context.index.references_to(self.address).iter().filter(|it| !it.is_own_name()) {
            let file = reference.file;
            let changes =
                self.edits(context, reference, whole)?.into_iter().filter(|it| file.text()[it.span] != it.text);
            for edit in changes {
                if checked.replace(&file.name) != Some(&file.name) {
                    context.check_editable(file, reference.span, requested)?;
                }
                edits.push((file.name.clone(), edit));
            }
        }
        Ok(edits)
    }

    fn edits(
        &self,
        context: &Context<'a>,
        reference: &Reference<'a>,
        whole: Whole<'_, 'a>,
    ) -> Result<Vec<Edit>, Finding> {
        let decline = |code, message: String, help: &str| {
            Err(Finding::at(code, reference.file, reference.span, message).help(help))
        };
        let key = static_key(context, reference);
        let chosen = self.instances.iter().find(|(old, _)| old.is_none() || *old == key);
        if reference.usage == Usage::Override && self.instances.iter().any(|(_, to)| to.key.is_some()) {
            let message = format!("a test overrides {}, and OpenTofu cannot override one instance", self.address);
            return decline(Code::TEST_FILE, message, "use `mock_provider` defaults in place of the override");
        }
        let text = reference.file.text();
        match (chosen, reference.usage, reference.quoted) {
            (Some((None, to)), _, None) => Ok(vec![Edit::new(reference.name, to.to_string())]),
            // A key cannot be written inside the legacy quotes.
            (Some((None, to)), _, Some(string)) => {
                let (before, after) =
                    (&text[string.start + 1..reference.name.start], &text[reference.name.end..string.end - 1]);
                let address = format!("{before}{to}{after}");
                Ok(vec![Edit::new(string, if address.contains('"') { address } else { format!("\"{address}\"") })])
            }
            (Some((_, to)), ..) => {
                let step = reference.tail[0].span();
                let step = Span::new(text[..step.start].strip_suffix('.').map_or(step.start, str::len), step.end);
                Ok(vec![Edit::new(reference.name, &to.name), Edit::new(step, written(to.key.as_ref()))])
            }
            (None, Usage::Dependency | Usage::Trigger, _) if reference.tail.is_empty() => {
                // `depends_on` waits for whole blocks, whichever instance it names.
                let is_by_block = reference.argument == "depends_on" && self.instances.len() > 1;
                let name = |(_, to): &(_, Destination)| if is_by_block { to.name.clone() } else { to.to_string() };
                let mut names: Vec<_> =
                    self.instances.iter().map(name).map(|name| format!("{}{name}", prefix(reference))).collect();
                let mut seen = std::collections::HashSet::new();
                names.retain(|name| seen.insert(name.clone()));
                if names.len() > 1 && !reference.file.is_native() {
                    let message = format!("one item of this JSON list would have to become {}", names.len());
                    return decline(Code::JSON_FILE, message, "convert the file to native syntax");
                }
                Ok(vec![Edit::new(reference.quoted.unwrap_or(reference.span), names.join(", "))])
            }
            _ => whole(reference),
        }
    }

    /// An object with the block's old keys, for a reference that reads all of its instances.
    pub fn as_object(&self, reference: &Reference) -> Result<Vec<Edit>, Finding> {
        check_is_value(reference)?;
        let prefix = prefix(reference);
        let keys = self.instances.iter().filter_map(|(key, _)| match key {
            Some(Key::Text(key)) => Some(key.as_str()),
            _ => None,
        });
        let first = &self.instances[0].1.name;
        let code = if self.instances.len() > 1
            && self.instances.iter().all(|(key, to)| *key == to.key && to.name == *first)
        {
            format!(
                "{{ for key in [{}] : key => {prefix}{first}[key] }}",
                keys.map(quote).collect::<Vec<_>>().join(", ")
            )
        } else {
            let entries = keys.zip(&self.instances).map(|(key, (_, to))| format!("{} = {prefix}{to}", object_key(key)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        };
        Ok(vec![replace_address(reference, code)])
    }
}

/// Replaces the address with an expression in brackets. `terraform fmt` keeps braces apart.
pub(crate) fn replace_address(reference: &Reference, mut code: String) -> Edit {
    let text = reference.file.text();
    if code.starts_with('{')
        && (text[..reference.span.start].ends_with("${") || text[reference.span.end..].starts_with('}'))
    {
        code = format!("({code})");
    }
    Edit::new(reference.span, code)
}

/// Declines a reference that stands where no expression may take its place.
pub(crate) fn check_is_value(reference: &Reference) -> Result<(), Finding> {
    if reference.usage == Usage::Value && reference.file.comments_in(reference.span).is_empty() {
        return Ok(());
    }
    let message =
        format!("only an address may stand here, and which instance of {} it means cannot be read", reference.target);
    Err(Finding::at(Code::COMPUTED_ADDRESS, reference.file, reference.whole(), message)
        .help("spell the key out, or take this line away first"))
}

/// The address as written, up to its last name.
pub(crate) fn prefix<'a>(reference: &Reference<'a>) -> &'a str {
    &reference.file.text()[reference.span.start..reference.name.start]
}

fn static_key<'a>(context: &Context<'a>, reference: &Reference<'a>) -> Option<Key> {
    let (text, step) = (reference.file.text(), reference.tail.first()?);
    let owner = || context.index.declarations_of(reference.owner?).first();
    let is_always_zero = step.as_index().is_some_and(|key| key.is_path(text, "count", "index"))
        && owner().is_some_and(|owner| matches!(context.index.repetition(owner), Repetition::Guarded(_)));
    let by_attribute = || step.as_attribute().map(|name| Key::Text(text[name].to_owned()));
    if is_always_zero { Some(Key::Number(0)) } else { reference.key().or_else(by_attribute) }
}

fn written(key: Option<&Key>) -> String {
    key.map(Key::to_string).unwrap_or_default()
}

impl fmt::Display for Destination {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}{}", self.name, written(self.key.as_ref()))
    }
}

/// Declines if a test names the address where the index does not look: in JSON, in another
/// module's test, or in a run of another module.
fn check_other_tests<'a>(context: &Context<'a>, address: Address<'a>) -> Result<(), Finding> {
    let references = context.index.references_to(address).iter();
    let in_tests: Vec<_> = references.filter(|it| it.file.name.kind() == FileKind::Test).collect();
    for test in &context.environment.surroundings().tests {
        let own = context.environment.name_of(&test.path).and_then(|name| context.index.module.file(&name));
        let (text, followed) = match own {
            Some(own) => {
                (own.text(), in_tests.iter().filter(|it| it.file.name == own.name).map(|it| it.name).collect())
            }
            None => (&*test.text, Vec::new()),
        };
        if let Some(span) =
            mentions(text, address).into_iter().find(|span| !followed.iter().any(|it| span.contains(*it)))
        {
            let message = format!("a test names {address} in a way that tf-mod cannot follow");
            return Err(Finding::elsewhere(Code::TEST_FILE, &site(test, text, span), message)
                .help("take the address out of the test, run again, and put the new one in"));
        }
    }
    Ok(())
}

fn site(test: &TestFile, text: &str, span: Span) -> Site {
    Site { path: test.path.clone(), excerpt: Excerpt::new(text, span) }
}

/// Where code says the address's last two names. This errs on the side of a match, and works on
/// JSON and on files that do not parse.
fn mentions(text: &str, address: Address) -> Vec<Span> {
    let written = address.to_string();
    let first = written.rsplit('.').nth(1).unwrap_or_default();
    if !text.contains(address.name) || !address.kind.is_repeatable() {
        return Vec::new();
    }
    let mut code = text.to_owned();
    let is_prose = |kind| matches!(kind, TokenKind::Comment | TokenKind::Text) && !text.trim_start().starts_with('{');
    for prose in scan(text).iter().flatten().filter(|token| is_prose(token.kind)) {
        code.replace_range(prose.span.range(), &" ".repeat(prose.span.len()));
    }
    let in_name = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    let found = code.match_indices(first).filter_map(|(start, _)| {
        let after_dot = code[start + first.len()..].trim_start().strip_prefix('.')?;
        let rest = after_dot.trim_start().strip_prefix(address.name)?;
        let is_same_kind = code[..start].ends_with("data.") == (address.kind == Kind::Data);
        let is_whole = is_same_kind && !rest.starts_with(in_name) && !code[..start].ends_with(in_name);
        is_whole.then(|| Span::new(start, code.len() - rest.len()))
    });
    found.collect()
}
