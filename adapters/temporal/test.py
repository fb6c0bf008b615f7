"""Tests the adapter for Temporal through a twinrun binary: python3 adapters/temporal/test.py TWINRUN.

TWINRUN_SEEDS, such as "1 2 3", searches for each mistake on those seeds, and TWINRUN_CASES sets how
many cases the sound workflows get.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

ADAPTER = Path(__file__).resolve().parent
BUILD = ADAPTER / "target/adapter"
EXAMPLES = BUILD / "test-classes"
TWINRUN = Path(sys.argv.pop(1)).resolve()

SEEDS = os.environ.get("TWINRUN_SEEDS", "1").split()
SOUND_CASES = int(os.environ.get("TWINRUN_CASES", "100"))
CASES_TO_FIND = 200
# A mistake that takes so few steps fails most cases, and shrinking all of those would take long.
SHALLOW_STEPS, CASES_TO_FIND_SHALLOW = 2, 40


def engine(*arguments: str | Path, class_path: Path = EXAMPLES) -> list[str]:
    return [str(it) for it in (ADAPTER / "run", "--classpath", class_path, *arguments)]


def call(command: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
    options.setdefault("input", "")
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def setUpModule() -> None:
    built = call(engine("example.sound"))
    assert built.returncode == 0, built.stderr


class TemporalTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def twinrun(self, status: int, adapter: list[str], *arguments: str | Path | int) -> str:
        command = [str(TWINRUN), *map(str, arguments), "--engine", shlex.join(adapter)]
        result = call(command, cwd=self.folder)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout if "--json" in arguments else result.stdout + result.stderr

    def search(self, status: int, adapter: list[str], cases: int, *flags: str, seed: str = "1") -> Any:
        fixed = ["--json", "--jobs", "1", "--seed", seed, "--corpus", tempfile.mkdtemp(dir=self.folder)]
        return json.loads(self.twinrun(status, adapter, "run", "--cases", cases, *fixed, *flags))

    def repro(self, status: int, adapter: list[str], *steps: dict[str, object]) -> str:
        (self.folder / "case.json").write_text(json.dumps({"version": 1, "kind": "system", "steps": steps}))
        return self.twinrun(status, adapter, "repro", self.folder)

    def find(self, adapter: list[str], check: str, words: str, most_steps: int) -> Any:
        """Asserts on each seed that the shortest failure of the check has these words. Gives the last."""
        cases = CASES_TO_FIND if most_steps > SHALLOW_STEPS else CASES_TO_FIND_SHALLOW
        for seed in SEEDS:
            failures = self.search(1, adapter, cases, "--checks", check, seed=seed)["failures"]
            shortest = min(failures, key=lambda it: it["steps"])
            first = min(it["first_case"] for it in failures)
            print(f"seed {seed}: case {first}, {shortest['steps']} steps", end="; ", file=sys.stderr)
            self.assertIn(words, shortest["screen"])
            self.assertLessEqual(shortest["steps"], most_steps, shortest["screen"])
        return shortest

    def build_of(self, version: str) -> Path:
        """A class path with one build of the workflow Shipping."""
        target = self.folder / version
        others = {it.name for it in (EXAMPLES / "example/versions").iterdir() if it.is_dir()} - {version}
        ignore = shutil.ignore_patterns(*others)
        shutil.copytree(EXAMPLES / "example/versions", target / "example/versions", ignore=ignore)
        return target

    def upgrade_to(self, version: str) -> list[str]:
        return engine("--earlier", self.build_of("first"), class_path=self.build_of(version))

    def open_in_temporal(self, *pairs: tuple[Path, str]) -> list[str]:
        """What Temporal's own replayer, with its own unchanged classes, makes of each file and class."""
        script = '. "$0"; find_jdk; exec "$JAVA_HOME/bin/java" -XX:TieredStopAtLevel=1 "$@"'
        class_path = f"{EXAMPLES}:{(BUILD / 'classpath').read_text()}"
        arguments = ["-cp", class_path, "example.OpenHistory", *(str(it) for pair in pairs for it in pair)]
        result = call(["bash", "-c", script, str(ADAPTER / "../kits/java/build.sh"), *arguments])
        return [line for line in result.stdout.splitlines() if line != "this line is no reply"]

    def test_the_clock_is_found(self) -> None:
        self.find(engine("example.mistakes.Reminder"), "replay", "activity Mail (Reminder.java:", 4)

    def test_a_random_value_is_found(self) -> None:
        self.find(engine("example.mistakes.Lottery"), "replay", "(Lottery.java:", 2)

    def test_hash_order_is_found(self) -> None:
        self.find(engine("example.mistakes.Notice"), "replay", "(Notice.java:", 1)

    def test_static_state_is_found(self) -> None:
        self.find(engine("example.mistakes.Welcome"), "replay", "a static field is the likely cause", 2)

    def test_reordered_activities_are_found(self) -> None:
        self.find(self.upgrade_to("reordered"), "upgrade", "activity Label (ShippingImpl.java:", 1)

    def test_an_unversioned_change_behind_a_failure_and_a_signal_is_found(self) -> None:
        failure = self.find(self.upgrade_to("unversioned"), "upgrade", "Book fails, signal decide", 5)
        history = self.folder / failure["case"] / "history.json"
        builds = [(history, f"example.versions.{it}.ShippingImpl") for it in ("first", "unversioned")]
        self.assertEqual(self.open_in_temporal(*builds), ["replays", "nondeterministic"])

    def test_further_mistakes_fail_a_case_that_reaches_them(self) -> None:
        cases = {
            "Bundle.java": [{"do": "start:Bundle"}],
            "Payment.java": [{"do": "start:Payment", "input": ["a"]}, {"do": "complete:Price", "result": 1}],
            "Inbox.java": [
                {"do": "start:Inbox"},
                {"do": "signal:put", "input": ["a"]},
                {"do": "query:take", "input": ["a"]},
                {"do": "fire-timer"},
            ],
            "Throwing.java": [
                {"do": "pause-worker"},
                {"do": "start:Throwing"},
                {"do": "signal:add", "input": ["a"]},
            ],
        }
        for name, steps in cases.items():
            (self.folder / name).mkdir()
            case = {"version": 1, "kind": "system", "steps": steps}
            (self.folder / name / "case.json").write_text(json.dumps(case))
        adapter = engine("example.mistakes", "example.broken.Throwing")
        failures = json.loads(self.twinrun(1, adapter, "repro", "--json", *cases))["failures"]
        rules = {Path(it["case"]).name: it["signature"].split("/")[1] for it in failures}
        stuck = "stuck-NullPointerException"
        self.assertEqual(rules, dict(zip(cases, ["stopped", "ARGUMENTS", "stopped", stuck], strict=True)))
        for failure in failures:
            self.assertIn(Path(failure["case"]).name + ":", failure["screen"])

    def test_an_archive_stops_an_unversioned_change_and_lets_a_versioned_one_pass(self) -> None:
        self.twinrun(0, engine("example.versions.first"), "archive", "record", "a.gz", "--cases", 200)
        self.twinrun(0, engine("example.versions.versioned"), "archive", "verify", "a.gz")
        text = self.twinrun(1, engine("example.versions.unversioned"), "archive", "verify", "a.gz")
        self.assertIn("Book fails, signal decide", text)
        self.assertIn("see a.gz.failure/history.json", text)
        self.assertIn("events", json.loads((self.folder / "a.gz.failure/history.json").read_text()))

    def test_a_sound_workflow_passes_and_repeats(self) -> None:
        checks = ["replay", "invariants", "progress", "rerun"]
        counts = self.search(0, engine("example.sound"), SOUND_CASES, "--checks", ",".join(checks))["checks"]
        for check in checks:
            self.assertGreater(counts[check], 0.8 * SOUND_CASES, check)

    def test_the_documented_patterns_pass(self) -> None:
        counts = self.search(0, engine("example.patterns"), SOUND_CASES)["checks"]
        self.assertGreater(counts["replay"], 0.8 * SOUND_CASES)
        self.assertNotIn("rerun", counts)

    def test_a_properly_versioned_workflow_passes(self) -> None:
        counts = self.search(0, self.upgrade_to("versioned"), SOUND_CASES)["checks"]
        self.assertGreater(counts["upgrade"], 0.2 * SOUND_CASES)

    def test_a_workflow_that_breaks_its_process_gets_a_clear_error_and_leaves_none(self) -> None:
        # This exception is never thrown. Its name marks the processes.
        marker = "java.util.MissingFormatWidthException"
        for name, status, words in [
            ("Exiting", 1, "the engine's process ended (exit status: 3)"),
            ("Scribbling", 2, "reply    junk"),
            ("Spinning", 1, "the engine gave no reply within 4000 ms"),
            ("Remote", 2, "Remote uses the Nexus operation bill"),
        ]:
            timeout = ["--timeout-ms", "4000"] if name == "Spinning" else []
            adapter = engine(f"example.broken.{name}", "--fail-on", marker, *timeout)
            self.assertIn(words, self.repro(status, adapter, {"do": f"start:{name}"}))
            self.assertNotIn(marker, call(["ps", "-A", "-ww", "-o", "args"]).stdout)

    def test_values_can_be_given_where_types_say_too_little(self) -> None:
        refusal = self.twinrun(2, engine("example.broken.Untyped"), "run", "--jobs", 1, "--seed", 1)
        self.assertIn('Give "complete:Count" a schema', refusal)
        values = {"complete:Count": {"type": "integer"}, "String": {"enum": ["1", "2"]}}
        (self.folder / "values.json").write_text(json.dumps(values))
        summary = self.search(0, engine("example.broken.Untyped", "--values", "values.json"), 20)
        self.assertGreater(summary["coverage"]["complete:Count"], 0)

    def test_a_wrong_command_line_is_refused_with_its_cause(self) -> None:
        (self.folder / "values.json").write_text('{"Bskt.customer": {}}')
        for adapter, words in [
            (engine(class_path=self.folder / "none"), "none, which does not exist"),
            (engine(class_path=self.folder), "implements an interface with a @WorkflowMethod"),
            (engine("example.sound", "example.suond"), "No class in example.suond"),
            (engine("example.versions"), "name the classes or packages to test"),
            (engine("example.sound", "--values", self.folder / "values.json"), "names [Bskt.customer]"),
        ]:
            result = call(adapter)
            self.assertEqual(result.returncode, 2, result.stderr)
            self.assertIn(words, result.stderr)

    def test_it_says_what_to_install(self) -> None:
        # This is a copy of the scripts that was never built, with a path that has no Maven.
        for name in ("temporal/run", "temporal/pom.xml", "kits/java/build.sh"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ADAPTER.parent / name, self.folder / name)
        for name in ("temporal/src", "kits/java/src", "bin", "jdk/bin"):
            (self.folder / name).mkdir(parents=True)
        tools = ["bash", "dirname", "readlink", "sed", "find", "sort", "xargs", "cksum", "flock", "cat", "rm"]
        for tool in tools:
            (self.folder / "bin" / tool).symlink_to(shutil.which(tool) or tool)
        (self.folder / "jdk/bin/javac").touch(0o755)
        (self.folder / "jdk/release").write_text('JAVA_VERSION="21"')
        variables = {"PATH": str(self.folder / "bin"), "JAVA_HOME": str(self.folder / "jdk")}
        run = [str(self.folder / "temporal/run"), "--classpath", "."]
        self.assertIn("such as the package maven", call(run, env=variables).stderr)
        # The script also looks in the machine's own folders, so every JDK is made to seem too old.
        (self.folder / "bin/sed").unlink()
        (self.folder / "bin/sed").write_text("#!/usr/bin/env bash\necho 17\n")
        (self.folder / "bin/sed").chmod(0o755)
        self.assertIn("needs a JDK of version 21 or newer", call(run, env=variables).stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
