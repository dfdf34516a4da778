//! Everything that a codemod may know while it plans for one module.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};

use foldhash::HashMap;

use super::earlier_moves::{self, Ends};
use super::layout::Style;
use super::{Code, Environment, Finding, markers};
use crate::eval::Evaluator;
use crate::model::{Address, Declaration, Graph, Index, Inheritance, Kind, Model, Requirement, Users};
use crate::syntax::{File, FileName};
use crate::text::Span;

pub(crate) struct Context<'a> {
    pub index: &'a Index<'a>,
    pub model: &'a Model<'a>,
    pub evaluator: &'a Evaluator<'a>,
    pub environment: &'a Environment<'a>,
    // These two read other modules, so they wait until a rewrite is in sight.
    graph: OnceCell<Option<Graph<'a>>>,
    inheritance: OnceCell<Inheritance<'a>>,
    requirements: OnceCell<Vec<Requirement<'a>>>,
    quoted_type: OnceCell<Option<(&'a File, Span)>>,
    ends: OnceCell<Ends>,
    added_code: OnceCell<Vec<(&'a File, Span)>>,
    moved_files: OnceCell<Vec<&'a FileName>>,
    files: RefCell<HashMap<FileName, FileFacts<'a>>>,
    tidiness: RefCell<HashMap<(FileName, Span), [bool; 2]>>,
}

/// What takes a pass over a whole file to find out.
#[derive(Clone, Copy)]
struct FileFacts<'a> {
    style: Style<'a>,
    is_generated: bool,
    is_ignored: bool,
    may_ignore: bool,
    is_shared: Option<bool>,
}

impl<'a> Context<'a> {
    pub fn new(evaluator: &'a Evaluator<'a>, environment: &'a Environment<'a>) -> Self {
        Context {
            index: evaluator.model.home(),
            model: evaluator.model,
            evaluator,
            environment,
            graph: OnceCell::new(),
            inheritance: OnceCell::new(),
            requirements: OnceCell::new(),
            quoted_type: OnceCell::new(),
            ends: OnceCell::new(),
            added_code: OnceCell::new(),
            moved_files: OnceCell::new(),
            files: RefCell::default(),
            tidiness: RefCell::default(),
        }
    }

    /// The dependency graph, with the edges that the module's callers add.
    pub fn graph(&self) -> &Graph<'a> {
        let extended = || match self.model.surroundings().graph(self.index) {
            Cow::Owned(graph) => Some(graph),
            Cow::Borrowed(_) => None,
        };
        self.graph.get_or_init(extended).as_ref().unwrap_or(&self.index.graph)
    }

    pub fn inheritance(&self) -> &Inheritance<'a> {
        self.inheritance.get_or_init(|| {
            let outputs = self.model.surroundings().outputs_created_first.iter().map(String::as_str);
            Inheritance::new(self.index, self.graph(), outputs, &|call| self.model.callee_that_creates_first(call))
        })
    }

    /// `None` until a rewrite has asked for it.
    pub fn known_inheritance(&self) -> Option<&Inheritance<'a>> {
        self.inheritance.get()
    }

    /// Whether the engines run in this module, so that the shell sets its variables. The current
    /// folder counts even if an example or a test calls it.
    pub fn is_root(&self) -> bool {
        self.environment.path == "." || self.model.surroundings().callers.is_empty()
    }

    /// The text of a variable's `TF_VAR_*`, if that reaches the module. It may be a secret.
    pub fn input(&self, variable: &str) -> Option<&'a str> {
        self.model.shell.variable(variable).filter(|_| self.is_root())
    }

    pub fn style(&self, file: &File) -> Style<'a> {
        self.facts(&file.name).style
    }

    /// Lays out code that is made from a block as tidily as that block is. One block may give thousands.
    pub fn as_tidy_as(&self, Declaration { file, block, .. }: &Declaration<'a>, code: &str) -> String {
        let (style, mut known) = (self.style(file).of_block(file, block), self.tidiness.borrow_mut());
        style.tidied(
            *known.entry((file.name.clone(), block.span)).or_insert_with(|| style.tidiness(&file.text()[block.span])),
            code,
        )
    }

    fn facts(&self, name: &FileName) -> FileFacts<'a> {
        let known = self.files.borrow().get(name).copied();
        known.unwrap_or_else(|| {
            let file = self.model.file(name.as_str()).expect("a codemod sees only files that the model has read");
            let may_ignore = markers::may_ignore(file);
            let facts = FileFacts {
                style: Style::of_file(file),
                is_generated: markers::is_generated(file),
                is_ignored: may_ignore && markers::is_ignored_file(file),
                may_ignore,
                is_shared: None,
            };
            self.files.borrow_mut().insert(name.clone(), facts);
            facts
        })
    }

    /// Asked only of a file that is to be edited, since it takes a look at the disk.
    fn is_shared(&self, name: &FileName) -> bool {
        let facts = self.facts(name);
        facts.is_shared.unwrap_or_else(|| {
            let is_shared = (self.environment.shares)(name);
            self.files.borrow_mut().insert(name.clone(), FileFacts { is_shared: Some(is_shared), ..facts });
            is_shared
        })
    }

    /// Whether a comment asks that the block never be chosen.
    pub fn is_ignored(&self, block: &Declaration) -> bool {
        let facts = self.facts(&block.file.name);
        facts.is_ignored || (facts.may_ignore && markers::is_ignored(block.file, block.position))
    }

    /// Whether a codemod may choose the block without being told to.
    pub fn is_candidate(&self, block: &Declaration) -> bool {
        let name = &block.file.name;
        self.environment.is_chosen(name)
            && self.environment.is_wanted(block.address)
            && !self.environment.is_excluded(name)
            && !self.facts(name).is_generated
            && !self.is_ignored(block)
    }

    /// Whether anything declares, reads or once had the address.
    pub fn is_taken<'x>(&'x self, address: Address<'x>) -> bool {
        let index: &Index<'x> = self.index;
        let has_history = address.kind == Kind::Module && index.statements_inside(address.name).next().is_some();
        self.is_in_use(address) || has_history || index.statements_about(address).next().is_some()
    }

    /// Whether anything declares or reads the address, or a caller lays claim to it.
    pub fn is_in_use<'x>(&'x self, address: Address<'x>) -> bool {
        let index: &Index<'x> = self.index;
        !index.declarations_of(address).is_empty()
            || index.is_referenced(address)
            || self.model.surroundings().claims_on(address).next().is_some()
    }

    /// The top-level resource, data and module blocks that the user's options take in. A block that
    /// `is_named` is taken even if it must be declined.
    pub fn chosen(&self, is_named: bool) -> impl Iterator<Item = &Declaration<'a>> {
        let is_asked = move |declared: &Declaration| {
            is_named && self.environment.is_wanted(declared.address) && self.environment.is_chosen(&declared.file.name)
        };
        let blocks = self
            .index
            .declarations
            .iter()
            .filter(|declared| declared.address.kind.is_repeatable() && !declared.file.name.is_override());
        blocks.filter(move |declared| is_asked(declared) || self.is_candidate(declared))
    }

    pub(super) fn requirements(&self) -> &[Requirement<'a>] {
        self.requirements.get_or_init(|| Requirement::all(self.index.module))
    }

    /// The first `type = "string"` or the like, as Terraform 0.11 wrote it.
    pub(super) fn quoted_type(&self) -> Option<(&'a File, Span)> {
        let quoted = |variable: &Declaration<'a>| {
            let kind = variable.value("type").filter(|kind| variable.file.text()[kind.span].starts_with('"'))?;
            variable.file.is_native().then_some((variable.file, kind.span))
        };
        *self.quoted_type.get_or_init(|| self.index.declared(Kind::Variable).find_map(quoted))
    }

    /// What Terragrunt generates in the module, or copies over it.
    pub(super) fn added_code(&self) -> &[(&'a File, Span)] {
        self.added_code.get_or_init(|| Users::code_added_to_home(self.model))
    }

    pub(super) fn moved_files(&self) -> &[&'a FileName] {
        self.moved_files.get_or_init(|| earlier_moves::usual_files(self.index.module))
    }

    pub(super) fn ends(&self) -> &Ends {
        self.ends.get_or_init(|| Ends::new(&self.index.statements))
    }

    /// Declines a module that no engine would load, since an address in it means two things or none.
    pub fn check_addresses(&self) -> Result<(), Finding> {
        if let Some(odd) = self.index.declarations.iter().find(|declared| !declared.has_valid_name()) {
            return Err(Finding::at(Code::INVALID_NAME, odd.file, odd.span, "no reference can name this block")
                .help("give it the usual labels, with letters, digits, `_` and `-`, and no digit first"));
        }
        if let Some((file, stray)) =
            self.index.module.files().find_map(|file| Some((file, file.body().attributes().next()?)))
        {
            return Err(Finding::at(Code::INVALID_NAME, file, stray.name_span(), "this argument belongs to no block")
                .help("move it into its block, or into a `.tfvars` file"));
        }
        let Some((first, again)) = self.index.duplicate() else { return Ok(()) };
        let line = first.file.excerpt(first.span).line;
        let message = format!("{} is declared twice, first at {}:{line}", again.address, first.file.name);
        Err(Finding::at(Code::DUPLICATE_ADDRESS, again.file, again.span, message)
            .help("remove or rename one of them; if this folder is no module, pass it to --exclude"))
    }

    /// Declines a block whose text a codemod cannot simply replace. `requested` are the files in
    /// which the user named a block.
    pub fn check_replaceable(&self, block: &Declaration<'a>, requested: &[&FileName]) -> Result<(), Finding> {
        let address = block.address;
        let decline =
            |at: &Declaration, code, message, help: &str| Err(Finding::at(code, at.file, at.span, message).help(help));
        let all = self.index.declarations_of(address);
        if let Some(other) = all.iter().find(|declared| declared.file.name.is_override()) {
            return decline(
                other,
                Code::OVERRIDDEN_BLOCK,
                format!("an override file changes {address}"),
                "fold the override into the block first",
            );
        }
        if let [_, twin, ..] = all {
            let message = format!("Terraform and OpenTofu each read their own {address}");
            return decline(twin, Code::TOFU_TWIN, message, "move the block to a file that both read");
        }
        if !block.file.is_native() {
            return decline(
                block,
                Code::JSON_FILE,
                format!("{address} is written in JSON"),
                "convert the block to native syntax",
            );
        }
        self.check_unignored(block)?;
        self.check_editable(block.file, block.span, requested)
    }

    pub fn check_unignored(&self, block: &Declaration) -> Result<(), Finding> {
        if !self.is_ignored(block) {
            return Ok(());
        }
        let message = format!("a `tf-mod:ignore` comment covers {}", block.address);
        Err(Finding::at(Code::IGNORED_BLOCK, block.file, block.span, message)
            .help("remove the comment, or leave the block out"))
    }

    /// Declines an edit of `span` if the file must not be written.
    pub fn check_editable(&self, file: &File, span: Span, requested: &[&FileName]) -> Result<(), Finding> {
        let name = &file.name;
        let (code, reason, help) = if self.environment.is_excluded(name) {
            (Code::EXCLUDED_FILE, "it is excluded", "narrow --exclude so that the file may change")
        } else if self.facts(name).is_generated && !requested.contains(&name) {
            (Code::GENERATED_FILE, "its header says that it is generated", "change what generates the file")
        } else if self.is_shared(name) {
            let workspace = self.model.workspace;
            let path = self.model.locate(name.as_str().as_ref());
            let is_foreign = workspace.repository(self.model.folder()).is_some_and(|root| !path.starts_with(root));
            if is_foreign && !workspace.is_link(&path) {
                let message = format!("{name} would have to change, and it lies in another repository");
                let help = "make this change by hand, with a commit in each repository";
                return Err(Finding::at(Code::SHARED_FILE, file, span, message).help(help));
            }
            let reason = "a symbolic link shares it with a place where this edit is not known to be right";
            (Code::SHARED_FILE, reason, "run on all the modules that share it at once, or replace the link with a copy")
        } else {
            return Ok(());
        };
        Err(Finding::at(code, file, span, format!("{name} would have to change, and {reason}")).help(help))
    }
}
