//! The claims of the repairs to documents, and the facts about the engines that they may rest on.

/// A `holder` is the address of the block or local in which the change lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Claim {
    /// The vars of a template gain `name`, whose value is the variable or local `source`.
    Supplied { holder: String, name: String, source: String },
    /// A local takes the place of a `template_file` data source, and holds what that rendered.
    Rendered { data: String, local: String },
    /// The `template` provider is neither required nor configured any more.
    ProviderDropped,
    /// A value changes its type. `field` is the nearest key or argument name above it.
    Mended { holder: Holder, field: String, mend: Mend },
    /// A heredoc becomes a call of `jsonencode` that gives the same JSON value.
    Encoded { holder: String },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Address(String),
    /// A file that is rendered.
    Template(String),
    /// A file that is read as it is.
    File(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mend {
    /// A value becomes the only item of a list.
    Wrap,
    /// A string becomes the number or bool that it spells.
    Unquote,
    /// A number or bool becomes a string.
    Quote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    String,
    Number,
    Bool,
}

impl Type {
    pub fn named(keyword: &str) -> Option<Type> {
        match keyword {
            "string" => Some(Type::String),
            "number" => Some(Type::Number),
            "bool" => Some(Type::Bool),
            _ => None,
        }
    }

    pub fn of_literal(spelling: &str) -> Option<Type> {
        match spelling {
            "null" => None,
            "true" | "false" => Some(Type::Bool),
            _ => Some(Type::Number),
        }
    }

    /// The result of a function or an operator, where that is the same for all arguments.
    pub fn of_result(operation: &str) -> Option<Type> {
        match operation {
            "base64encode" | "basename" | "chomp" | "file" | "format" | "join" | "jsonencode" | "lower" | "md5"
            | "replace" | "sha256" | "substr" | "title" | "tostring" | "trim" | "trimprefix" | "trimspace"
            | "trimsuffix" | "upper" | "urlencode" | "yamlencode" => Some(Type::String),
            "+" | "-" | "*" | "/" | "%" | "ceil" | "floor" | "length" | "max" | "min" | "tonumber" => {
                Some(Type::Number)
            }
            "!" | "&&" | "||" | "==" | "!=" | "<" | "<=" | ">" | ">=" | "can" | "contains" | "tobool" => {
                Some(Type::Bool)
            }
            _ => None,
        }
    }

    /// An attribute of a name that the engine provides, or of an instance of a resource type.
    pub fn of_attribute(owner: &str, attribute: &str) -> Option<Type> {
        let is_cloud = ["aws_", "azurerm_", "google_"].iter().any(|prefix| owner.starts_with(prefix));
        let is_name = matches!(attribute, "account_id" | "arn" | "bucket" | "id" | "name");
        match (owner, attribute) {
            ("count", "index") => Some(Type::Number),
            ("each", "key") | ("path", _) | ("terraform", "workspace") => Some(Type::String),
            _ => (is_cloud && (is_name || attribute.ends_with("_arn"))).then_some(Type::String),
        }
    }
}
