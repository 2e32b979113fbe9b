"""What the tests of two groups share."""

from typing import Self

import numpy as np
from pydantic import model_validator

from prereg.keys.base import Label, Model, Name, require_distinct
from prereg.methods.base import GROUPING, Use, level_positions
from prereg.table import Column, Ints, Table


class TwoLevels(Model):
    group: Name
    """The column that says which group each participant is in."""
    levels: tuple[Label, Label]
    """The two groups. The effect is the first minus the second."""

    @model_validator(mode="after")
    def _two_levels(self) -> Self:
        require_distinct(self.levels, "levels")
        return self

    @property
    def grouping(self) -> Use:
        """The column of groups, with the two levels that are kept."""
        return Use(("group",), self.group, GROUPING, self.levels)

    def groups(self, table: Table) -> tuple[Ints, tuple[str, ...]] | None:
        return level_positions(table, self.group, self.levels), self.levels

    def dealt(self, participants: int) -> Column:
        """The group column of a simulated study, whose participants join the two groups in turn."""
        return Column("category", np.resize([0.0, 1.0], participants), self.levels)
