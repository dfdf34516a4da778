//! What a codemod has to say besides its rewrites.

use crate::model::Site;
use crate::syntax::{File, FileName};
use crate::text::Span;

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub code: Code,
    pub place: Place,
    pub message: String,
    /// The next step. For a suggestion, a command.
    pub help: String,
    /// Among suggestions, the heaviest are shown first.
    pub weight: isize,
}

#[derive(Clone, Debug)]
pub(crate) enum Place {
    /// In the module as the codemod saw it.
    Here(FileName, Span),
    Elsewhere(Box<Site>),
}

/// A finding that still lacks its next step.
#[must_use]
pub(crate) struct Draft(Code, Place, String);

impl Finding {
    pub fn at(code: Code, file: &File, span: Span, message: impl Into<String>) -> Draft {
        Draft(code, Place::Here(file.name.clone(), file.stored_span(span)), message.into())
    }

    pub fn here(code: Code, (file, stored): (FileName, Span), message: &str) -> Draft {
        Draft(code, Place::Here(file, stored), message.to_owned())
    }

    pub fn elsewhere(code: Code, site: &Site, message: impl Into<String>) -> Draft {
        Draft(code, Place::Elsewhere(Box::new(site.clone())), message.into())
    }
}

impl Draft {
    pub fn help(self, help: impl Into<String>) -> Finding {
        Finding { code: self.0, place: self.1, message: self.2, help: help.into(), weight: 0 }
    }
}

/// A tf-mod command that is ready to paste into a shell.
pub(crate) fn command(arguments: &[&str]) -> String {
    let is_plain =
        |word: &str| !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-.,/=:".contains(c));
    let quoted = |word: &&str| {
        if is_plain(word) { (*word).to_owned() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
    };
    format!("tf-mod {}", arguments.iter().map(quoted).collect::<Vec<_>>().join(" "))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Role {
    /// A mistake in the user's code.
    Problem,
    /// Something to know about a rewrite that was made.
    Caveat,
    /// Why a rewrite was not made.
    Declined,
    /// A safe rewrite that is made only on request.
    Suggestion,
}

/// The names are a promise to users' scripts. `docs/findings.md` explains those that codemods
/// share, and each codemod's `findings.md` its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Code {
    pub name: &'static str,
    pub role: Role,
}

/// Declares codes as constants of [`Code`], and lists them as `CODES`.
macro_rules! codes {
    ($($role:ident: $($constant:ident = $name:literal),+;)*) => {
        impl $crate::edit::Code {
            $($(pub(crate) const $constant: Self = Self { name: $name, role: $crate::edit::Role::$role };)+)*
        }

        pub(crate) const CODES: &[$crate::edit::Code] = &[$($($crate::edit::Code::$constant,)+)*];
    };
}
pub(crate) use codes;

codes! {
    Declined:
        CANNOT_CROSS = "cannot-cross",
        COMPUTED_ADDRESS = "computed-address",
        DEFERRAL_DIFFERS = "deferral-differs",
        HAS_FOR_EACH = "has-for-each",
        INHERITED_CREATE_BEFORE_DESTROY = "inherited-create-before-destroy",
        REMOVED_INSIDE = "removed-inside",
        DEPENDENCY_CYCLE = "dependency-cycle",
        DUPLICATE_ADDRESS = "duplicate-address",
        EACH_IN_USE = "each-in-use",
        EXCLUDED_FILE = "excluded-file",
        GENERATED_FILE = "generated-file",
        IGNORED_BLOCK = "ignored-block",
        INVALID_NAME = "invalid-name",
        JSON_FILE = "json-file",
        MOVED_CONFLICT = "moved-conflict",
        LOST_DEPENDENCY = "lost-dependency",
        NAME_TAKEN = "name-taken",
        NEEDS_UNSAFE = "needs-unsafe",
        NO_REFERENCE_HERE = "no-reference-here",
        NO_SUCH_ARGUMENT = "no-such-argument",
        OLD_TERRAFORM = "old-terraform",
        OVERRIDDEN_BLOCK = "overridden-block",
        READS_ITS_BLOCK = "reads-its-block",
        SHARED_FILE =  "shared-file",
        TEST_FILE = "test-file",
        TOFU_TWIN = "tofu-twin",
        UNPROVEN = "unproven";
    Caveat:
        ALLOWS_OLD_TERRAFORM = "allows-old-terraform",
        ANY_TYPE = "any-type",
        ASSUMED_VALUES = "assumed-values",
        ASSUMPTION = "assumption",
        DEFERRED_READ = "deferred-read",
        OLD_ADDRESS = "old-address";
}
