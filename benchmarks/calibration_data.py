"""Data as they really come. Each maker takes a generator, the participants, and whether the effect is there."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit, logit

Columns = dict[str, np.ndarray]
Maker = Callable[[np.random.Generator, int, bool], Columns]
Scale = Callable[[np.ndarray], np.ndarray]

EFFECT = 0.5  # in SDs of the latent score
# How a latent normal score shows in the data.
SCALES: dict[str, Scale] = {
    "normal scores": lambda z: z,
    "5-point ratings": lambda z: 1.0 + np.digitize(z, [-1.5, -0.5, 0.5, 1.5]),
    "ratings at the ceiling": lambda z: 1.0 + np.digitize(z, [-2.3, -1.8, -1.2, -0.5]),
    "scores at the floor": lambda z: np.round(10 * np.maximum(z, 0)),
    "skewed times": lambda z: 300 + 300 * np.exp(0.5 * z),
    "yes/no answers": lambda z: (z > 0.5).astype(float),
}


def groups(scale: str, shares: tuple[float, ...], steps: tuple[float, ...], sds: tuple[float, ...] = ()) -> Maker:
    """`steps` are the groups' means, in multiples of the effect."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        group = rng.choice(len(shares), n, p=shares)
        z = rng.normal(EFFECT * effect * np.array(steps)[group], np.array(sds)[group] if sds else 1)
        return {"condition": group, "rating": SCALES[scale](z)}

    return make


def crossed(scale: str, share: float = 0.5, sd: float = 1) -> Maker:
    """Two factors between participants. The first level of the first has this share, and this SD."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        first, second = rng.random(n) > share, rng.random(n) > 0.5
        z = rng.normal(2 * EFFECT * effect * (first - 0.5) * (second - 0.5), np.where(first, 1, sd))
        return {"condition": first, "setting": second, "rating": SCALES[scale](z)}

    return make


def one_sample(scale: str, sign: int = 1) -> Maker:
    """Moved so that the true mean under H0 is 4."""
    mean = SCALES[scale](np.random.default_rng(0).normal(size=4_000_000)).mean()
    return lambda rng, n, effect: {"rating": SCALES[scale](rng.normal(sign * EFFECT * effect, 1, n)) - mean + 4}


def pairs(scale: str) -> Maker:
    """Two measures that correlate by .5."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        person, first, second = rng.normal(0, 0.5**0.5, (3, n))
        return {"after": SCALES[scale](person + first + EFFECT * effect), "before": SCALES[scale](person + second)}

    return make


def related(scale: str) -> Maker:
    """A latent correlation of .3, and an unrelated third measure."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        (x, noise, age), rho = rng.normal(size=(3, n)), 0.3 * effect
        return {"sleep": SCALES[scale](x), "mood": SCALES[scale](rho * x + (1 - rho**2) ** 0.5 * noise), "age": age}

    return make


def events(rate: float, share: float) -> Maker:
    """An odds ratio of 2.5. The first group has this share of the participants."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        second = rng.random(n) > share
        helped = rng.random(n) < expit(logit(rate) + np.log(2.5) * effect * ~second)
        return {"condition": second, "helped": helped, "age": rng.uniform(18, 70, n)}

    return make


def choices(shares: tuple[float, ...], moved: tuple[float, ...], first: float = 1) -> Maker:
    """The effect moves the shares of the answers in the first group."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        second, (usual, other) = rng.random(n) > first, (rng.choice(3, n, p=each) for each in (shares, moved))
        return {"condition": second, "choice": np.where(effect & ~second, other, usual)}

    return make


def guesses(trials: int, spread: float) -> Maker:
    """People's log odds have this SD, around chance or around 65%."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        rates = np.repeat(expit(rng.normal(logit(0.65) * effect, spread, n)), trials)
        return {"subject": np.repeat(np.arange(n), trials), "correct": rng.random(n * trials) < rates}

    return make


def trials(effect_ms: float, slope_ms: float, items: bool = False) -> Maker:
    """40 skewed times a condition (SD 150 ms), and 90% correct. The effect also lowers the log odds by 0.4."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        subject, trial = np.divmod(np.arange(80 * n), 80)
        item, condition = trial // 2, trial % 2
        own, words = rng.normal(size=(4, n))[:, subject], items * rng.normal(size=(4, 40))[:, item]
        slowing = (condition - 0.5) * (effect_ms * effect + slope_ms * (own[1] + words[2] / 2))
        rt = (
            600
            + 70 * own[0]
            + 30 * words[0]
            + slowing
            + rng.normal(0, 50, len(trial))
            + rng.exponential(140, len(trial))
        )
        odds = 2.4 + 0.7 * own[2] + 0.4 * words[1] - (condition - 0.5) * (0.4 * effect + 0.3 * (own[3] + words[3]))
        correct = rng.random(len(trial)) < expit(odds)
        return {"subject": subject, "item": item, "condition": condition, "rt": rt, "correct": correct}

    return make


def visits(rng: np.random.Generator, n: int, effect: bool) -> Columns:
    """Four visits, over which people drift apart (ε = 0.5). The effect is a rise by half the SD of that drift."""
    subject, visit = np.divmod(np.arange(4 * n), 4)
    level, drift = rng.normal(size=(2, n))[:, subject]
    score = 10 + level + (drift + EFFECT * effect) * visit / 3 + rng.normal(0, 0.45, 4 * n)
    return {"subject": subject, "condition": visit, "rt": score}


def patients(sd: float) -> Maker:
    """A fifth are patients, who have this times the SD of the others. The effect is on their change."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        subject, condition = np.divmod(np.arange(2 * n), 2)
        is_patient = (rng.random(n) < 0.2)[subject]
        own = (rng.normal(size=n)[subject] + rng.normal(size=2 * n)) * np.where(is_patient, sd, 1)
        score = 20 + own + 3 * EFFECT * effect * is_patient * condition
        return {"subject": subject, "condition": condition, "group": is_patient, "rt": score}

    return make


def studies(spread: float) -> Maker:
    """Standard errors from 0.1 to 0.35, and a mean effect of 0.3."""

    def make(rng: np.random.Generator, n: int, effect: bool) -> Columns:
        errors = rng.uniform(0.1, 0.35, n)
        return {"effect_size": rng.normal(0.3 * effect, np.hypot(errors, spread)), "standard_error": errors}

    return make


def estimate(rng: np.random.Generator, n: int, effect: bool) -> Columns:
    """One estimate, with a standard error of 0.2."""
    return {"slope": rng.normal(0.5 * effect, 0.2, 1), "slope_se": np.full(1, 0.2)}
