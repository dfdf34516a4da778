//! Finds the blocks that came with a template, whose copies in other modules should stay alike.

use foldhash::HashMap;

use crate::edit::Context;
use crate::model::Declaration;
use crate::syntax::FileName;
use crate::workspace::Survey;

pub(super) struct Copies<'a> {
    survey: Option<&'a Survey>,
    /// Whether most blocks of the file are copies.
    files: HashMap<&'a FileName, bool>,
}

impl<'a> Copies<'a> {
    pub fn new(Context { model, .. }: &Context<'a>) -> Self {
        Copies { survey: model.workspace.surveys(model.folder()).next(), files: HashMap::default() }
    }

    /// Whether most of the group is copied, or most of its file: copies drift a little.
    pub fn include(&mut self, group: &[Declaration<'a>]) -> bool {
        let (Some(survey), file) = (self.survey, group[0].file) else { return false };
        let are_most = |spans: Vec<crate::text::Span>| {
            let copied = spans.iter().filter(|&&span| survey.is_from_template(file.name.as_str(), &file.text()[span]));
            copied.count() * 2 > spans.len()
        };
        *self
            .files
            .entry(&file.name)
            .or_insert_with(|| are_most(file.body().blocks().map(|block| block.span).collect()))
            || are_most(group.iter().map(|block| block.block.span).collect())
    }
}
