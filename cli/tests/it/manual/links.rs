//! Every link from a page of the manual leads to a file, and to a heading if it names one.

use std::fs;
use std::path::{Path, PathBuf};

use crate::workspace::repository;

/// The folders whose Markdown files are checked, with the folders directly in them.
const FOLDERS: [&str; 4] = [".", "adapters", "adapters/kits", "examples"];

fn entries_of(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).collect()
}

/// A page's text without its code blocks.
fn prose_of(page: &Path) -> String {
    fs::read_to_string(page).unwrap().split("\n```").step_by(2).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let is_kept = |it: &char| it.is_alphanumeric() || matches!(it, ' ' | '-' | '_');
    let title = heading.trim_start_matches('#').trim().to_lowercase();
    title.chars().filter(is_kept).collect::<String>().replace(' ', "-")
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.with_file_name(file) };
    let is_the_heading = |line: &str| line.starts_with('#') && anchor_of(line) == anchor;
    target.exists() && (anchor.is_empty() || prose_of(&target).lines().any(is_the_heading))
}

#[test]
fn none_is_broken() {
    let mut pages: Vec<_> =
        FOLDERS.iter().flat_map(|folder| entries_of(&repository().join(folder))).collect();
    pages.extend(pages.clone().iter().flat_map(|folder| entries_of(folder)));
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    assert!(pages.iter().any(|page| page.ends_with("docs/install.md")));

    let mut broken = Vec::new();
    for page in pages {
        for rest in prose_of(&page).split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            if !link.starts_with("https://") && !leads_somewhere(&page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}
