"""The record's fixed words, as a stranger should read them. The terminal shares these."""

from datetime import UTC, datetime

VERDICTS = {
    "failed": "Failed",
    "undeclared_deviations": "Undeclared deviations",
    "incomplete": "Incomplete",
    "declared_deviations": "Declared deviations",
    "verified": "Verified",
}
MARKS = {
    "failed": "Verification failed",
    "incomplete": "Interim: collection has not ended",
    "simulated": "Simulated data",
}
ASSURANCES = {
    "none": "Nothing is proven",
    "consistent": "Consistent only",
    "published_hash": "Matches a published hash",
    "witnessed_time": "Locked before a witnessed time",
}
STAGES = {"unlocked": "Not locked", "locked": "Locked, no data yet", "collecting": "Collecting", "ended": "Ended"}
DEVIATION_KINDS = {
    "plan_edited": "Plan edited",
    "amendment": "Plan amended",
    "data_changed": "Data changed",
    "data_before_lock": "Data from before the lock",
    "stopped_early": "Stopped early",
    "overrun": "Collected beyond the stop",
    "run_undone": "Run set aside",
    "copies_disagree": "Merged copies disagree",
}
# What the two sides of a deviation's effect are.
USUAL_SIDES = ("as registered", "as done")
COMPARED = {"run_undone": ("in the run set aside", "now"), "copies_disagree": ("in the other copy", "now")}


def moment(at: datetime) -> str:
    """2 Jan 2027, 17:31 UTC"""
    utc = at.astimezone(UTC)
    return f"{utc.day} {utc:%b %Y, %H:%M} UTC"
