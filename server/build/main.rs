//! Builds what the browser loads, for the binary to embed: the stylesheet and the WASM bundle.

mod bundle;

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use sha2::{Digest, Sha256};

fn main() -> Result<()> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for source in ["style", "public"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let options = grass::Options::default().style(grass::OutputStyle::Compressed);
    let css = grass::from_path(root.join("style/main.scss"), &options).map_err(|error| anyhow::anyhow!("{error}"))?;
    let mut assets = vec![
        ("style.css", "text/css; charset=utf-8", css.into_bytes()),
        ("icon.svg", "image/svg+xml", fs::read(root.join("public/icon.svg"))?),
    ];
    let bundle = bundle::build(&root, &out)?;
    let bundled = bundle.is_some();
    if let Some(bundle::Bundle { script, wasm }) = bundle {
        assets
            .extend([("countersign.js", "text/javascript", script), ("countersign_bg.wasm", "application/wasm", wasm)]);
    }
    embed(&out, &assets, bundled)
}

/// Writes each asset plain and compressed, and the Rust source that includes them.
fn embed(out: &Path, assets: &[(&str, &str, Vec<u8>)], bundled: bool) -> Result<()> {
    let (mut version, mut list) = (Sha256::new(), String::new());
    for (name, content_type, bytes) in assets {
        version.update(bytes);
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        gzip.write_all(bytes)?;
        let (mut brotli, packed) = (Vec::new(), out.join(format!("{name}.br")));
        brotli::BrotliCompress(&mut bytes.as_slice(), &mut brotli, &Default::default())?;
        fs::write(&packed, brotli)?;
        let (plain, compressed) = (out.join(name), out.join(format!("{name}.gz")));
        fs::write(&plain, bytes)?;
        fs::write(&compressed, gzip.finish()?)?;
        writeln!(
            list,
            "Asset {{ name: {name:?}, content_type: {content_type:?}, plain: include_bytes!({plain:?}), gzip: include_bytes!({compressed:?}), brotli: include_bytes!({packed:?}) }},"
        )?;
    }
    let version = hex::encode(&version.finalize()[..8]);
    let source = format!(
        "pub const VERSION: &str = {version:?};\npub const BUNDLED: bool = {bundled};\nstatic ASSETS: &[Asset] = &[{list}];"
    );
    Ok(fs::write(out.join("assets.rs"), source)?)
}
