//! The row or record that breaks a rule, in a person's words.

use regex_lite::{Captures, Regex};
use twinrun_engine::state::State;
use twinrun_engine::{Key, Leader};

use crate::subject::log::Explanation;

const LINE_CHARACTERS: usize = 100;
const MOST_LINES: usize = 5;

/// Rewrites a value's `Debug` form: keys by what they stand for, instants as the time since the
/// case began, and no names of types or fields that hold nothing.
pub(super) fn lines(debug: &str, leaders: &[Leader]) -> Vec<String> {
    let replace = |text: &str, pattern, with: &dyn Fn(&Captures<'_>) -> String| {
        Regex::new(pattern).expect("the pattern is valid").replace_all(text, with).into_owned()
    };
    let text = replace(debug, r", \w+: (Key\(-1\)|None|\{\}|\[\])", &|_| String::new());
    let text = replace(&text, r"Key\((-?\d+)\)", &|found| {
        let key = found[1].parse().map_or(Key::NONE, Key);
        let named = leaders.iter().find_map(|leader| name(leader.state(), key));
        named.or(key.some().map(|key| format!("key {}", key.counter()))).unwrap_or("none".into())
    });
    let text = replace(&text, r"\b\d{13}\b", &|found| {
        Explanation::default().words(&found[0].parse().unwrap_or_default())
    });
    let text = replace(&text, r#"ElementId\("([^"]*)"\)"#, &|found| found[1].to_owned());
    let text = replace(&text, r"Some\(([^()]*)\)", &|found| found[1].to_owned());
    wrap(&replace(&text, r"\w*(Record|Instance|Owner) \{", &|_| "{".to_owned()))
}

fn name(state: &State, key: Key) -> Option<String> {
    let element = state.instances.elements.get(&key).map(|it| it.value.element_id.to_string());
    let owners = [
        ("job", state.jobs.jobs.get(&key).map(|it| &it.value.owner)),
        ("incident", state.incidents.incidents.get(&key).map(|it| &it.owner)),
        ("timer", state.timers.timers.get(&key).map(|it| &it.owner)),
        ("user task", state.user_tasks.tasks.get(&key).map(|it| &it.owner)),
    ];
    let owned = owners.iter().find_map(|&(kind, it)| Some(format!("{kind} of {}", it?.element_id)));
    let names = state.definitions.processes.get(&key).map(|it| &it.metadata);
    element.or(owned).or(names.map(|it| format!("{} version {}", it.bpmn_process_id, it.version)))
}

/// Breaks a text after commas, and cuts what does not fit.
fn wrap(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for part in text.split_inclusive(", ") {
        match lines.last_mut().filter(|line| line.len() + part.len() <= LINE_CHARACTERS) {
            Some(line) => line.push_str(part),
            None => lines.push(part.chars().take(LINE_CHARACTERS).collect()),
        }
    }
    if lines.len() > MOST_LINES {
        lines.truncate(MOST_LINES);
        lines[MOST_LINES - 1].push_str("...");
    }
    lines.iter().map(|line| line.trim_end().to_owned()).collect()
}
