//! Names the opcodes that all of Myst's ages share. From 100 on, each age has its own.

use crate::mohawk::record::named::{NameTable, Named};

/// Says what a command does.
pub type Opcode = Named<OpcodeNames>;

pub struct OpcodeNames;

impl NameTable for OpcodeNames {
    const IS_LITTLE_ENDIAN: bool = true;
    #[rustfmt::skip]
    const NAMES: &[(u16, &str)] = &[
        (0, "toggle"), (1, "set"), (2, "go_by_variable"), (3, "take_page"), (4, "redraw_card"),
        (6, "go_forward"), (7, "go_right"), (8, "go_left"), (9, "movie_play"),
        (10, "toggle_unseen"), (12, "go_by_variable_2"), (13, "go_by_variable_3"),
        (14, "draw_state"), (15, "redraw_areas"), (16, "go_with_wipes"), (17, "go_and_remember"),
        (18, "go_back"), (19, "areas_on"), (20, "areas_off"), (21, "wipes"), (22, "go_up"),
        (23, "areas_toggle"), (24, "sound"), (26, "background_stop"), (27, "sound_wait"),
        (28, "show_buffer"), (29, "draw_to_buffer"), (30, "background"), (31, "sound_by_variable"),
        (32, "background_resume"), (33, "show_image"), (34, "go_card"), (35, "flash_and_go"),
        (36, "cursor"), (37, "cursor_hide"), (38, "cursor_show"), (39, "wait"), (40, "go_age"),
        (41, "go_with_sound"), (42, "sound_and_wipes"), (43, "cursor_save"), (44, "cursor_restore"),
        (46, "wait_for_sound"), (48, "go_destination"), (51, "leave_map"), (0xffff, "nothing"),
    ];
}

/// Returns whether a command always goes to its area's `destination`.
pub fn goes_to_destination(command: &Opcode) -> bool {
    matches!(
        command.name(),
        Some("go_forward" | "go_right" | "go_left" | "go_up" | "go_destination")
    )
}

/// Returns whether a command goes there if its variable is 0, and otherwise to one of its arguments.
pub fn goes_by_variable(command: &Opcode) -> bool {
    command.name().is_some_and(|name| name.starts_with("go_by_variable"))
}
