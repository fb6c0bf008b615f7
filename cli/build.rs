//! Lists the files of `templates/` for `twinrun adapter new`. Each template links to its language's
//! kit, so the binary always holds the kit as it is in the repository.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// What running a template or a kit in place leaves beside it.
const LEFT_OUT: [&str; 3] = ["__pycache__", "node_modules", "target"];

fn main() -> io::Result<()> {
    let root = Path::new(&env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default()).join("templates");
    let mut files = Vec::new();
    collect(&root, &mut files)?;
    files.sort();
    let entry = |path: &PathBuf| {
        let name = path.strip_prefix(&root).unwrap_or(path);
        format!("({name:?}, include_str!({path:?})),\n")
    };
    let list = format!("&[{}]", files.iter().map(entry).collect::<String>());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("templates.rs"), list)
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
