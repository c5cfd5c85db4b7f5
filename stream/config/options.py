"""Fits a config's values to the parameters of a constructor."""

import inspect
import os.path
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import msgspec

from stream.errors import StreamError, suggest

STANDARD_STREAM = "-"
TYPE_WORDS = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text in quotes",
    Path: "a path in quotes",
}


class Options:
    """What a class's constructor takes."""

    def __init__(self, kind: type) -> None:
        parameters = _signature(kind).parameters.values()
        named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        self.types = {p.name: Any if p.annotation is p.empty else p.annotation for p in named}
        self.required = [p.name for p in named if p.default is p.empty]
        self._takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters)

    def convert(self, name: str, readings: Sequence[object], folder: Path, others: Iterable[str]) -> Any:
        """Return the first reading of a value that fits an option. Paths are relative to `folder`.

        `others` are further names that a misspelt one may have been meant as.
        """
        if name not in self.types and not self._takes_any:
            raise StreamError(f"there is no option {name!r}; {suggest(name, [*self.types, *others])}")
        # A path comes first, since an option that takes `Path | str` means a path by either.
        choices = sorted(_choices(self.types.get(name, Any)), key=lambda choice: choice is not Path)
        for value in readings:
            for choice in choices:
                with suppress(msgspec.ValidationError, TypeError):
                    return _convert(value, choice, folder)
        raise StreamError(f"{name!r} takes {_wanted(choices, readings[-1])}")


def _signature(kind: type) -> inspect.Signature:
    unknown: dict[str, type] = {}
    while True:
        try:
            return inspect.signature(kind, eval_str=True, locals=unknown)
        except NameError as error:  # imported for type checkers only, so nothing that TOML can give
            if not error.name or error.name in unknown:
                raise
            unknown[error.name] = type(error.name, (), {})


def _choices(annotation: Any) -> tuple[Any, ...]:
    choices = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    return tuple(choice for choice in choices if choice is not NoneType)


def _convert(value: object, choice: Any, folder: Path) -> Any:
    def make_path(kind: type, text: object) -> Path:
        if kind is not Path or not isinstance(text, str):
            raise TypeError
        if not text or "\0" in text:
            raise StreamError(f"{text!r} is not the name of a file")
        # Path.expanduser would raise for a file whose name merely starts with a tilde.
        return Path(text) if text == STANDARD_STREAM else folder / os.path.expanduser(text)  # noqa: PTH111

    return msgspec.convert(value, choice, dec_hook=make_path)


def _wanted(choices: Sequence[Any], value: object) -> str:
    """Say what an option takes instead of a value that does not fit it."""
    words = [_spell(choice) for choice in choices if not (choice is str and Path in choices)]
    names = [
        name for c in choices if get_origin(c) is Literal for name in get_args(c) if isinstance(name, str)
    ]
    hint = f"; {suggest(value, names)}" if names and isinstance(value, str) else ""
    return f"{' or '.join(filter(None, words)) or 'a Python object'}, not {value!r:.60}{hint}"


def _spell(choice: Any) -> str:
    origin, arguments = get_origin(choice), get_args(choice)
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    if origin is tuple and arguments and ... not in arguments:
        return f"[{', '.join(map(_spell, arguments))}]"
    if origin and len({*arguments} - {...}) == 1:
        return f"a list [{' or '.join(map(_spell, _choices(arguments[0])))}, ...]"
    return TYPE_WORDS.get(choice, str(choice) if origin else "")
