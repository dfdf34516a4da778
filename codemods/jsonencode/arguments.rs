//! Finds the heredocs that may hold JSON, and knows which arguments compare JSON by meaning.

use crate::index::{Address, Declaration, Index, Kind};
use crate::rewrite::documents::visit;
use crate::syntax::{Expr, Slot};
use crate::text::Span;

pub(super) struct Heredoc<'a> {
    pub expr: &'a Expr,
    /// Its address and argument, for messages.
    pub name: String,
    pub is_compared_as_json: bool,
}

/// Resource types and their arguments, as the providers' sources have them.
const COMPARED_AS_JSON: &[(&str, &[&str])] = &[
    ("aws_cloudwatch_dashboard", &["dashboard_body"]),
    ("aws_cloudwatch_event_rule", &["event_pattern"]),
    ("aws_ecr_lifecycle_policy", &["policy"]),
    ("aws_ecs_task_definition", &["container_definitions"]),
    ("aws_iam_policy", &["policy"]),
    ("aws_iam_role", &["assume_role_policy", "inline_policy.policy"]),
    ("aws_iam_role_policy", &["policy"]),
    ("aws_s3_bucket_policy", &["policy"]),
    ("aws_sqs_queue", &["policy", "redrive_policy", "redrive_allow_policy"]),
    ("azurerm_application_insights_workbook", &["data_json"]),
    ("azurerm_data_factory_pipeline", &["activities_json"]),
    ("azurerm_logic_app_action_custom", &["body"]),
    ("azurerm_logic_app_trigger_custom", &["body"]),
    ("azurerm_logic_app_trigger_http_request", &["schema"]),
    ("azurerm_management_group_policy_assignment", &["parameters"]),
    ("azurerm_management_group_template_deployment", &["parameters_content"]),
    ("azurerm_policy_definition", &["policy_rule", "parameters"]),
    ("azurerm_policy_set_definition", &["parameters"]),
    ("azurerm_portal_dashboard", &["dashboard_properties"]),
    ("azurerm_resource_group_policy_assignment", &["parameters"]),
    ("azurerm_resource_group_template_deployment", &["template_content", "parameters_content"]),
    ("azurerm_resource_policy_assignment", &["parameters"]),
    ("azurerm_subscription_policy_assignment", &["parameters"]),
    ("azurerm_subscription_template_deployment", &["parameters_content"]),
    ("azurerm_tenant_template_deployment", &["parameters_content"]),
    ("azurerm_virtual_machine_extension", &["settings", "protected_settings"]),
    ("azurerm_virtual_machine_scale_set_extension", &["settings", "protected_settings"]),
    ("google_bigquery_table", &["schema"]),
    ("google_monitoring_dashboard", &["dashboard_json"]),
];

/// Whether the heredoc that starts the text starts with a bracket.
pub(super) fn opens_json(heredoc: &str) -> bool {
    heredoc.split_once('\n').is_some_and(|(_, body)| body.trim_start().starts_with(['{', '[']))
}

/// Those that are the whole value of an argument or of an object's entry.
pub(super) fn heredocs<'a>(index: &Index<'a>, owner: &Declaration<'a>) -> Vec<Heredoc<'a>> {
    let (text, address) = (owner.file.text(), owner.address);
    // A variable's default may call no function, and a template is not JSON until it is rendered.
    if address.kind == Kind::Variable || address.type_name == "template_file" || !owner.file.is_native() {
        return Vec::new();
    }
    let mut found = Vec::new();
    visit(owner, &mut |place| {
        let (expr, is_heredoc) = (place.expr, place.expr.is_heredoc(text));
        let is_static = address.kind == Kind::Output && is_value(owner, "description", expr.span);
        if is_heredoc && !is_static && matches!(place.slot, Slot::Value) && opens_json(&text[expr.span]) {
            let item = owner.block.body.items.iter().find(|item| item.span().contains(expr.span));
            let name = match item.filter(|_| !matches!(address.kind, Kind::Local | Kind::Output)) {
                Some(item) => format!("{address}.{}", item.name()),
                None => address.to_string(),
            };
            let is_compared_as_json = match address.kind {
                Kind::Local => is_value(owner, address.name, expr.span) && is_only_read_as_json(index, address),
                _ => is_json_argument(owner, expr.span),
            };
            found.push(Heredoc { expr, name, is_compared_as_json });
        }
        !is_heredoc
    });
    found
}

fn is_only_read_as_json<'a>(index: &Index<'a>, local: Address<'a>) -> bool {
    let references = index.references_to(local);
    !references.is_empty()
        && references.iter().all(|reference| {
            let readers = reference.owner.map_or(&[][..], |owner| index.declarations_of(owner));
            matches!(readers, [reader] if is_json_argument(reader, reference.whole()))
        })
}

fn is_json_argument(owner: &Declaration, value: Span) -> bool {
    let resource_type = owner.address.type_name;
    let listed = COMPARED_AS_JSON.iter().find(|(name, _)| *name == resource_type).map(|(_, arguments)| *arguments);
    let is_google_policy = resource_type.starts_with("google_") && resource_type.ends_with("_iam_policy");
    let arguments = listed.unwrap_or(if is_google_policy { &["policy_data"] } else { &[] });
    owner.address.kind == Kind::Resource && arguments.iter().any(|argument| is_value(owner, argument, value))
}

/// `path` is an argument's name, after that of its nested block if it has one.
fn is_value(owner: &Declaration, path: &str, value: Span) -> bool {
    let is_it = |expr: Option<&Expr>| expr.is_some_and(|it| it.unwrapped(owner.file.text()).span == value);
    match path.split_once('.') {
        Some((kind, name)) => owner.block.body.blocks_of(kind).any(|nested| is_it(nested.body.value(name))),
        None => is_it(owner.value(path)),
    }
}
