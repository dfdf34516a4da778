//! The description and the arguments of `move`.

use super::{CODES, Destination, MoveBlocks, NAME};
use crate::edit::arguments::{Members, MovedFile, configuration_file, members};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::syntax::is_identifier;

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Move Terraform blocks",
            phrase: "move blocks",
            reason: "The blocks now stand with the code that they belong to.",
            effect: None,
        })
}

/// Move blocks to another file, or into a local module that is already called
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod move --members 'aws_vpc.main,aws_subnet.*' --to network.tf\n  tf-mod move envs/prod --members aws_flow_log.vpc --to module.net"
)]
struct Arguments {
    /// The addresses or globs of the blocks to move, such as aws_vpc.main, local.tags or 'var.*'
    #[arg(long, value_name = "A,B", value_parser = members, required = true)]
    members: Vec<Members>,
    /// A file of the same module, such as network.tf, or a call, such as module.net
    #[arg(long, value_name = "TARGET", value_parser = destination)]
    to: Destination,
    #[command(flatten)]
    moved_file: MovedFile,
}

fn destination(written: &str) -> Result<Destination, &'static str> {
    let call = written.strip_prefix("module.").filter(|name| is_identifier(name));
    let file = configuration_file(written.trim_start_matches("./")).ok().map(Destination::File);
    file.or(call.map(|name| Destination::Call(name.to_owned())))
        .ok_or("give a `.tf` or `.tofu` name with no folder, such as network.tf, or a call, such as module.net")
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        Ok(Box::new(MoveBlocks { members: Members::all(self.members)?, to: self.to, moved_file: self.moved_file.name }))
    }
}
