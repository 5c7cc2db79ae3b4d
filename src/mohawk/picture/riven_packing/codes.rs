//! Names the command bytes of Riven's picture compression, which the packer and the unpacker share.
//!
//! See "Riven packing" in docs/formats.md.

/// These bits of a command byte give its kind. The low six bits give a count, `n`.
pub const COMMAND_MASK: u8 = 0xc0;
/// This command copies `n` pairs of bytes from the input to the output.
pub const LITERALS: u8 = 0x00;
/// This command repeats the last two bytes of the output `n` times.
pub const REPEAT_TWO: u8 = 0x40;
/// This command repeats the last four bytes of the output `n` times.
pub const REPEAT_FOUR: u8 = 0x80;
/// This command is followed by `n` subcommands.
pub const SUBCOMMANDS: u8 = 0xc0;
/// These subcommands copy 3 to 13 bytes of earlier output, in order of length. The distance back
/// has 10 bits: the high two are the subcommand's low two bits, and the rest are the next byte.
pub const SHORT_COPIES: [u8; 11] =
    [0xa4, 0xa8, 0xac, 0xb4, 0xb8, 0xbc, 0xe4, 0xe8, 0xec, 0xf4, 0xf8];
/// This subcommand copies 3 to 66 bytes of earlier output. A `u16` follows it, with the length
/// minus 3 in its high six bits and the distance back in its low ten.
pub const LONG_COPY: u8 = 0xfc;
