//! Writes the tests of `--tests`, one file for each model.

use std::collections::BTreeSet;
use std::path::Path;

use twinrun::Error;
use twinrun_core::input::read_text;
use twinrun_core::output::write_whole;

use super::results::FileResult;

/// Whether nothing is at the path, or tests that twinrun wrote.
fn may_replace(path: &Path) -> bool {
    let json =
        read_text(path).ok().and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
    !path.exists() || json.is_some_and(|json| json["generator"] == "twinrun")
}

/// Models with one name get numbered files.
pub fn write(files: &mut [FileResult], folder: &Path) -> Result<(), Error> {
    let mut taken = BTreeSet::new();
    for file in files {
        let Some(tests) = &mut file.tests else { continue };
        let stem = file.source.file_stem().unwrap_or_default().to_string_lossy();
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let mut names = [stem.to_string()].into_iter().chain(numbered);
        let name = names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
        let path = folder.join(format!("{name}.test.json"));
        if !may_replace(&path) {
            return Err(Error::file(
                &path,
                "twinrun did not write it, so it stays; name another folder",
            ));
        }
        write_whole(&path, tests.text.as_bytes())?;
        tests.file = Some(path);
    }
    Ok(())
}
