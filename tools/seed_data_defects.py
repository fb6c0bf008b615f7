"""The part of seed_defects.py in which a real engine says which mutants are broken."""

import json
import random
import re
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.dom import minidom

from data_mutations import CHANGES_OF_LOGIC, MUTATIONS, Project, apply, serialized
from engine_judge import Engine, Json, RefusedError, Trace, harm

PATHS_PER_MODEL = 16
ATTEMPTS_PER_MUTANT = 400
DIAGRAM = re.compile(r"<(\w+:)?(BPMNDiagram|DMNDI)\b.*", re.DOTALL)
EXPECTED = {"broken, finding", "broken, new note", "sound, no finding", "refused by the engine"}

Explore = Callable[..., list[dict[str, Any]]]


class Original:
    """A clean model, the files that it needs, and paths through it."""

    def __init__(self, model: Json) -> None:
        self.path = Path(model["path"])
        cases = [json.loads(Path(folder, "case.json").read_text()) for folder in model["paths"]]
        self.files = [Path(model["paths"][0], name) for name in cases[0]["files"]]
        self.own_files = [file for file in self.files if "assumed." not in file.name]
        self.steps: list[list[Json]] = [case["steps"] for case in cases]
        self.text = "".join(DIAGRAM.sub("", file.read_text(encoding="utf-8-sig")) for file in self.own_files)
        self.traces: dict[str, Trace] = {}
        self.notes: set[tuple[str, ...]] | None = None

    def harm_of(
        self, engine: Engine, files: list[Path], may_differ: bool, extra: list[list[Json]]
    ) -> str | None:
        """What a mutant does worse on the first path that tells it from the original."""
        for steps in self.steps + extra:
            if (key := json.dumps(steps)) not in self.traces:
                self.traces[key] = engine.play(self.files, steps)
            is_clean = not any(step["incidents"] for step in self.traces[key])
            if is_clean and (found := harm(self.traces[key], engine.play(files, steps), may_differ)):
                return found
        return None


def said(models: list[Json], field: str) -> set[tuple[str, ...]]:
    return {(it["kind"], it["element"], it["message"]) for model in models for it in model[field]}


def plant(original: Original, mutation: str, chance: random.Random, folder: Path) -> str | None:
    """Writes a mutant's files and describes it, unless the model has no place for this mistake."""
    names = [file for file in original.own_files if file == original.files[0] or file.suffix == ".dmn"]
    documents = [minidom.parse(str(file)) for file in names]
    edits = list(MUTATIONS[mutation](Project(documents[0], documents[1:], original.text, chance)))
    if not edits:
        return None
    description = apply(chance.choice(edits))
    folder.mkdir(parents=True, exist_ok=True)
    for file in original.own_files:
        shutil.copy(file, folder)
    for file, document in zip(names, documents, strict=True):
        (folder / file.name).write_text(serialized(document), encoding="utf-8")
    return description


def judge(
    original: Original, mutation: str, folder: Path, engine: Engine, explore: Explore
) -> tuple[str, str]:
    """The outcome, and what the engine and twinrun have said."""
    if original.notes is None:
        original.notes = said(explore(original.own_files), "notes")
    models = explore([folder / file.name for file in original.own_files])
    # The case of a finding is one more path on which the engine compares the two.
    cases = [Path(it["case"], "case.json") for model in models for it in model["findings"] if it["case"]]
    extra = [json.loads(case.read_text())["steps"] for case in cases]
    files = [folder / file.name if file in original.own_files else file for file in original.files]
    try:
        damage = original.harm_of(engine, files, mutation in CHANGES_OF_LOGIC, extra)
    except RefusedError:
        return "refused by the engine", ""
    findings = said(models, "findings") | {(it["reason"],) for it in models if it["status"] == "refused"}
    notes = said(models, "notes") - original.notes
    if damage:
        outcome = "broken, finding" if findings else "broken, new note" if notes else "broken, missed"
    else:
        outcome = "sound, but a finding" if findings else "sound, no finding"
    return outcome, f"engine: {damage}; twinrun: {sorted(findings or notes)[:2]}"


def run(
    models: list[Json], count: int, chance: random.Random, out: Path, command: str, explore: Explore
) -> None:
    originals = [Original(model) for model in models if model["status"] == "clean" and model["paths"]]
    # A random value differs between any two runs.
    originals = [it for it in originals if not re.search(r"(random number|uuid)\(", it.text)]
    engine = Engine(command)
    counts = Counter[tuple[str, str]]()
    seen, hopeless = set[bytes](), set[tuple[Path, str]]()
    for _ in range(count * ATTEMPTS_PER_MUTANT):
        original, mutation = chance.choice(originals), chance.choice(list(MUTATIONS))
        # No kind of mistake may crowd out the others.
        share = sum(number for (kind, _), number in counts.items() if kind == mutation)
        if (original.path, mutation) in hopeless or share >= count // 8:
            continue
        folder = out / f"{counts.total():03}"
        if (description := plant(original, mutation, chance, folder)) is None:
            hopeless.add((original.path, mutation))
            continue
        content = b"".join(file.read_bytes() for file in sorted(folder.iterdir()))
        if content in seen:
            shutil.rmtree(folder)
            continue
        seen.add(content)
        outcome, details = judge(original, mutation, folder, engine, explore)
        counts[mutation, outcome] += 1
        if outcome not in EXPECTED:
            print(
                f"{outcome}: {folder}/{original.files[0].name}, {mutation}: {description}\n  {details}",
                flush=True,
            )
        if counts.total() == count:
            break
    engine.close()
    for (mutation, outcome), number in sorted(counts.items()):
        print(f"{number:4}  {mutation}: {outcome}")
    for outcome in sorted({outcome for _, outcome in counts}):
        print(f"{sum(number for (_, it), number in counts.items() if it == outcome):4}  {outcome}")
