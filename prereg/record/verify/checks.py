"""Checking a record, and saying what it proves. Damage is a verdict here, not an exception."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from prereg.errors import MOST_PROBLEMS_SHOWN, DamagedRecordError, InputError
from prereg.plan.schema import validate_against_schema
from prereg.record.derive import timeline
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.deviation_rules import occurrences
from prereg.record.derive.deviations import deviations
from prereg.record.derive.scripts import CheckedScripts
from prereg.record.format.file_names import script_file
from prereg.record.format.integrity import check_files
from prereg.record.format.ledger import stored_entry
from prereg.record.format.record import Record, scripts_of
from prereg.record.results import Check, Deviation, Verdict, Verification
from prereg.record.state import Dossier
from prereg.record.storage.archive import MANIFEST, check_manifest
from prereg.record.storage.location import Found, find
from prereg.record.storage.plan_file import with_edit
from prereg.record.verify.claims import Proof
from prereg.record.verify.recompute import Recomputation, arrival_faults

TITLES = {
    "ledger": "The ledger is one unbroken chain",
    "files": "Every file is as it was written, and there are no others",
    "plans": "Every version of the plan is valid and has its hash",
    "arrival": "The ledger lists every arrival and every change in the data",
    "results": "Every recorded result comes out the same again",
    "scripts": "Every script returns what was recorded",
    "ids": "The ids are those that were recorded",
    "plan_file": "The plan file was compared with the plan in force",
    "bundle": "The rest of the bundle matches its manifest",
    "expected_hash": "The record has the published hash",
    "timestamps": "A trusted authority witnessed the record",
}
_BASIC = ("ledger", "files", "plans", "arrival", "results")


def verify(
    target: Path, *, expect: Sequence[str] = (), roots: Sequence[Path] = (), allow_scripts: bool = False
) -> Verification:
    """`expect` takes published plan or record hashes, and `roots` the certificates of trusted timestamp authorities."""
    verifier = _Verifier([_as_hash(text) for text in expect], _certificates(roots), allow_scripts)
    try:
        found = find(target)
    except DamagedRecordError as error:
        return unreadable(str(error))
    return verifier.of_files(found)


def unreadable(why: str) -> Verification:
    (verifier := _Verifier()).report("files", [why])
    return verifier.failure()


def verify_record(record: Record, recorded: int) -> Verification:
    """Of one whose chain and files were checked as it was opened. Entries past `recorded` are an unrecorded edit."""
    verifier = _Verifier()
    verifier.report("ledger", ())
    verifier.report("files", ())
    return verifier.of_record(record, recorded)


@dataclass(eq=False)
class _Verifier:
    expect: Sequence[str] = ()
    roots: Sequence[Any] = ()
    allow_scripts: bool = False
    checks: dict[str, Check] = field(default_factory=dict)

    def report(self, name: str, failures: Iterable[str], unchecked: str = "") -> bool:
        # A file's name may hold bytes that are no text, which JSON can't carry.
        details = [failure.encode(errors="replace").decode() for failure in dict.fromkeys(failures)]
        if len(details) > MOST_PROBLEMS_SHOWN:
            details[MOST_PROBLEMS_SHOWN:] = [f"... and {len(details) - MOST_PROBLEMS_SHOWN:,} more."]
        status: Any = "failed" if details else "not_checked" if unchecked else "passed"
        said = tuple(details or filter(None, [unchecked]))
        self.checks[name] = Check(name=name, title=TITLES[name], status=status, details=said)
        return not details

    def attempt(self, name: str, check: Callable[[], Iterable[str] | None]) -> bool:
        try:
            return self.report(name, check() or ())
        except DamagedRecordError as error:
            return self.report(name, map(str, error.problems))

    def of_files(self, found: Found) -> Verification:
        try:
            record = Record.chained(found.files)
        except DamagedRecordError as error:
            self.report("ledger", map(str, error.problems))
            return self.failure()
        self.report("ledger", ())
        if MANIFEST in found.others:
            self.attempt("bundle", lambda: check_manifest(found.others, record.head))
        elif found.bundled:
            self.report("bundle", (), "This is not a zip as prereg bundle made it, so only its record was checked.")
        if not self.attempt("files", lambda: check_files(record)) or not self.attempt(
            "plans", lambda: _plan_faults(record)
        ):
            return self.failure()
        self.report("plan_file", (), "" if found.plan else "Only the plans in the record were read.")
        return self.of_record(with_edit(record, found.plan)[0], len(record), found.bundled)

    def of_record(self, viewed: Record, recorded: int, bundled: bool = False) -> Verification:
        record = Record(viewed.files, viewed.lines[:recorded], viewed.moments[:recorded], viewed.parsed)
        if "plans" not in self.checks and not self.attempt("plans", lambda: _plan_faults(record)):
            return self.failure()
        proof = Proof(record, bundled)
        expected = [
            f"No plan or entry in this record has the hash {one}." for one in self.expect if not proof.match(one)
        ]
        self.report("expected_hash", expected, "" if self.expect else "No hash was given to compare with.")
        self._timestamps(record, proof)
        if not self.attempt("arrival", lambda: arrival_faults(record)):
            return self.failure()
        analyst = Analyst(viewed, scripts := CheckedScripts(viewed, self.allow_scripts))
        try:
            self._results(analyst, scripts, proof)
            scripts.allowed = False
            found = deviations(analyst, recorded, blind=record.is_blind(recorded))
        except DamagedRecordError as error:
            self.report("results", map(str, error.problems))
            return self.failure()
        if record.is_pseudonymised:
            self.report("ids", (), "They were replaced by pseudonyms.")
        if any(check.status == "failed" for check in self.checks.values()):
            return self.failure(deviations=found, **_particulars(record))
        return Verification(
            verdict=_verdict(record, found),
            deviations=found,
            checks=self._listed(),
            assurance=proof.assurance,
            proven=tuple(proof.proven()),
            not_proven=tuple(proof.not_proven()),
            **_particulars(record),
            **Dossier(record, analyst).main_results(),
        )

    def failure(self, **known: Any) -> Verification:
        for name in _BASIC:
            if name not in self.checks:
                self.report(name, (), "Another check failed first.")
        nothing = ("Nothing is established, since a check failed.",)
        return Verification(
            verdict="failed", checks=self._listed(), assurance="none", proven=(), not_proven=nothing, **known
        )

    def _listed(self) -> tuple[Check, ...]:
        return tuple(self.checks[name] for name in TITLES if name in self.checks)

    def _results(self, analyst: Analyst, scripts: CheckedScripts, proof: Proof) -> None:
        (recomputation := Recomputation(analyst)).run()
        proof.unrecomputed = len(recomputation.skipped)
        differences = recomputation.differences
        if differences and analyst.record.is_blind(len(analyst.record)):
            differences = [
                f"{difference.partition(':')[0]} does not come out as recorded." for difference in differences
            ]
        entries = ", ".join(map(str, sorted(recomputation.skipped)[:MOST_PROBLEMS_SHOWN]))
        skipped = f"Results from before an erasure can't be recomputed (entries {entries}). The others agree."
        self.report("results", differences, skipped if entries else "")
        if scripts.seen and self.allow_scripts and not differences:
            _ = Dossier(analyst.record, analyst).state  # The multiverse and the original plan call scripts too.
        if scripts.seen:
            proof.replayed = not self.allow_scripts
            replayed = "Their recorded outputs were used. Read them, and pass --allow-scripts to run them."
            self.report("scripts", scripts.disagreements, replayed if proof.replayed else "")

    def _timestamps(self, record: Record, proof: Proof) -> None:
        def untrusted() -> Iterator[str]:
            for number, name in record.files_in("timestamps"):
                from prereg.record.storage.timestamps import witness

                found = witness(name, record.files[name], stored_entry(record.files, number - 1), self.roots)
                if found.trusted:
                    proof.witnessed.append((number - 1, found.at, found.authority))
                else:
                    claims.append(f"{found.authority} ({found.at:%Y-%m-%d %H:%M} UTC)")
            if claims and self.roots and not proof.witnessed:
                yield f"No timestamp is signed under the root certificates given. The first claims {claims[0]}."

        claims: list[str] = []
        if self.attempt("timestamps", untrusted):
            if claims:
                self.report("timestamps", (), f"To check the timestamp by {claims[0]}, give its root certificate.")
            elif not proof.witnessed:
                self.report("timestamps", (), "The record has no timestamp.")


def _plan_faults(record: Record) -> Iterator[str]:
    for name in record.stored_plans():
        try:
            validate_against_schema(record.files[name])
        except InputError as error:
            yield from map(str, error.at(file=name).problems)
    for plan in record.versions:
        yield from (
            f"{name}: It is missing." for name in map(script_file, scripts_of(plan)) if name not in record.files
        )
    occurrences(record)


def _verdict(record: Record, found: Sequence[Deviation]) -> Verdict:
    if not all(deviation.declared for deviation in found):
        return "undeclared_deviations"
    if timeline.is_interim(record):
        return "incomplete"
    return "declared_deviations" if found else "verified"


def _particulars(record: Record) -> dict[str, Any]:
    plan, now = record.versions[-1], record.now
    return {
        "title": plan.title,
        "plan_hash": now.plan_hash,
        "record_hash": record.head,
        "stage": timeline.stage(record),
        "interim": timeline.is_interim(record),
        "blind": record.is_blind(len(record)),
        "arrived": now.n_seen,
        "standard": plan.standard and f"{plan.standard.name} {plan.standard.version}",
        "plans": record.versions,
        "versions": timeline.versions(record),
        "timeline": timeline.timeline(record),
    }


def _as_hash(text: str) -> str:
    """As pasted from a manuscript, where it may have been broken over lines."""
    digits = "".join(text.lower().split()).removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digits):
        raise InputError.of(f"{text[:80]} is not a hash.", "Give all 64 digits of a plan hash or a record hash.")
    return digits


def _certificates(roots: Sequence[Path]) -> Sequence[Any]:
    if not roots:
        return ()
    from prereg.record.storage.timestamps import read_roots

    return read_roots(roots)
