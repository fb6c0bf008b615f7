"""Tests of the script `run` that need no twinrun: python3 adapters/zeebe/test_script.py."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ADAPTER = Path(__file__).resolve().parent
START_MS = 1735689600000

DECISION = """<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/"
  id="graph" name="graph" namespace="n"><decision id="size" name="size"><decisionTable>
  <input id="in"><inputExpression><text>order.total</text></inputExpression></input>
  <output id="out" name="size"/><rule id="rule"><inputEntry><text>&gt; 9</text></inputEntry>
  <outputEntry><text>"large"</text></outputEntry></rule></decisionTable></decision></definitions>"""
FORM = '{"id": "review", "components": []}'
PROCESS = """<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"
  xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" targetNamespace="n">
  <process id="p" isExecutable="true"><startEvent id="start"/>
  <sequenceFlow id="f1" sourceRef="start" targetRef="decide"/>
  <businessRuleTask id="decide"><extensionElements>
  <zeebe:calledDecision decisionId="size" resultVariable="size"/></extensionElements>
  </businessRuleTask><sequenceFlow id="f2" sourceRef="decide" targetRef="review"/>
  <userTask id="review"><extensionElements><zeebe:userTask/>
  <zeebe:formDefinition formId="review"/></extensionElements></userTask></process></definitions>"""


def exchange(requests: list[Any], *flags: str) -> list[Any]:
    lines = "".join(json.dumps(request) + "\n" for request in requests)
    command = [str(ADAPTER / "run"), *flags]
    result = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True)
    return [json.loads(line) for line in result.stdout.splitlines()]


def warm_up_case() -> list[Any]:
    lines = (ADAPTER / "src/warm-up.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines[1:]]


class RepliesTest(unittest.TestCase):
    def test_decisions_and_forms_are_deployed_and_used_on_both_releases(self) -> None:
        files = {"size.dmn": DECISION, "review.form": FORM, "p.bpmn": PROCESS}
        create = {"do": "create", "instance": "a", "process": "p"}
        commands = [
            {"ticket": 0, "command": {"do": "deploy", "files": list(files)}, "files": files},
            {"ticket": 1, "command": {**create, "variables": {"order": {"total": 10}}}},
        ]
        requests: list[Any] = []
        for is_earlier in [False, True]:
            settings = {"batch_limit": 100, "partitions": 1, "earlier_release": is_earlier}
            requests.append({"reset": {"settings": settings, "now_ms": START_MS}})
            requests.append({"run": {"now_ms": START_MS, "budget": 100, "commands": commands}})
        _, newest, _, earlier = exchange(requests)
        for reply in [newest, earlier]:
            [instance] = reply["observation"]["instances"]
            self.assertEqual(instance["root"]["variables"]["size"], "large")
            self.assertIn("user_task", instance["root"]["children"][0])

    def test_an_engine_that_is_used_again_answers_as_a_new_one(self) -> None:
        # The case starts three empty engines, and reuse begins after sixteen.
        case, times = warm_up_case(), 9
        replies = exchange(case * times)
        self.assertEqual(replies, replies[: len(case)] * times)

    def test_the_old_release_takes_a_boundary_event_that_lists_no_flows(self) -> None:
        _, deployed = exchange(warm_up_case()[:2], "--release", "8.2.0")
        self.assertEqual(deployed["replies"], [{"ticket": 0, "reply": "accepted"}])


class MissingToolsTest(unittest.TestCase):
    def refusal(self, java_version: str) -> str:
        """Runs an unbuilt copy of the adapter where there is one JDK, and no Maven."""
        machine = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for folder in ["zeebe", "kits/java"]:
            unbuilt = shutil.ignore_patterns("target", "differences")
            shutil.copytree(ADAPTER.parent / folder, machine / folder, ignore=unbuilt)
        script = machine / "kits/java/build.sh"
        text = script.read_text().replace("/usr/lib/jvm", str(machine / "jvm"))
        script.write_text(text.replace("/Library/Java", str(machine / "jvm")))
        (machine / "jvm/jdk/bin").mkdir(parents=True)
        (machine / "jvm/jdk/bin/javac").touch(0o755)
        (machine / "jvm/jdk/release").write_text(f'JAVA_VERSION="{java_version}"\n')
        (machine / "bin").mkdir()
        for folder in os.get_exec_path():
            for tool in Path(folder).glob("*"):
                link = machine / "bin" / tool.name
                if tool.name not in ["mvn", "javac"] and not link.is_symlink():
                    link.symlink_to(tool)

        environment = {"PATH": str(machine / "bin"), "HOME": str(machine)}
        result = subprocess.run(
            [machine / "zeebe/run"], env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        [line] = result.stderr.splitlines()
        return line

    def test_an_old_java_is_refused_with_what_to_install(self) -> None:
        self.assertRegex(self.refusal("17.0.15"), "JDK of version 21 .* openjdk-21-jdk-headless")

    def test_a_missing_maven_is_refused_with_what_to_install(self) -> None:
        self.assertRegex(self.refusal("21.0.1"), "built by Maven .* the package maven")


if __name__ == "__main__":
    unittest.main(verbosity=2)
