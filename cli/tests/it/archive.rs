//! `twinrun archive`.

use super::workspace::{ACTIVATE, CREATE, Workspace};

#[test]
fn one_recorded_through_an_adapter_notices_a_change_to_the_job_index() {
    let here = Workspace::new();
    let status = |line: &str, flags: &str| {
        let engine = format!("'{}' adapter serve {flags}", env!("CARGO_BIN_EXE_twinrun"));
        here.command(line).args(["--engine", &engine]).output().unwrap().status.code()
    };
    assert_eq!(status("archive record v1.json.gz --seed 1 --cases 6", ""), Some(0));
    assert_eq!(status("archive verify v1.json.gz", ""), Some(0));
    assert_eq!(status("archive verify v1.json.gz", "--fault R12"), Some(1));
}

#[test]
fn it_keeps_the_logs_of_named_cases_and_is_never_empty() {
    let here = Workspace::new();
    assert!(
        here.run("archive record v1.json.gz --cases 0", 2).text.contains("no case wrote a log")
    );
    here.write_case("mine/case", &[CREATE, ACTIVATE]);
    here.run("archive record v1.json.gz --cases 0 --keep mine", 0);
    here.run("archive verify v1.json.gz", 0);
    assert!(here.run("archive verify v1.json.gz --fault R6", 1).text.contains("deadline"));
}
