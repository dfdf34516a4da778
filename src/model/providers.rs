//! What is known of providers without their schemas.

/// Resource types and their arguments, as the providers' sources have them.
const COMPARED_AS_JSON: &[(&str, &[&str])] = &[
    ("aws_cloudwatch_dashboard", &["dashboard_body"]),
    ("aws_cloudwatch_event_rule", &["event_pattern"]),
    ("aws_ecr_lifecycle_policy", &["policy"]),
    ("aws_ecs_task_definition", &["container_definitions"]),
    ("aws_iam_role", &["assume_role_policy", "inline_policy.policy"]),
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

/// The resource types whose `policy` the AWS provider compares as an IAM policy.
const WITH_IAM_POLICY: [&str; 16] = [
    "aws_api_gateway_rest_api_policy",
    "aws_ecr_repository_policy",
    "aws_ecrpublic_repository_policy",
    "aws_efs_file_system_policy",
    "aws_iam_group_policy",
    "aws_iam_policy",
    "aws_iam_role_policy",
    "aws_iam_user_policy",
    "aws_kms_key",
    "aws_kms_key_policy",
    "aws_s3_bucket",
    "aws_s3_bucket_policy",
    "aws_secretsmanager_secret_policy",
    "aws_sns_topic",
    "aws_sns_topic_policy",
    "aws_sqs_queue_policy",
];

/// The arguments of a resource type that its provider compares by their meaning as JSON. One in a
/// nested block is written `block.argument`.
pub(crate) fn compared_as_json(resource_type: &str) -> &'static [&'static str] {
    let listed = COMPARED_AS_JSON.iter().find(|(name, _)| *name == resource_type).map(|(_, arguments)| *arguments);
    let is_google_policy = resource_type.starts_with("google_") && resource_type.ends_with("_iam_policy");
    listed.unwrap_or(match () {
        () if is_google_policy => &["policy_data"],
        () if WITH_IAM_POLICY.contains(&resource_type) => &["policy"],
        () => &[],
    })
}

/// Whether AWS refuses the policy in an argument unless each `Resource` in it is an ARN or `*`.
pub(crate) fn checks_policy_resources(resource_type: &str, path: &str) -> bool {
    match resource_type {
        "aws_iam_group_policy" | "aws_iam_policy" | "aws_iam_role_policy" | "aws_iam_user_policy" => path == "policy",
        "aws_iam_role" => path == "inline_policy.policy",
        _ => (resource_type, path) == ("aws_s3_bucket_policy", "policy"),
    }
}

/// Whether a data source gives the same result whenever it is read, since it looks at nothing but
/// its arguments.
pub(crate) fn only_computes(data_type: &str) -> bool {
    const TYPES: [&str; 7] = [
        "aws_iam_policy_document",
        "cloudinit_config",
        "ct_config",
        "google_iam_policy",
        "null_data_source",
        "template_cloudinit_config",
        "template_file",
    ];
    TYPES.contains(&data_type) || data_type.starts_with("ignition_")
}

/// Whether an attribute is a string in every resource of the type's provider that has it. The
/// exceptions are those in the schemas of AWS 6.46, AzureRM 4.74, Google 7.33, Helm 3.1, Kubernetes 3.1,
/// Azure AD 3.8, Datadog 2.12, GitHub 5.45 and Grafana 4.29. Fastly and PagerDuty are as their sources have them.
pub(crate) fn is_string_attribute(resource_type: &str, attribute: &str) -> bool {
    const OTHERWISE: [&str; 16] = [
        "accept_role_session_name",
        "add_column_name",
        "api_key_secret_arn",
        "application_version_id",
        "client_certificate_common_name",
        "client_secret_arn",
        "container_registry_login_server_url",
        "default_version_id",
        "invoked_via_function_url",
        "linked_database_id",
        "revocation_id",
        "transaction_id",
        "version_id",
        "virtual_hub_id",
        "vlan_id",
        "virtual_network_id",
    ];
    const AWS: &str = "\
        ami api_endpoint availability_zone bucket bucket_region cidr_block cluster_identifier email_identity family \
        identifier insecure_value ipv6_cidr_block json master_username partition password private_dns private_ip \
        public_dns public_ip region http_method instance_type key status_code token scalable_dimension secret_string service_namespace username verification_token \
        website_endpoint";
    const AZURE: &str = "\
        instrumentation_key ip_address location password primary_access_key primary_blob_endpoint primary_blob_host \
        primary_connection_string private_ip_address resource_guid username administrator_login login_server public_ip_address";
    const GOOGLE: &str = "\
        account_id address bucket cluster_id connection_name dataset_id email email_address id instance_group \
        location member name password policy_data project project_id region secret_id self_link table_id uri \
        writer_identity zone data_scan_id display_name dns_name folder_id instance_id number repository_id disk_id \
        certificate_authority_id connection_id data_exchange_id data_store_id listing_id namespaced_name org_id service_name short_name";
    let is_in = |names: &str| names.contains(attribute) && names.split(' ').any(|name| name == attribute);
    let ends_in = |words: &[&str]| words.contains(&attribute.rsplit('_').next().unwrap_or_default());
    let is_usual =
        ends_in(&["arn", "fqdn", "hostname", "id", "name", "suffix", "uri", "url"]) && !OTHERWISE.contains(&attribute);
    match resource_type.split('_').next().unwrap_or_default() {
        _ if is_marked(resource_type, attribute) => attribute != "kube_config",
        "aws" if matches!(resource_type, "aws_identitystore_user" | "aws_ssmincidents_replication_set") => {
            ends_in(&["arn", "id"])
        }
        "aws" => {
            is_usual
                || ends_in(&["cidr", "email", "host"])
                || is_in(AWS)
                || matches!(
                    (resource_type, attribute),
                    ("aws_db_instance", "address" | "endpoint")
                        | ("aws_eks_cluster", "endpoint" | "version")
                        | ("aws_rds_cluster", "endpoint")
                        | ("aws_ses_domain_identity", "domain")
                        | ("aws_ssm_parameter", "value")
                )
        }
        "azurerm" => is_usual || is_in(AZURE) || (resource_type, attribute) == ("azurerm_key_vault_secret", "value"),
        "google" if resource_type == "google_compute_storage_pool_types" => false,
        "google" => is_in(GOOGLE),
        "azuread" => matches!(attribute, "application_id" | "display_name" | "id"),
        "datadog" | "fastly" | "github" | "helm" | "kubernetes" => matches!(attribute, "id" | "name"),
        "pagerduty" => attribute == "id",
        "random" => matches!(
            (resource_type, attribute),
            (_, "id" | "hex") | ("random_password" | "random_string" | "random_uuid", "result")
        ),
        "tls" => ends_in(&["openssh", "pem"]),
        _ => match resource_type {
            "archive_file" => matches!(attribute, "output_base64sha256" | "output_md5" | "output_path" | "output_sha"),
            "cloudinit_config" | "ct_config" | "template_cloudinit_config" => attribute == "rendered",
            "digitalocean_droplet" => {
                matches!(attribute, "ipv4_address" | "ipv4_address_private" | "ipv6_address" | "name")
            }
            "digitalocean_record" => attribute == "fqdn",
            "digitalocean_tag" | "digitalocean_vpc" => matches!(attribute, "id" | "name"),
            "local_file" => matches!(attribute, "content" | "filename"),
            "null_resource" | "terraform_data" => attribute == "id",
            _ => false,
        },
    }
}

/// Whether an attribute of `metadata[0]` is a string in every resource of the type that has such a block.
pub(crate) fn is_string_in_metadata(resource_type: &str, attribute: &str) -> bool {
    resource_type.starts_with("kubernetes_") && matches!(attribute, "name" | "namespace" | "uid")
}

/// Whether an attribute is a list of strings, and no set.
pub(crate) fn is_string_list_attribute(resource_type: &str, attribute: &str) -> bool {
    matches!(
        (resource_type, attribute),
        ("aws_availability_zones", "names" | "zone_ids")
            | ("aws_instances", "ids" | "private_ips")
            | ("aws_network_interface", "private_ip_list")
            | ("aws_subnets", "ids")
            | ("google_compute_zones", "names")
    )
}

/// Whether [`is_text_sequence_output`] knows the registry module.
pub(crate) fn is_known_module(source: &str) -> bool {
    source == "terraform-aws-modules/vpc/aws"
}

/// Whether an output of a registry module is a list or a tuple of strings, as the module's source has it.
pub(crate) fn is_text_sequence_output(source: &str, output: &str) -> bool {
    is_known_module(source)
        && ["_cidr_blocks", "_route_table_ids", "_subnet_arns", "_subnets"].iter().any(|end| output.ends_with(end))
}

/// Whether an attribute is a set of strings.
pub(crate) fn is_string_set_attribute(resource_type: &str, attribute: &str) -> bool {
    matches!(
        (resource_type, attribute),
        ("aws_db_subnet_group", "subnet_ids")
            | ("aws_directory_service_directory", "dns_ip_addresses")
            | ("aws_iam_roles", "arns" | "names")
            | ("aws_vpc_endpoint", "network_interface_ids")
    )
}

/// Whether an attribute is a map of strings in every resource of the type.
pub(crate) fn is_string_map_attribute(resource_type: &str, attribute: &str) -> bool {
    matches!((resource_type, attribute), ("datadog_permissions", "permissions") | ("null_resource", "triggers"))
        || (resource_type.starts_with("random_") && attribute == "keepers")
}

/// Whether every resource of the type has an `id`, as most have.
pub(crate) fn has_id(resource_type: &str) -> bool {
    const AWS: &str = "\
        acm api_gateway autoscaling cloudfront cloudwatch_event cloudwatch_log_group db ebs ecs_cluster ecs_service efs eip iam instance \
        internet kms lambda_function lambda_permission lb route route53_record s3_bucket s3_object secretsmanager security \
        sns sqs ssm subnet";
    let is_in = |kind: &str, family: &str| {
        kind.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'))
    };
    let is_newer = ["_abac", "_config", "_configuration", "_exclusive", "_federation", "_put"]
        .iter()
        .any(|end| resource_type.ends_with(end));
    match resource_type.split_once('_') {
        // Theirs is deprecated.
        Some(("aws", "api_gateway_account" | "api_gateway_domain_name_access_association")) => false,
        Some(("aws", kind)) => !is_newer && AWS.split(' ').any(|family| is_in(kind, family)),
        Some(("azurerm", _)) => true,
        Some(("google", kind)) => kind.contains("_iam_") || kind.starts_with("tags_") || kind == "project_service",
        _ => matches!(resource_type, "helm_release" | "null_resource" | "terraform_data" | "time_sleep"),
    }
}

/// Whether its provider marks an attribute as sensitive in every resource of the type.
pub(crate) fn is_marked(resource_type: &str, attribute: &str) -> bool {
    match (resource_type.split('_').next().unwrap_or_default(), attribute) {
        ("aws", "master_password" | "secret_string" | "ses_smtp_password_v4")
        | ("azurerm", "admin_password" | "administrator_login_password" | "administrator_password" | "password")
        | ("azurerm", "primary_access_key" | "primary_connection_string")
        | ("azurerm", "secondary_access_key" | "secondary_connection_string")
        | ("azurerm", "kube_config" | "kube_config_raw" | "primary_blob_connection_string")
        | ("google", "key_string" | "secret_data") => true,
        _ => matches!(
            (resource_type, attribute),
            ("aws_db_instance", "password")
                | ("aws_iam_access_key", "secret")
                | ("aws_ssm_parameter" | "azurerm_key_vault_secret", "value")
                | ("azurerm_virtual_desktop_host_pool_registration_info", "token")
                | ("google_service_account_key", "private_key")
                | ("google_sql_user", "password")
                | ("random_password", "bcrypt_hash" | "result")
                | ("tls_private_key", "private_key_openssh" | "private_key_pem")
        ),
    }
}

/// Whether the name of an attribute suggests that its provider marks it as sensitive.
pub(crate) fn looks_secret(resource_type: &str, attribute: &str) -> bool {
    let is_stored =
        resource_type == "random_password" || ["_parameter", "_secret"].iter().any(|end| resource_type.ends_with(end));
    let is_secret =
        ["password", "private_key", "secret", "token", "_access_key"].iter().any(|word| attribute.contains(word));
    let is_name = ["arn", "id", "name"].iter().any(|end| attribute.ends_with(end));
    (is_stored || is_secret) && !is_name
}

/// Whether the provider converts each argument of the type to a fixed type, so that it cannot tell
/// a tuple from a list, or one `null` from another. No schema of these two has an open type.
pub(crate) fn has_fixed_types(resource_type: &str) -> bool {
    resource_type.starts_with("aws_") || resource_type.starts_with("azurerm_")
}

/// Whether its arguments take any type and its state records that, so that even one `null` differs from another.
pub(crate) fn keeps_type_of_null(resource_type: &str) -> bool {
    resource_type == "terraform_data"
}

/// What a provider converts an argument to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    /// A string, or a number or a bool, which it takes as a string just as well.
    Text,
    Number,
    Flag,
    /// A list or a set of such values.
    Texts,
    /// A map of strings.
    Tags,
}

/// For each provider, the last words of the names of arguments that take the same wherever they
/// stand, in its resources and its data sources. After `=`, only the whole name does. The releases are those at [`is_string_attribute`].
const ENDINGS: [(&str, Takes, &str); 22] = [
    (
        "aws",
        Takes::Text,
        "algorithm alias ami arn bucket cidr cidr_block cidr_ipv4 class comment content database description domain email \
         endpoint engine engine_version family filename format handler hash host hostname id image key location name \
         namespace password path policy prefix principal protocol region role runtime secret_string service storage_type \
         suffix token topic uri url user_data username zone acl action document function issuer method model profile \
         schema stage statistic subject template tenancy timezone title unit wo cluster_identifier permissions_boundary \
         s3_object_version schedule_expression backup_window snapshot_identifier project container_definitions \
         task_definition ca_cert_identifier cpu_credits node_type source_account expected_bucket_owner throughput_mode \
         volume_type bucket_owner comparison_operator db_instance_identifier deregistration_delay sink_identifier engine_mode event_pattern \
         load_balancer_type log_level matcher platform_version preferred_maintenance_window private_ip replicate_source_db \
         shared_secret treat_missing_data user_data_base64 =destination =ip_address =schedule =cluster =identifier =maintenance_window =status",
    ),
    (
        "aws",
        Takes::Number,
        "allocated_storage default_ttl desired_count from_port instance_count max_size max_ttl memory_size min_size min_ttl \
         retention_in_days seconds to_port backup_retention_period desired_capacity evaluation_periods idle_timeout \
         priority weight container_port datapoints_to_alarm max_session_duration monitoring_interval noncurrent_days \
         recovery_window_in_days rule_number performance_insights_retention_period reserved_concurrent_executions \
         cooldown core_count disk_size health_check_grace_period healthy_threshold storage_capacity throughput_capacity \
         unhealthy_threshold =days =iops =timeout =volume_size",
    ),
    (
        "aws",
        Takes::Flag,
        "apply_immediately force_destroy multi_az publicly_accessible skip_final_snapshot storage_encrypted \
         allow_major_version_upgrade disable_api_termination enable_deletion_protection performance_insights_enabled \
         delete_automated_backups iam_database_authentication_enabled copy_tags_to_snapshot internal =enabled",
    ),
    (
        "aws",
        Takes::Texts,
        "addresses aliases arns cidr_blocks cidrs identifiers ids subnets alarm_actions enabled_cloudwatch_logs_exports \
         ok_actions private_ips subject_alternative_names validation_record_fqdns vpc_zone_identifier allow_origins allowed_origins \
         conditional_forwarder_ip_addrs customer_dns_ips insufficient_data_actions layers radius_servers \
         allowed_methods cached_methods client_id_list source_policy_documents thumbprint_list =availability_zones =records =resources \
         =security_groups",
    ),
    ("aws", Takes::Tags, "connection_properties default_arguments variables =tags =volume_tags"),
    (
        "azurerm",
        Takes::Text,
        "cidr content description email hostname id image kind location name namespace password public_key region role sku \
         tier token uri url user_data username version vm_size zone branch caching collation fqdn login mode offer \
         publisher script template address_prefix dns_prefix email_address shared_key storage_account_type",
    ),
    ("azurerm", Takes::Number, "capacity gb node_count retention_in_days seconds"),
    ("azurerm", Takes::Tags, "app_settings"),
    ("azurerm", Takes::Texts, "cidrs dns_servers ids ip_rules names prefixes records"),
    (
        "google",
        Takes::Text,
        "account address bucket content database dataset_id description email folder image key machine_type member name network \
         parent password project project_id region repository role secret service subnetwork tier topic uri url zone \
         cluster_id database_version disk_type expression group instance_id ip_cidr_range org_id policy_data source title \
         audience dest_range billing_account_id connection_id connector health_check hostname instance_template key_ring namespace \
         repository_id runtime schedule service_account_id attachment_target data_exchange_id listing_id request_path \
         tag_value =action =direction =resource =instance =organization =router =type",
    ),
    (
        "google",
        Takes::Texts,
        "locations members ranges regions roles scopes service_accounts ssl_certificates target_tags zones =domains =health_checks",
    ),
    ("google", Takes::Tags, "annotations environment_variables resource_labels user_labels =labels"),
    ("github", Takes::Text, "repository"),
    ("grafana", Takes::Text, "=name =url"),
    ("helm", Takes::Text, "chart description name namespace password repository username version"),
    ("kubernetes", Takes::Text, "host image name namespace path"),
    ("kubernetes", Takes::Tags, "data labels =annotations"),
    ("local", Takes::Text, "content filename"),
    ("null", Takes::Tags, "triggers"),
    ("random", Takes::Text, "prefix"),
    ("random", Takes::Tags, "keepers"),
    ("time", Takes::Tags, "triggers"),
];

/// What an argument takes, as far as its name tells. One in a nested block is written `block.argument`.
pub(crate) fn takes(resource_type: &str, path: &str) -> Option<Takes> {
    let (provider, name) = (resource_type.split('_').next()?, path.rsplit('.').next()?);
    let lists_tags =
        ["_autoscaling_group", "_named_value", "_indicator"].iter().any(|end| resource_type.ends_with(end));
    let has_ending = |ending: &str| match ending.strip_prefix('=') {
        Some(whole) => name == whole,
        None => name.strip_suffix(ending).is_some_and(|rest| rest.is_empty() || rest.ends_with('_')),
    };
    match (provider, name) {
        (_, "linked_database_id" | "container_registry_login_server_url") => None,
        ("aws" | "azurerm", "tags") if path == name => (!lists_tags).then_some(Takes::Tags),
        ("aws", "dimensions") if resource_type == "aws_cloudwatch_metric_alarm" => Some(Takes::Tags),
        ("aws", "period" | "threshold") if resource_type == "aws_cloudwatch_metric_alarm" => Some(Takes::Number),
        ("aws", "actions" | "values") if resource_type == "aws_iam_policy_document" => Some(Takes::Texts),
        ("aws", "instance_type" | "type" | "user") | ("google", "location" | "target") if path == name => {
            Some(Takes::Text)
        }
        (_, "value") if matches!(resource_type, "aws_ssm_parameter" | "azurerm_key_vault_secret") => Some(Takes::Text),
        ("aws", "port")
            if path == name
                && matches!(resource_type, "aws_db_instance" | "aws_lb_listener" | "aws_lb_target_group") =>
        {
            Some(Takes::Number)
        }
        ("aws", "auto_minor_version_upgrade" | "deletion_protection") if resource_type == "aws_db_instance" => {
            Some(Takes::Flag)
        }
        ("aws", "email_address") if path == name => Some(Takes::Text),
        ("aws", "size") if resource_type == "aws_ebs_volume" => Some(Takes::Number),
        ("aws", "log_destination") if resource_type == "aws_flow_log" => Some(Takes::Text),
        ("aws", "throughput") if matches!(resource_type, "aws_db_instance" | "aws_ebs_volume" | "aws_instance") => {
            Some(Takes::Number)
        }
        _ => {
            let mut rows = ENDINGS.iter().filter(|(owner, ..)| *owner == provider);
            rows.find(|(.., endings)| endings.split(' ').any(has_ending)).map(|(_, takes, _)| *takes)
        }
    }
}
