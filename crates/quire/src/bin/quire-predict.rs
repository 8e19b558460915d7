fn main() -> std::process::ExitCode {
    quire_stages::main(quire_stages::predict::run)
}
