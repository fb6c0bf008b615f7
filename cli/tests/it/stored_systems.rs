//! `triage`, `report` and `repro` on the cases of a system that was tested from Rust.

use proptest::strategy::Strategy;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use twinrun::{EventSourced, Rejection, System};
use twinrun_core::corpus::Corpus;
use twinrun_core::runner::{Plan, Summary, run};

use super::workspace::Workspace;

/// It counts its deposits while it processes them, and no event says so.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Jar {
    coins: u64,
    deposits: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Command {
    Deposit { coins: u8 },
}

#[derive(Serialize, Deserialize)]
enum Event {
    Deposited { coins: u8 },
}

impl EventSourced for Jar {
    type Command = Command;
    type Event = Event;

    fn process(&mut self, Command::Deposit { coins }: Command) -> Result<Vec<Event>, Rejection> {
        self.deposits += 1;
        Ok(vec![Event::Deposited { coins }])
    }

    fn apply(&mut self, Event::Deposited { coins }: Event) {
        self.coins += u64::from(coins);
    }
}

fn search(here: &Workspace, corpus: &str) -> Summary {
    let system =
        System::<Jar>::with_strategy(|_| (1..9_u8).prop_map(|coins| Command::Deposit { coins }));
    let corpus = Some(Corpus::new(here.path(corpus)));
    run(
        &system.only_checks(["replay"]),
        &Plan { cases: Some(5), time: None, corpus, ..Plan::new(1) },
    )
    .unwrap()
}

#[test]
fn a_systems_case_is_merged_shown_and_accepted() {
    let here = Workspace::new();
    search(&here, "shard");
    let name = here.cases("shard/pending").remove(0);
    assert!(here.run("triage --merge shard", 1).text.contains(&name));

    let text = here.run("repro corpus/pending", 2).text;
    for words in ["1. Deposit coins 1", "deposits", "Deposited coins 1", "cargo test"] {
        assert!(text.contains(words), "{text}");
    }

    here.run("report", 0);
    let page = here.read("report.html");
    let data = page.split(r#"id="data">"#).nth(1).unwrap().split("</script>").next().unwrap();
    let entry = &serde_json::from_str::<Value>(data).unwrap()["entries"][0];
    assert_eq!(entry["steps"], json!(["Deposit coins 1"]));
    assert!(entry["playback"]["logs"].to_string().contains("Deposited coins 1"), "{entry}");
    assert!(entry["sections"][0].to_string().contains("deposits"), "{entry}");

    here.run("triage --accept --known ticket-12", 0);
    let summary = search(&here, "corpus");
    assert_eq!((summary.failures.len(), summary.known.len()), (0, 1));
}
