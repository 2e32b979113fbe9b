"""Simulated designs that are the same on every machine, and the models that are compared on them."""

import itertools

import numpy as np
import pandas as pd
from scipy.special import ndtri


def uniforms(seed, count):
    return ((np.random.PCG64(seed).random_raw(count) >> np.uint64(11)) + 0.5) / 2.0**53


def study(seed, people, trials=1, dropped=0.0, effect=0.3, slopes=0.3, items=0.0):
    """Factor a (2 levels) and covariate z are between participants; b (2), c (3) and x are within them."""
    streams = itertools.count(100 * seed)

    def normal(*shape):
        return ndtri(uniforms(next(streams), int(np.prod(shape)))).reshape(shape)

    person, b, c, trial = np.indices((people, 2, 3, trials)).reshape(4, -1)
    item, a, x, z = trial * 3 + c, person % 2, normal(len(b)), normal(people)[person]
    y = normal(len(b)) + normal(people)[person] + items * normal(3 * trials)[item]
    y += slopes * (normal(people, 2)[person, b] + normal(people, 3)[person, c])
    y += effect * (a + b + c / 2 + x / 2 + z / 2 + a * b / 2)
    labels = {"id": person, "a": a, "b": b, "c": c, "item": item}
    frame = pd.DataFrame({name: [f"{name}{code}" for code in codes] for name, codes in labels.items()})
    frame = frame.assign(x=10 + 3 * x, z=z, y=500 + 40 * y)
    return frame[uniforms(next(streams), len(b)) >= dropped].reset_index(drop=True)


DATA = {
    "balanced": lambda: study(1, 8),
    "unbalanced": lambda: study(2, 8, dropped=0.25),
    "trials": lambda: study(3, 6, trials=3, dropped=0.15, effect=0.5),
    "crossed": lambda: study(4, 7, trials=2, dropped=0.1, items=0.6),
    "strong": lambda: study(5, 6, trials=4, effect=2),
    "slopes": lambda: study(5, 6, trials=4, effect=1, slopes=1),
}

# name: (data, effect, nuisance, random)
MODELS = {
    "one way, unbalanced": ("unbalanced", "c", "", ""),
    "regression": ("unbalanced", "x z", "", ""),
    "regression with an interaction": ("unbalanced", "x:z", "x z", ""),
    "two way": ("balanced", "a:b", "a b", ""),
    "three way, unbalanced": ("unbalanced", "a:b:c", "a b c a:b a:c b:c", ""),
    "ancova": ("unbalanced", "c", "x", ""),
    "covariate given factors": ("unbalanced", "x", "a c z", ""),
    "slopes that differ": ("unbalanced", "c:x", "c x", ""),
    "repeated measures": ("balanced", "c", "", "id"),
    "mixed": ("balanced", "a:b", "a b c", "id"),
    "mixed, between effect, unbalanced": ("unbalanced", "a", "b c", "id"),
    "mixed ancova": ("unbalanced", "z", "a b x", "id"),
    "mixed with slopes": ("balanced", "b", "a c", "id id:b id:c"),
    "trials with slopes": ("trials", "b:c", "b c", "id id:b id:c id:b:c"),
    "individual differences": ("trials", "id:b", "b", "id"),
    "crossed": ("crossed", "b", "a", "id item"),
    "crossed with slopes": ("crossed", "b", "c", "id id:b item item:b"),
    "strong effects": ("strong", "b", "c", "id id:b id:c"),
}


def arguments(name):
    data, *terms = MODELS[name]
    return DATA[data](), "y", *(each.split() for each in terms)
