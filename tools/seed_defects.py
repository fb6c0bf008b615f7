"""Seeds defects into clean real models, and counts how many of them `twinrun explore` finds.

Without --engine the defects are in the control flow, and a token game says which mutants are broken.
With it they are in data, timers, calls and decisions, and that engine does.
"""

import argparse
import json
import random
import subprocess
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import seed_data_defects
from token_net import BPMN, Defect, TooLargeError, defects, definition, tag

GATEWAYS = ["exclusiveGateway", "parallelGateway", "inclusiveGateway"]
ATTEMPTS_PER_MUTANT = 50
EXPECTED = {"broken, found", "sound and clean", "refused as undeployable"}


def remove(root: Element, ids: set[str]) -> None:
    """Removes elements, and the flows, shapes and references that name them."""
    ends = ("sourceRef", "targetRef")
    ids = ids | {it.attrib["id"] for it in root.iter() if any(it.get(end) in ids for end in ends)}
    for parent in list(root.iter()):
        if parent.get("default") in ids:
            del parent.attrib["default"]
        for child in list(parent):
            is_reference = tag(child) in {"incoming", "outgoing", "flowNodeRef"} and child.text in ids
            if is_reference or child.get("id") in ids or child.get("bpmnElement") in ids:
                parent.remove(child)


def swap_gateway(root: Element, gateway: Element, chance: random.Random) -> None:
    kind = chance.choice([kind for kind in GATEWAYS if kind != tag(gateway)])
    flows = [it for it in root.iter(f"{BPMN}sequenceFlow") if it.get("sourceRef") == gateway.get("id")]
    for number, flow in enumerate(flows):
        if kind == "parallelGateway":
            gateway.attrib.pop("default", None)
            flow[:] = [child for child in flow if tag(child) != "conditionExpression"]
        elif tag(gateway) == "parallelGateway" and len(flows) > 1:
            SubElement(flow, f"{BPMN}conditionExpression").text = f"=seeded{number} = true"
    gateway.tag = BPMN + kind


def remove_element(root: Element, element: Element, _: random.Random) -> None:
    remove(root, {element.attrib["id"]})


def change_error_code(root: Element, event: Element, _: random.Random) -> None:
    SubElement(root, f"{BPMN}error", id="seeded_error", errorCode="SEEDED")
    for error in event.findall(f"{BPMN}errorEventDefinition"):
        error.set("errorRef", "seeded_error")


def is_catch(element: Element) -> bool:
    return tag(element) == "boundaryEvent" or element.get("triggeredByEvent") == "true"


Mutation = tuple[Callable[[Element], bool], Callable[[Element, Element, random.Random], None]]
MUTATIONS: dict[str, Mutation] = {
    "gateway swapped": (lambda element: tag(element) in GATEWAYS, swap_gateway),
    "flow removed": (lambda element: tag(element) == "sequenceFlow", remove_element),
    "catch removed": (is_catch, remove_element),
    "error code changed": (lambda element: definition(element, "error") is not None, change_error_code),
}


@dataclass
class Mutant:
    source: Path
    mutation: str
    element: str
    defects: set[Defect]
    """What the second opinion finds in it and not in its source."""


def explore(twinrun: str, paths: list[Path], out: Path, path_count: int = 0) -> list[dict[str, Any]]:
    flags = ["--json", "--jobs", "1", "--corpus", str(out / "corpus"), "--paths", str(path_count)]
    command = [twinrun, "explore", *flags, *map(str, paths)]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if done.returncode not in {0, 1}:
        raise SystemExit(f"twinrun explore exited with {done.returncode}")
    models: list[dict[str, Any]] = json.loads(done.stdout)["models"]
    return models


def read(path: Path) -> Element:
    for _, (prefix, uri) in ElementTree.iterparse(path, events=["start-ns"]):
        if prefix and not prefix.startswith("ns"):
            ElementTree.register_namespace(prefix, uri)
    return ElementTree.parse(path).getroot()


def seed(clean: list[Path], count: int, chance: random.Random, out: Path) -> dict[Path, Mutant]:
    """Writes different mutants, each in a folder of its own."""
    mutants: dict[Path, Mutant] = {}
    tried = set[tuple[Path, str, str]]()
    for _ in range(count * ATTEMPTS_PER_MUTANT):
        source, mutation = chance.choice(clean), chance.choice(list(MUTATIONS))
        applies, mutate = MUTATIONS[mutation]
        root = read(source)
        if not (elements := [it for it in root.iter() if "id" in it.attrib and applies(it)]):
            continue
        element = chance.choice(elements)
        if (source, mutation, element.attrib["id"]) in tried:
            continue
        tried.add((source, mutation, element.attrib["id"]))
        try:
            before = defects(root)
            mutate(root, element, chance)
            new = defects(root) - before
        except TooLargeError:
            continue
        path = out / f"{len(mutants):03}" / source.name
        path.parent.mkdir(parents=True)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
        mutants[path] = Mutant(source, mutation, element.attrib["id"], new)
        if len(mutants) == count:
            break
    return mutants


def outcome(mutant: Mutant, model: dict[str, Any]) -> str:
    broken = {element for _, element in mutant.defects}
    found, noted = ({entry["element"] for entry in model[field]} for field in ("findings", "notes"))
    if model["status"] == "refused":
        return "refused as undeployable"
    if not broken:
        return "sound, but reported" if found else "sound and clean"
    if found:
        return "broken, found" if found & broken else "broken, found elsewhere"
    if all(kind == "uncaught" and element in noted for kind, element in mutant.defects):
        return "an error escapes to an unknown caller, noted"
    return "broken, only noted" if noted & broken else "broken, missed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+", help="folders of real models")
    parser.add_argument("--out", type=Path, required=True, help="a new folder for the mutants")
    parser.add_argument("--twinrun", default="twinrun", help="the binary")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--engine", help="the command of an adapter, such as adapters/zeebe/run")
    options = parser.parse_args()
    if options.engine:
        seed_data_defects.run(
            explore(options.twinrun, options.models, options.out, seed_data_defects.PATHS_PER_MODEL),
            options.count,
            random.Random(options.seed),
            options.out,
            options.engine,
            lambda paths: explore(options.twinrun, paths, options.out),
        )
        return
    models = explore(options.twinrun, options.models, options.out)
    clean = sorted(Path(model["path"]) for model in models if model["status"] == "clean")
    counts = Counter[str]()
    for path, mutant in seed(clean, options.count, random.Random(options.seed), options.out).items():
        # Alone, so that mutants with one process id do not stand in for each other's callees.
        (model,) = explore(options.twinrun, [path], options.out)
        counts[result := outcome(mutant, model)] += 1
        if result not in EXPECTED:
            findings = [(finding["kind"], finding["element"]) for finding in model["findings"]]
            print(f"{result}: {path}, {mutant.mutation} at {mutant.element}")
            print(f"  expected {sorted(mutant.defects)[:4]}\n  reported {findings[:4]}")
    for result, count in sorted(counts.items()):
        print(f"{count:4}  {result}")


if __name__ == "__main__":
    main()
