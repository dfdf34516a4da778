//! The words in the names of blocks and attributes, and which of them say something.

use heck::ToSnakeCase;

use super::port::Port;
use crate::model::Address;

/// Names that tell one block from no other.
const GENERIC: [&str; 10] =
    ["this", "main", "default", "current", "example", "self", "selected", "available", "test", "my"];
/// Types that say nothing of what a block is for.
pub(super) const NOUNLESS: [&str; 9] = [
    "archive_file",
    "null_resource",
    "random_id",
    "random_integer",
    "random_pet",
    "random_string",
    "template_file",
    "terraform_data",
    "terraform_remote_state",
];
/// Steps that only lead to a value, or say how it is encoded.
const PLUMBING: &str = "b64_std b64_url dec hex input keepers output outputs rendered result triggers triggers_replace";
/// Words as prose spells them.
const SPELLED: &str = "ACL ACM AI AKS ALB AMI API ARN AWS Azure CA CDN CIDR CloudFront CloudWatch DB DNS DynamoDB EBS EC2 ECR \
    ECS EFS EIP EKS Fastly FQDN GitHub HTTP HTTPS IAM ID IP IPv4 IPv6 JSON KMS Kubernetes Lambda LB Linux NAT OAuth OIDC PEM RDS \
    Route53 S3 SNS SQL SQS SSH SSL SSM TLS URI URL VM VPC VPN WAF Windows";

/// The telling words of a block's name, and those of its type.
pub(super) fn subject(source: Address) -> (Vec<String>, Vec<String>) {
    let mut noun: Vec<_> = words(source.type_name).into_iter().skip(1).collect();
    noun.pop_if(|last| last == "document" && source.type_name.ends_with("policy_document"));
    let initials = |noun: &[String]| noun.iter().filter_map(|word| word.chars().next()).collect::<String>();
    let is_telling = |word: &String| !GENERIC.contains(&word.as_str()) && (noun.len() < 2 || *word != initials(&noun));
    let own: Vec<_> = words(source.name).into_iter().filter(is_telling).collect();
    if NOUNLESS.contains(&source.type_name) && !own.is_empty() {
        noun.clear();
    }
    (own, noun)
}

/// Without the steps that only lead to the value.
pub(super) fn steps(port: &Port) -> Vec<String> {
    let prefix = if port.source.is_some_and(|source| source.type_name == "archive_file") { "output_" } else { "" };
    // A whole collection is named for what it is.
    let whole = port.steps.last().filter(|last| matches!(last.as_str(), "keepers" | "outputs" | "triggers"));
    let telling = port.steps.iter().filter(|step| !is_plumbing(step)).chain(whole);
    telling.flat_map(|step| words(step.strip_prefix(prefix).unwrap_or(step))).collect()
}

pub(super) fn is_plumbing(step: &str) -> bool {
    PLUMBING.split(' ').any(|word| word == step)
}

pub(super) fn words(name: &str) -> Vec<String> {
    let ascii = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_snake_case();
    ascii.split('_').filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

pub(super) fn plural(name: String) -> String {
    match name.strip_suffix('y') {
        _ if name.ends_with("ss") => name + "es",
        _ if name.ends_with(['s', 'x']) || name.ends_with("ed") || name.ends_with("data") => name,
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ => name + "s",
    }
}

pub(super) fn phrase(words: &[String]) -> String {
    let listed = |word: &str| SPELLED.split(' ').find(|spelled| spelled.eq_ignore_ascii_case(word));
    let spelled = |word: &String| {
        let several = || Some(format!("{}s", listed(word.strip_suffix('s')?)?));
        listed(word).map(str::to_owned).or_else(several).unwrap_or_else(|| word.clone())
    };
    words.iter().map(spelled).collect::<Vec<_>>().join(" ")
}
