//! One HTTP connection, as lean as can be: the load shares its cores with the server.

use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result, ensure};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

pub struct Wire {
    /// Whether each call carries an `Idempotency-Key`.
    pub is_repeatable: bool,
    stream: BufReader<TcpStream>,
    line: String,
    body: Vec<u8>,
}

impl Wire {
    pub async fn connect(address: &str) -> Result<Self> {
        let stream = TcpStream::connect(address).await?;
        stream.set_nodelay(true)?;
        Ok(Self { is_repeatable: false, stream: BufReader::new(stream), line: String::new(), body: Vec::new() })
    }

    pub async fn write(&mut self, text: &str) -> Result<()> {
        Ok(self.stream.write_all(text.as_bytes()).await?)
    }

    /// `who` is the header lines that say so.
    pub fn head(who: &str, method: &str, path: &str, length: usize) -> String {
        format!("{method} {path} HTTP/1.1\r\nhost: localhost\r\n{who}content-length: {length}\r\n\r\n")
    }

    pub async fn line(&mut self) -> Result<&str> {
        self.line.clear();
        ensure!(self.stream.read_line(&mut self.line).await? > 0, "the server hung up");
        Ok(self.line.trim_end())
    }

    /// Gives the status, once the whole answer is in.
    pub async fn answer(&mut self) -> Result<u16> {
        let (status, mut length) = (self.line().await?[9..12].parse()?, Some(0));
        while !self.line().await?.is_empty() {
            match self.line.trim_end().split_once(": ") {
                Some(("content-length", bytes)) => length = Some(bytes.parse()?),
                Some(("transfer-encoding", _)) => length = None,
                _ => {}
            }
        }
        self.body.clear();
        loop {
            let bytes = match length {
                Some(bytes) => bytes,
                None => u64::from_str_radix(self.line().await?, 16)?,
            };
            (&mut self.stream).take(bytes).read_to_end(&mut self.body).await?;
            if length.is_some() || (self.line().await?.is_empty() && bytes == 0) {
                return Ok(status);
            }
        }
    }

    /// Anything but success is an error, so that no refusal is timed as work.
    pub async fn call(&mut self, who: &str, method: &str, path: &str, body: &str) -> Result<&str> {
        let key = self.is_repeatable.then(|| format!("idempotency-key: {:016x}\r\n", RandomState::new().hash_one(())));
        self.write(&(Self::head(&(key.unwrap_or_default() + who), method, path, body.len()) + body)).await?;
        let (status, text) = (self.answer().await?, std::str::from_utf8(&self.body)?);
        ensure!(status < 300, "{method} {path}: {status} {text:.300}");
        Ok(text)
    }

    /// Gives the id of the run or task in the answer.
    pub async fn post(&mut self, who: &str, path: &str, body: &str) -> Result<String> {
        let answer = self.call(who, "POST", &format!("/api/v1{path}"), body).await?;
        Ok(answer.strip_prefix(r#"{"id":""#).and_then(|rest| rest.split('"').next()).context("there is no id")?.into())
    }
}
