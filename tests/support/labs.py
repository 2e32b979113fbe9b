"""A small lab for the record's tests: a plan in a folder, and a sheet of made-up data."""

import csv
import json
import random
import shutil
from copy import copy, deepcopy

from prereg.record.derive.datasets import arrived
from prereg.record.format.integrity import intact
from prereg.record.format.ledger import LEDGER, sha256
from prereg.record.format.sealing import is_sealed, unseal
from prereg.record.state import open_snapshot
from prereg.record.storage.folder import read_folder, record_path
from prereg.record.verify.on_disk import verify
from prereg.record.write import declare
from prereg.record.write.bundle import make_bundle
from prereg.record.write.lock import amend
from prereg.record.write.lock import lock as lock_plan
from prereg.record.write.merge import merge
from prereg.record.write.run import run

HYPOTHESIS = {
    "id": "H1",
    "test": {"type": "one_sample", "outcome": "score", "units": "standardized"},
    "h1": {"family": "cauchy", "scale": 0.707},
    "robustness": [{"family": "cauchy", "scale": 1}],
}
SURVEY = {
    "format": 1,
    "title": "A survey",
    "data": {
        "participant": "id",
        "columns": {
            "id": {"type": "text"},
            "score": {"type": "number"},
            "group": {"type": "category", "levels": ["a", "b"]},
        },
    },
    "hypotheses": [HYPOTHESIS],
    "evidence": {"h1": 1e12, "h0": 1e12},
    "stopping": {"design": "sequential", "min_n": 4, "max_n": 40, "every": 2},
}
TRIALS = {
    "data.columns.trial": {"type": "integer"},
    "steps": [{"do": "summarize", "columns": {"score": "first(score) + mean(score)"}}],
}
ANONYMOUS = {"data.participant": None, "data.columns.id": None}


def fixed(n, **keys):
    return {"stopping": {"design": "fixed", "n": n, **keys}}


def changed(plan, changes):
    """With keys such as data.columns.rt set; None removes one."""
    plan = deepcopy(plan)
    for path, value in changes.items():
        *parents, key = (int(part) if part.isdigit() else part for part in path.split("."))
        holder = plan
        for parent in parents:
            holder = holder[parent]
        if value is None:
            del holder[key]
        else:
            holder[key] = deepcopy(value)
    return plan


def people(count, first=1, **more):
    return [
        {"id": f"P{n:03}", "score": round(random.Random(n).gauss(0.3, 1), 4), "group": "ab"[n % 2], **more}
        for n in range(first, first + count)
    ]


def trials(count, first=1, each=3):
    return [
        {**row, "trial": trial, "score": round(row["score"] + random.Random(f"{row['id']}{trial}").random(), 4)}
        for row in people(count, first)
        for trial in range(1, each + 1)
    ]


def with_cell(rows, row, **cells):
    return [{**each, **cells} if at == row else each for at, each in enumerate(rows)]


def flags(result):
    return [(one.kind, one.declared) for one in result.deviations]


def failed_checks(verification):
    return {check.name: " ".join(check.details) for check in verification.checks if check.status == "failed"}


def status_of(verification, name):
    return next(check.status for check in verification.checks if check.name == name)


class Lab:
    def __init__(self, folder, *changes, lock=True):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.plan, self.text = folder, folder / "plan.yaml", SURVEY
        self.record = record_path(self.plan)
        self.edit({key: value for each in changes for key, value in each.items()})
        self.receipt = lock_plan(self.plan) if lock else None

    def arrived(self):
        """The recorded rows of everyone who has arrived, in order."""
        record = intact(read_folder(self.record))
        return arrived(record, record.in_force.data, len(record), len(record))[0].main

    def edit(self, changes):
        self.text = changed(self.text, changes)
        self.plan.write_text(json.dumps(self.text))

    def sheet(self, rows, name="data.csv", header=None):
        with (self.folder / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, header or list(dict.fromkeys(key for row in rows for key in row)))
            writer.writeheader()
            writer.writerows(rows)
        return self.folder / name

    def run(self, rows, tables=None, **options):
        further = {name: [self.sheet(table, f"{name}.csv")] for name, table in (tables or {}).items()}
        return run(self.plan, [self.sheet(rows)], further, **{"accept_changes": True} | options).state

    def amend(self, changes, **options):
        self.edit(changes)
        return amend(self.plan, "It was needed.", **options)

    def explain(self, deviation):
        return declare.explain(self.plan, deviation, "It could not be helped.")

    def finish(self, *reason):
        return declare.finish(self.plan, *reason)

    def erase(self, *ids, **options):
        return declare.erase(self.plan, ids, "Consent was withdrawn.", **options)

    def undo(self, **options):
        return declare.undo(self.plan, "It was the wrong folder.", **options)

    def copy(self, folder, *private):
        """As a colleague would get it: the plan, the record, and any `private` files."""
        other = copy(self)
        other.folder, other.plan, other.record = folder, folder / "plan.yaml", folder / "plan.prereg"
        shutil.copytree(self.record, other.record)
        for name in ("plan.yaml", *private):
            shutil.copy(self.folder / name, folder)
        return other

    def merge(self, other=None, **options):
        return merge(self.plan, other and other.plan, **options)

    def status(self):
        return open_snapshot(self.plan).state

    def verify(self, **options):
        return verify(self.plan, **options)

    def verdict(self):
        verification = self.verify()
        assert not failed_checks(verification)
        return verification.verdict

    def order(self):
        ids = self.arrived()["id"]
        return list(dict.fromkeys(ids.levels[int(value)] for value in ids.values))

    def files(self):
        return read_folder(self.record)

    def entries(self):
        return [entry for _, entry in intact(self.files())]


def bundled(lab, report=lambda snapshot: {}, **options):
    contents, content = make_bundle(lab.plan, report, **options)
    (lab.folder / "study.zip").write_bytes(content)
    return contents


def rechained(files, change=lambda entries: None, keep=0):
    """As a forger would leave them: the entries changed, and every seal and link made good again.

    The first `keep` entries stay as they are.
    """
    entries, files = [json.loads(line)["entry"] for line in files[LEDGER].splitlines()], dict(files)
    for entry in entries[keep:]:
        # The figures go back into the ledger, where earlier releases kept them.
        for name in [name for name in entry.get("files", ()) if name.startswith("numbers/") and name in files]:
            figures = iter(json.loads(files.pop(name))["outcomes"])
            del entry["files"][name]
            for key in ("outcomes", "all_data", "restated", "as_edited"):
                for outcome in (entry["results"] | entry).get(key, ()):
                    outcome.update(next(figures))
    change(entries)
    lines = files[LEDGER].splitlines(keepends=True)[:keep]
    previous = json.loads(lines[-1])["hash"] if lines else None
    for entry in entries[len(lines) :]:
        for name in entry.get("files", {}).keys() & files.keys():
            entry["files"][name] = unseal(name, files[name]).seal if is_sealed(name) else sha256(files[name])
        text = json.dumps(entry | {"previous": previous}).encode()
        previous = sha256(text)
        lines.append(b'{"hash":"%s","entry":%s}\n' % (previous.encode(), text))
    return {**files, LEDGER: b"".join(lines)}
