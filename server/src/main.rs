#[tokio::main]
async fn main() -> std::process::ExitCode {
    countersign::cli::run().await
}
