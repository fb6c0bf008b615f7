//! A memo of parsed files that several engines can share.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use twinrun_bpmn::dmn::{self, DecisionGraph};
use twinrun_bpmn::{Definitions, Refusal, rules, xml};
use xxhash_rust::xxh3::xxh3_128;

/// The most files of each kind that it remembers.
const MAX_FILES: usize = 8;

/// The last few files that were parsed, for tests that start many engines on the same models.
///
/// It is looked up by a file's content alone, so it tells an engine nothing of another's state.
/// An engine shares none unless it is given one. Clones share their files.
#[derive(Clone, Debug, Default)]
pub struct ParsedFiles(Arc<(Memo<ParsedFile>, Memo<DecisionGraph>)>);

/// Files of one kind with their checksums, the latest first.
type Memo<T> = Mutex<VecDeque<(u128, Arc<T>)>>;

/// A file's graphs, and what the deployment rules say of them, once that is asked.
#[derive(Debug)]
pub(crate) struct ParsedFile {
    pub graphs: Definitions,
    verdict: OnceLock<Result<(), Refusal>>,
}

impl ParsedFile {
    pub fn read(bytes: &[u8]) -> Result<Arc<Self>, Refusal> {
        let (graphs, refusal) = xml::read_stored(bytes)?;
        let verdict = refusal.map_or_else(OnceLock::new, |refusal| Err(refusal).into());
        Ok(Arc::new(ParsedFile { graphs, verdict }))
    }

    pub fn check_rules(&self) -> Result<(), Refusal> {
        self.verdict.get_or_init(|| rules::check(&self.graphs)).clone()
    }
}

impl ParsedFiles {
    pub(crate) fn parse(&self, checksum: u128, bytes: &[u8]) -> Result<Arc<ParsedFile>, Refusal> {
        recall(&self.0.0, checksum, || ParsedFile::read(bytes))
    }

    pub(crate) fn parse_decisions(&self, bytes: &[u8]) -> Result<Arc<DecisionGraph>, Refusal> {
        recall(&self.0.1, xxh3_128(bytes), || dmn::read(bytes).map(Arc::new))
    }
}

fn recall<T>(
    memo: &Memo<T>,
    checksum: u128,
    read: impl FnOnce() -> Result<Arc<T>, Refusal>,
) -> Result<Arc<T>, Refusal> {
    let mut files = memo.lock().unwrap_or_else(PoisonError::into_inner);
    let known = files.iter().position(|(known, _)| *known == checksum);
    let file = match known.and_then(|place| files.remove(place)) {
        Some((_, file)) => file,
        None => read()?,
    };
    files.truncate(MAX_FILES - 1);
    files.push_front((checksum, file.clone()));
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::ParsedFile;

    #[test]
    fn a_stored_file_with_a_forbidden_character_opens_but_cannot_be_deployed() {
        let file = ParsedFile::read(
            br#"<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL">
            <process id="p"><startEvent id="start" name="&#11;"/></process></definitions>"#,
        );
        let refusal = file.unwrap().check_rules().unwrap_err().to_string();
        assert_eq!(refusal, "line 2: the XML is malformed: the character U+000B is not allowed");
    }
}
