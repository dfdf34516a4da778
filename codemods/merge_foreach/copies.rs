//! Finds the blocks that came with a template, whose copies in other modules should stay alike.

use foldhash::HashMap;

use crate::model::Declaration;
use crate::syntax::{Block, File, FileName, Module};
use crate::workspace::{Survey, Workspace};

pub(super) struct Copies<'a> {
    survey: Option<&'a Survey>,
    /// Whether most blocks of the file are copies.
    files: HashMap<&'a FileName, bool>,
}

impl<'a> Copies<'a> {
    pub fn new(workspace: &'a Workspace, module: &'a Module) -> Self {
        Copies { survey: workspace.surveys(&module.folder).next(), files: HashMap::default() }
    }

    /// Whether most of the file is copied: copies drift a little.
    pub fn fill(&mut self, file: &'a File) -> bool {
        *self.files.entry(&file.name).or_insert_with(|| are_most(self.survey, file, file.body().blocks()))
    }

    /// Whether most of the group is copied, or most of its file.
    pub fn include(&mut self, group: &[Declaration<'a>]) -> bool {
        self.fill(group[0].file) || are_most(self.survey, group[0].file, group.iter().map(|block| block.block))
    }
}

fn are_most<'a>(survey: Option<&Survey>, file: &File, blocks: impl Iterator<Item = &'a Block<'a>>) -> bool {
    let is_copy = |block: &Block| {
        survey.is_some_and(|survey| survey.is_from_template(file.name.as_str(), &file.text()[block.span]))
    };
    blocks.map(|block| if is_copy(block) { 1 } else { -1 }).sum::<isize>() > 0
}
