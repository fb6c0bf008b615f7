//! Other people's files, from the folder that `TWINRUN_DATA` names.

use std::fs;
use std::path::{Path, PathBuf};

use twinrun_bpmn::xml::{self, WriteOptions};

use crate::markup::deploy;

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "bpmn"));
    files.sort();
    files
}

/// Every refusal in a folder. Each other file must have a diagram, and survive being written.
fn refusals(folder: &str) -> String {
    let folder =
        Path::new(&std::env::var("TWINRUN_DATA").expect("TWINRUN_DATA is set")).join(folder);
    let files = files_in(&folder);
    let (mut lines, mut refused) = (String::new(), 0);
    for path in &files {
        let bytes = fs::read(path).unwrap();
        let name = path.file_name().unwrap().display();
        match deploy(&bytes) {
            Ok(definitions) => {
                let written = xml::write(&definitions, WriteOptions::default());
                let again = deploy(&written).unwrap_or_else(|refusal| panic!("{name}: {refusal}"));
                assert_eq!(xml::write(&again, WriteOptions::default()), written, "{name}");
                assert!(!xml::read_diagram(&bytes).unwrap().is_empty(), "{name}");
            }
            Err(refusal) => {
                refused += 1;
                lines += &format!("{name}: {}\n", refusal.problems[0]);
            }
        }
    }
    format!("{lines}{refused} of {} refused", files.len())
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn camunda_8_models() {
    insta::assert_snapshot!(refusals("camunda8"));
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn interchange_reference_models() {
    insta::assert_snapshot!(refusals("miwg/reference"));
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn interchange_vendor_files() {
    insta::assert_snapshot!(refusals("miwg/vendors"));
}
