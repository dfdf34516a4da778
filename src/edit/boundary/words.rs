//! The words in the names of blocks and attributes, and which of them say something.

use heck::ToSnakeCase;

use super::port::Port;
use crate::model::{Address, Kind};

/// Names that tell one block from no other.
const GENERIC: [&str; 13] = [
    "all",
    "terraform",
    "random",
    "this",
    "main",
    "default",
    "current",
    "example",
    "self",
    "selected",
    "available",
    "test",
    "my",
];
/// Types that say nothing of what a block is for.
pub(super) const NOUNLESS: [&str; 13] = [
    "archive_file",
    "azapi_resource",
    "external",
    "http",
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
const PLUMBING: &str = "b64_std b64_url dec hex input keepers metadata output outputs properties rendered result triggers triggers_replace";
/// A name that ends in one of these, or in its plural, reads as a phrase.
pub(super) const NOUNS: &str = "\
    account action address agent alias allowlist ami application arn attachment binding block bucket capacity certificate \
    cidr class cluster code config configuration connector core count cpu data database dataset description destination detail \
    device directory disk domain duration email endpoint engine environment file format function group hash header host \
    hostname id identifier identity image instance interface interval ip key label layout level limit link list location map \
    member memory mode module name namespace network number option origin override parameter password path period \
    permission policy port prefix principal priority profile project provider proxy queue range record region repo \
    repository resource role route rule schedule schema scope secret service set setting shorthand size sku snapshot source \
    storage string subnet suffix table tag target team template threshold tier timeout token topic type unit uri url user \
    username value var variable version volume vpc window zone";
pub(super) const VERBS: &str = "allow attach build create deploy enable force grant manage skip use";
/// Words as prose spells them.
const SPELLED: &str = "\
    Airflow Athena Aurora Azure BigQuery CIDR Citrix CloudFront CloudTrail CloudWatch CodeBuild Cognito CORS Datadog Dataplex \
    DataSync DynamoDB ElastiCache Elasticsearch EventBridge Fargate Fastly Firehose FQDN FSx GitHub GitLab Glue Google \
    Grafana GuardDuty Helm HTTP HTTPS IOPS IPAM IPv4 IPv6 JDBC JSON Kinesis Kubernetes Lambda LDAP Linux Macie MySQL NAT \
    NIC OAuth OIDC OpenID OpenSearch OpenSSH Oracle PagerDuty PEM PostgreSQL QUIC QuickSight RabbitMQ RAM Redis Redshift \
    REST Route53 SAML SES SFTP Slack SMTP Terraform WAF Windows";
/// Prose takes any other word of two or three letters for an acronym, unless it is shaped like `log`.
const SHORT_WORDS: &str = "\
    add age all an and any app as at be by do dry end fee if in is no of off old on one ops or org out own pre six the to \
    two up use via";
/// The short forms that have a plural.
const COUNTABLE: &str = "acl ami api arn az cidr eip fqdn id ip lb sa sg uri url vm vpc";
/// Short forms and run-together words, with what prose says for them.
const WRITTEN_OUT: [(&str, &str); 23] = [
    ("apigatewayv2", "API Gateway"),
    ("appautoscaling", "auto scaling"),
    ("cicd", "CI/CD"),
    ("cloudfunctions", "Cloud"),
    ("cloudfunctions2", "Cloud"),
    ("cosmosdb", "Cosmos DB"),
    ("ctx", "context"),
    ("dir", "directory"),
    ("env", "environment"),
    ("fs", "file system"),
    ("hc", "health check"),
    ("lakeformation", "Lake Formation"),
    ("lb", "load balancer"),
    ("macie2", "Macie"),
    ("networkfirewall", "AWS network"),
    ("pubsub", "Pub/Sub"),
    ("sa", "service account"),
    ("secretsmanager", "Secrets Manager"),
    ("sg", "security group"),
    ("ssoadmin", "SSO"),
    ("tg", "target group"),
    ("vnet", "virtual network"),
    ("wafv2", "WAF"),
];
/// In a block's name these only repeat a type that ends in the second word.
const ABBREVIATED: [(&str, &str); 15] = [
    ("alb", "lb"),
    ("cert", "certificate"),
    ("ec2", "instance"),
    ("eigw", "gateway"),
    ("fw", "firewall"),
    ("igw", "gateway"),
    ("network", "vpc"),
    ("nic", "interface"),
    ("nlb", "lb"),
    ("pip", "ip"),
    ("r53", "record"),
    ("snet", "subnet"),
    ("tg", "group"),
    ("vm", "machine"),
    ("vnet", "network"),
];

/// The telling words of a block's name, and those of its type.
pub(super) fn subject(source: Address) -> (Vec<String>, Vec<String>) {
    let mut noun: Vec<_> = words(source.type_name).into_iter().skip(1).collect();
    noun.pop_if(|last| last == "document" && source.type_name.ends_with("policy_document"));
    noun.pop_if(|_| source.type_name.ends_with("secret_version") && source.kind == Kind::Data);
    noun.retain(|word| !matches!(word.as_str(), "v1" | "v2"));
    if matches!(&noun[..], [service, thing, ..] if service.strip_suffix('s') == Some(thing)) {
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
    // `identity[0].principal_id` says no more than `principal_id`.
    let is_provided = port.source.is_some_and(|source| matches!(source.kind, Kind::Resource | Kind::Data));
    let says_all = is_provided && port.key().is_none() && port.steps.last().is_some_and(|last| last.contains('_'));
    let telling = port.steps[if says_all { port.steps.len() - 1 } else { 0 }..]
        .iter()
        .filter(|step| !(is_plumbing(step) || (is_random && *step == "id")))
        .chain(whole);
    telling.flat_map(|step| words(step.strip_prefix(prefix).unwrap_or(step))).collect()
}

pub(super) fn is_plumbing(step: &str) -> bool {
    is_among(PLUMBING, step)
}

/// `list` has a space between its words.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub(super) fn ends_in_noun(name: &[String]) -> bool {
    name.last().is_some_and(|last| is_among(NOUNS, last) || is_among(NOUNS, &singular(last)))
}

/// Of a word that comes twice, the later stays.
pub(super) fn distinct(words: Vec<String>) -> Vec<String> {
    let is_spelled_later = |at: usize| words[at] == "sg" && words[at..].iter().any(|later| later == "security");
    let lasts = words.iter().enumerate().filter(|&(at, word)| !words[at + 1..].contains(word) && !is_spelled_later(at));
    lasts.map(|(_, word)| word.clone()).collect()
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

pub(super) fn singular(name: &str) -> String {
    match (name.strip_suffix("ies"), name.strip_suffix("sses")) {
        (Some(stem), _) => format!("{stem}y"),
        (_, Some(stem)) => format!("{stem}ss"),
        _ if name.ends_with("shes") || name.ends_with("xes") => name[..name.len() - 2].to_owned(),
        _ if ["ss", "us", "dns"].iter().any(|end| name.ends_with(end)) => name.to_owned(),
        _ => name.strip_suffix('s').unwrap_or(name).to_owned(),
    }
}

/// `s3 logs bucket` is the logs S3 bucket, and `sg web` the web security group.
pub(super) fn with_kind_last(mut words: Vec<String>) -> Vec<String> {
    const KINDS: [(&str, &str); 5] =
        [("iam", "role"), ("kms", "key"), ("s3", "bucket"), ("sns", "topic"), ("sqs", "queue")];
    match &words[..] {
        [first, ..] if first == "sg" || first == "policy" => words.rotate_left(1),
        [service, between @ .., kind] if KINDS.contains(&(service, kind)) => {
            let kind_at = between.len() + 1;
            words[..kind_at].rotate_left(1);
        }
        _ => {}
    }
    words
}

/// `workers` before a noun is `worker`.
pub(super) fn attributive(word: &str) -> String {
    word.strip_suffix("ers").map_or(word.to_owned(), |stem| format!("{stem}er"))
}

pub(super) fn phrase(words: &[String]) -> String {
    let special = |word: &str| {
        let listed = SPELLED.split(' ').find(|spelled| spelled.eq_ignore_ascii_case(word));
        let long = WRITTEN_OUT.iter().find(|(short, _)| *short == word).map(|(_, long)| *long);
        let letters = word.trim_end_matches(char::is_numeric);
        let is_spoken = letters.chars().map(|letter| "aeiou".contains(letter)).eq([false, true, false]);
        let is_acronym = word.len() <= 3 && !is_spoken && !is_among(SHORT_WORDS, letters);
        listed.or(long).map(str::to_owned).or_else(|| is_acronym.then(|| word.to_uppercase()))
    };
    let spelled = |word: &String| {
        let several = word.strip_suffix('s').filter(|one| is_among(COUNTABLE, one)).and_then(special);
        several.map(|one| one + "s").or_else(|| special(word)).unwrap_or_else(|| word.clone())
    };
    // `subnet_a` has a letter, and `create_a_table` an article.
    let is_article = |at: usize| words[at] == "a" && at > 0 && at + 1 < words.len() && is_among(VERBS, &words[at - 1]);
    let all = words.iter().enumerate().map(|(at, word)| if is_article(at) { word.clone() } else { spelled(word) });
    all.collect::<Vec<_>>().join(" ")
}
