# A module is read whole and its callers count too, so the hooks search the repository instead of
# taking the staged files' names.
- id: tf-mod
  name: tf-mod run
  description: Apply the codemods that tf-mod.toml lists.
  entry: tf-mod run
  language: rust
  files: (\.(tf|tofu|tfvars)(\.json)?|(^|/)tf-mod\.toml)$
  pass_filenames: false
  require_serial: true

- id: tf-mod-merge-foreach
  name: tf-mod merge-foreach
  description: Merge sibling blocks into one for_each block, with moved blocks.
  entry: tf-mod merge-foreach
  language: rust
  files: \.(tf|tofu)$
  pass_filenames: false
  require_serial: true

- id: tf-mod-diagnose
  name: tf-mod diagnose
  description: Find mistakes in Terraform code, and change nothing.
  entry: tf-mod diagnose
  language: rust
  files: \.(tf|tofu|tfvars)(\.json)?$
  pass_filenames: false
  require_serial: true

- id: tf-mod-moved
  name: tf-mod prove --missing-moves
  description: Stop a rename that lacks its moved block, and let other changes through.
  entry: tf-mod prove --missing-moves --tracked
  language: rust
  files: \.(tf|tofu|tfvars)(\.json)?$
  pass_filenames: false
  require_serial: true
