//! Gives every name the spelling that the Terraform style guide asks for.

use std::path::PathBuf;

use foldhash::HashMap;
use heck::ToSnakeCase;

use super::{NAME, Renamer};
use crate::edit::{Code, Codemod, Context, Finding, Pattern, Plan};
use crate::model::{Address, Declaration, Kind};
use crate::syntax::{FileName, Module};
use crate::workspace::{Channel, REMOTE_STATE};

pub(super) struct SnakeCase {
    pub moved_file: Option<FileName>,
}

impl Codemod for SnakeCase {
    fn name(&self) -> &'static str {
        NAME
    }

    fn named(&self) -> Vec<&Pattern> {
        Vec::new()
    }

    fn may_apply(&self, module: &Module) -> bool {
        module.blocks().any(|(_, block)| {
            let nested = block.body.blocks_of("data").chain([block]).filter_map(|named| named.labels.last());
            let locals = block.body.attributes().filter(|_| block.kind == "locals").map(|local| &local.name);
            nested.map(|label| &label.text).chain(locals).any(|name| snake_case(name).is_some())
        })
    }

    fn plan(&self, context: &Context) -> Plan {
        let is_candidate = |block: &&Declaration| {
            block.address.kind != Kind::Provider && context.index.is_first(block) && context.is_candidate(block)
        };
        let candidates = context.index.declarations.iter().filter(is_candidate);
        let all: Vec<_> = candidates.filter_map(|block| Some((block, snake_case(block.address.name)?))).collect();
        let mut rivals = HashMap::<_, Vec<_>>::default();
        for (block, name) in &all {
            rivals.entry(Address { name, ..block.address }).or_default().push(block.address);
        }
        let (renamer, mut plan) = (Renamer::new(context, self.moved_file.as_ref()), Plan::default());
        for (block, name) in &all {
            let new = Address { name, ..block.address };
            let result = match rivals[&new].iter().find(|rival| **rival != block.address) {
                Some(rival) => {
                    let message = format!("{} and {rival} would both become {new}", block.address);
                    Err(Finding::at(Code::NAME_TAKEN, block.file, block.span, message)
                        .help("give one of them another name with `tf-mod rename OLD NEW`"))
                }
                None => renamer.rename(block, name, false),
            };
            match (result, doubt(&renamer, block.address)) {
                (Err(declined), _) => plan.findings.push(declined),
                (Ok(rewrite), Some(reason)) => plan.add_unsafe(context, rewrite, &reason),
                (Ok(rewrite), None) => plan.rewrites.push(rewrite),
            }
        }
        plan.checked(context)
    }

    fn looks_for(&self) -> &'static str {
        "name with a capital or a `-`"
    }
}

/// `None` for a name that is in snake case already.
fn snake_case(name: &str) -> Option<String> {
    const WORDS: [(&str, &str); 4] = [("IPv", "Ipv"), ("OAuth", "Oauth"), ("IDs", "Ids"), ("ARNs", "Arns")];
    if !name.contains(|letter: char| letter == '-' || letter.is_uppercase()) {
        return None;
    }
    let words = WORDS.iter().fold(name.to_owned(), |name, (written, word)| name.replace(written, word));
    let lead = &name[..name.len() - name.trim_start_matches('_').len()];
    Some(format!("{lead}{}", words.to_snake_case())).filter(|new| new != name)
}

/// Why a variable or an output may have users that would keep the old name.
fn doubt(renamer: &Renamer, address: Address) -> Option<String> {
    let (interface, model, name) = (&renamer.interface, renamer.context.model, address.name);
    let user = match address.kind {
        Kind::Variable => interface
            .in_shell(name)
            .map(|_| "this shell".to_owned())
            .or_else(|| interface.in_script(name, &Channel::ALL)),
        Kind::Output => {
            let mut readers = model.workspace.surveys(model.folder()).flat_map(|survey| &survey.state_readers);
            let read = format!("{REMOTE_STATE}{name}");
            let reads = |path: &&PathBuf| model.workspace.read(path).is_ok_and(|text| text.contains(&read));
            readers.find(reads).filter(|_| renamer.context.is_root()).map(|path| model.name_of(path).to_string())
        }
        _ => return None,
    };
    let reason = user.map(|user| format!("{user} seems to use it")).or_else(|| interface.gap().map(str::to_owned))?;
    Some(format!("the rename may not reach every user of {address}: {reason}"))
}

#[test]
fn words_are_told_apart_by_case_and_by_hyphens() {
    let cases = [
        ("web-server", "web_server"),
        ("DBPrimary", "db_primary"),
        ("S3Bucket", "s3_bucket"),
        ("ec2Role-1", "ec2_role_1"),
        ("publicIPv6", "public_ipv6"),
        ("subnetIDs", "subnet_ids"),
        ("_1-a", "_1_a"),
    ];
    for (old, new) in cases {
        assert_eq!(snake_case(old).as_deref(), Some(new));
    }
    assert_eq!(snake_case("kept__as_is_"), None);
}
