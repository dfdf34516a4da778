//! What a file's name tells the engines.

use std::fmt;
use std::sync::Arc;

/// A file's path from the folder of the module being rewritten, with `/` between its parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileName(Arc<str>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Configuration,
    Test,
    /// Values and overrides that a test's mocked provider loads.
    Mock,
    /// What `terraform query` lists, in the scope of the module beside it.
    Query,
    Variables,
    /// Any other `.hcl` file, which may be Terragrunt's or a Stack's.
    Orchestration,
    /// Any other file, which the engines read only when a function names it.
    Template,
}

impl FileKind {
    /// `name` has no folder in it.
    pub fn of(name: &str) -> FileKind {
        let (native, is_json) = name.strip_suffix(".json").map_or((name, false), |native| (native, true));
        let ends = |endings: [&str; 2]| endings.iter().any(|ending| native.ends_with(ending));
        let is_json_test = is_json && ends([".tftest", ".tofutest"]);
        match () {
            () if native.ends_with(".tfvars") => FileKind::Variables,
            () if native.starts_with('.') => FileKind::Template,
            () if ends([".tf", ".tofu"]) => FileKind::Configuration,
            () if is_json_test || ends([".tftest.hcl", ".tofutest.hcl"]) => FileKind::Test,
            () if native.ends_with(".tfmock.hcl") => FileKind::Mock,
            () if native.ends_with(".tfquery.hcl") => FileKind::Query,
            () if native.ends_with(".hcl") && (!is_json || native == "terragrunt.hcl") => FileKind::Orchestration,
            () => FileKind::Template,
        }
    }
}

impl FileName {
    pub fn new(path: &str) -> FileName {
        FileName(path.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Empty, or ending in `/`.
    pub fn folder(&self) -> &str {
        &self.0[..self.0.bytes().rposition(|byte| byte == b'/').map_or(0, |slash| slash + 1)]
    }

    pub fn base(&self) -> &str {
        &self.0[self.folder().len()..]
    }

    fn native(&self) -> &str {
        let base = self.base();
        base.strip_suffix(".json").unwrap_or(base)
    }

    pub fn kind(&self) -> FileKind {
        FileKind::of(self.base())
    }

    pub fn is_json(&self) -> bool {
        self.0.ends_with(".json")
    }

    pub fn is_tofu(&self) -> bool {
        self.0.ends_with(".tofu") || self.0.ends_with(".tofu.json")
    }

    pub fn stem(&self) -> &str {
        self.native().rsplit_once('.').map_or(self.native(), |(stem, _)| stem)
    }

    pub fn is_override(&self) -> bool {
        let native = self.0.strip_suffix(".json").unwrap_or(&self.0);
        let stem = &native[..native.bytes().rposition(|byte| byte == b'.').unwrap_or(native.len())];
        stem.strip_suffix("override").is_some_and(|start| start.is_empty() || start.ends_with(['_', '/']))
    }

    /// The `.tofu` name that hides this `.tf` file from OpenTofu, or the other way round.
    pub fn twin(&self) -> FileName {
        let extension = if self.is_tofu() { "tf" } else { "tofu" };
        let json = if self.is_json() { ".json" } else { "" };
        FileName(format!("{}{}.{extension}{json}", self.folder(), self.stem()).into())
    }

    /// For a variables file that the engines load unasked, its rank: a higher one wins.
    pub fn precedence(&self) -> Option<(u8, &str)> {
        match self.as_str() {
            _ if !self.folder().is_empty() => None,
            "terraform.tfvars" => Some((0, "")),
            "terraform.tfvars.json" => Some((1, "")),
            name => self.native().ends_with(".auto.tfvars").then_some((2, name)),
        }
    }
}

impl fmt::Display for FileName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.0)
    }
}
