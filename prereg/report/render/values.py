"""Named values as files that a manuscript reads: YAML for Quarto and R Markdown, and macros for LaTeX."""

import json
import unicodedata
from collections.abc import Iterator

from prereg.report.blocks.text import Words, printable, text
from prereg.report.render.markdown import marked_up

Values = dict[str, "Words | Values"]
COMMANDS = {"sub": "textsubscript", "sup": "textsuperscript", "em": "textit", "strong": "textbf", "code": "texttt"}
IN_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "|": r"\textbar{}",
    "²": r"\textsuperscript{2}",
    **{character: rf"\ensuremath{{{sign}}}" for character, sign in zip("<>−", "<>-", strict=True)},
    **{
        character: rf"\ensuremath{{\{name}}}"
        for character, name in zip("×±∞≤≥≈", ("times", "pm", "infty", "leq", "geq", "approx"), strict=True)
    },
}
# The Greek letters that LaTeX has commands for, whose names are Unicode's.
for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    IN_LATEX[letter] = rf"\ensuremath{{\{name.title() if letter.isupper() else name}}}"
PREAMBLE = r"""% \input this file, and quote a value as in \prereg{H1.bf}.
\providecommand{\prereg}[1]{\ifcsname prereg:\detokenize{#1}\endcsname\csname prereg:\detokenize{#1}\endcsname
  \else\PackageError{prereg}{There is no value \detokenize{#1}}{}\fi}
\providecommand{\preregvalue}[1]{\expandafter\def\csname prereg:\detokenize{#1}\endcsname}
"""


def value_files(values: Values, mark: str) -> dict[str, bytes]:
    """values.yml, whose values are Markdown, and values.tex. A `mark` heads both, as a comment."""
    yaml = [*([f"# {mark}"] if mark else []), *_as_yaml(values, "")]
    latex = [*([f"% {mark}"] if mark else []), PREAMBLE, *_as_latex(values, "")]
    return {"values.yml": "\n".join([*yaml, ""]).encode(), "values.tex": "\n".join([*latex, ""]).encode()}


def _as_yaml(values: Values, indent: str) -> Iterator[str]:
    # The names are quoted, since R would read a bare n or y as a truth value.
    for name, value in values.items():
        if isinstance(value, dict):
            yield f'{indent}"{name}":'
            yield from _as_yaml(value, f"{indent}  ")
        else:
            yield f'{indent}"{name}": {json.dumps(marked_up(value), ensure_ascii=False)}'


def _as_latex(values: Values, group: str) -> Iterator[str]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _as_latex(value, f"{group}{name}.")
            continue
        line = ""
        for run in text(value).runs:
            escaped = "".join(IN_LATEX.get(each, each) for each in printable(run.words).replace("\n", " "))
            line += escaped if run.style == "plain" else f"\\{COMMANDS[run.style]}{{{escaped}}}"
        yield rf"\preregvalue{{{group}{name}}}{{{line}}}"
