"""Tests the adapter for Zeebe through a twinrun binary: python3 adapters/zeebe/test.py TWINRUN."""

import json
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ADAPTER = Path(__file__).resolve().parent
ROOT = ADAPTER.parent.parent
TWINRUN = Path(sys.argv.pop(1)).resolve()

RUN = "adapters/zeebe/run"
# docs/zeebe.md says which of Zeebe's bugs each of these looks past.
PAST_JOB_METRICS = f"{RUN} --ignore JOB_METRICS,JOB_METRICS_META"
PAST_CACHES = f"{PAST_JOB_METRICS},JOB_METRICS_STRING_ENCODING,MESSAGE_STATS"
PAST_RECOVERY_BUGS = "await-result,delete-definition,injected-error,unknown-target"
RECOVERY_CHECKS = ["replay", "upgrade", "snapshot", "failover", "rerun"]

# With few features, the planted bug is the first failure and shrinks fast.
ALL_BUT_BASICS = (
    "overlapping-conditions,inclusive-gateway,user-task,user-task-job,task-listener,"
    "assign-user-task,update-user-task,execution-listener,ad-hoc-sub-process,ad-hoc-worker,"
    "compensation-event,conditional-event,terminate-event,event-sub-process,timer-cycle,"
    "timer-cron,input-mapping,output-mapping,incident,completion-condition,decision-task,"
    "call-activity,call-binding,start-instructions,modify,migrate,fail-job,update-job,"
    "await-result,delete-definition,injected-error,batch-bytes,upgrade,lost-send,repeated-send,"
    "several-processes,output-collection,set-variables,sweep"
)


def twinrun(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [TWINRUN, *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


class ZeebeTest(unittest.TestCase):
    maxDiff = None

    def summary(self, status: int, *arguments: str | Path) -> Any:
        result = twinrun(*arguments, "--json")
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return json.loads(result.stdout)

    def search(self, status: int, engine: str, cases: int, *flags: str) -> Any:
        with tempfile.TemporaryDirectory() as corpus:
            fixed = ["--seed", "1", "--jobs", "1", "--corpus", corpus, "--cases", str(cases)]
            return self.summary(status, "run", "--engine", engine, *fixed, *flags)

    def assert_fail_as_recorded(self, engine: str, folders: list[Path], *flags: str) -> None:
        self.assertTrue(folders)
        recorded = {}
        for folder in folders:
            failure = json.loads((folder / "case.json").read_text())["failure"]
            recorded[folder.name] = (failure["check"], failure["rule"], failure["headline"])
        found = {
            Path(it["case"]).name: (it["check"], it["signature"].split("/")[1], it["headline"])
            for it in self.summary(1, "repro", "--engine", engine, *flags, *folders)["failures"]
        }
        self.assertEqual(found, recorded)

    def test_generated_cases_recover(self) -> None:
        flags = ["--checks", ",".join(RECOVERY_CHECKS), "--without", PAST_RECOVERY_BUGS]
        counts = self.search(0, PAST_CACHES, 30, *flags)["checks"]
        for check in RECOVERY_CHECKS:
            self.assertGreater(counts[check], 0, check)

    def test_the_reference_model_agrees_but_for_known_bugs(self) -> None:
        with tempfile.TemporaryDirectory() as corpus:
            for case in (ROOT / "corpus").glob("zeebe-[a-z]*/case.json"):
                if json.loads(case.read_text())["failure"]["check"] == "reference":
                    shutil.copytree(case.parent, Path(corpus, case.parent.name))
            flags = ["--checks", "reference", "--without", "upgrade", "--corpus", corpus]
            fixed = ["--seed", "1", "--jobs", "1", "--cases", "50"]
            summary = self.summary(0, "run", "--engine", RUN, *fixed, *flags)
        self.assertGreater(summary["checks"]["reference"], 30)

    def test_the_newest_release_replays_an_archive_of_the_one_before(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            cases, archive = Path(folder, "cases"), Path(folder, "archive.json.gz")
            without = f"{PAST_RECOVERY_BUGS},upgrade,conditional-event,lagging-commit,split-sweep"
            self.summary(
                0, "generate", "--seed", "1", "--count", "10", "--without", without, "--out", cases
            )
            earlier = f"{PAST_CACHES} --release 8.8.21"
            record = ["archive", "record", "--cases", "0", "--engine", earlier]
            self.summary(0, *record, archive, "--keep", cases)
            self.summary(0, "archive", "verify", archive, "--engine", PAST_CACHES)

    def test_the_old_release_passes_the_self_test(self) -> None:
        result = twinrun("adapter", "check", "--features=none", "--engine", f"{RUN} --release 8.2.0")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_known_bugs_show_on_zeebe_alone(self) -> None:
        corpus = ROOT / "corpus"
        # This bug would hide most others.
        job_metrics = corpus / "zeebe-job-metrics-read-the-clock"
        bugs = [it for it in corpus.glob("zeebe-[a-z]*") if it != job_metrics]
        # The check `replay` would fail this one first.
        result_lost = corpus / "zeebe-awaited-result-lost-observed"
        bugs.remove(result_lost)
        # These rest on an order that changes from run to run.
        bugs = [it for it in bugs if not it.name.startswith("zeebe-migration-reorders-flows")]
        self.assert_fail_as_recorded(PAST_JOB_METRICS, bugs)
        self.assert_fail_as_recorded(RUN, [result_lost], "--checks", "reference")
        self.assert_fail_as_recorded(RUN, [job_metrics])
        for release in ["8.8.21", "8.2.0"]:
            folders = list(corpus.glob(f"zeebe-{release.rpartition('.')[0]}-*"))
            self.assert_fail_as_recorded(f"{RUN} --release {release}", folders)
        self.summary(0, "repro", *corpus.glob("zeebe-*"))

    def test_a_planted_replay_bug_is_found_and_shrunk(self) -> None:
        engine = f"{PAST_CACHES} --main twinrun.zeebe.planted.DeadlineFromClock"
        flags = ["--checks", "replay", "--without", ALL_BUT_BASICS]
        [failure] = self.search(1, engine, 12, *flags)["failures"]
        self.assertIn("JOB_DEADLINES", failure["screen"])
        self.assertIn("last written by JOB_BATCH ACTIVATED", failure["screen"])
        self.assertEqual((failure["elements"], failure["steps"]), (2, 2))

    def test_a_release_without_wiring_is_refused(self) -> None:
        command = [str(ADAPTER / "run"), "--release", "7.0.0"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, 2)
        self.assertIn("tested with --release 8.10.0", result.stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
