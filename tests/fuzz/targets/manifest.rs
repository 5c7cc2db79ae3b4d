#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("manifest"), |input: &[u8]| {
    fuzzing::manifest(input);
});
