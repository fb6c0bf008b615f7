//! `twinrun hunt`.

use super::workspace::Workspace;

#[test]
fn every_fault_of_the_engine_is_found_and_shrunk() {
    let report = Workspace::new().run("hunt --seed 1 --time 10m --json", 0).json();
    let rows = report["faults"].as_array().unwrap();
    assert_eq!(rows.len(), 43);
    for row in rows {
        assert!(row["found"] == true && row["fails_without_fault"] == false, "{row}");
        assert!(
            row["id"].is_string() && row["check"].is_string() && row["seconds"].is_f64(),
            "{row}"
        );
        assert!(row["cases"].is_u64() && row["steps"].is_u64(), "{row}");
        assert!(row["elements"].as_u64().unwrap() <= 16, "{row}");
    }
}

#[test]
fn no_fault_switches_off_another_that_shares_its_code() {
    let here = Workspace::new();
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus");
    let screen = |case: &str, faults: &str| {
        let mut command = here.command(&format!("repro --json --fault {faults}"));
        let output = command.arg(format!("{corpus}/{case}")).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["failures"][0]["screen"].take()
    };
    for (fault, other) in [("R9", "R10"), ("S2", "S1")] {
        let alone = screen(&fault.to_lowercase(), fault);
        assert!(alone.is_string());
        assert_eq!(screen(&fault.to_lowercase(), &format!("{fault},{other}")), alone);
    }
}
