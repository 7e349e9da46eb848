//! Compiles `frontend` to WASM, with a second cargo.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

const TARGET: &str = "wasm32-unknown-unknown";

pub struct Bundle {
    pub script: Vec<u8>,
    pub wasm: Vec<u8>,
}

/// `cargo check` and clippy run this too, so a debug build has a bundle only on request.
pub fn build(root: &Path, out: &Path) -> Result<Option<Bundle>> {
    println!("cargo::rerun-if-env-changed=COUNTERSIGN_BUNDLE");
    let demanded = env::var("COUNTERSIGN_BUNDLE").is_ok_and(|value| value == "1");
    if !demanded && env::var("PROFILE")? != "release" {
        return Ok(None);
    }
    for source in ["app", "frontend", "core/protocol", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(source).display());
    }
    let Some(mut cargo) = cargo_with_target()? else {
        let advice = format!("Run `rustup target add {TARGET}`, or build with scripts/run");
        if demanded {
            bail!("the browser bundle needs the {TARGET} target. {advice}");
        }
        // Naming a file that isn't there makes the next build look again.
        println!("cargo::rerun-if-changed={}", out.join("no-wasm-target").display());
        println!(
            "cargo::warning=Building without the browser bundle: pages will work as plain forms, without live updates. {advice}."
        );
        return Ok(None);
    };

    // The outer cargo holds the lock on its own directory, `<target>/<profile>/build/<package>/out`.
    let directory = out.ancestors().nth(4).context("OUT_DIR lies in a target directory")?.join("bundle");
    // Server and browser must agree on this, or their markup differs.
    let flags = if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() { "--cfg\x1ferase_components" } else { "" };
    cargo
        .current_dir(root)
        .args(["build", "--package", "countersign-frontend", "--profile", "wasm", "--target", TARGET])
        .env("CARGO_TARGET_DIR", &directory)
        .env("CARGO_BUILD_BUILD_DIR", &directory)
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .env_remove("RUSTC_WORKSPACE_WRAPPER");
    ensure!(cargo.status()?.success(), "the browser bundle did not build");

    let bound = out.join("bindgen");
    wasm_bindgen_cli_support::Bindgen::new()
        .input_path(directory.join(TARGET).join("wasm/countersign_frontend.wasm"))
        .out_name("countersign")
        .web(true)?
        .omit_default_module_path(false)
        .remove_name_section(true)
        .remove_producers_section(true)
        .generate(&bound)?;
    Ok(Some(Bundle {
        script: fs::read(bound.join("countersign.js"))?,
        wasm: fs::read(bound.join("countersign_bg.wasm"))?,
    }))
}

/// The running toolchain if it has the target, or else the one that `scripts/setup.sh` fetched.
fn cargo_with_target() -> Result<Option<Command>> {
    let libraries =
        Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?.stdout;
    if Path::new(String::from_utf8(libraries)?.trim()).is_dir() {
        return Ok(Some(Command::new(env::var("CARGO")?)));
    }
    let cache = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let toolchain = cache.map(|cache| cache.join("countersign/wasm-toolchain"));
    Ok(toolchain.filter(|toolchain| toolchain.join("lib/rustlib").join(TARGET).is_dir()).map(|toolchain| {
        let mut cargo = Command::new(toolchain.join("bin/cargo"));
        // The outer cargo points the loader at its own toolchain's libraries.
        cargo
            .env("RUSTC", toolchain.join("bin/rustc"))
            .env_remove("LD_LIBRARY_PATH")
            .env_remove("DYLD_FALLBACK_LIBRARY_PATH");
        cargo
    }))
}
