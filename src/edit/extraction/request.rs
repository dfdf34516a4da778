//! The argument of `--at`.

use std::str::FromStr;

use crate::edit::{Context, Pattern};
use crate::model::{Address, Declaration, Index, Kind};

/// `ADDRESS.ARGUMENT`, with any nested blocks before the argument and any keys after it.
#[derive(Clone)]
pub(crate) struct At {
    pub address: Pattern,
    path: Vec<String>,
}

impl FromStr for At {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "give a block's address and an argument, such as aws_instance.web.instance_type";
        let names: Vec<_> = written.split('.').collect();
        let length = match names[..] {
            ["output" | "provider", _, ..] => 2,
            _ => Address::from_names(&names).ok_or(FORM)?.1,
        };
        let address = names[..length].join(".").parse().ok().filter(Pattern::is_exact).ok_or(FORM)?;
        // A local is its own argument.
        let path = &names[length - usize::from(names[0] == "local")..];
        if path.is_empty() || names.contains(&"") {
            return Err(FORM);
        }
        Ok(At { address, path: path.iter().map(|name| (*name).to_owned()).collect() })
    }
}

impl At {
    pub fn is_in(&self, index: &Index) -> bool {
        self.find(index, &|_| true).is_some()
    }

    /// The block, and the way into it.
    pub(super) fn declaration<'a>(&self, context: &Context<'a>) -> Option<(Declaration<'a>, Vec<&str>)> {
        self.find(context.index, &|declared| context.environment.is_chosen(&declared.file.name))
    }

    fn find<'a>(
        &self,
        index: &Index<'a>,
        is_chosen: &dyn Fn(&Declaration) -> bool,
    ) -> Option<(Declaration<'a>, Vec<&str>)> {
        let all = || index.declarations.iter().filter(|declared| is_chosen(declared));
        let is_alias = |provider: &&Declaration| {
            let Address { kind, name, .. } = provider.address;
            kind == Kind::Provider
                && name == self.path[0]
                && self.address.matches(Address { name: "", ..provider.address })
        };
        let (declared, skipped) = match all().find(is_alias).filter(|_| self.path.len() > 1) {
            Some(provider) => (provider, 1),
            None => (all().find(|declared| self.address.matches(declared.address))?, 0),
        };
        Some((*declared, self.path[skipped..].iter().map(String::as_str).collect()))
    }
}
