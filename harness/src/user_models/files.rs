//! Finds and reads users' `.bpmn` files, and the `.dmn` and `.form` files beside them.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;
use rayon::prelude::*;
use twinrun_bpmn::model::Platform;
use twinrun_bpmn::xml::limits::FILE_BYTES;
use twinrun_bpmn::{Problem, Refusal};
use twinrun_explore::user_models::{Group, Resource};
use twinrun_generators::case::Model;

use crate::Error;
use twinrun_core::corpus::{CASE_FILE, is_generated_case_file};

/// A file that can be deployed, or why it cannot.
pub struct ModelFile {
    /// Where it is, starting as the user named it or its folder.
    pub path: PathBuf,
    /// What it holds.
    pub model: Result<Model, Refusal>,
}

/// Searches folders for models. It passes over what is hidden or ignored by git, and over the
/// copies of models in twinrun's own cases.
#[derive(Clone, Copy, Default)]
pub struct ModelFinder<'a> {
    /// More to pass over, as the lines of a `.gitignore` in each folder that is named.
    pub excludes: &'a [String],
    /// The corpus. Its cases are passed over, whoever wrote them.
    pub corpus: Option<&'a Path>,
}

impl ModelFinder<'_> {
    /// Reads the named files and those in the named folders, on the current pool of threads. A
    /// named model brings the decisions and forms of its own folder.
    pub fn read_all(&self, paths: &[PathBuf]) -> Result<Vec<ModelFile>, Error> {
        let mut found = Vec::new();
        for path in paths {
            if path.is_dir() {
                found.extend(self.search(path, None)?);
            } else {
                found.push(path.clone());
            }
        }
        let folders: BTreeSet<_> = paths
            .iter()
            .filter(|path| path.is_file())
            .map(|path| path.with_file_name(""))
            .collect();
        for folder in folders {
            let beside = self.search(&Path::new(".").join(folder), Some(1))?;
            found.extend(beside.into_iter().filter(|path| companion_kind(path).is_some()));
        }
        let mut seen = BTreeSet::new();
        found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        if found.iter().all(|path| companion_kind(path).is_some()) {
            let names: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            return Err(Error::Unusable(format!("there is no .bpmn file in {}", names.join(", "))));
        }
        let mut files: Vec<_> =
            found.into_par_iter().map(|path| ModelFile { model: read(&path), path }).collect();
        // Other tools use these extensions too, so such a file is refused only if it may be missed.
        let is_broken = |file: &ModelFile| {
            companion_kind(&file.path)
                .filter(|_| file.model.is_err() && !paths.contains(&file.path))
        };
        if files.iter().any(|file| is_broken(file).is_some()) {
            let missed: BTreeSet<_> = groups(&files)
                .into_iter()
                .flat_map(|(_, group)| group.assumed)
                .map(|(kind, _)| kind)
                .collect();
            files.retain(|file| is_broken(file).is_none_or(|kind| missed.contains(&kind)));
        }
        Ok(files)
    }

    fn search(&self, folder: &Path, max_depth: Option<usize>) -> Result<Vec<PathBuf>, Error> {
        let unusable = |error: ignore::Error| Error::Unusable(error.to_string());
        let mut overrides = OverrideBuilder::new(folder);
        for pattern in self.excludes {
            overrides.add(&format!("!{pattern}")).map_err(unusable)?;
        }
        let mut walk = WalkBuilder::new(folder);
        // A user's global ignore file would make two machines see different models.
        walk.overrides(overrides.build().map_err(unusable)?).git_global(false).require_git(false);
        let mut paths = Vec::new();
        for entry in walk.max_depth(max_depth).sort_by_file_path(Path::cmp).build() {
            match entry {
                Ok(entry) if is_input_name(entry.path()) && !entry.path().is_dir() => {
                    // A case's folder that the user names is searched like any other.
                    if entry.depth() == 1 || !self.is_in_own_case(entry.path()) {
                        paths.push(entry.into_path());
                    }
                }
                Ok(_) => {}
                // What cannot be listed is kept, so that reading it gives the refusal.
                Err(ignore::Error::WithPath { path, .. }) => paths.push(path),
                Err(error) => return Err(unusable(error)),
            }
        }
        Ok(paths)
    }

    /// Whether a model is a stored case's copy, or a shrunk piece of one.
    fn is_in_own_case(&self, model: &Path) -> bool {
        let case = model.with_file_name("");
        if !case.join(CASE_FILE).exists() {
            return false;
        }
        let corpus = self.corpus.and_then(|corpus| corpus.canonicalize().ok());
        let is_in_corpus = corpus.zip(case.canonicalize().ok()).is_some_and(|(corpus, case)| {
            let homes =
                [corpus.join("pending"), corpus.join("findings"), corpus.join("paths"), corpus];
            homes.iter().any(|home| case.parent() == Some(home))
        });
        is_in_corpus || is_generated_case_file(model)
    }
}

/// The models that can be deployed, each with its group. [`Group::files`] counts only the files
/// that can be deployed, decisions and forms included.
pub fn groups(files: &[ModelFile]) -> Vec<(&ModelFile, Group)> {
    let deployable = || files.iter().filter_map(|file| Some((file, file.model.as_ref().ok()?)));
    let models: Vec<_> = deployable().map(|(file, model)| (file.path.as_path(), model)).collect();
    deployable()
        .filter(|(_, model)| model.is_bpmn())
        .map(|(file, _)| file)
        .zip(Group::all(&models))
        .collect()
}

/// The name of the rules that a file is held to.
pub fn rules(model: &Model) -> &'static str {
    match model.definitions().platform {
        Platform::Camunda8 => "Camunda 8",
        Platform::Plain => "plain BPMN",
    }
}

/// One `path:line: element: cause` for each problem, as editors and CI logs link them.
pub fn refusal_lines(path: &Path, refusal: &Refusal) -> Vec<String> {
    let line = |problem: &Problem| {
        let place = if problem.line > 0 { format!(":{}", problem.line) } else { String::new() };
        let line = format!("{}{place}: {}", path.display(), Problem { line: 0, ..problem.clone() });
        line.replace(char::is_control, "\u{fffd}")
    };
    refusal.problems.iter().map(line).collect()
}

/// Whether a file has the name of a BPMN model, of decisions or of a form.
pub fn is_input_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".bpmn") || name.ends_with(".bpmn20.xml") || companion_kind(path).is_some()
}

/// What a file defines, if its name says that it is no model.
fn companion_kind(path: &Path) -> Option<Resource> {
    match path.extension()?.to_ascii_lowercase().to_str()? {
        "dmn" => Some(Resource::Decision),
        "form" => Some(Resource::Form),
        _ => None,
    }
}

fn read(path: &Path) -> Result<Model, Refusal> {
    let mut bytes = Vec::new();
    // One byte past the limit is enough for the reader to refuse the file.
    let read =
        File::open(path).and_then(|file| file.take(FILE_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|error| Problem {
        line: 0,
        element: None,
        cause: format!("it cannot be read: {error}"),
    })?;
    let extension = match companion_kind(path) {
        Some(Resource::Decision) => "dmn",
        Some(Resource::Form) => "form",
        _ => "bpmn",
    };
    let name = format!("{}.{extension}", path.file_stem().unwrap_or_default().to_string_lossy());
    let model = Model::read(name.into(), &bytes)?;
    if let Some(refusal) = model.refusal() {
        return Err(refusal.clone());
    }
    // Zeebe also refuses what is wrong only in the XML.
    if model.is_bpmn() && model.definitions().platform == Platform::Camunda8 {
        twinrun_bpmn::rules::check_file(&bytes)?;
    }
    Ok(model)
}
