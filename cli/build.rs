//! Lists the files that the binary carries: `templates/` for `twinrun adapter new`, and `adapters/`
//! for `twinrun adapter run`. Both link into the repository, so each file stands there once.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What running an adapter in place leaves beside it, and what only the repository's tests need.
const LEFT_OUT: [&str; 6] =
    [".venv", ".mypy_cache", "__pycache__", "node_modules", "target", "differences"];

fn main() -> io::Result<()> {
    list("templates")?;
    list("adapters")
}

fn list(folder: &str) -> io::Result<()> {
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join(folder);
    let mut files = Vec::new();
    collect(&root, &mut files)?;
    files.sort();
    let entry = |path: &PathBuf| {
        let name = path.strip_prefix(&root).unwrap_or(path);
        format!("({name:?}, include_bytes!({path:?})),\n")
    };
    let list = format!("&[{}]", files.iter().map(entry).collect::<String>());
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join(format!("{folder}.rs")),
        list,
    )
}

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if LEFT_OUT.iter().any(|name| path.ends_with(name)) {
            continue;
        } else if path.is_dir() {
            collect(&path, files)?;
        } else {
            println!("cargo::rerun-if-changed={}", path.display());
            files.push(path);
        }
    }
    Ok(())
}
