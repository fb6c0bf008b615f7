//! `twinrun adapter run`.

use super::server::{command, finish, run};

#[test]
fn an_unknown_adapter_is_refused_with_the_names() {
    let ran = run(tempfile::tempdir().unwrap().path(), "adapter run kits");
    assert!(ran.status == 2 && ran.text.contains("spiff, temporal, zeebe"), "{}", ran.text);
}

#[test]
#[ignore = "needs Python and PyPI"]
fn an_adapter_starts_in_an_empty_folder() {
    let folder = tempfile::tempdir().unwrap();
    let engine = format!("'{}' adapter run spiff", env!("CARGO_BIN_EXE_twinrun"));
    let mut check = command(folder.path(), "adapter check --features none --engine");
    let ran = finish(check.arg(engine).env("XDG_CACHE_HOME", folder.path().join("cache")));
    assert_eq!(ran.status, 0, "{}", ran.text);
}
