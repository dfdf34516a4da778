//! The description and the arguments of `rekey`.

use foldhash::HashSet;

use super::mapping::Wish;
use super::{CODES, NAME, Rekey};
use crate::edit::arguments::identifier;
use crate::edit::{self, BlockRequest, Built, Description, Group, Invocation, Purpose};
use crate::syntax::{Expr, ExprKind, File, normalized, quote};

inventory::submit! {
    Description::new::<Arguments>(NAME, Group::Repetition, include_str!("README.md"))
        .findings(CODES, include_str!("findings.md"))
        .one_path()
        .purpose(Purpose {
            subject: "Change instance keys",
            phrase: "change keys",
            reason: "The instances have new keys, and every value stays.",
            effect: None,
        })
}

/// Change the instance keys of a `for_each` block, with `moved` blocks
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tf-mod rekey aws_subnet.app --keys a=public,b=private\n  tf-mod rekey aws_iam_user.team --key name"
)]
struct Arguments {
    #[command(flatten)]
    request: BlockRequest,
    /// The keys to change; put a key in double quotes if it has a comma or an equals sign
    #[arg(long, value_name = "OLD=NEW,...", value_parser = pairs, required_unless_present = "key", conflicts_with = "key")]
    keys: Vec<Pairs>,
    /// Take each new key from this attribute of `each.value`
    #[arg(long, value_name = "ATTR", value_parser = identifier)]
    key: Option<String>,
}

impl edit::Arguments for Arguments {
    fn build(self, _: &Invocation) -> Built {
        let pairs: Vec<_> = self.keys.into_iter().flat_map(|Pairs(pairs)| pairs).collect();
        let (mut olds, mut news) = (HashSet::default(), HashSet::default());
        if let Some((old, new)) = pairs.iter().find(|(old, new)| !olds.insert(old) || !news.insert(new)) {
            return Err(format!("--keys: {}={} repeats an old key or a new one", quote(old), quote(new)));
        }
        Ok(Box::new(Rekey { request: self.request, wish: self.key.map_or(Wish::Pairs(pairs), Wish::Attribute) }))
    }
}

#[derive(Clone)]
struct Pairs(Vec<(String, String)>);

fn pairs(written: &str) -> Result<Pairs, &'static str> {
    let plain = |pair: &str| {
        let (old, new) = pair.split_once('=').map(|(old, new)| (old.trim(), new.trim()))?;
        (!old.is_empty() && !new.is_empty() && !new.contains('='))
            .then(|| (normalized(old.to_owned()), normalized(new.to_owned())))
    };
    let quoted = || {
        let file = File::of_expression(&format!("{{ {written} }}"))?;
        let ExprKind::Object(entries) = file.expression()?.kind else { return None };
        let word = |expr: &Expr| {
            let is_bare = matches!(expr.kind, ExprKind::Variable | ExprKind::Literal);
            expr.as_key(file.text()).or_else(|| is_bare.then(|| file.text()[expr.span].to_owned())).map(normalized)
        };
        entries.iter().map(|(old, new)| word(old).zip(word(new))).collect()
    };
    let pairs = if written.contains('"') { quoted() } else { written.split(',').map(plain).collect() };
    pairs.map(Pairs).ok_or("write OLD=NEW for each key, with commas between them")
}
