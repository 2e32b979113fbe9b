"""Writes the steps that a plan names once, under `shared_steps`, into each hypothesis that uses them."""

from dataclasses import replace

from prereg.errors import Problem, suggest
from prereg.plan.text.yaml_tree import MOST_VALUES, Node
from prereg.words import mentioned

MOST_COPIES = MOST_VALUES // 10


def with_shared_steps(root: Node, file: str, problems: list[Problem]) -> Node:
    """The tree with each `{use: NAME}` among a hypothesis's steps replaced by the steps of that name."""
    if "shared_steps" not in root.keys:
        return root
    shared, copies = root.keys["shared_steps"].keys, 0

    def steps_for(step: Node) -> list[Node]:
        nonlocal copies
        if "use" not in step.keys:
            return [step]
        if (name := step.text_of("use")) not in shared:
            cause, mend = f"There are no shared steps named {mentioned(name)}.", suggest(name, shared)
        elif len(step.keys) > 1:
            cause, mend = "Shared steps are used as they stand.", "Leave only use here."
        elif (copies := copies + len(shared[name].entries)) > MOST_COPIES:
            cause, mend = f"Written out, there are over {MOST_COPIES:,} shared steps.", "Make some of them common."
        else:
            return shared[name].entries
        problems.append(Problem(cause, mend, file, f"line {step.line}"))
        return []

    def written_out(holder: Node) -> Node:
        if (own := holder.keys.get("steps")) and own.entries:
            steps = [each for step in own.entries for each in steps_for(step)]
            holder = holder.with_key("steps", replace(own, value=steps))
        return holder.with_each("instead", written_out)

    return root.with_each("hypotheses", written_out)
