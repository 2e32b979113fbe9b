"""A parsed expression. Each node keeps its own source `text`, and equal texts mean the same."""

from collections.abc import Iterator
from dataclasses import dataclass

Scalar = bool | float | str | None


@dataclass(frozen=True, slots=True, eq=False)
class Constant:
    text: str
    value: Scalar


@dataclass(frozen=True, slots=True, eq=False)
class Reference:
    text: str
    column: str


@dataclass(frozen=True, slots=True, eq=False)
class Call:
    """An operator or a function, with every argument in its place and defaults filled in."""

    text: str
    name: str
    arguments: tuple["Node", ...]
    where: "Node | None" = None


@dataclass(frozen=True, slots=True, eq=False)
class Comparison:
    """A chain such as `a < b <= c`."""

    text: str
    operators: tuple[str, ...]
    operands: tuple["Node", ...]

    def links(self) -> Iterator[tuple["Node", str, "Node"]]:
        """Each operator with the operands on its two sides."""
        return zip(self.operands, self.operators, self.operands[1:], strict=False)


@dataclass(frozen=True, slots=True, eq=False)
class Membership:
    text: str
    operand: "Node"
    members: tuple[Constant, ...]
    negated: bool


@dataclass(frozen=True, slots=True, eq=False)
class Mistake:
    """A call that fits no function. It is kept in the tree to be reported along with the plan's other faults."""

    text: str
    cause: str
    mend: str


Node = Constant | Reference | Call | Comparison | Membership | Mistake


def children(node: Node) -> tuple[Node, ...]:
    """The parts directly inside a node."""
    match node:
        case Call():
            return node.arguments if node.where is None else (*node.arguments, node.where)
        case Comparison():
            return node.operands
        case Membership():
            return (node.operand,)
    return ()


def walk(node: Node) -> Iterator[Node]:
    """A node and all that is inside it, in reading order."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        waiting.extend(reversed(children(current)))
