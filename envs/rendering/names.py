"""Users' names as they are shown: as plain text, and cut to the parts in which they differ."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Final

# A number stays with the word before it, as in lr3e-4, entropy0.01 and batch_4096.
_BREAK: Final = re.compile(
    r"(?<=[/\\])|(?<=.…)|(?<=, )|(?<=[-_.:,])(?![\d ])|(?<=\D )(?!\d)|(?<=[a-z])(?=[A-Z][a-z])"
)
_SEPARATORS: Final = "/\\-_.:, "


def printable(text: str) -> str:
    """The text with line breaks, escape codes and other control characters spelt out."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def words_of(name: str) -> list[str]:
    """Each with the separator that follows it."""
    return list(filter(None, _BREAK.split(name)))


def short_names(
    names: Iterable[str], longest: int = 28, spelt: Callable[[str], str] = printable
) -> dict[str, str]:
    """A distinct label for each name, whatever their order. A name that fits is its own label."""
    texts = {name: spelt(name) for name in names}
    words = {name: words_of(text) for name, text in texts.items() if len(text) > longest}
    holders: dict[str, frozenset[str]] = {}
    for name, its_words in words.items():
        for word in (word.rstrip(_SEPARATORS) for word in its_words):
            holders[word] = holders.get(word, frozenset()) | {name}
    labels: dict[str, str] = {}
    for name in sorted(texts, key=lambda name: (name in words, name != texts[name], name)):
        label = texts[name]
        if name in words:
            label = _telling(words[name], holders, longest)
        numbered = (f"{_cut(label, longest)} #{number}" for number in itertools.count(2))
        labels[name] = next(
            one for one in itertools.chain([label], numbered) if one not in labels.values()
        )
    return {name: labels[name] for name in texts}


def _telling(words: list[str], holders: Mapping[str, frozenset[str]], longest: int) -> str:
    """Leaves out the commonest words first, while the rest fit no more names than all of them."""
    groups = [holders[word.rstrip(_SEPARATORS)] for word in words]
    kept, label = set(groups), "".join(words)
    alike = frozenset.intersection(*kept)
    for group in sorted(dict.fromkeys(groups), key=len, reverse=True):
        rest = kept - {group}
        if len(label) > longest and rest and frozenset.intersection(*rest) == alike:
            kept, label = rest, ""
            for word, its_group in zip(words, groups, strict=True):
                label = label + word if its_group in kept else label.rstrip(_SEPARATORS + "…") + "…"
    if len(label) <= longest or label == "".join(words):
        return _cut(label, longest)
    # A sweep over many settings needs all their values, so it gets half as much room again.
    return _cut(re.sub(r"(?<=[a-z]{3})[a-z]{2,}(?=[=_]?\d)", "", label), longest * 3 // 2)


def _cut(label: str, longest: int) -> str:
    half = longest // 2
    return label if len(label) <= longest else f"{label[: half - 1]}…{label[-half:]}"


def shortened(labels: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each label that needs explaining, and its name."""
    return ((label, name) for name, label in labels.items() if label != printable(name))


def name_remarks(labels: Mapping[str, str]) -> list[str]:
    return [f"{label} is {printable(name)}" for label, name in shortened(labels)]
