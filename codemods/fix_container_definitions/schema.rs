//! The types that the AWS provider decodes container definitions into.

use Shape::{Bool, Integer, List, Map, Object, Text};

pub(super) enum Shape {
    Integer,
    Bool,
    Text,
    List(&'static Shape),
    /// How many of the first fields every such object has, and its fields.
    Object(usize, &'static [(&'static str, Shape)]),
    /// Any keys, with strings for values.
    Map,
}

impl Shape {
    /// The provider ignores the case of keys, and keys that it does not know.
    pub fn field(&self, key: Option<&str>) -> Option<&'static Shape> {
        match self {
            Object(_, fields) => {
                fields.iter().find(|(name, _)| key.is_some_and(|key| key.eq_ignore_ascii_case(name))).map(|(_, it)| it)
            }
            Map => Some(&Text),
            _ => None,
        }
    }

    pub fn noun(&self) -> &'static str {
        match self {
            Integer => "a whole number",
            Bool => "true or false",
            Text => "a string",
            List(Object(..)) => "an array of objects",
            List(Text) => "an array of strings",
            List(_) => "an array of numbers",
            Object(..) | Map => "an object",
        }
    }
}

pub(super) const CONTAINERS: Shape = List(&Object(1, CONTAINER));

const TEXTS: Shape = List(&Text);
const SECRETS: Shape = List(&Object(2, &[("name", Text), ("valueFrom", Text)]));
const TYPED_VALUES: Shape = List(&Object(2, &[("type", Text), ("value", Text)]));

const CONTAINER: &[(&str, Shape)] = &[
    ("name", Text),
    ("image", Text),
    ("command", TEXTS),
    ("cpu", Integer),
    ("credentialSpecs", TEXTS),
    ("dependsOn", List(&Object(2, &[("containerName", Text), ("condition", Text)]))),
    ("disableNetworking", Bool),
    ("dnsSearchDomains", TEXTS),
    ("dnsServers", TEXTS),
    ("dockerLabels", Map),
    ("dockerSecurityOptions", TEXTS),
    ("entryPoint", TEXTS),
    ("environment", List(&Object(2, &[("name", Text), ("value", Text)]))),
    ("environmentFiles", TYPED_VALUES),
    ("essential", Bool),
    ("extraHosts", List(&Object(2, &[("hostname", Text), ("ipAddress", Text)]))),
    ("firelensConfiguration", Object(0, &[("options", Map), ("type", Text)])),
    ("healthCheck", Object(0, HEALTH_CHECK)),
    ("hostname", Text),
    ("interactive", Bool),
    ("links", TEXTS),
    ("linuxParameters", Object(0, LINUX_PARAMETERS)),
    ("logConfiguration", Object(0, &[("options", Map), ("secretOptions", SECRETS), ("logDriver", Text)])),
    ("memory", Integer),
    ("memoryReservation", Integer),
    ("mountPoints", List(&Object(2, &[("sourceVolume", Text), ("containerPath", Text), ("readOnly", Bool)]))),
    ("portMappings", List(&Object(0, PORT_MAPPING))),
    ("privileged", Bool),
    ("pseudoTerminal", Bool),
    ("readonlyRootFilesystem", Bool),
    ("repositoryCredentials", Object(0, &[("credentialsParameter", Text)])),
    ("resourceRequirements", TYPED_VALUES),
    ("restartPolicy", Object(0, RESTART_POLICY)),
    ("secrets", SECRETS),
    ("startTimeout", Integer),
    ("stopTimeout", Integer),
    ("systemControls", List(&Object(2, &[("namespace", Text), ("value", Text)]))),
    ("ulimits", List(&Object(1, &[("name", Text), ("softLimit", Integer), ("hardLimit", Integer)]))),
    ("user", Text),
    ("versionConsistency", Text),
    ("volumesFrom", List(&Object(1, &[("sourceContainer", Text), ("readOnly", Bool)]))),
    ("workingDirectory", Text),
];

const HEALTH_CHECK: &[(&str, Shape)] =
    &[("command", TEXTS), ("interval", Integer), ("retries", Integer), ("startPeriod", Integer), ("timeout", Integer)];

const LINUX_PARAMETERS: &[(&str, Shape)] = &[
    ("capabilities", Object(0, &[("add", TEXTS), ("drop", TEXTS)])),
    ("devices", List(&Object(1, &[("hostPath", Text), ("containerPath", Text), ("permissions", TEXTS)]))),
    ("initProcessEnabled", Bool),
    ("maxSwap", Integer),
    ("sharedMemorySize", Integer),
    ("swappiness", Integer),
    ("tmpfs", List(&Object(1, &[("containerPath", Text), ("size", Integer), ("mountOptions", TEXTS)]))),
];

const PORT_MAPPING: &[(&str, Shape)] = &[
    ("containerPort", Integer),
    ("containerPortRange", Text),
    ("hostPort", Integer),
    ("protocol", Text),
    ("name", Text),
    ("appProtocol", Text),
];

const RESTART_POLICY: &[(&str, Shape)] =
    &[("enabled", Bool), ("ignoredExitCodes", List(&Integer)), ("restartAttemptPeriod", Integer)];
