use std::process::ExitCode;

#[tokio::main]
async fn main() -> ExitCode {
    match countersign::cli::run().await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("countersign: {error:#}");
            ExitCode::FAILURE
        }
    }
}
