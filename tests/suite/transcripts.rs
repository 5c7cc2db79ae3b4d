//! Runs the `console` blocks of the documentation, in order, and compares what they print.
//! In expected output, `...` stands for any text.

use crate::sandbox::{Sandbox, project};

struct Step {
    command: String,
    expected: String,
}

fn steps(page: &str) -> Vec<Step> {
    let text = std::fs::read_to_string(project(page)).unwrap();
    let mut steps: Vec<Step> = Vec::new();
    for line in text
        .split("```console\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines())
    {
        match (line.strip_prefix("$ "), steps.last_mut()) {
            (Some(command), _) => {
                steps.push(Step { command: command.into(), expected: String::new() })
            }
            (None, Some(step)) if step.command.ends_with('\\') => {
                step.command += &format!("\n{line}")
            }
            (None, step) => step.unwrap().expected += &format!("{line}\n"),
        }
    }
    steps
}

fn matches(expected: &str, printed: &str) -> bool {
    match expected.split_once("...") {
        None => expected == printed,
        Some((start, rest)) => printed.strip_prefix(start).is_some_and(|printed| {
            (0..=printed.len())
                .filter_map(|skipped| printed.get(skipped..))
                .any(|printed| matches(rest, printed))
        }),
    }
}

/// `setup` comes first, in the same shell.
fn run(page: &str, setup: &str) {
    let steps = steps(page);
    assert!(!steps.is_empty(), "{page} has no examples");
    let script: String =
        steps.iter().map(|step| format!("{}\necho \"@@ $?\"\n", step.command)).collect();
    let printed =
        Sandbox::new().sh(&format!("rm -r game edits; {setup}\nset +e; exec 2>&1\n{script}"));
    let mut rest = &*printed;
    for Step { command, expected } in steps {
        let (printed, after) = rest.split_once("@@ ").unwrap();
        let (code, after) = after.split_once('\n').unwrap_or((after, ""));
        assert!(
            matches(&expected, printed),
            "{page}: $ {command}\nexpected:\n{expected}printed:\n{printed}"
        );
        assert!(code == "0" || !expected.is_empty(), "{page}: $ {command} failed");
        rest = after;
    }
}

#[test]
fn the_rules_of_saving_hold() {
    run("docs/saving.md", "relicfs demo . > /dev/null");
}

#[test]
fn the_readmes_recipes_work() {
    run("README.md", "relicfs demo > /dev/null");
}

#[test]
fn the_json_is_as_shown() {
    run("docs/tree.md", "relicfs demo . > /dev/null");
}
