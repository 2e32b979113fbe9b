"""The checks of a record, in the order of docs/record-format.md, "Verifying". Nothing here uses a disk or a clock."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from prereg.errors import MOST_PROBLEMS_SHOWN, DamagedRecordError, InputError
from prereg.plan.schema import validate_against_schema
from prereg.record.derive import timeline
from prereg.record.derive.analyses import Analyst
from prereg.record.derive.deviation_rules import find_deviations
from prereg.record.derive.deviations import deviations
from prereg.record.derive.scripts import CheckedScripts
from prereg.record.format.chain import Parsed
from prereg.record.format.file_names import plan_file, script_file
from prereg.record.format.integrity import check_files, fork_in
from prereg.record.format.ledger import stored_entry
from prereg.record.format.manifest import MANIFEST, check_manifest
from prereg.record.format.record import Record, scripts_of
from prereg.record.results import Check, Deviation, Verdict, Verification
from prereg.record.state import Snapshot
from prereg.record.verify.arrivals import arrival_faults
from prereg.record.verify.claims import Claims
from prereg.record.verify.recompute import Recomputation

TITLES = {
    "ledger": "The ledger is one unbroken chain",
    "files": "Every file is as it was written, and there are no others",
    "plans": "Every version of the plan is valid and has its hash",
    "arrival": "The ledger lists every arrival and every change in the data",
    "results": "Every recorded result comes out the same again",
    "scripts": "Every script returns what was recorded",
    "ids": "The ids are those that were recorded",
    "plan_file": "The plan file matches the plan in force, or its changes are reported",
    "bundle": "The rest of the bundle matches its manifest",
    "expected_hash": "The record has the published hash",
    "timestamps": "A trusted authority witnessed the record",
}
_ALWAYS_LISTED = ("ledger", "files", "plans", "arrival", "results")


def verify_files(
    files: Mapping[str, bytes],
    read_plan: Callable[[Record], bytes | None] = lambda _: None,
    bundle: Mapping[str, bytes] | None = None,
    expect: Sequence[str] = (),
    roots: Sequence[Any] = (),
    allow_scripts: bool = False,
    parsed: Parsed | None = None,
) -> Verification:
    """Checks the files of a record and gives the verdict. Damage is a verdict here, not an exception.

    `read_plan` gives the canonical form of the plan file beside the record, or empty if that is not valid. `bundle`
    holds the files that came with the record. `expect` has published hashes, and `roots` the certificates of trusted
    timestamp authorities. `parsed` saves reading again what has been read from these same files.
    """
    checks = Checklist()

    # 1. "The ledger"
    if fork := fork_in(files):
        checks.note("ledger", [f"{fork.cause} {fork.mend}"])
        return checks.failure()
    try:
        record = Record.chained(files, parsed)
    except DamagedRecordError as error:
        checks.note("ledger", map(str, error.problems))
        return checks.failure()
    checks.note("ledger")

    # 2. "Files", 3. plans, 4. "Arrival" and "Changes". Each relies on the one before.
    for name, check in (("files", check_files), ("plans", _plan_faults), ("arrival", arrival_faults)):
        if not checks.run(name, check, record):
            return checks.failure()

    # 5. Results, 6. "Scripts", and then "Deviations". An edit that the ledger has yet to record is one too.
    claims, plan = Claims(record, bundled=bundle is not None), read_plan(record)
    try:
        viewed = record if plan is None else record.with_plan_file(plan, {"at": record.entry(len(record)).at})
        analyst = _check_results(checks, viewed, allow_scripts, claims)
        found = deviations(analyst, len(record), blind=record.is_blind())
    except DamagedRecordError as error:
        checks.note("results", map(str, error.problems))
        return checks.failure()

    # 7. Ids, 8. the plan file, 9. "Bundles"
    if record.is_pseudonymised:
        checks.note("ids", unchecked="They were replaced by pseudonyms.")
    checks.note("plan_file", unchecked="No plan file came with the record." if plan is None else "")
    if bundle and MANIFEST in bundle:
        checks.run("bundle", check_manifest, bundle, record.head)
    elif bundle is not None:
        checks.note("bundle", unchecked="This is not the zip that prereg made, so only its record was checked.")

    # 10. Published hashes, 11. timestamps
    unknown = [f"No plan or entry in this record has the hash {one}." for one in expect if not claims.match(one)]
    checks.note("expected_hash", unknown, "" if expect else "No hash was given to compare with.")
    try:
        _check_timestamps(checks, record, roots, claims)
    except DamagedRecordError as error:
        checks.note("timestamps", map(str, error.problems))

    if any(check.status == "failed" for check in checks.listed()):
        return checks.failure(deviations=found, **_particulars(record))
    return Verification(
        verdict=_verdict(record, found),
        deviations=found,
        checks=checks.listed(),
        assurance=claims.assurance,
        proven=tuple(claims.proven()),
        not_proven=tuple(claims.not_proven()),
        **_particulars(record),
        **Snapshot(record, analyst).main_results(),
    )


def verify_snapshot(snapshot: Snapshot) -> Verification:
    """Verifies a study that is already open, for its own report."""
    viewed = snapshot.analyst.record
    plan = viewed.files[plan_file(viewed.now.file_hash)] if viewed.now.file_hash else b""
    found = verify_files(snapshot.record.files, lambda _: plan, parsed=viewed.parsed)
    return found.model_copy(update={"checks": tuple(check for check in found.checks if check.name != "plan_file")})


class Checklist:
    """The checks made so far."""

    def __init__(self) -> None:
        self._checks: dict[str, Check] = {}

    def note(self, name: str, failures: Iterable[str] = (), unchecked: str = "") -> bool:
        """Notes how a check went, and returns whether nothing failed. `unchecked` says why it could not be made."""
        # A file's name may hold bytes that are no text, which JSON can't carry.
        details = [failure.encode(errors="replace").decode() for failure in dict.fromkeys(failures)]
        if len(details) > MOST_PROBLEMS_SHOWN:
            details[MOST_PROBLEMS_SHOWN:] = [f"... and {len(details) - MOST_PROBLEMS_SHOWN:,} more."]
        status: Any = "failed" if details else "not_checked" if unchecked else "passed"
        said = tuple(details or filter(None, [unchecked]))
        self._checks[name] = Check(name=name, title=TITLES[name], status=status, details=said)
        return not details

    def run(self, name: str, check: Callable[..., Iterable[str] | None], *arguments: object) -> bool:
        """Makes a check that yields its failures or raises them."""
        try:
            return self.note(name, check(*arguments) or ())
        except DamagedRecordError as error:
            return self.note(name, map(str, error.problems))

    def listed(self) -> tuple[Check, ...]:
        """The checks in their fixed order."""
        return tuple(self._checks[name] for name in TITLES if name in self._checks)

    def failure(self, **known: Any) -> Verification:
        """The verdict `failed`, with whatever is `known` of the study."""
        for name in set(_ALWAYS_LISTED) - self._checks.keys():
            self.note(name, unchecked="Another check failed first.")
        nothing = ("Nothing is established, since a check failed.",)
        return Verification(
            verdict="failed", checks=self.listed(), assurance="none", proven=(), not_proven=nothing, **known
        )


def _check_results(checks: Checklist, record: Record, allow_scripts: bool, claims: Claims) -> Analyst:
    analysts, done, differences, skipped, disagreements = [], set[str](), [], [], []
    for history, _ in record.histories():
        scripts = CheckedScripts(history, allow_scripts)
        analysts.append(Analyst(history, scripts))
        recomputation = Recomputation(analysts[-1], done)
        recomputation.run()
        where = "" if history is record else " of a merged copy"
        differences += [(f"Entry {at}{where}", difference) for at, difference in recomputation.differences]
        skipped += [f"{at}{where}" for at in sorted(recomputation.skipped)]
        if scripts.seen and allow_scripts and not differences and history is record:
            Snapshot(record, analysts[0]).compute()  # The multiverse and the original plan call scripts too.
        claims.borderline |= bool(recomputation.borderline)
        claims.has_scripts |= bool(scripts.seen)
        disagreements += scripts.disagreements
        scripts.allowed = False
    claims.unrecomputed, claims.replayed = len(skipped), claims.has_scripts and not allow_scripts
    blind = record.is_blind()
    said = (f"{entry} does not come out as recorded." if blind else f"{entry}: {what}" for entry, what in differences)
    entries = ", ".join(skipped[:MOST_PROBLEMS_SHOWN])
    erased = f"Results from before an erasure can't be recomputed (entries {entries}). The others agree."
    checks.note("results", said, erased if skipped else "")
    if claims.has_scripts:
        replayed = "Their recorded outputs were used. To run the scripts, read them first and then allow scripts."
        checks.note("scripts", disagreements, replayed if claims.replayed else "")
    return analysts[0]


def _check_timestamps(checks: Checklist, record: Record, roots: Sequence[Any], claims: Claims) -> None:
    untrusted = []
    stamps = {
        history.lines[number - 1].hash: (history, number, name)
        for history, _ in reversed(list(record.histories()))
        for number, name in history.files_in("timestamps")
    }
    for history, number, name in stamps.values():
        from prereg.record.format.timestamp_replies import witness

        found = witness(name, history.files[name], stored_entry(history.files, number - 1), roots)
        if found.trusted:
            claims.witnessed.append((claims.covered(history, number - 1), found.at, found.authority))
        else:
            untrusted.append(f"{found.authority} ({found.at:%Y-%m-%d %H:%M} UTC)")
    if untrusted and roots and not claims.witnessed:
        cause = f"No timestamp is signed under the root certificates given. The first claims {untrusted[0]}."
        checks.note("timestamps", [cause])
    elif untrusted:
        checks.note("timestamps", unchecked=f"To check the timestamp by {untrusted[0]}, give its root certificate.")
    else:
        checks.note("timestamps", unchecked="" if claims.witnessed else "The record has no timestamp.")


def _plan_faults(record: Record) -> Iterator[str]:
    checked = set[str]()
    for history, _ in record.histories():
        for name in sorted(history.stored_plans().keys() - checked):
            checked.add(name)
            try:
                validate_against_schema(history.files[name])
            except InputError as error:
                yield from map(str, error.at(file=name).problems)
        scripts = (script_file(digest) for plan in history.versions for digest in scripts_of(plan))
        yield from (f"{name}: It is missing." for name in scripts if name not in history.files)
    find_deviations(record)


def _verdict(record: Record, found: Sequence[Deviation]) -> Verdict:
    if not all(deviation.declared for deviation in found):
        return "undeclared_deviations"
    if timeline.is_interim(record):
        return "incomplete"
    return "declared_deviations" if found else "verified"


def _particulars(record: Record) -> dict[str, Any]:
    plan, now = record.in_force, record.now
    return {
        "title": plan.title,
        "plan_hash": now.plan_hash,
        "record_hash": record.head,
        "stage": timeline.stage(record),
        "interim": timeline.is_interim(record),
        "blind": record.is_blind(),
        "simulated": now.simulated,
        "arrived": now.arrived,
        "standard": plan.standard and f"{plan.standard.name} {plan.standard.version}",
        "plans": record.versions,
        "versions": timeline.versions(record),
        "timeline": timeline.timeline(record),
    }
