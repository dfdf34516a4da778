//! The description and the arguments of `prune-moved`.

use std::time::{Duration, SystemTime};

use super::{CODES, Evidence, NAME, PruneMoved};
use crate::edit::{self, Built, Description, Group, Invocation, Purpose};
use crate::model::State;

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Structure, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .purpose(Purpose {
            subject: "Remove applied moved, import and removed blocks",
            phrase: "prune applied blocks",
            reason: "They have been applied, and do nothing any more.",
            effect: None,
        })
}

/// Delete the moved, import and removed blocks that have been applied
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("evidence").args(["state", "older_than"]).required(true),
    after_help = "Examples:\n  tf-mod prune-moved --state prod.json --state staging.json\n  tf-mod prune-moved --older-than 90d --unsafe"
)]
struct Arguments {
    /// The output of `terraform state pull` or `terraform show -json`; give one for each environment
    #[arg(long, value_name = "FILE", value_parser = State::read)]
    state: Vec<State>,
    /// Delete the blocks that git shows to be older than this, such as 90d, 12w, 6mo or 1y; needs --unsafe
    #[arg(long, value_name = "AGE", value_parser = age)]
    older_than: Option<Duration>,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let by_age = self.older_than.map(|age| Evidence::CommittedBefore(now.saturating_sub(age).as_secs()));
        Ok(Box::new(PruneMoved { evidence: by_age.unwrap_or(Evidence::States(self.state)) }))
    }
}

fn age(written: &str) -> Result<Duration, &'static str> {
    const FORM: &str = "give a number of days, weeks, months or years, such as 90d, 12w, 6mo or 1y";
    let (number, unit) = written.split_at(written.find(|c: char| !c.is_ascii_digit()).ok_or(FORM)?);
    let days: u64 = match unit {
        "d" => 1,
        "w" => 7,
        "mo" => 30,
        "y" => 365,
        _ => return Err(FORM),
    };
    Ok(Duration::from_secs(u64::from(number.parse::<u32>().map_err(|_| FORM)?) * days * 24 * 60 * 60))
}
