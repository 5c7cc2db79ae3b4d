//! Keeps the generated files current. `UPDATE=1 cargo test manual` writes them again.

use std::fmt::Write;
use std::path::Path;

use clap::{Arg, Command, CommandFactory};

use super::Arguments;

const START: &str = ".\\\" The commands are generated from src/cli.\n";
const END: &str = ".\\\" End of the generated part.\n";

fn roff(text: impl ToString) -> String {
    let text = text.to_string().replace('\\', "\\e").replace('-', "\\-").replace('`', "'");
    text.replace("\n\n", ".\n")
}

fn usage(argument: &Arg) -> String {
    let value = argument.get_value_names().filter(|_| argument.get_action().takes_values());
    let value = value.map(|names| format!("\\fI{}\\fR", names[0]));
    let short = argument.get_short().map(|short| format!("-{short}"));
    let flags = [short, argument.get_long().map(|long| format!("--{long}"))];
    let flags: Vec<_> =
        flags.iter().flatten().map(|flag| format!("\\fB{}\\fR", roff(flag))).collect();
    format!("{} {}", flags.join(", "), value.unwrap_or_default()).trim().to_owned()
}

fn section(command: &mut Command, out: &mut String) {
    let synopsis = command.render_usage().to_string().replace("Usage: ", "");
    let about = command.get_long_about().or(command.get_about()).unwrap();
    writeln!(out, ".SS \"{}\"\n{}.", roff(synopsis), roff(about).trim_end_matches('.')).unwrap();
    for argument in command.get_arguments().filter(|argument| argument.get_id() != "help") {
        if let Some(help) = argument.get_help().filter(|_| !argument.is_hide_set()) {
            writeln!(out, ".TP\n{}\n{}", usage(argument), roff(help)).unwrap();
        }
    }
}

fn check(name: &str, expected: impl FnOnce(&str) -> String) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
    let found = std::fs::read_to_string(&path).unwrap_or_default();
    let expected = expected(&found);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    assert!(
        std::fs::read_to_string(&path).unwrap() == expected,
        "{name} is stale: run `UPDATE=1 cargo test manual`"
    );
}

#[test]
fn the_man_page_is_current() {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let mut commands = String::new();
    command.get_subcommands_mut().for_each(|command| section(command, &mut commands));
    check("man/relicfs.1", |page| {
        let (before, after) = (page.split_once(START).unwrap().0, page.split_once(END).unwrap().1);
        [before, START, &commands, END, after].concat()
    });
}
