"""Whether a column could tell who a participant is."""

import re
from collections.abc import Sequence

_HEADER = re.compile(
    r"""
    ^((your|full|participant|subject|student|patient|child|parent|respondent)\s)?na(me|am)$
    | \b(first|last|given|family|middle|sur|user|full|your|recipient)\s?name\b | \b(vor|nach)name\b | ^(pr[eé])?nom$
    | \b(e\s?mail|mail|ip|ipaddress|(tele)?phone|mobile|address|street|initials|signature|ssn|passport|iban)\b
    | \b(post(al)?|zip)\s?code\b | \bzip\b | latitude | longitude | \b(gps|lat|lon|lng|dob)\b | birth
    | location\saccuracy
    | \b(worker|m\s?turk|prolific|sona|assignment|student|matriculation|public)\s?(p?id|number|no|nr|code)\b
    | external\s?(data\s?)?(reference|session) | user\s?agent | \brecipient
    """,
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""
    [^\s@]@[\w-]+\.\w                                  # An e-mail address
    | ^(\d{1,3}\.){3}\d{1,3}$ | ^([0-9a-f]{0,4}:){4,7}[0-9a-f]{1,4}$   # An IP address
    | ^(?=.*[a-f])[0-9a-f]{24}$                        # A Prolific id
    | ^A(?=.*\d)[0-9A-Z]{11,14}$                       # A Mechanical Turk id
    | ^\+\d[\d\s-]{8,}$                                # A telephone number
    """,
    re.VERBOSE,
)
_QUESTION = re.compile(
    r"\byour (\w+ )?(name|initials|e-?mail|address|(tele)?phone|post ?code|zip|date of birth|id)\b", re.IGNORECASE
)


def asks_who(label: str) -> bool:
    """Whether the wording of a question, such as "What is your name?", asks who the participant is."""
    return bool(_QUESTION.search(label))


def looks_identifying(header: str, values: Sequence[str]) -> bool:
    """Whether a column's header or any of its values suggests names, addresses or the ids of a panel."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+", " ", header)
    return bool(_HEADER.search(" ".join(spaced.lower().split()))) or any(map(_VALUE.search, values))
