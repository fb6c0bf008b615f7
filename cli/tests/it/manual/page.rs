//! Does what the code blocks of one page say, and compares the output with what they show.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use crate::server::finish;
use crate::workspace::repository;

/// A failure's screen has these at its right margin. They change with any change to a generator.
const MARGIN_NOTES: [&str; 2] = ["  first seen in case ", "  shrunk from "];

/// Takes the blocks of a page in order, in a folder.
pub fn follow(page: &str, folder: &Path) {
    let text = fs::read_to_string(repository().join(page)).unwrap();
    let cache = tempfile::tempdir().unwrap();
    let mut has_run = false;
    for block in text.split("\n```").skip(1).step_by(2) {
        let (heading, body) = block.split_once('\n').unwrap();
        let attribute = |name| heading.split(' ').find_map(|word| word.strip_prefix(name));
        if let Some(file) = attribute("file=") {
            fs::write(folder.join(file), format!("{body}\n")).unwrap();
        } else if heading.starts_with("console") {
            let status = attribute("status=").map_or(0, |status| status.parse().unwrap());
            run_session(body, status, folder, cache.path());
            has_run = true;
        }
    }
    assert!(has_run, "{page} has no console block");
}

/// Runs the lines that have a prompt. The last must end with `status`, and the others may.
fn run_session(session: &str, status: i32, folder: &Path, cache: &Path) {
    let mut script = format!("exec 2>&1; trap 'test $? = {status} || exit 99' ERR");
    let mut shown = String::new();
    for line in session.lines() {
        match line.strip_prefix("$ ") {
            Some(command) => {
                script += &format!("\n{command}");
                // A page may leave out the end of a command's output.
                shown += "...\n";
            }
            None => shown += &format!("{line}\n"),
        }
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_twinrun")).parent().unwrap();
    let path = format!("{}:{}", binaries.display(), env::var("PATH").unwrap());
    let mut bash = Command::new("bash");
    bash.args(["-c", &script]).current_dir(folder);
    bash.env("PATH", path).env("TWINRUN_CLONE", repository()).env("XDG_CACHE_HOME", cache);
    let ran = finish(&mut bash);
    assert!(
        ran.status == status && is_shown_by(&ran.text, &shown),
        "The page shows:\n{session}\n\nIt ended with {}, and printed:\n{}",
        ran.status,
        ran.text
    );
}

/// Whether the output has the shown text, in which `...` stands for any text.
fn is_shown_by(output: &str, shown: &str) -> bool {
    let (output, shown) = (words_of(output), words_of(shown));
    let mut parts = shown.split("...").map(str::trim);
    parts.try_fold(output.as_str(), |rest, part| Some(rest.split_once(part)?.1)).is_some()
}

/// The text without its margin notes, and with one space between any two words.
fn words_of(text: &str) -> String {
    let words = text.lines().flat_map(|line| {
        let margin = MARGIN_NOTES.iter().filter_map(|note| line.find(note)).min();
        line[..margin.unwrap_or(line.len())].split_whitespace()
    });
    words.collect::<Vec<_>>().join(" ")
}

#[test]
fn a_page_must_show_the_output_in_order_and_mark_its_gaps() {
    let output = "one   first seen in case 4\n  two\nthree\n";
    assert!(is_shown_by(output, "one   first seen in case 9\ntwo"));
    assert!(is_shown_by(output, "one\n...\nthree"));
    assert!(!is_shown_by(output, "one\nthree"));
    assert!(!is_shown_by(output, "three\n...\none"));
}
