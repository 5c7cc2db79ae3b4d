#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("picture"), |input: &[u8]| {
    fuzzing::picture(input);
});
