import numpy as np
import pandas as pd

from prereg.data.read import read_dataset
from prereg.plan.text.load import load_plan
from prereg.steps import Context, prepare
from support.steps import cells_of


def test_the_stroop_plan_gives_the_means_that_its_authors_published(shared):
    plan = load_plan(shared / "acceptance/plans/hedge-stroop.yaml").plan
    table = read_dataset(plan.data, [shared / "data/hedge_stroop"]).dataset.main
    means, _ = prepare(plan.steps, table, Context())
    published = pd.read_csv(shared / "data/hedge_stroop_authors_means.csv", index_col="PPTID")
    published = published.loc[[int(name) for name in cells_of(means["id"])]]
    assert len(means) == 47
    # The files round each time to five figures, and one trial more or less would move a mean by far more than this.
    np.testing.assert_allclose(means["slow"].values, published.Session1_Stroop_incongruent_RT, rtol=0, atol=0.003)
    np.testing.assert_allclose(means["fast"].values, published.Session1_Stroop_congruent_RT, rtol=0, atol=0.003)


def test_the_facial_feedback_plan_includes_as_many_as_the_published_replication(shared):
    plan = load_plan(shared / "acceptance/plans/facial-feedback.yaml").plan
    table = read_dataset(plan.data, [shared / "data/facial_feedback_raw.csv"]).dataset.main
    included, accounts = prepare(plan.steps, table, Context())
    assert included.people == 130 == table.people - sum(len(account.removed) for account in accounts)
