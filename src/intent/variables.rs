//! The claims of the repairs to variables.

#[derive(Clone, Debug)]
pub(crate) enum Claim {
    /// A variable gains a type that converts none of its values.
    Typed {
        variable: String,
        input: Option<String>,
    },
    /// A variables file gains what the engine makes of the text of `TF_VAR_*`.
    Stored {
        variable: String,
        input: String,
        file: String,
    },
    Selects(Selection),
}

/// A variable that held an address holds a key, and text glued to it becomes a reference.
#[derive(Clone, Debug)]
pub(crate) struct Selection {
    pub variable: String,
    /// The address of the `for_each` block or local that the key is looked up in.
    pub collection: String,
    /// Each address that the variable could hold, with its key.
    pub choices: Vec<(String, String)>,
}
