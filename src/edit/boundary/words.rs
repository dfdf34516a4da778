//! The words in the names of blocks and attributes, and which of them say something.

use heck::ToSnakeCase;

use super::port::Port;
use crate::model::Address;

/// Names that tell one block from no other.
const GENERIC: [&str; 11] =
    ["random", "this", "main", "default", "current", "example", "self", "selected", "available", "test", "my"];
/// Types that say nothing of what a block is for.
pub(super) const NOUNLESS: [&str; 10] = [
    "archive_file",
    "null_resource",
    "random_id",
    "random_integer",
    "random_pet",
    "random_string",
    "secret_resource",
    "template_file",
    "terraform_data",
    "terraform_remote_state",
];
/// Steps that only lead to a value, or say how it is encoded.
const PLUMBING: &str =
    "b64_std b64_url dec hex input keepers metadata output outputs rendered result triggers triggers_replace";
/// Words as prose spells them.
const SPELLED: &str = "\
    ACL ACM AI AKS ALB AMI API ARN ASN AWS Azure BigQuery CA CDN CI CIDR CloudFront CloudTrail CloudWatch \
    CodeBuild DB DNS DynamoDB EBS EC2 ECR ECS EFS EIP EKS ElastiCache Elasticsearch Fargate Fastly FQDN GitHub \
    Helm HTTP HTTPS IAM ID IP IPAM IPv4 IPv6 JSON KMS Kubernetes Lambda Linux MFA MQ MSK NAT NLB OAuth OIDC OpenID \
    OpenSSH PEM QUIC RDS REST Route53 S3 SCC SNS SQL SQS SSH SSL SSM SSO TLS TTL URI URL VCL VM VPC VPN WAF \
    Windows";
/// Short forms and run-together words, with what prose says for them.
const WRITTEN_OUT: [(&str, &str); 16] = [
    ("apigatewayv2", "API Gateway"),
    ("cicd", "CI/CD"),
    ("cosmosdb", "Cosmos DB"),
    ("ctx", "context"),
    ("dir", "directory"),
    ("env", "environment"),
    ("hc", "health check"),
    ("lb", "load balancer"),
    ("networkfirewall", "AWS network"),
    ("pubsub", "Pub/Sub"),
    ("secretsmanager", "Secrets Manager"),
    ("sg", "security group"),
    ("ssoadmin", "SSO"),
    ("tg", "target group"),
    ("vnet", "virtual network"),
    ("wafv2", "WAF"),
];
/// In a block's name these only repeat a type that ends in the second word.
const ABBREVIATED: [(&str, &str); 13] = [
    ("alb", "lb"),
    ("cert", "certificate"),
    ("ec2", "instance"),
    ("eigw", "gateway"),
    ("igw", "gateway"),
    ("network", "vpc"),
    ("nic", "interface"),
    ("nlb", "lb"),
    ("pip", "ip"),
    ("snet", "subnet"),
    ("tg", "group"),
    ("vm", "machine"),
    ("vnet", "network"),
];

/// The telling words of a block's name, and those of its type.
pub(super) fn subject(source: Address) -> (Vec<String>, Vec<String>) {
    let mut noun: Vec<_> = words(source.type_name).into_iter().skip(1).collect();
    noun.pop_if(|last| last == "document" && source.type_name.ends_with("policy_document"));
    noun.pop_if(|last| matches!(last.as_str(), "v1" | "v2"));
    if matches!(&noun[..], [service, thing] if service.strip_suffix('s') == Some(thing)) {
        noun.remove(0);
    }
    let initials = |noun: &[String]| noun.iter().filter_map(|word| word.chars().next()).collect::<String>();
    let repeats_type = |word: &String| {
        (noun.len() > 1 && *word == initials(&noun))
            || noun.last().is_some_and(|last| ABBREVIATED.contains(&(word, last)))
    };
    // `current_totals` is not `totals`.
    let says_more = words(source.name)
        .iter()
        .any(|word| !GENERIC.contains(&word.as_str()) && !noun.contains(word) && !repeats_type(word));
    let qualifies = |word: &str| says_more && matches!(word, "current" | "default" | "self" | "test");
    let is_telling = |word: &String| (!GENERIC.contains(&word.as_str()) || qualifies(word)) && !repeats_type(word);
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
    let is_random = port.source.is_some_and(|source| source.type_name.starts_with("random_"));
    let telling = port.steps.iter().filter(|step| !(is_plumbing(step) || (is_random && *step == "id"))).chain(whole);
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
        _ if name.ends_with("ss") || name.ends_with("status") || name.ends_with("alias") || name.ends_with("fix") => {
            name + "es"
        }
        _ if name.ends_with(['s', 'x']) || name.ends_with("ed") || name.ends_with("data") => name,
        Some(stem) if !stem.ends_with(['a', 'e', 'o']) => format!("{stem}ies"),
        _ => name + "s",
    }
}

/// `workers` before a noun is `worker`.
pub(super) fn attributive(word: &str) -> String {
    word.strip_suffix("ers").map_or(word.to_owned(), |stem| format!("{stem}er"))
}

pub(super) fn phrase(words: &[String]) -> String {
    let listed = |word: &str| SPELLED.split(' ').find(|spelled| spelled.eq_ignore_ascii_case(word));
    let spelled = |word: &String| {
        let several = || Some(format!("{}s", listed(word.strip_suffix('s')?)?));
        let long = WRITTEN_OUT.iter().find(|(short, _)| short == word).map(|(_, long)| *long);
        listed(word).or(long).map(str::to_owned).or_else(several).unwrap_or_else(|| word.clone())
    };
    words.iter().map(spelled).collect::<Vec<_>>().join(" ")
}
