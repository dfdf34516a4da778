//! Finds an address in the code that the index does not read: other modules' tests, and what
//! Terragrunt adds to the module.

use super::{Code, Context, Finding};
use crate::model::{Address, Kind, Reference, Site, TestFile};
use crate::syntax::Block;
use crate::text::{Excerpt, Span};

/// Declines if a test names the address in JSON, in another module's test, or in a run of another
/// module, or if code that Terragrunt generates does. What reads an output is left to
/// `Model::output_reads`.
pub(crate) fn check<'a>(context: &Context<'a>, address: Address<'a>) -> Result<(), Finding> {
    let model = context.model;
    let direct = std::cell::LazyCell::new(|| model.neighbours.tests(model.folder()));
    for path in &model.surroundings().tests {
        let own = context.index.module.file(&model.name_of(path));
        let text = &*own.map_or_else(|| model.workspace.read(path).unwrap_or_default(), |own| own.source.clone());
        let is_all_indexed = own.is_some_and(|own| own.body().blocks().all(|block| own.runs_own_module(block)));
        if is_all_indexed || !text.contains(address.name) {
            continue;
        }
        let mention = match (model.test_file(path), address.kind) {
            (Some(_), Kind::Output) => None,
            (Some(test), _) => {
                let mut blocks =
                    test.file.body().blocks().filter(|block| own.is_none() || !test.file.runs_own_module(block));
                blocks.find_map(|block| mention_in(context, &test, block, address))
            }
            // A caller's tests have variables of their own, but may read or override our outputs.
            (None, Kind::Variable) if !direct.contains(path) => None,
            (None, Kind::Variable | Kind::Output) => words(text, address.name).next(),
            (None, _) => written(text, address),
        };
        if let Some(span) = mention {
            let site = Site { path: path.clone(), excerpt: Excerpt::new(text, span) };
            let message = format!("a test names {address} in a way that tf-mod cannot follow");
            return Err(Finding::elsewhere(Code::TEST_FILE, &site, message)
                .help("take the address out of the test, run again, and put the new one in"));
        }
    }
    check_generated(context, address)
}

fn mention_in<'a>(
    context: &Context<'a>,
    test: &TestFile<'a>,
    block: &'a Block<'a>,
    address: Address<'a>,
) -> Option<Span> {
    let (home, subjects) = (context.model.folder(), test.subjects(block));
    // In any block, `var.` may mean a value that the file gives all of its runs.
    let is_file_variable = || {
        let mut lists = test.file.body().blocks_of("variables");
        address.kind == Kind::Variable && test.runs(home) && lists.any(|list| list.body.value(address.name).is_some())
    };
    if subjects.iter().any(|subject| subject == home) || is_file_variable() {
        let is_ours = |reference: &&Reference| reference.target == address;
        if let Some(reference) = test.references(block).iter().find(is_ours) {
            return Some(reference.span);
        }
    }
    let reaches = |target| {
        let mut steps = subjects.iter().flat_map(|subject| test.steps(subject, target));
        steps.any(|(folder, step)| folder == home && step == address)
    };
    test.targets(block).into_iter().find(|(_, target)| reaches(target)).map(|(_, target)| target.span)
}

fn check_generated<'a>(context: &Context<'a>, address: Address<'a>) -> Result<(), Finding> {
    for &(file, code) in context.added_code() {
        if let Some(found) = written(&file.text()[code], address) {
            let span = Span::new(code.start + found.start, code.start + found.end);
            let message = format!("Terragrunt adds this code to the module, and it reads {address}");
            return Err(Finding::at(Code::GENERATED_FILE, file, span, message)
                .help("take the address out of that code, run again, and put the new one in"));
        }
    }
    Ok(())
}

fn words<'t>(code: &'t str, word: &'t str) -> impl Iterator<Item = Span> {
    let found = code.match_indices(word).map(|(start, _)| Span::new(start, start + word.len()));
    found.filter(|span| span.is_whole_name_in(code))
}

/// Where text that is not parsed says the address's last two names.
fn written(code: &str, address: Address) -> Option<Span> {
    let whole = address.to_string();
    let first = whole.rsplit('.').nth(1).unwrap_or_default();
    words(code, address.name).find_map(|name| {
        let before = code[..name.start].trim_end().strip_suffix('.')?.trim_end().strip_suffix(first)?;
        let span = Span::new(before.len(), name.end);
        (span.is_whole_name_in(code) && before.ends_with("data.") == (address.kind == Kind::Data)).then_some(span)
    })
}
