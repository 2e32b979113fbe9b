"""Steps that fit a least-squares regression in each group, and keep its residuals or its coefficients."""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from prereg.errors import InputError, suggest
from prereg.expressions import UNKNOWN
from prereg.expressions.checking import NUMBER
from prereg.expressions.evaluate.evaluation import quiet_arithmetic
from prereg.expressions.evaluate.groups import Groups
from prereg.keys.base import Fault, Flag, Name
from prereg.keys.shape import LABELLED, NUMERIC, Shape
from prereg.steps.base import BaseStep, Checked, Names, Scope, SomeNames, Spans, refusal, within
from prereg.steps.computing import table_of_groups
from prereg.steps.context import Context, Tally
from prereg.steps.rules import add_columns, has_lone_rows, one_row_each, require, require_all
from prereg.table import Column, Floats, Ints, Table
from prereg.words import listed

MOST_PREDICTORS = 200
INTERCEPT = "intercept"
_COLLINEAR = 1e-7
"""With each predictor scaled to length 1, a direction that is shorter than this counts as absent."""


class _Regression(BaseStep):
    outcome: Name
    """The column that is predicted."""
    predictors: Annotated[SomeNames, Field(max_length=MOST_PREDICTORS)]
    """The columns that predict it, beside an intercept. Make a product or a square with `derive` first."""

    def _settle(self) -> None:
        if self.outcome in self.predictors:
            raise refusal(("predictors",), f"{self.outcome} is the outcome. Take it out of predictors.")

    def reads_spelling_of(self, column: str) -> bool:
        return column == self.outcome or column in self.predictors

    def _model(self) -> str:
        return f"the least-squares regression of {self.outcome} on {listed(self.predictors)}"

    def _fitted(self, table: Table, groups: Groups, tally: Tally | None) -> tuple["_Fit", Ints]:
        """The fit, and the rows that it is of."""
        columns = [table[name] for name in self.predictors]
        complete = ~np.any([np.isnan(column.values) for column in (table[self.outcome], *columns)], axis=0)
        if tally:
            tally.note(~complete, "row", "lacked the outcome or a predictor, and had no part in the regression")
        rows = np.flatnonzero(complete)
        design = np.column_stack([_coded(column.take(rows)) for column in columns])
        with quiet_arithmetic():
            return _Fit(groups.take(rows), design, table[self.outcome].values[rows], not self.summarizes), rows


class ResidualsStep(_Regression):
    """Adds the residuals of a regression."""

    do: Literal["residuals"]
    """Adds what is left of a column once a regression has taken out what others predict."""
    name: Name
    """The new column."""
    by: Names = ()
    """The groups that get a regression of their own, such as the participant. Default: the whole table."""
    standardized: Flag = False
    """Whether each residual is divided by its standard error, as by R's `rstandard`."""

    def spans(self, before: Spans) -> Spans:
        return {self.name: None}

    def scope(self, participant: str | None) -> Scope:
        return "participant" if participant in self.by else "sample"

    def expects_trials(self, participant: str | None) -> bool:
        return participant in self.by

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        after, faults = add_columns(shape, {self.name: NUMBER}, ("name",))
        faults += require(shape, ("outcome",), self.outcome, NUMERIC) + require_all(shape, ("by",), self.by)
        faults += require_all(shape, ("predictors",), self.predictors, (*NUMERIC, *LABELLED))
        if has_lone_rows(shape, self.by, per_participant=False):
            cause = "Each of these groups is a single row here, so no regression can be fitted."
            faults.append(Fault(("by",), cause, f"Take {shape.participant} out of by."))
        return after, faults

    def describe(self) -> str:
        residual = "standardized residual" if self.standardized else "residual"
        return f"On each row, {self.name} is the {residual} of {self._model()}, fitted {within(self.by)}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        fit, rows = self._fitted(table, Groups.of(table, self.by), tally)
        values = np.full(len(table), np.nan)
        values[rows] = fit.standardized if self.standardized else fit.residuals
        made = {self.name: Column("number", values)}
        if tally:
            tally.note(fit.freedom == 0, "group", f"had too few rows for a regression, and got no {self.name}")
            tally.count_changes(table, made)
            tally.note_missing_groups(table, self.by)
        return table.with_columns(made)


class CoefficientsStep(_Regression):
    """Reduces each participant's rows to the coefficients of their own regression."""

    do: Literal["coefficients"]
    """Fits a regression to each participant's rows, and leaves one row of its coefficients."""
    columns: Annotated[dict[Name, Name], Field(min_length=1, max_length=MOST_PREDICTORS + 1)]
    """Each new column and its predictor, or `intercept`. Only these, the ids and `by` remain."""
    by: Names = ()
    """Columns that split each participant's rows, or that are to be kept, such as a group."""

    summarizes = True

    def _settle(self) -> None:
        super()._settle()
        if INTERCEPT in self.predictors:
            raise refusal(("predictors",), "The regression has an intercept already. Rename this column with derive.")
        for name, term in sorted(self.columns.items()):
            if term not in (terms := (INTERCEPT, *self.predictors)):
                raise refusal(("columns", name), f"{term} is not among the predictors. {suggest(term, terms)}")

    def spans(self, before: Spans) -> Spans:
        return dict.fromkeys(self.columns)

    def scope(self, participant: str | None) -> Scope:
        return "participant"

    def expects_trials(self, participant: str | None) -> bool:
        return True

    def check(self, shape: Shape, tables: Mapping[str, Shape]) -> Checked:
        faults = require(shape, ("outcome",), self.outcome, NUMERIC) + require_all(shape, ("by",), self.by)
        for at, name in enumerate(self.predictors):
            if shape.columns.get(name, UNKNOWN).kind in LABELLED:
                mend = "Give its levels numbers with a recode step first, such as -0.5 and 0.5."
                faults.append(Fault(("predictors", at), f"{name} holds labels, so it has no one coefficient.", mend))
            else:
                faults += require(shape, ("predictors", at), name, NUMERIC)
        if has_lone_rows(shape, self.by, per_participant=True):
            cause = "Each participant has a single row here, so no regression can be fitted."
            faults.append(Fault((), cause, "Put this step before the one that summarizes, and declare the ids."))
        for name in sorted(self.columns.keys() & {*self.by, shape.participant}):
            faults.append(
                Fault(("columns", name), f"{name} already says which group a row is.", "Choose another name.")
            )
        return one_row_each(shape, self.by, dict.fromkeys(sorted(self.columns), NUMBER)), faults

    def describe(self) -> str:
        said = [
            f"{name} is the {INTERCEPT if term == INTERCEPT else f'coefficient of {term}'}"
            for name, term in sorted(self.columns.items())
        ]
        unit = listed(["participant", *self.by])
        return f"The data are reduced to one row for each {unit}, by {self._model()}: {'; '.join(said)}."

    def apply(self, table: Table, context: Context, tally: Tally | None) -> Table:
        groups = Groups.of(table, self.by, per_participant=True)
        found = self._fitted(table, groups, tally)[0].coefficients
        terms = (INTERCEPT, *self.predictors)
        made = {name: Column("number", found[:, terms.index(term)]) for name, term in sorted(self.columns.items())}
        if tally:
            why = "had too few rows, or predictors that can't be told apart, and got no coefficients"
            tally.note(np.isnan(found[:, 0]), "group" if self.by else "participant", why)
            tally.note_missing_groups(table, self.by)
        return table_of_groups(table, groups, self.by, made)


def _coded(column: Column) -> Floats:
    """A number as it is, and a label as a column of 0 and 1 for each level but the first."""
    if not column.is_labelled:
        return column.values[:, None]
    levels = np.unique(column.values)
    if len(levels) > MOST_PREDICTORS:
        cause = f"A predictor has {len(levels):,} levels, and may have {MOST_PREDICTORS}."
        raise InputError.of(cause, "Put that column under by instead.")
    return np.asarray(column.values[:, None] == levels[1:], float)


class _Fit:
    """Least squares in every group, by singular values. Groups of one size are solved together."""

    def __init__(self, groups: Groups, design: Floats, outcome: Floats, with_residuals: bool) -> None:
        self.coefficients = np.full((groups.count, design.shape[1] + 1), np.nan)
        """The intercept first. Missing for a group whose predictors are collinear."""
        self.residuals, self.standardized = np.full((2, len(outcome) * with_residuals), np.nan)
        self.freedom = np.full(groups.count, -1)
        for members, rows in groups.blocks():
            x, y, size = design[rows], outcome[rows], rows.shape[1]
            x_mean, y_mean = x.mean(axis=1, keepdims=True), y.mean(axis=1, keepdims=True)
            centred = x - x_mean
            centred -= centred.mean(axis=1, keepdims=True)  # The first mean of large values is a little off.
            lengths = np.linalg.norm(centred, axis=1, keepdims=True)
            lengths[lengths <= 1e-12 * np.linalg.norm(x, axis=1, keepdims=True)] = np.inf  # A constant predictor.
            left, strengths, right = np.linalg.svd(centred / lengths, full_matrices=False)
            present = strengths > _COLLINEAR
            left = left * present[:, None, :]
            along = np.einsum("grk,gr->gk", left, y - y_mean)
            slopes = np.einsum("gkp,gk->gp", right, along / np.where(present, strengths, 1)) / lengths[:, 0]
            intercepts = y_mean[:, 0] - (slopes * x_mean[:, 0]).sum(axis=1)
            rank = present.sum(axis=1)
            determined = rank == design.shape[1]
            self.coefficients[members[determined]] = np.column_stack([intercepts, slopes])[determined]
            if not with_residuals:
                continue
            residuals = y - y_mean - np.einsum("grk,gk->gr", left, along)
            # A perfect fit leaves rounding error, which must not pass for data.
            residuals[np.linalg.norm(residuals, axis=1) <= 1e-12 * np.linalg.norm(y, axis=1)] = 0
            freedom = self.freedom[members] = size - 1 - rank
            self.residuals[rows] = np.where(freedom[:, None] > 0, residuals, np.nan)
            unexplained = 1 - 1 / size - (left * left).sum(axis=2)
            variances = (residuals * residuals).sum(axis=1, keepdims=True) / freedom[:, None] * unexplained
            usable = (freedom[:, None] > 0) & (unexplained > 1e-10) & (variances > 0)
            self.standardized[rows] = np.where(usable, residuals / np.sqrt(variances), np.nan)
