//! From a ledger to an evidence document. Every record goes in.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use countersign_protocol::{ReviewMode, Timestamp, Usage};
use countersign_qualification::{Configuration, Policy, ReviewQualification, ReviewQualifications, Sha, file};

use super::ledger::{Ledger, Started};
use super::scoring::{Measurements, score};
use super::suite;

/// The fewest runs that the format allows in a route.
const FEWEST_RUNS: usize = 6;

pub struct Built {
    pub ledger: PathBuf,
    pub lines: u64,
    /// The digest of its last line, which depends on all the others.
    pub digest: Sha,
    /// In the order in which they ran.
    pub trials: Vec<TrialReport>,
    /// None if a stage has too few records for the format.
    pub document: Option<ReviewQualifications>,
}

pub struct TrialReport {
    pub stage: String,
    pub case: String,
    pub mode: ReviewMode,
    pub started_at: Timestamp,
    pub milliseconds: u64,
    pub usage: Usage,
    /// Empty if it passed.
    pub faults: Vec<String>,
}

impl TrialReport {
    pub(super) fn new(started: &Started, measurements: Option<&Measurements>) -> Self {
        let scored = score(started, measurements);
        let run = &scored.run;
        Self {
            stage: started.stage.id.to_string(),
            case: run.case_id.to_string(),
            mode: if run.configuration.specialist_concurrency > 1 {
                ReviewMode::Parallel
            } else {
                ReviewMode::Sequential
            },
            started_at: run.started_at.into(),
            milliseconds: run.seconds().in_units(3),
            usage: run.usage.usage(),
            faults: scored.faults,
        }
    }
}

pub fn build(directory: &Path) -> Result<Built, String> {
    let Ledger { path, trials, lines, last, .. } = Ledger::read(directory)?;
    let digest =
        last.ok_or_else(|| format!("{} holds no trials; countersign evaluate makes them", directory.display()))?;
    let mut routes: Vec<ReviewQualification> = Vec::new();
    for (started @ Started { stage, repeats, run }, measurements) in &trials {
        if run.configuration.harness_revision != suite::revision() {
            return Err(format!(
                "{} was made with another build's suite or scoring; evaluate again, into a new directory",
                path.display()
            ));
        }
        let index =
            routes.iter().position(|route| route.is_for_stage(&stage.workflow_id, &stage.id)).unwrap_or_else(|| {
                let suite = suite::for_stage(stage);
                let arm = |workers: u32| Configuration {
                    specialist_concurrency: workers.into(),
                    ..run.configuration.clone()
                };
                let policy = Policy { minimum_repeats: *repeats, ..Policy::default() };
                routes.push(ReviewQualification {
                    case_id: suite.cases[0].case_id.clone(),
                    suite,
                    sequential: arm(1),
                    parallel: arm(stage.workers),
                    policy,
                    runs: vec![],
                });
                routes.len() - 1
            });
        routes[index].runs.push(score(started, measurements.as_ref()).run);
    }
    let fits_format = routes.iter().all(|route| route.runs.len() >= FEWEST_RUNS);
    Ok(Built {
        ledger: path,
        lines,
        digest,
        trials: trials.iter().map(|(started, measurements)| TrialReport::new(started, measurements.as_ref())).collect(),
        document: fits_format.then(|| ReviewQualifications { schema_version: Default::default(), routes }),
    })
}

/// Atomically, with mode 0644, and only what a gateway could read. It replaces nothing but evidence: a ledger cost money.
pub fn write(document: &ReviewQualifications, path: &Path) -> Result<(), String> {
    let bytes = serde_json::to_vec_pretty(document).map_err(|error| error.to_string())?;
    file::read(bytes.as_slice()).map_err(|refusal| refusal.detail)?;
    let has_content = path.metadata().is_ok_and(|found| found.len() > 0);
    if has_content && !std::fs::File::open(path).is_ok_and(|old| file::read(old).is_ok()) {
        return Err(format!("{} exists, and is not an evidence file; name another with --out", path.display()));
    }
    let written = (|| {
        let directory = path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(directory)?;
        draft.write_all(&bytes)?;
        draft.as_file().set_permissions(Permissions::from_mode(0o644))?;
        draft.as_file().sync_all()?;
        draft.persist(path).map(drop).map_err(|failed| failed.error)
    })();
    written.map_err(|error| format!("can't write {}: {error}", path.display()))
}
