"""A user's text for pdflatex, which must set it with no package and in the default fonts."""

# ruff: noqa: RUF001

import unicodedata
from typing import Final

from meeplezoo.envs.rendering.names import printable

_GREEK: Final = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega epsilon phi Gamma Delta Theta Lambda Xi Pi "
    "Sigma Upsilon Phi Psi Omega"
)
_MATH: Final = {
    **dict(zip("αβγδεζηθικλμνξοπρςστυφχψωϵϕΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)),
    "≤": "leq",
    "≥": "geq",
    "≈": "approx",
    "∞": "infty",
}
_MARKS: Final = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS: Final = dict(zip(_MARKS, "`'^~=u.\"rHvc", strict=True))
_COMMANDS: Final = {
    **{char: char for char in "ßæÆœŒøØłŁıµ±×÷°·²³←→–—‘’“”"},
    **{char: rf"$\{command}$" for char, command in _MATH.items()},
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),  # which TeX has only as Latin
    **{char: rf"\{char}" for char in "#$%&_{}"},
    **{char: f"{{{char}}}" for char in "[]*-`'!?,"},  # which would join what comes before them
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "/": r"\slash{}",  # after which a line may break
    "…": r"\ldots{}",
}


def _command(char: str) -> str | None:
    if char in _COMMANDS or char.isascii():
        return _COMMANDS.get(char, char)
    parts = unicodedata.normalize("NFD", char)
    accent = _ACCENTS.get(parts[1:])
    return rf"\{accent}{{{parts[0]}}}" if accent and parts[0].isascii() else None


def settable(text: str) -> str:
    """With the code, as Python writes it, of each character that those fonts lack."""
    chars = unicodedata.normalize("NFC", printable(text))
    return "".join(char if _command(char) else ascii(char)[1:-1] for char in chars)


def escaped(text: str) -> str:
    return "".join(filter(None, map(_command, settable(text))))
