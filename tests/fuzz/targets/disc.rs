#![no_main]

use relicfs::fuzzing;

libfuzzer_sys::fuzz_target!(init: fuzzing::seeds::write("disc"), |input: &[u8]| {
    fuzzing::disc(input);
});
