#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("saved_midi"), |input: &[u8]| {
    fuzzing::saved_midi(input);
});
