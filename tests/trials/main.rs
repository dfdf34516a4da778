//! The tests that are listed at run time: one for each fixture, and those that need another program.

#[path = "../checkout/mod.rs"]
mod checkout;
#[path = "../harness/mod.rs"]
mod harness;

mod fixtures;
mod neovim;
mod plans;
mod pre_commit;
mod proofs;
mod random_changes;
mod verify;

fn main() -> std::process::ExitCode {
    let trials = [
        fixtures::trials(),
        neovim::trials(),
        plans::trials(),
        pre_commit::trials(),
        proofs::trials(),
        random_changes::trials(),
        verify::trials(),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
