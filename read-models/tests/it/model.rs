//! A read model's files in a folder of their own, and a short run on them.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use twinrun_read_models::corpus::{Corpus, Status};
use twinrun_read_models::runner::{Plan, Summary, run};
use twinrun_read_models::{ProjectionCheck, SqlProjection};

const INPUTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/inputs");

pub struct Model {
    folder: TempDir,
    file: PathBuf,
    cases: u64,
}

impl Model {
    pub fn new(text: &str) -> Model {
        let folder = tempfile::tempdir().unwrap();
        Model { file: folder.path().join("model.toml"), folder, cases: 40 }.with("model.toml", text)
    }

    /// A model whose streams have one to six events of the type `Paid`, each handled once.
    pub fn paid(schema: &str, fields: &str, sql: &str) -> Model {
        Model::new(&format!(
            "delivery = {{ promise = 'checkpoint', ordering_key = 'stream' }}
             schema.sql = '''{schema} '''
             events.Paid = {{ fields = {{ {fields} }}, sql = '''{sql} ''' }}\n"
        ))
    }

    /// A copy of a file in `tests/inputs`, with all that lies beside it.
    pub fn input(name: &str) -> Model {
        Model::copy_of(Path::new(INPUTS).join(name))
    }

    pub fn copy_of(source: impl AsRef<Path>) -> Model {
        let (source, model) = (source.as_ref(), Model::new(""));
        copy(source.parent().unwrap(), model.folder.path());
        Model { file: model.folder.path().join(source.file_name().unwrap()), ..model }
    }

    pub fn with(self, name: &str, text: &str) -> Model {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    /// Replaces the last occurrence of a text in the TOML file.
    pub fn replacing(self, old: &str, new: &str) -> Model {
        let text = fs::read_to_string(&self.file).unwrap();
        let (before, after) = text.rsplit_once(old).unwrap_or_else(|| panic!("no {old} in {text}"));
        fs::write(&self.file, [before, new, after].concat()).unwrap();
        self
    }

    /// Puts lines at the top of the TOML file.
    pub fn headed(self, lines: &str) -> Model {
        fs::write(&self.file, format!("{lines}\n{}", fs::read_to_string(&self.file).unwrap()))
            .unwrap();
        self
    }

    /// Gives it a copy of a corpus in `tests/inputs`.
    pub fn with_corpus(self, name: &str) -> Model {
        copy(&Path::new(INPUTS).join(name), &self.folder.path().join("corpus"));
        self
    }

    /// Runs it, and accepts what fails as known bugs.
    pub fn accepting_failures(self) -> Model {
        let failures = self.summary().failures;
        assert!(!failures.is_empty());
        for folder in failures.into_iter().filter_map(|found| found.case) {
            self.corpus().accept(&folder, Status::Known, None).unwrap();
        }
        self
    }

    fn corpus(&self) -> Corpus {
        Corpus::new(self.folder.path().join("corpus"))
    }

    pub fn cases(self, cases: u64) -> Model {
        Model { cases, ..self }
    }

    fn run(&self) -> Result<Summary, String> {
        let url = std::env::var("TWINRUN_POSTGRES").expect("run this under scripts/with-postgres");
        let projection = SqlProjection::read(&self.file).map_err(|error| error.to_string())?;
        let plan = Plan {
            cases: Some(self.cases),
            time: None,
            jobs: NonZeroUsize::MIN,
            corpus: Some(self.corpus()),
            ..Plan::new(1)
        };
        let summary = run(&ProjectionCheck::new(projection, url.parse().unwrap()), &plan);
        let summary = summary.map_err(|error| error.to_string())?;
        summary.error.clone().map_or(Ok(summary), Err)
    }

    #[track_caller]
    pub fn summary(&self) -> Summary {
        self.run().unwrap()
    }

    /// It has no failure, and its rows were compared.
    #[track_caller]
    pub fn passes(&self) -> Summary {
        let summary = self.summary();
        assert!(
            summary.failures.is_empty() && summary.checks["rebuild"] > 0,
            "{}",
            screens(&summary)
        );
        summary
    }

    /// It fails this check and no other, with this text on a screen.
    #[track_caller]
    pub fn fails(&self, check: &str, text: &str) -> Summary {
        let summary = self.summary();
        let screens = screens(&summary);
        let is_only_check = summary.failures.iter().all(|found| found.check == check);
        assert!(is_only_check && screens.contains(text), "expected {check}, {text}:\n{screens}");
        summary
    }

    #[track_caller]
    pub fn is_refused(&self, cause: &str) {
        let error = self.run().map(|summary| screens(&summary)).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

fn screens(summary: &Summary) -> String {
    summary.failures.iter().map(|found| found.screen.as_str()).collect()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}
