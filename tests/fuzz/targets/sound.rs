#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("sound"), |input: &[u8]| {
    fuzzing::sound(input);
});
