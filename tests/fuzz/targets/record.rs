#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("record"), |input: &[u8]| {
    fuzzing::record(input);
});
