//! Checks that `prelude.sh` sees failures, since most other tests rely on it to fail at all.

use crate::sandbox::Sandbox;

#[test]
#[should_panic(expected = "line 2: status 1 at: cat missing")]
fn a_failed_command_is_named() {
    Sandbox::new().sh("true\ncat missing\ntrue");
}

#[test]
#[should_panic(expected = "carried on after a failure")]
fn a_failure_in_a_process_substitution_is_seen() {
    Sandbox::new().sh("cmp <(cat missing) <(cat missing)");
}

#[test]
#[should_panic(expected = "carried on after a failure")]
fn a_failure_in_an_argument_is_seen() {
    Sandbox::new().sh("for name in $(ls missing); do false; done");
}

#[test]
fn the_helpers_pass_only_what_they_should() {
    let sandbox = Sandbox::new();
    sandbox.sh("fails false
        same_output 'echo a' 'echo a'");
    for script in [
        "fails true",
        "fails no-such-program",
        "same_output 'echo a' 'echo b'",
        "same_output 'echo a; false' 'echo a'",
        "same_output 'echo a' 'echo a; false'",
        "same_output true true",
    ] {
        sandbox.expect(script, 99, &[]);
    }
}
