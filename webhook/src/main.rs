fn main() -> std::process::ExitCode {
    seaworthy_webhook::main()
}
