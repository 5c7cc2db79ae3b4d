fn main() -> std::process::ExitCode {
    relicfs::run_command_line()
}
