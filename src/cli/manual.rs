//! Checks that the man page's commands are current. `UPDATE=1 cargo test manual` writes them again.

use std::path::Path;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::Arguments;

const START: &str = ".\\\" The commands are generated from src/cli.\n";
const END: &str = ".\\\" End of the generated part.\n";

/// Renders a command and its subcommands, as subsections in place of pages of their own.
fn render(command: &Command, out: &mut String) {
    let page = Man::new(command.clone());
    let mut roff = Vec::new();
    page.render_description_section(&mut roff).unwrap();
    page.render_options_section(&mut roff).unwrap();
    let usage = command.clone().render_usage().to_string().replace("Usage: ", "");
    out.push_str(&format!(".SS \"{}\"\n", usage.replace('-', "\\-")));
    for line in String::from_utf8(roff).unwrap().lines() {
        if !line.starts_with(".SH") && !line.contains(".ds Aq") {
            out.push_str(&format!("{}\n", line.replace("\\*(Aq", "\\(aq")));
        }
    }
    for subcommand in command.get_subcommands() {
        render(subcommand, out);
    }
}

#[test]
fn the_man_page_is_current() {
    let mut command = Arguments::command().disable_help_subcommand(true).disable_help_flag(true);
    command.build();
    let mut commands = String::new();
    for command in command.get_subcommands() {
        render(command, &mut commands);
    }

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("man/relicfs.1");
    let page = std::fs::read_to_string(&path).unwrap();
    let before = page.split_once(START).unwrap().0;
    let after = page.split_once(END).unwrap().1;
    let expected = [before, START, &commands, END, after].concat();
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap() == expected;
    assert!(is_current, "man/relicfs.1 is stale: run `UPDATE=1 cargo test manual`");
}
