//! What a rewrite tells the prover that the text alone cannot. The prover checks each claim; it
//! only needs to be told where to look.

pub(crate) mod documents;
pub(crate) mod variables;

#[derive(Clone, Debug)]
pub(crate) enum Intent {
    /// Something that has no state, and so no `moved` block, is at a new address.
    Readdress {
        from: String,
        to: String,
    },
    /// The rewrite is right for the values that these variables and locals have in the repository.
    Assume {
        addresses: Vec<String>,
        var_files: Vec<String>,
    },
    Variables(variables::Claim),
    Documents(documents::Claim),
}
