//! Which committed files a rewrite's proof may have rested on, had the working tree shown them as
//! they are committed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{Dfs, Reversed};

use crate::syntax::FileKind;
use crate::workspace::git::Git;
use crate::workspace::{Failure, paths};

pub(super) struct Ties<'a> {
    root: &'a Path,
    /// The edited modules, and all that call them or that they call, at any depth.
    tied: HashSet<PathBuf>,
    modules: HashSet<PathBuf>,
}

impl<'a> Ties<'a> {
    /// `files` are all that git tracks. Any relative path in a string is taken for a `source`.
    pub fn in_head<'n>(
        git: Git<'a>,
        edited: &BTreeSet<&Path>,
        files: impl Iterator<Item = &'n str>,
    ) -> Result<Self, Failure> {
        let search =
            ["grep", "-z", "-o", "-I", "--no-color", "--no-line-number", "--no-column", "-E", r#""\.\.?/[^"]*"#];
        let places = ["HEAD", "--", "*.tf", "*.tofu", "*.tf.json", "*.tofu.json", "*.hcl"];
        let found = git.output(&[&search[..], &places].concat(), "")?;
        // With 1, git says that nothing matches.
        if !matches!(found.status.code(), Some(0 | 1)) {
            return Err(Failure::new(git.root, "`git grep` failed").help(String::from_utf8_lossy(&found.stderr).trim()));
        }
        let call = |line: &str| {
            let (name, source) = line.strip_prefix("HEAD:")?.split_once("\0\"")?;
            let caller = git.root.join(name).parent()?.to_owned();
            Some((paths::real(&caller.join(source)), caller))
        };
        let calls: Vec<_> = String::from_utf8_lossy(&found.stdout).lines().filter_map(call).collect();
        let graph = DiGraphMap::<&Path, ()>::from_edges(calls.iter().map(|(callee, caller)| (&**caller, &**callee)));
        let (mut down, mut up) = (Dfs::empty(&graph), Dfs::empty(&graph));
        down.stack.extend(edited);
        up.stack.extend(edited);
        let reached = std::iter::from_fn(|| down.next(&graph).or_else(|| up.next(Reversed(&graph))));
        let configuration =
            files.map(|name| git.root.join(name)).filter(|path| paths::kind(path) == FileKind::Configuration);
        Ok(Ties {
            root: git.root,
            tied: reached.map(Path::to_owned).collect(),
            modules: configuration.filter_map(|path| Some(path.parent()?.to_owned())).collect(),
        })
    }

    /// A file of values that lies in no module may serve any.
    pub fn bind(&self, name: &str) -> bool {
        let path = self.root.join(name);
        let home = path.ancestors().find(|folder| self.modules.contains(*folder));
        path.parent().is_some_and(|folder| self.tied.contains(folder))
            || (paths::kind(&path) != FileKind::Configuration && home.is_none_or(|home| self.tied.contains(home)))
    }
}
