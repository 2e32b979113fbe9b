"""A simulated study, from its plan to a verified report."""

from importlib.resources import files as package_files
from pathlib import Path

import numpy as np

from prereg.errors import InputError
from prereg.report.blocks.document import Block, Callout, Heading, Paragraph
from prereg.report.blocks.evidence_words import Notation
from prereg.report.screens import command, for_shell
from prereg.study import files
from prereg.study.files import Where
from prereg.study.study import Study
from prereg.study.views import Written

TRIALS = 96
SEED = 1


def demo(folder: Where = "prereg-demo") -> Written:
    """Locks a plan, collects simulated participants until its rule says stop, reports and verifies."""
    folder = _unused(files.outside_records(folder))
    files.write_all({folder / "plan.yaml": (package_files("prereg.study") / "demo.yaml").read_bytes()})
    study = Study(folder / "plan.yaml")
    lock = study.lock()
    story: list[Block] = [Heading("1. Lock the plan"), Paragraph(command("lock", study.path), "command")]
    story += [Paragraph(f"Its hash, which you would register, is {lock.plan_hash}")]
    story += [
        Heading("2. Run it as data arrive"),
        Paragraph(command("run", study.path, for_shell(folder / "data")), "command"),
    ]
    rng, collected, wanted = np.random.default_rng(SEED), 0, 40
    while wanted:
        numbers = range(collected + 1, collected + wanted + 1)
        files.write_all({folder / "data" / f"P{number:03}.csv": _session(number, rng) for number in numbers})
        results, collected = study.run(folder / "data"), collected + wanted
        progress = results.progress
        wanted = 2 * (progress.next_look - progress.count) if progress and progress.next_look else 0
    looks = results["H1"].looks
    for look in looks:
        evidence = Notation.towards("less").bayes_factor(look.log_bf10)
        decision = "stop" if look is looks[-1] else "continue"
        story.append(Paragraph(f"At {look.n} participants, H1 has {evidence}: {decision}."))
    story += [block for block in results.blocks() if getattr(block, "caption", "") == "Results"]
    report = study.report(folder / "report", formats=("html", "pdf"))
    verification = study.verify(expect=lock.plan_hash)
    story += [Heading("3. Verify it, as a reviewer would"), Paragraph(command("verify", study.path), "command")]
    story += [block for block in verification.blocks() if isinstance(block, Callout)][:1]
    story += [
        Heading("4. Read the report"),
        *(Paragraph(str(Path(name).resolve()), "command") for name in report.files),
    ]
    return report.showing(lambda: story)


def _unused(folder: Path) -> Path:
    """A second demo goes beside the first, since the folder may by now hold someone's work."""
    for candidate in (folder, *(folder.parent / f"{folder.name}-{number}" for number in range(2, 100))):
        if not candidate.exists():
            return candidate
    raise InputError.of("This folder exists already.", "Name a new one.", file=str(folder))


def _session(number: int, rng: np.random.Generator) -> bytes:
    """One participant's file: skewed times, a few errors, and now and then someone who guesses."""
    group = ("control", "reward")[number % 2]
    incongruent = rng.permutation(TRIALS) % 2 == 1
    interference = rng.normal(85 if group == "control" else 62, 28)
    times = rng.normal(rng.normal(520, 55), 50, TRIALS) + rng.exponential(110, TRIALS) + interference * incongruent
    correct = rng.random(TRIALS) < (0.55 if number % 17 == 0 else 0.97 - 0.04 * incongruent)
    lines = [
        f"P{number:03},{group},{trial},{'in' * int(hard)}congruent,{int(right)},{time:.0f}"
        for trial, (hard, right, time) in enumerate(zip(incongruent, correct, times, strict=True), start=1)
    ]
    return "\n".join(["id,group,trial,condition,correct,rt", *lines, ""]).encode()
