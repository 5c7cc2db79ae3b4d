#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("smacker"), |input: &[u8]| {
    fuzzing::smacker(input);
});
