"""What a record that passes its checks does and does not establish, in sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from prereg.record.derive.data_changes import overtaken
from prereg.record.derive.merging import shared_entries
from prereg.record.format.record import Record
from prereg.record.format.rows import without
from prereg.words import counted


@dataclass(eq=False)
class Claims:
    """What the checks have found that bears on how much a record proves."""

    record: Record
    bundled: bool
    versions: set[int] = field(default_factory=set)
    """The versions of the plan that have a published hash."""
    published: int = 0
    """The last entry that has one."""
    witnessed: list[tuple[int, datetime, str]] = field(default_factory=list)
    """Each entry that a trusted authority witnessed, with the time and the authority."""
    unrecomputed: int = 0
    borderline: bool = False
    """Whether a conclusion came out again only within the numerical error of a threshold."""
    has_scripts: bool = False
    replayed: bool = False
    in_copy: bool = False
    """Whether a published hash is that of a merged copy."""

    def match(self, digest: str) -> bool:
        """Whether a published hash is that of a plan or an entry here, or in a merged copy. A match is remembered."""
        record = self.record
        versions = {number for number, at in enumerate(record.now.versions, 1) if record.after(at).plan_hash == digest}
        self.versions |= versions
        if versions:
            return True
        for history, _ in record.histories():
            hashes = [line.hash for line in history.lines]
            if digest in hashes or any(state.plan_hash == digest for state in history.states):
                self.in_copy |= history is not record
                entry = hashes.index(digest) + 1 if digest in hashes else 0
                self.published = max(self.published, self.covered(history, entry))
                return True
        return False

    def covered(self, history: Record, entry: int) -> int:
        """How many of the record's own entries lie behind this entry of one of its histories."""
        return min(entry, shared_entries(self.record, history))

    @property
    def assurance(self) -> Literal["consistent", "published_hash", "witnessed_time"]:
        """The strongest thing proven."""
        if self.witnessed:
            return "witnessed_time"
        return "published_hash" if self.versions or self.published else "consistent"

    def proven(self) -> Iterator[str]:
        """What the record establishes."""
        results = "its results since the last erasure" if self.unrecomputed else "its results"
        yield f"The record is consistent: its plan, run on its data, gives {results} and no other deviations."
        for number in sorted(self.versions):
            yield f"{'The plan as locked' if number == 1 else f'Version {number} of the plan'} has the published hash."
        if self.published:
            yield f"The record {self._up_to(self.published)} is the one whose hash was published."
        if self.in_copy:
            yield "A copy of the record that was merged into this one has a published hash, and is kept whole."
        if self.witnessed:
            _, at, authority = min(self.witnessed, key=lambda witness: witness[1])
            yield f"The plan was locked no later than {at:%Y-%m-%d %H:%M:%S} UTC, as witnessed by {authority}."
            entry, at, _ = max(self.witnessed)
            if entry > 1:
                yield f"The record {self._up_to(entry)} existed by {at:%Y-%m-%d %H:%M:%S} UTC."

    def not_proven(self) -> Iterator[str]:
        """What the record leaves open."""
        record = self.record
        if record.now.simulated:
            yield "Anything about real participants: these data were made up by prereg, for practice."
        if not self.witnessed and (1 in self.versions or self.published):
            yield "When the plan was locked, except that it was before the hash was published. Check that date."
        elif not self.witnessed:
            yield (
                "When the plan was locked. Its times come from the author's clock, and without the locked plan's hash "
                "published elsewhere, or a timestamp, a record can't prove when it was made."
            )
        elif record.after(min(self.witnessed)[0]).data:
            yield "That the plan was locked before the data were seen: the first timestamp came after the first run."
        else:
            yield "That the data came after the witnessed time. Compare it with when they were collected."
        if not self.published:
            yield "That the record was not rebuilt from scratch or cut short. A published record hash would show it."
        elif self.published < len(record):
            yield f"That the entries after entry {self.published:,} are all there were, and have not been rewritten."
        if self.versions and 1 not in self.versions and not self.published:
            yield "That the plan as first locked was ever registered. Only a later version has the hash given."
        elif self.witnessed and not self.versions and not self.published:
            yield "That this is the only plan that was locked. A published hash would show which was registered."
        yield "That the data are genuine, complete and in their true order, or were not seen before they were recorded."
        yield from self._choices()
        if self.unrecomputed:
            yield (
                f"{counted(self.unrecomputed, 'result')} from before an erasure, or any stop among them. Nor that the "
                "erasure's reason is true, or that nobody who was erased came back as someone new."
            )
        if self.borderline:
            yield (
                "On which side of a threshold one Bayes factor lies: it is within its numerical error of it. The "
                "recorded conclusion stands, though this computer finds the other side."
            )
        if self.replayed:
            yield "That the scripts return their recorded outputs."
        if self.bundled:
            yield "That the report in the bundle is true to the record. Make your own report from the bundle."

    def _choices(self) -> Iterator[str]:
        """Things that are ordinary in an honest lab, and so no deviation, but that could also serve to select data."""
        record, plan = self.record, self.record.in_force
        if never := len(without(record.log(None).everyone(), record.arrivals)):
            yield f"Why the data of {plan.unit.counted(never)} are recorded but not complete, and so in no analysis."
        keys = (plan.data.order, plan.data.collected_at) if plan.stopping.sizes else ()
        for key in dict.fromkeys(filter(None, keys)):
            if key == plan.data.participant and record.is_pseudonymised:
                yield "That participants arrived in the order of their ids, as the plan asks. Pseudonyms hide it."
            elif late := overtaken(record, key):
                yield f"Why {plan.unit.counted(late)} arrived after others who come later by the column {key}."
        made_up = [record.after(run).simulated for run in record.set_aside]
        if not all(made_up):
            yield "That the runs which were undone were slips, and were not set aside for what they showed."
        if any(made_up):
            yield "That the practice data, which were set aside when real ones came, were in fact made up."
        if record.now.merges:
            yield "That the merged copies' data are in their true order, or that there is no further copy."
        if resets := [str(at) for at, entry in record if entry.clock_reset]:
            yield f"The dates of entries: one of the author's clocks was far off (see entry {', '.join(resets[:10])})."
        if not plan.stopping.sizes and record.now.data:
            yield "That the data end where their source did. The design is open, so no rule says when to stop."

    def _up_to(self, entry: int) -> str:
        return "as a whole" if entry == len(self.record) else f"up to entry {entry:,} of {len(self.record):,}"
