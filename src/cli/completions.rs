//! Implements `relicfs completions`.

use clap_complete::Shell;

use super::exit::Exit;
use super::output::say;
use crate::error::Result;

/// Print the completions for a shell
///
/// The Debian package installs them. Otherwise, add `source <(relicfs completions bash)` to
/// ~/.bashrc, or the like for your shell.
#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to complete in, such as bash, zsh or fish
    shell: Shell,
}

impl CompletionsArgs {
    pub fn run(self, mut command: clap::Command) -> Result<Exit> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, "relicfs", &mut script);
        say(String::from_utf8_lossy(&script))?;
        Ok(Exit::Done)
    }
}
