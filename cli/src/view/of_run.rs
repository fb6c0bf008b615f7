//! The view of a run's summary.

use std::path::Path;

use twinrun_core::runner::{Found, Summary};

use super::{Illustration, ItemKind, ResultItem, ResultView};
use crate::output::{count, one_line, quote_path};
use crate::settings_file::settings;

/// A short run misses so many features that their names would push its failures off the screen.
const MAX_MISSED_SHOWN: usize = 12;

impl ResultView {
    /// `flags_of` gives the flags that `repro` needs for the case in a folder, each after a space.
    pub fn of_run(summary: &Summary, flags_of: impl Fn(&Path) -> String) -> Self {
        let mut items = Vec::new();
        items.extend(summary.failures.iter().map(|it| ResultItem::failure(it, &flags_of)));
        items.extend(summary.known.iter().map(|it| ResultItem::known_bug(it, &flags_of)));
        items.extend(checks(summary));
        items.extend(summary.refused.iter().map(|(folder, cause)| refused_case(folder, cause)));

        let mut shortfalls = Vec::new();
        if summary.failures.is_empty() && summary.error.is_none() {
            shortfalls = summary.shortfalls();
        }
        if summary.interrupted {
            shortfalls.push("it was interrupted before it had run all that was asked for".into());
        }
        let corpus = match summary.corpus_cases {
            0 => String::new(),
            cases => format!(" and {cases} from the corpus"),
        };
        let (cases, seconds, seed) = (count(summary.cases, "case"), summary.seconds, summary.seed);
        let end = if summary.interrupted { ", interrupted" } else { "" };
        let mut properties = vec![("seed", seed.to_string()), ("cases", summary.cases.to_string())];
        if !summary.known.is_empty() {
            properties.push(("ended_at_known_bugs", summary.ended_at_known_bugs.to_string()));
        }
        if !summary.without.is_empty() {
            properties.push(("without", summary.without.join(",")));
        }
        properties.extend(abstentions(summary).into_iter().map(|it| ("abstained", it)));
        let settle = |folder: &Path| {
            let (case, command) = (quote_path(folder), settle_command(folder));
            format!("{case} no longer fails; if its bug is fixed, run `{command}`")
        };
        let mut figures = figures(summary);
        if summary.foreign_cases > 0 {
            let cases = count(summary.foreign_cases, "case");
            figures.push(("corpus", vec![format!("{cases} for other subjects did not run")]));
        }
        ResultView {
            subject: summary.subject.clone(),
            count: match summary.failures.len() as u64 {
                0 => "no failures".to_owned(),
                failures => count(failures, "distinct failure"),
            },
            extent: format!(" in {cases}{corpus} ({seconds:.1} s, seed {seed}{end})"),
            seconds,
            properties,
            items,
            figures,
            run: Some(summary.clone()),
            shortfalls,
            errors: Vec::from_iter(summary.error.clone()),
            advice: summary.no_longer_failing.iter().map(|folder| settle(folder)).collect(),
        }
    }
}

impl ResultItem {
    pub fn failure(found: &Found, flags_of: impl Fn(&Path) -> String) -> Self {
        let command = |folder| format!("twinrun repro {}{}", quote_path(folder), flags_of(folder));
        ResultItem {
            kind: ItemKind::Failure,
            owner: found.check.clone(),
            name: found.signature.to_string(),
            tag: found.check.clone(),
            message: found.headline.clone(),
            text: found.screen.clone(),
            command: found.case.as_deref().map(command),
            lines: Vec::new(),
            illustration: Some(Illustration::StoredCase(Box::new(found.clone()))),
        }
    }

    fn known_bug(found: &Found, flags_of: impl Fn(&Path) -> String) -> Self {
        let (kind, message) = (ItemKind::KnownBug, "a known bug".to_owned());
        ResultItem { kind, message, text: String::new(), ..ResultItem::failure(found, flags_of) }
    }
}

/// The command that accepts a pending or known case as fixed.
fn settle_command(folder: &Path) -> String {
    let parent = folder.parent().unwrap_or(folder);
    let corpus = parent.parent().filter(|_| parent.ends_with("pending")).unwrap_or(parent);
    let flag = match corpus == settings().corpus() {
        true => String::new(),
        false => format!(" --corpus {}", quote_path(corpus)),
    };
    format!("twinrun triage{flag} --accept {}", quote_path(folder))
}

/// Several engines may share a corpus, so a case that this one cannot run does not fail a run.
fn refused_case(folder: &Path, cause: &str) -> ResultItem {
    ResultItem {
        kind: ItemKind::Skipped,
        owner: "corpus".into(),
        name: folder.display().to_string(),
        tag: "skipped".into(),
        message: cause.to_owned(),
        text: one_line(&format!("{}: {cause}", folder.display())),
        ..ResultItem::default()
    }
}

/// An item for each check that has no failure.
fn checks(summary: &Summary) -> Vec<ResultItem> {
    let item = |check: &String, skipped_because: Option<&str>| ResultItem {
        kind: if skipped_because.is_some() { ItemKind::Skipped } else { ItemKind::Passed },
        owner: check.clone(),
        name: check.clone(),
        message: skipped_because.unwrap_or_default().to_owned(),
        ..ResultItem::default()
    };
    let mut items = Vec::new();
    for (check, &cases) in &summary.checks {
        if summary.failures.iter().all(|found| found.check != *check) {
            items.push(item(check, (cases == 0).then_some("no case for it")));
        }
    }
    let unsupported = Some("the subject does not support it");
    items.extend(summary.checks_not_run.iter().map(|check| item(check, unsupported)));
    items
}

/// Each check that abstained, with the number of cases.
fn abstentions(summary: &Summary) -> Vec<String> {
    let mut abstained = summary.abstained.clone();
    // A summary that release 0.1.0 stored has only this count.
    abstained.entry("reference".into()).or_insert(summary.reference_abstained);
    abstained.retain(|_, cases| *cases > 0);
    abstained.iter().map(|(check, cases)| format!("{check} {cases}")).collect()
}

/// How many cases the subject did not support, and the commonest cause.
fn unsupported(summary: &Summary) -> Vec<String> {
    let commonest = summary.unsupported.iter().max_by_key(|(_, cases)| **cases);
    let all = count(summary.unsupported.values().sum(), "unsupported case");
    Vec::from_iter(commonest.map(|(cause, cases)| format!("{all}; {cases} because {cause}")))
}

/// The figure that names a run's subject.
fn subject_figure(summary: &Summary) -> (&'static str, Vec<String>) {
    let mut name = match summary.subject.as_str() {
        twinrun::builtin::NAME => format!("{} (twinrun's own engine)", summary.subject),
        other => other.to_owned(),
    };
    if !summary.faults.is_empty() {
        name += &format!(", with {} planted", summary.faults.join(", "));
    }
    ("subject", vec![name])
}

/// What a run checked, covered and missed.
fn figures(summary: &Summary) -> Vec<(&'static str, Vec<String>)> {
    let checked = summary.checks.iter().map(|(name, cases)| format!("{name} {cases}"));
    let retried = summary.retried_errors.iter();
    let retried = retried.map(|(error, &times)| format!("{error} {}", count(times, "time")));
    let mut figures = vec![
        subject_figure(summary),
        ("checked", checked.collect()),
        ("abstained", abstentions(summary)),
        ("skipped", unsupported(summary)),
        ("not run", summary.checks_not_run.clone()),
        ("retried", retried.collect()),
    ];
    if summary.median_elements > 0 {
        let (elements, steps) = (summary.median_elements, summary.median_steps);
        let median = format!("{elements} flow nodes executed, {steps} steps that took effect");
        figures.push(("median", vec![median]));
    }
    if !summary.coverage.is_empty() && summary.cases > 0 {
        let mut missed: Vec<_> = summary.never_executed().map(str::to_owned).collect();
        let all = summary.coverage.len();
        figures.push(("covered", vec![format!("{} of {all} features", all - missed.len())]));
        if missed.len() > MAX_MISSED_SHOWN {
            let more = missed.split_off(MAX_MISSED_SHOWN).len();
            missed.push(format!("and {more} more (see --json)"));
        }
        figures.push(("missed", missed));
    }
    if !summary.known.is_empty() || summary.ended_at_known_bugs > 0 {
        let folders = summary.known.iter().filter_map(|it| it.case.as_deref().map(quote_path));
        figures.extend([("known", folders.collect()), ("ended", vec![ended_cases(summary)])]);
    }
    if !summary.folded.is_empty() {
        let shapes = count(summary.folded.len() as u64, "other shape");
        let folded = format!("{shapes} taken for these bugs; --json names a case of each");
        figures.push(("folded", vec![folded]));
    }
    figures
}

fn ended_cases(summary: &Summary) -> String {
    let (ended, cases) = (summary.ended_at_known_bugs, count(summary.cases, "case"));
    let advice = match summary.without.join(",") {
        features if !features.is_empty() => format!("; --without {features} looks past them"),
        _ if ended > 0 => "; no --without looks past them".to_owned(),
        _ => String::new(),
    };
    format!("{ended} of {cases} at known bugs{advice}")
}
