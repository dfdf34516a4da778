#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| tf_mod::fuzzing::run(input));
