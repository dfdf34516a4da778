//! Where the code spells out a sensitive value: what is given to a variable that is declared
//! `sensitive` or `ephemeral`, or passed on to one, and what stands in `sensitive()`.
//!
//! Only a provider knows which of its arguments are sensitive, so none of those is found.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;

use super::depth::deeply;
use super::{Address, Index, Kind, source};
use crate::syntax::{Body, Expr, ExprKind, File, FileKind, FileName, Item, Module, Part, json};
use crate::text::Span;
use crate::workspace::{Workspace, local_paths, locked, may_have_block, paths};

/// The arguments of these say where a value is kept, and are not the value.
const FETCHING_FUNCTIONS: [&str; 5] = ["file", "filebase64", "sops_decrypt_file", "read_terragrunt_config", "run_cmd"];

/// Works out each module's secrets once.
pub(crate) struct Secrets {
    pub workspace: Workspace,
    modules: Mutex<HashMap<PathBuf, Arc<ModuleSecrets>>>,
}

#[derive(Default)]
pub(crate) struct ModuleSecrets {
    /// The variables whose values must not be shown.
    pub variables: BTreeSet<String>,
    values: HashMap<FileName, Vec<Span>>,
    /// The variables and locals that some secret comes from.
    followed: Vec<String>,
}

impl Secrets {
    pub fn new(workspace: Workspace) -> Self {
        Secrets { workspace, modules: Mutex::default() }
    }

    /// A file that does not parse is left out.
    pub fn of_module(&self, folder: &Path) -> Arc<ModuleSecrets> {
        self.beneath(folder, &[])
    }

    /// The spans of the stored text of a configuration file.
    pub fn in_configuration(&self, path: &Path) -> Vec<Span> {
        let may_hold_one = |text: Arc<str>| {
            paths::name(path).is_json() || has_mark(&text) || may_have_block(&text, "module") || has_values(&text)
        };
        if !self.workspace.preview(path).is_ok_and(may_hold_one) {
            return Vec::new();
        }

        let module = self.of_module(path.parent().unwrap_or(path));
        module.values.get(&paths::name(path)).cloned().unwrap_or_default()
    }

    fn beneath(&self, folder: &Path, callers: &[&Path]) -> Arc<ModuleSecrets> {
        let known = locked(&self.modules).get(folder).cloned();
        known.or_else(|| callers.contains(&folder).then(Arc::default)).unwrap_or_else(|| {
            let found = Arc::new(deeply(|| self.find(folder, &[callers, &[folder]].concat())));
            locked(&self.modules).insert(folder.to_owned(), found.clone());
            found
        })
    }

    /// Most files have no part in a secret, so each is parsed only once its text suggests one.
    fn find(&self, folder: &Path, callers: &[&Path]) -> ModuleSecrets {
        let mut module = Module::new(folder);
        let all = self.workspace.configuration(folder).unwrap_or_default();
        let mut unparsed: Vec<_> = all.into_iter().filter_map(|(name, text)| Some((text.ok()?, name))).collect();
        let calling = Vec::from_iter(unparsed.iter().filter(|(text, _)| may_have_block(text, "module")).cloned());
        let takes_secrets =
            |source| !self.beneath(&self.workspace.local_folder(folder, source), callers).variables.is_empty();
        let do_calls_count = unparsed.iter().any(|(_, name)| name.is_json())
            || source::manifest(&self.workspace, folder).is_some()
            || calling.iter().flat_map(|(text, _)| local_paths(text)).any(takes_secrets);
        let calls = |name: &FileName| calling.binary_search_by(|(_, own)| own.cmp(name)).is_ok();
        let mut next: Vec<_> = unparsed
            .extract_if(.., |(text, name)| name.is_json() || (do_calls_count && calls(name)) || has_mark(text))
            .collect();
        loop {
            let files = next.into_iter().flat_map(|(_, name)| self.workspace.parse(&folder.join(name.as_str()), name));
            files.for_each(|file| module.put(file));
            let found = self.find_in(&Index::new(&module), callers);
            next =
                unparsed.extract_if(.., |(text, _)| found.followed.iter().any(|name| declares(text, name))).collect();
            if next.is_empty() {
                return found;
            }
        }
    }

    fn find_in<'a>(&self, index: &'a Index<'a>, callers: &[&Path]) -> ModuleSecrets {
        let folder = &index.module.folder;

        let mut search = Search::new(index);
        for declaration in &index.declarations {
            let (address, file) = (declaration.address, declaration.file);
            match address.kind {
                Kind::Variable if index.is_secret(address) => search.follow(address),
                // An output is often marked for the sake of a part of it that comes from elsewhere.
                Kind::Output if index.is_secret(address) => {
                    search.pending.extend(
                        declaration.value("value").filter(|value| value.is_constant()).map(|value| (file, value)),
                    );
                }
                Kind::Module => {
                    let call = index.setting(address, "source").unwrap_or(*declaration);
                    let Some(callee) = source::called_folder(&self.workspace, folder, &call) else { continue };
                    let callee = self.beneath(&callee, callers);
                    let inputs = declaration.inputs().filter(|input| callee.variables.contains(input.name));
                    search.pending.extend(inputs.map(|input| (file, &input.value)));
                }
                _ => {}
            }
        }
        search.finish()
    }

    /// The values that a variables, test, Terragrunt or Stack file gives to sensitive variables.
    pub fn given_in(file: &File, is_secret: &dyn Fn(&str) -> bool) -> Vec<Span> {
        let module = Module::of_file(Path::new(""), file.clone());
        let index = Index::new(&module);
        let mut search = Search::new(&index);
        let mut given = Vec::new();
        assignments(file, file.body(), file.name.kind() == FileKind::Variables, &mut given);
        search.pending.extend(given.into_iter().filter(|(name, _)| is_secret(name)).map(|(_, value)| (file, value)));
        // People keep the last password in a comment.
        let retired = file.all_comments().iter().filter_map(|comment| {
            let (name, value) = file.text()[*comment].split_once('=')?;
            let is_retired = is_secret(name.trim_start_matches(['#', '/', '*']).trim());
            is_retired.then(|| Span::new(comment.end - value.trim_start().len(), comment.end))
        });
        search.finish().values.into_values().flatten().chain(retired).collect()
    }
}

/// `false` if native syntax surely has no argument and no function of one of these names.
fn has_mark(text: &str) -> bool {
    static MARKS: LazyLock<[Finder; 2]> = LazyLock::new(|| ["sensitive", "ephemeral"].map(Finder::new));
    let mut ends = MARKS.iter().flat_map(|mark| mark.find_iter(text.as_bytes()).map(|at| at + mark.needle().len()));
    ends.any(|end| text[end..].trim_start().starts_with(['=', '(', '/', '#']))
}

/// Whether the text may declare a variable or a local of this name.
fn declares(text: &str, name: &str) -> bool {
    text.contains(name) && has_values(text)
}

fn has_values(text: &str) -> bool {
    may_have_block(text, "variable") || may_have_block(text, "locals")
}

/// `assigns` says whether the body's own arguments are named for variables.
fn assignments<'a>(file: &'a File, body: &'a Body<'a>, assigns: bool, found: &mut Vec<(String, &'a Expr<'a>)>) {
    for argument in body.attributes() {
        if assigns {
            found.push((argument.name.to_string(), &argument.value));
        } else if matches!(argument.name, "inputs" | "env_vars") {
            entries(file, &argument.value, found);
        }
    }
    for block in body.blocks() {
        assignments(file, &block.body, matches!(block.kind, "variables" | "locals"), found);
    }
}

fn entries<'a>(file: &'a File, expr: &'a Expr<'a>, found: &mut Vec<(String, &'a Expr<'a>)>) {
    let ExprKind::Object(object) = expr.kind else {
        return expr.for_each_child(&mut |child| entries(file, child, found));
    };
    let named = object.iter().filter_map(|(key, value)| Some((key.as_key(file.text())?, value)));
    found.extend(named.map(|(name, value)| (name.trim_start_matches("TF_VAR_").to_owned(), value)));
}

/// Goes from sensitive expressions back to the literals that they are made of.
struct Search<'a> {
    index: &'a Index<'a>,
    pending: Vec<(&'a File, &'a Expr<'a>)>,
    followed: HashSet<Address<'a>>,
}

impl<'a> Search<'a> {
    fn new(index: &'a Index<'a>) -> Self {
        let mut pending = Vec::new();
        for file in index.module.files().filter(|file| has_mark(file.text())) {
            for item in file.body().items {
                item.visit(file.text(), &mut |visit| {
                    if let ExprKind::Call { name: "sensitive", arguments, .. } = visit.expr.kind {
                        pending.extend(arguments.iter().map(|marked| (file, marked)));
                    }
                    true
                });
            }
        }
        Search { index, pending, followed: HashSet::default() }
    }

    fn follow(&mut self, address: Address<'a>) {
        if self.followed.insert(address) {
            for declaration in self.index.declarations_of(address) {
                let value = match address.kind {
                    Kind::Local => declaration.definition().map(|local| &local.value),
                    _ => declaration.value("default"),
                };
                self.pending.extend(value.map(|value| (declaration.file, value)));
            }
        }
    }

    fn finish(mut self) -> ModuleSecrets {
        let mut found = ModuleSecrets::default();
        while let Some((file, expr)) = self.pending.pop() {
            let (text, expr) = (file.text(), expr.unwrapped(file.text()));
            let mut hide = |span| found.values.entry(file.name.clone()).or_default().push(stored(file, span));
            let parts: Vec<_> = match expr.kind {
                _ if matches!(&text[expr.span], "null" | "\"\"" | "[]" | "{}") => continue,
                _ if is_spelled_out(expr) => {
                    hide(expr.span);
                    continue;
                }
                ExprKind::Object(entries) => entries.iter().map(|(_, value)| value).collect(),
                ExprKind::Operation { operands, .. } if operands.len() == 3 => operands[1..].iter().collect(),
                ExprKind::Call { name, .. } if FETCHING_FUNCTIONS.contains(&name) => continue,
                ExprKind::Call { name: "get_env", arguments, .. } => arguments.iter().skip(1).collect(),
                ExprKind::Call { name: "lookup", arguments, .. } => arguments.iter().step_by(2).collect(),
                ExprKind::Traversal(base, steps) => {
                    let name = steps.first().and_then(|step| step.as_attribute()).map(|name| &text[name]);
                    match (&text[base.span], name) {
                        ("var", Some(name)) => self.follow(Address::untyped(Kind::Variable, name)),
                        ("local", Some(name)) => self.follow(Address::untyped(Kind::Local, name)),
                        _ => {}
                    }
                    vec![base]
                }
                _ => expr.children(),
            };
            self.pending.extend(parts.into_iter().map(|part| (file, part)));
        }
        let variables = self.followed.iter().filter(|address| address.kind == Kind::Variable);
        let followed = self.followed.iter().map(|address| address.name.to_owned()).collect();
        ModuleSecrets { variables: variables.map(|address| address.name.to_owned()).collect(), followed, ..found }
    }
}

/// A template is hidden whole, since its text may be the secret part.
fn is_spelled_out(expr: &Expr) -> bool {
    expr.is_constant()
        || matches!(expr.kind, ExprKind::Template(parts) if parts.iter().any(|part| !matches!(part, Part::Interpolation(..))))
}

/// In JSON only names can be traced to the stored text, so this is all of the value after the name.
fn stored(file: &File, value: Span) -> Span {
    fn name(body: &Body, value: Span) -> Option<Span> {
        match body.items.get(body.items.partition_point(|item| item.span().end < value.end))? {
            Item::Attribute(argument) => Some(argument.name_span()),
            Item::Block(block) => name(&block.body, value),
        }
    }
    let in_json = || json::value_of_member(&file.source, file.stored_span(name(file.body(), value)?));
    if file.is_native() { value } else { in_json().unwrap_or(Span::new(0, file.source.len())) }
}

#[test]
fn a_mark_is_found_however_it_is_spaced() {
    for text in [
        "sensitive=true",
        "ephemeral\t= true",
        "sensitive /* */ = true",
        "[sensitive\n(\"x\")]",
        "(sensitive # x\n(1))",
    ] {
        assert!(has_mark(text), "{text}");
    }
    assert!(!has_mark("description = \"Holds nothing sensitive.\""));
}
