//! Runs the `console` blocks of the documentation, in order, and compares what they print.
//!
//! In expected output, a line that is only `...` stands for any number of lines, and `...` inside
//! a line stands for any text within that line. A command must succeed, unless its output starts
//! with the program's own name and a colon, as an error message does. Then it must fail.

use crate::support::{Sandbox, project};

struct Step {
    command: String,
    expected: String,
}

impl Step {
    /// Tells whether the output starts as an error does, such as `sed: cannot rename`.
    fn shows_failure(&self) -> bool {
        let Some((program, message)) = self.expected.split_once(": ") else {
            return false;
        };
        let mut words = self.command.split_whitespace();
        let is_remark =
            ["warning: ", "the discarded version"].iter().any(|it| message.starts_with(it));
        words.any(|word| word == program) && !is_remark
    }
}

fn steps(page: &str) -> Vec<Step> {
    let text = std::fs::read_to_string(project(page)).unwrap();
    let mut steps: Vec<Step> = Vec::new();
    for block in text.split("```console\n").skip(1) {
        let (block, _) = block.split_once("```").unwrap();
        for line in block.lines() {
            if let Some(command) = line.strip_prefix("$ ") {
                steps.push(Step { command: command.into(), expected: String::new() });
                continue;
            }
            let step = steps.last_mut().unwrap();
            if step.command.ends_with('\\') {
                step.command += &format!("\n{line}");
            } else {
                step.expected += &format!("{line}\n");
            }
        }
    }
    steps
}

fn line_matches(expected: &str, printed: &str) -> bool {
    let Some((start, rest)) = expected.split_once("...") else {
        return expected == printed;
    };
    let Some(printed) = printed.strip_prefix(start) else {
        return false;
    };
    for skipped in 0..=printed.len() {
        if printed.is_char_boundary(skipped) && line_matches(rest, &printed[skipped..]) {
            return true;
        }
    }
    false
}

fn lines_match(expected: &[&str], printed: &[&str]) -> bool {
    match (expected, printed) {
        ([], _) => printed.is_empty(),
        (["...", rest @ ..], _) => {
            (0..=printed.len()).any(|skipped| lines_match(rest, &printed[skipped..]))
        }
        (_, []) => false,
        ([line, rest @ ..], [first, others @ ..]) => {
            line_matches(line, first) && lines_match(rest, others)
        }
    }
}

fn matches(expected: &str, printed: &str) -> bool {
    let expected: Vec<&str> = expected.split('\n').collect();
    let printed: Vec<&str> = printed.split('\n').collect();
    lines_match(&expected, &printed)
}

/// Lets the examples commit to git.
const GIT_IDENTITY: &str = "export GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org}";

fn run_in_demo(page: &str) {
    run(page, &format!("relicfs demo . > /dev/null; {GIT_IDENTITY}"));
}

/// Runs a page's examples after `setup`, in the same shell.
fn run(page: &str, setup: &str) {
    let steps = steps(page);
    assert!(!steps.is_empty(), "{page} has no examples");
    // The trap keeps the status of any command that fails, since a step may hold several.
    let mut script = format!(
        "{setup}
        set +e
        trap 'code=$?' ERR
        exec 2>&1\n"
    );
    for step in &steps {
        script += &format!("code=0\n{}\necho \"@@ $code\"\n", step.command);
    }
    let printed = Sandbox::empty().sh(&script).stdout();
    let mut rest = &*printed;
    for step in &steps {
        let Step { command, expected } = step;
        let (printed, after) = rest.split_once("@@ ").unwrap();
        let (code, after) = after.split_once('\n').unwrap_or((after, ""));
        assert!(
            matches(expected, printed),
            "{page}: $ {command}\nexpected:\n{expected}printed:\n{printed}"
        );
        if step.shows_failure() {
            assert!(code != "0", "{page}: $ {command}\nshows an error, but succeeded");
        } else {
            assert!(code == "0", "{page}: $ {command}\nfailed with status {code}");
        }
        rest = after;
    }
}

#[test]
fn dots_span_lines_only_on_a_line_of_their_own() {
    assert!(matches("a ... d\n", "a b c d\n"));
    assert!(!matches("a ... d\n", "a b\nc d\n"));
    assert!(!matches("kept as ...\n", "kept as x\nan error\n"));
    assert!(matches("a\n...\nd\n", "a\nb\nc\nd\n"));
    assert!(matches("a\n...\nd\n", "a\nd\n"));
    assert!(!matches("a\n...\nd\n", "a\nb\ncd\n"));
}

#[test]
fn the_readmes_steps_lead_from_a_disc_to_a_mod() {
    let file_manager = "mkdir stubs; ln -s /bin/true stubs/xdg-open; PATH=$PWD/stubs:$PATH";
    run("README.md", &format!("export HOME=$PWD; {file_manager}; relicfs demo > /dev/null"));
}

#[test]
fn the_recipes_work() {
    run_in_demo("docs/recipes.md");
}

#[test]
fn the_tree_is_as_shown() {
    run_in_demo("docs/tree.md");
}

#[test]
fn the_rules_of_saving_hold() {
    run_in_demo("docs/saving.md");
}

#[test]
fn sheets_work_as_shown() {
    run_in_demo("docs/sheets.md");
}

#[test]
fn files_are_converted_as_shown() {
    run_in_demo("docs/converting.md");
}

#[test]
fn movies_work_as_shown() {
    run_in_demo("docs/movies.md");
}

#[test]
fn the_commands_json_is_as_described() {
    run_in_demo("docs/json.md");
}

#[test]
fn a_mod_is_made_and_played_as_shown() {
    run_in_demo("docs/mods.md");
}

#[test]
fn discs_and_whole_games_work_as_shown() {
    run_in_demo("docs/games.md");
}

/// Returns the name by which a link reaches a heading.
fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|&c| c.is_alphanumeric() || c == '-').collect()
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let mut pages = vec![project("README.md")];
    for entry in std::fs::read_dir(project("docs")).unwrap() {
        pages.push(entry.unwrap().path());
    }
    pages.retain(|page| page.extension().unwrap() == "md");
    for page in pages {
        for after in std::fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = after.split(')').next().unwrap();
            if link.starts_with("https:") {
                continue;
            }
            let (name, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if name.is_empty() { page.clone() } else { page.with_file_name(name) };
            assert!(target.exists(), "{page:?}: {link}");
            if !anchor.is_empty() {
                let text = std::fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|heading| anchor_of(heading) == anchor), "{page:?}: {link}");
            }
        }
    }
}

#[test]
fn a_card_is_added_to_myst_as_described() {
    run("docs/riven-and-myst.md", "");
}
