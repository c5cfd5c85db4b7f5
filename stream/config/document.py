"""A config file's values, and the lines that they stand on."""

import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from stream.errors import StreamError

MAX_BYTES = 1 << 20
DEEPEST_KEY = 4  # nodes.NAME.inputs.PORT

Keys = tuple[str, ...]  # the way down to a value, such as ("nodes", "mic", "type")


class ConfigError(StreamError):
    """A mistake in a config. The message starts with its place."""


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = _read(path)
        try:
            self.values = tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            escape = "hex value" in str(error) or "Unescaped" in str(error)
            hint = "; put a path with backslashes in 'single quotes'" if escape else ""
            raise ConfigError(f"{path} is not valid TOML: {error}{hint}") from None
        except (RecursionError, ValueError):
            raise ConfigError(f"{path} has a value that is too deeply nested or too long") from None

    def error(self, keys: Keys, message: str) -> ConfigError:
        """Return an error that points at a key, or at the nearest one above it that the file has."""
        lines = dict(reversed(list(_key_lines(self._text))))
        line = next((lines[keys[:depth]] for depth in range(len(keys), 0, -1) if keys[:depth] in lines), None)
        return ConfigError(f"{self.path}:{line}: {message}" if line else f"{self.path}: {message}")


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise ConfigError(
                f"{path} is too large for a config, which can have {MAX_BYTES >> 20} MB at most"
            )
        return data.decode("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text; a config is a TOML file saved as UTF-8") from None


def _key_lines(text: str) -> Iterator[tuple[Keys, int]]:
    """Find the line of each key. tomllib keeps no positions, so each line is parsed again by itself."""
    table: Keys = ()
    for number, line in enumerate(text.split("\n"), 1):
        found = list(_all_keys(_parse_alone(line.strip())))
        if found and line.lstrip().startswith("["):
            table = found[-1]
            yield from ((keys, number) for keys in found)
        else:
            yield from ((table + keys, number) for keys in found)


def _parse_alone(line: str) -> dict[str, Any]:
    for attempt in (line, line.partition("=")[0] + "= 0"):  # the value may go on over more lines
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(attempt)
    return {}


def _all_keys(table: dict[str, Any], depth: int = DEEPEST_KEY) -> Iterator[Keys]:
    for key, value in table.items():
        yield (key,)
        if isinstance(value, dict) and depth > 1:
            yield from ((key, *keys) for keys in _all_keys(value, depth - 1))
