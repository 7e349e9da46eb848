//! Reading a form that has files. Each file streams through, and never touches the disk.

use std::io::Read;

use countersign_protocol::{Code, Problem, limits};
use futures_util::TryStreamExt;
use leptos::server_fn::codec::MultipartData;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::forms::Fields;

/// Makes something of a file, given its name.
pub type Parser<T> = fn(&str, &mut dyn Read) -> Result<T, Problem>;

/// Fills `form` as far as it gets, so that a refusal can keep what was typed.
pub async fn read<T: Send + 'static>(
    data: MultipartData,
    form: &mut Fields,
    most: usize,
    parse: Parser<T>,
) -> Result<Vec<T>, Problem> {
    let broken = |_| Problem::invalid("files", "broke off before their end, or are over the limit of 100 MB");
    let too_large = |why: String| Problem { code: Code::TooLarge, ..Problem::invalid("files", why) };
    let Some(mut parts) = data.into_inner() else { return Ok(vec![]) };
    let (mut files, mut typed_bytes) = (Vec::new(), 0);
    while let Some(mut part) = parts.next_field().await.map_err(broken)? {
        match part.file_name().map(str::to_owned) {
            // An input in which no file was chosen.
            Some(name) if name.is_empty() => {}
            Some(_) if files.len() == most => {
                return Err(too_large(format!("are over the limit of {most}")));
            }
            Some(name) => {
                let mut file = SyncIoBridge::new(StreamReader::new(part.map_err(std::io::Error::other)));
                let read = tokio::task::spawn_blocking(move || parse(&name, &mut file)).await;
                files.push(read.map_err(|_| Problem::invalid("files", "could not be read"))??);
            }
            None => {
                let name = part
                    .name()
                    .and_then(|name| name.strip_prefix("form[")?.strip_suffix(']'))
                    .unwrap_or_default()
                    .to_owned();
                let mut text = Vec::new();
                typed_bytes += name.len();
                while let Some(chunk) = part.chunk().await.map_err(broken)? {
                    typed_bytes += chunk.len();
                    if typed_bytes > limits::REQUEST_BYTES {
                        return Err(too_large(format!(
                            "come with over {} MiB of typed text",
                            limits::REQUEST_BYTES >> 20
                        )));
                    }
                    text.extend_from_slice(&chunk);
                }
                form.insert(name, String::from_utf8_lossy(&text).into());
            }
        }
    }
    Ok(files)
}
