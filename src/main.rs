//! The `adbwire` program.

fn main() -> std::process::ExitCode {
    adbwire::cli::main()
}
