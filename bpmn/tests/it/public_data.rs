//! Other people's files, from the folder that `TWINRUN_DATA` names.

use std::fs;
use std::path::{Path, PathBuf};

use twinrun_bpmn::xml::{self, WriteOptions};
use twinrun_bpmn::{Value, dmn, form};

use crate::conformance_kit::check_results;
use crate::markup::deploy;

fn data(folder: &str) -> PathBuf {
    Path::new(&std::env::var("TWINRUN_DATA").expect("TWINRUN_DATA is set")).join(folder)
}

fn files_in(folder: &Path, wanted: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { files_in(&path, wanted) } else { vec![path] })
        .collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == wanted));
    files.sort();
    files
}

/// Every refusal in a folder. Each other file must have a diagram, and survive being written.
fn refusals(folder: &str) -> String {
    let files = files_in(&data(folder), "bpmn");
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

/// Zeebe refuses two of the kit's models as well, because it reads no name with a space in it.
/// With backticks around those names, they pass.
#[test]
#[ignore = "needs TWINRUN_DATA"]
fn decision_conformance_kit() {
    let (mut lines, mut result_count) = (String::new(), 0);
    let files = files_in(&data("dmn-tck"), "dmn");
    for path in &files {
        let text = fs::read_to_string(path).unwrap();
        let graph = dmn::read(text.as_bytes()).unwrap_or_else(|refusal| {
            lines += &format!("{}: {refusal}\n", path.file_name().unwrap().display());
            let quote =
                |text: String, name| text.replace(&format!(" {name}<"), &format!(" `{name}`<"));
            dmn::read(["Full Name", "Monthly Salary"].into_iter().fold(text, quote).as_bytes())
                .unwrap()
        });
        result_count += check_results(path, &graph);
        check_results(path, &dmn::read(dmn::write(&graph).as_bytes()).unwrap());
    }
    insta::assert_snapshot!(format!("{lines}{result_count} results of {} models", files.len()));
}

#[test]
#[ignore = "needs TWINRUN_DATA"]
fn decisions_and_forms_of_projects() {
    let mut lines = String::new();
    for path in files_in(&data("projects"), "dmn") {
        let graph = dmn::read(&fs::read(path).unwrap()).unwrap();
        for id in graph.decisions.iter().map(|decision| &decision.id) {
            let analysis = graph.analyse(id);
            lines += &format!("{id} reads {:?}\n", graph.names_read(id));
            for gap in analysis.gaps {
                lines += &format!("  gap {}\n", Value::from(gap));
            }
            for overlap in analysis.overlaps {
                lines +=
                    &format!("  {:?} overlap at {}\n", overlap.rules, Value::from(overlap.example));
            }
        }
    }
    for path in files_in(&data("projects"), "form") {
        let form = form::read(&fs::read(path).unwrap()).unwrap();
        let written = form.fields.iter().filter(|field| field.is_written);
        let written: Vec<_> = written.map(|field| field.path.join(".")).collect();
        lines += &format!("{} writes {written:?}, reads {:?}\n", form.id, form.reads);
    }
    insta::assert_snapshot!(lines);
}
