//! What a description calls a block.

use super::stems::without_service;
use super::words::{NOUNLESS, attributive, is_among, phrase, plural, subject, words};
use crate::model::{Address, Kind};

/// A block, as prose would refer to it.
pub(super) fn named(block: Address) -> String {
    let ((own, noun), name) = (subject(block), block.name);
    let initials: String = noun.iter().filter_map(|word| word.chars().next()).collect();
    let said = noun_phrase(block).to_lowercase();
    let is_said = |word: &String| {
        let stem = word.trim_end_matches('s');
        noun.contains(word)
            || (word == "database" && noun.iter().any(|kind| kind == "db"))
            || format!(" {said} ").contains(&format!(" {word} "))
            || format!(" {said} ").contains(&format!(" {} ", phrase(std::slice::from_ref(word)).to_lowercase()))
            || (stem.len() > 3 && noun.concat().contains(stem) && said.replace(' ', "").contains(stem))
            || (word.len() > 1 && initials.ends_with(word))
    };
    match &own.iter().filter(|word| !is_said(word)).cloned().collect::<Vec<_>>()[..] {
        _ if block.kind == Kind::Module => format!("the `{name}` module"),
        _ if block.type_name == "terraform_remote_state" => format!("the `{name}` remote state"),
        _ if noun.is_empty() || NOUNLESS.contains(&block.type_name) => format!("`{block}`"),
        [] => format!("the {}", noun_phrase(block)),
        [only] if is_among("for from in to via with", only) => format!("the `{name}` {}", noun_phrase(block)),
        [only] if only.len() > 1 => format!("the {} {}", phrase(&[attributive(only)]), noun_phrase(block)),
        // The `task_role` IAM role would say it twice.
        rest if rest.len() <= 4
            && rest.iter().all(|word| word.len() > 1)
            && words(name).last().is_some_and(is_said) =>
        {
            format!("the {} {}", phrase(rest), noun_phrase(block))
        }
        _ => format!("the `{name}` {}", noun_phrase(block)),
    }
}

pub(super) fn named_several(block: Address) -> String {
    match named(block) {
        one if block.kind == Kind::Module || one.ends_with('`') => format!("the instances of {one}"),
        one => plural(one),
    }
}

pub(super) fn noun_phrase(block: Address) -> String {
    match block.type_name {
        "aws_api_gateway_domain_name" => "API Gateway domain".to_owned(),
        "aws_instance" => "EC2 instance".to_owned(),
        "azurerm_client_config" => "Azure client".to_owned(),
        "fastly_service_vcl" => "Fastly service".to_owned(),
        "google_tags_location_tag_binding" | "google_tags_tag_binding" => "tag binding".to_owned(),
        "aws_lb_target_group" => "target group".to_owned(),
        "aws_vpc_security_group_egress_rule" => "egress rule".to_owned(),
        "aws_vpc_security_group_ingress_rule" => "ingress rule".to_owned(),
        "tls_private_key" => "key pair".to_owned(),
        "fastly_service_compute" => "Fastly Compute service".to_owned(),
        "grafana_data_source" => "Grafana data source".to_owned(),
        "helm_release" => "Helm release".to_owned(),
        other if ["aws_cloud", "aws_elasticache", "aws_iam"].iter().any(|start| other.starts_with(start)) => {
            phrase(&subject(block).1)
        }
        _ => phrase(without_service(&subject(block).1))
            .replace("cloud run", "Cloud Run")
            .replace("API gateway", "API Gateway"),
    }
}
