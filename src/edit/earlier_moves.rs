//! The `moved` blocks that a module has already, and where it keeps them.

use foldhash::HashMap;

use crate::model::Statement;
use crate::syntax::{Block, File, FileName, Module};

/// The module's `moved` and `removed` blocks, by the addresses at their ends.
pub(super) struct Ends {
    pub from: HashMap<String, usize>,
    pub to: HashMap<String, usize>,
}

impl Ends {
    pub fn new(statements: &[Statement]) -> Self {
        let statements = || statements.iter().enumerate().filter(|(_, it)| it.block.kind != "import");
        let from = statements().filter_map(|(at, it)| Some((it.from.as_ref()?.to_string(), at))).collect();
        Ends { from, to: statements().filter_map(|(at, it)| Some((it.to.as_ref()?.to_string(), at))).collect() }
    }
}

/// The files in which the module keeps its `moved` blocks.
pub(super) fn usual_files(module: &Module) -> Vec<&FileName> {
    let holds_only_moves = |file: &File| {
        let is_history = |block: &Block| ["moved", "removed", "import"].contains(&block.kind);
        file.body().blocks().all(is_history)
            && file.body().blocks_of("moved").next().is_some()
            && !is_to_be_deleted(file)
    };
    let is_usual = |file: &&File| (file.name.stem() == "moved" || holds_only_moves(file)) && !file.name.is_override();
    module.files().filter(is_usual).map(|file| &file.name).collect()
}

/// Whether its opening comment says so, as `# Delete this file once it is applied` does.
fn is_to_be_deleted(file: &File) -> bool {
    file.gap_before(0).comments().any(|comment| {
        let words = comment.words().to_ascii_lowercase();
        ["delete", "remove", "temporary"].iter().any(|word| words.contains(word)) && words.contains("file")
    })
}
