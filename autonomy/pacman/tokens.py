"""The words, numbers and signs of a laws file, each with its line."""

import re
from collections.abc import Callable

from autonomy.pacman.laws import Laws
from rover_sim import InputError

MAX_WORD = 60
MAX_DIGITS = 6
END = "the end of the file"
_TOKEN = re.compile(r"([a-z][a-z0-9_]*|[0-9]+|\.\.|[!<>]=|[.,:()=<>+~-])|(\S)")
_COMMENT = re.compile(r"[%#].*")


class Tokens:
    def __init__(self, text: str, laws: Laws) -> None:
        self._laws, self._place = laws, 0
        self._tokens: list[tuple[str, int]] = []
        for line, content in enumerate(re.split(r"\r\n?|\n", text.lower()), 1):
            for token, stray in _TOKEN.findall(_COMMENT.sub("", content)):
                if stray:
                    raise laws.error(line, f"{stray!r} has no meaning here")
                if len(token) > (limit := MAX_DIGITS if token.isdecimal() else MAX_WORD):
                    raise laws.error(line, f"{token:.20}... is longer than the limit of {limit} characters")
                self._tokens.append((str(int(token)) if token.isdecimal() else token, line))
        self._tokens.append((END, self._tokens[-1][1] if self._tokens else 1))

    @property
    def next(self) -> str:
        return self._tokens[self._place][0]

    @property
    def line(self) -> int:
        """Of the token last taken."""
        return self._tokens[max(self._place - 1, 0)][1]

    @property
    def next_line(self) -> int:
        return self._tokens[self._place][1]

    def error(self, cause: str) -> InputError:
        return self._laws.error(self.line, cause)

    def take(self) -> str:
        if self.next == END:
            raise self.error("the file ends in the middle of a statement")
        self._place += 1
        return self._tokens[self._place - 1][0]

    def takes(self, *tokens: str) -> bool:
        return self.next in tokens and bool(self.take())

    def expect(self, token: str) -> None:
        if not self.takes(token):
            wanted = "a full stop" if token == "." else f"`{token}`"
            found = END if self.next == END else f"`{self.next}`"
            raise self.error(f"expected {wanted} before {found}")

    def word(self) -> str:
        if not (token := self.take())[0].isalpha():
            raise self.error(f"expected a name, not `{token}`")
        return token

    @property
    def at_number(self) -> bool:
        return self.next == "-" or self.next.isdecimal()

    def number(self) -> int:
        sign = -1 if self.takes("-") else 1
        if not (token := self.take()).isdecimal():
            raise self.error(f"expected a whole number, not `{token}`")
        return sign * int(token)

    def listed[Item](self, item: Callable[[], Item]) -> tuple[Item, ...]:
        items = [item()]
        while self.takes(","):
            items.append(item())
        return tuple(items)

    def bracketed[Item](self, item: Callable[[], Item]) -> tuple[Item, ...]:
        """Nothing, unless a bracket opens."""
        if not self.takes("("):
            return ()
        items = self.listed(item)
        self.expect(")")
        return items
