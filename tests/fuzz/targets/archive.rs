#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("archive"), |input: &[u8]| {
    fuzzing::archive(input);
});
