//! The scripts, workflows and docs that set a root module's variables on a command line or in the
//! environment.

use super::{Model, Site};
use crate::text::Excerpt;
use crate::workspace::Channel;

impl Model<'_> {
    /// The places that may set this variable of the home module. Each excerpt stops before the
    /// value, which may be a secret.
    pub fn script_settings(&self, variable: &str) -> impl Iterator<Item = (Channel, Site)> {
        let (workspace, folder) = (self.workspace, self.folder());
        workspace.surveys(folder).flat_map(move |survey| {
            let all = survey.script_settings(&|path| workspace.read(path).ok()).get(variable).into_iter().flatten();
            // A script in another module's folder is that module's own, unless ours lies below it.
            let ours = all.filter(|setting| survey.home(&setting.path).is_none_or(|home| folder.starts_with(home)));
            ours.filter_map(|setting| {
                let text = workspace.read(&setting.path).ok()?;
                let excerpt = Excerpt::new(text.get(..setting.name.end)?, setting.name);
                Some((setting.channel, Site { path: setting.path.clone(), excerpt }))
            })
            .collect::<Vec<_>>()
        })
    }
}
