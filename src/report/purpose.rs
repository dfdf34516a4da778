//! What each codemod is good for, in a reviewer's words.

pub(crate) struct Purpose {
    codemod: &'static str,
    /// For many of its rewrites.
    pub subject: &'static str,
    /// For a subject that must name several codemods.
    pub phrase: &'static str,
    pub reason: &'static str,
}

impl Purpose {
    /// `None` for a codemod that rewrites nothing.
    pub fn of(codemod: &str) -> Option<&'static Purpose> {
        PURPOSES.iter().find(|it| it.codemod == codemod)
    }
}

const PURPOSES: [Purpose; 11] = [
    Purpose {
        codemod: "merge-foreach",
        subject: "Merge repeated blocks with for_each",
        phrase: "merge blocks",
        reason: "Blocks that repeated each other now share one definition, so their common settings change in one place.",
    },
    Purpose {
        codemod: "split-foreach",
        subject: "Split for_each instances into blocks",
        phrase: "split for_each",
        reason: "Instances with a block of their own can change alone.",
    },
    Purpose {
        codemod: "count-to-foreach",
        subject: "Replace count with for_each",
        phrase: "replace count",
        reason: "Instances now go by key, so removing one item of a list no longer shifts those after it.",
    },
    Purpose {
        codemod: "rename",
        subject: "Rename Terraform addresses",
        phrase: "rename addresses",
        reason: "The references follow the new name.",
    },
    Purpose {
        codemod: "select-by-var",
        subject: "Select blocks by variable",
        phrase: "select by variable",
        reason: "A variable now chooses among sibling blocks.",
    },
    Purpose {
        codemod: "type-variables",
        subject: "Add types to variables",
        phrase: "type variables",
        reason: "With a type, a wrong value is rejected where it comes in.",
    },
    Purpose {
        codemod: "unwrap-interpolation",
        subject: "Unwrap interpolation-only strings",
        phrase: "unwrap strings",
        reason: "Since Terraform 0.12, an expression needs no string around it.",
    },
    Purpose {
        codemod: "template-file",
        subject: "Replace template_file with templatefile()",
        phrase: "replace template_file",
        reason: "The template provider is archived, and Terraform renders templates itself.",
    },
    Purpose {
        codemod: "jsonencode",
        subject: "Build JSON with jsonencode()",
        phrase: "use jsonencode",
        reason: "Terraform now checks the syntax and does the quoting.",
    },
    Purpose {
        codemod: "fix-container-definitions",
        subject: "Fix ECS container definitions",
        phrase: "fix container definitions",
        reason: "The container definitions now have the form that ECS expects.",
    },
    Purpose {
        codemod: "env-to-tfvars",
        subject: "Move TF_VAR_ values into a variables file",
        phrase: "store TF_VAR_ values",
        reason: "The values no longer depend on the environment.",
    },
];
