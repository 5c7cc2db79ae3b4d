//! Checks that `prelude.sh` sees failures, since every test that runs a script relies on that.

use super::sandbox::Sandbox;

#[test]
#[should_panic(expected = "line 2: status 1 at: cat missing")]
fn a_failed_command_is_named() {
    Sandbox::empty().sh("true\ncat missing\ntrue");
}

#[test]
#[should_panic(expected = "carried on after a failure")]
fn a_failure_in_a_process_substitution_is_seen() {
    Sandbox::empty().sh("cmp <(cat missing) <(cat missing)");
}

#[test]
#[should_panic(expected = "carried on after a failure")]
fn a_failure_in_an_argument_is_seen() {
    Sandbox::empty().sh("for name in $(ls missing); do false; done");
}

#[test]
fn fails_needs_a_program_that_runs_and_fails() {
    let sandbox = Sandbox::empty();
    sandbox.sh("fails false");
    sandbox.try_sh("fails true").assert_code(99);
    sandbox.try_sh("fails no-such-program").assert_code(99);
}

#[test]
fn same_output_needs_two_successes_that_print_the_same() {
    let sandbox = Sandbox::empty();
    sandbox.sh("same_output 'echo a' 'echo a'");
    sandbox.try_sh("same_output 'echo a' 'echo b'").assert_code(99);
    sandbox.try_sh("same_output 'echo a; false' 'echo a'").assert_code(99);
    sandbox.try_sh("same_output 'echo a' 'echo a; false'").assert_code(99);
    sandbox.try_sh("same_output true true").assert_code(99);
}
