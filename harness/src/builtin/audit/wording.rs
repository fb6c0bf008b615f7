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
    // `name` knows every live key of these kinds, so one that it does not know has gone.
    let key_pattern = r"((?:instance|scope|definition|job)_key: )?Key\((-?\d+)\)";
    let text = replace(&text, key_pattern, &|found| {
        let (field, key) = (found.get(1), found[2].parse().map_or(Key::NONE, Key));
        let remark = if field.is_some() { " (not in the state)" } else { "" };
        let named = leaders.iter().find_map(|leader| name(leader.state(), key));
        let named = named.or(key.some().map(|key| format!("key {}{remark}", key.counter())));
        format!("{}{}", field.map_or("", |it| it.as_str()), named.as_deref().unwrap_or("none"))
    });
    let text = replace(&text, r"\b\d{13}\b", &|found| {
        Explanation::default().words(&found[0].parse().unwrap_or_default())
    });
    let text = replace(&text, r#"ElementId\("([^"]*)"\)"#, &|found| found[1].to_owned());
    let text = replace(&text, r"Some\(([^()]*)\)", &|found| found[1].to_owned());
    wrap(&replace(&text, r"\w*(Record|Instance|Owner|Subscription|Receipt) \{", &|_| {
        "{".to_owned()
    }))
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
