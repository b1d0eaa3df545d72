"""Reading a laws file. Every mistake is reported with its line; docs/pacman.md has the grammar."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from autonomy.pacman.laws import (
    BOOLEAN,
    COMPARISONS,
    FALSE,
    TRUE,
    Atom,
    Condition,
    Goal,
    Kind,
    Law,
    Laws,
    Name,
    Term,
    applied,
    instances,
)
from autonomy.pacman.tokens import END, Tokens
from rover_sim import InputError
from rover_sim.toolkit import read_within, suggest

LAWS_VERSION = 1
MAX_BYTES = 100_000
MAX_OBJECTS = 200  # in one sort
MAX_ARGUMENTS = 4
MAX_VALUES = 1000  # of all fluents together
MAX_ACTIONS = 200
MAX_ATOMS = 20_000  # in all laws, with every variable filled in
_KEYWORDS = frozenset(
    "version sort variable fluent defined action fact inertial default causes nonexecutable impossible "  # noqa: SIM905
    "goal when if ifcons after not true false".split()
)
_FLUENTS: tuple[Kind, ...] = ("fluent", "defined")
_CONDITIONS: tuple[Kind, ...] = (*_FLUENTS, "fact", "variable")


def read_text(path: Path) -> str:
    content = read_within(path, MAX_BYTES)
    if b"\0" in content:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8")
    return content.decode("utf-8-sig", "replace")  # only comments may hold more than ASCII


def read_laws(path: Path) -> Laws:
    return parse_laws(read_text(path), str(path))


def parse_laws(text: str, source: str = "laws") -> Laws:
    return _Parser(text, Laws(source)).parse()


def _is_number(word: str) -> bool:
    return not word[0].isalpha()


class _Parser:
    def __init__(self, text: str, laws: Laws) -> None:
        self._laws, self._tokens = laws, Tokens(text, laws)
        self._line = self._atoms = self._values = 0

    def parse(self) -> Laws:
        tokens, laws = self._tokens, self._laws
        statements: dict[str, Callable[[], object]] = {
            "version": self._version,
            "sort": self._sort,
            "variable": self._variables,
            "fluent": partial(tokens.listed, partial(self._constant, "fluent")),
            "defined": partial(tokens.listed, partial(self._constant, "defined")),
            "action": partial(tokens.listed, partial(self._constant, "action")),
            "fact": partial(tokens.listed, self._fact),
            "inertial": partial(tokens.listed, self._inertial),
            "default": self._default,
            "nonexecutable": self._nonexecutable,
            "impossible": self._impossible,
            "goal": self._goal,
        }
        while tokens.next != END:
            self._line = tokens.next_line
            (statements[tokens.take()] if tokens.next in statements else self._causal_law)()
            tokens.expect(".")
        for what, declared in (("fluent", laws.fluents), ("action", laws.actions), ("goal", laws.goals)):
            if not declared:
                raise laws.error(tokens.line, f"the file ends with no {what} declared")
        self._check_each_fluent_has_a_fallback()
        return laws

    # Declarations

    def _version(self) -> None:
        if (version := self._tokens.number()) != LAWS_VERSION:
            raise self._tokens.error(f"this release reads version {LAWS_VERSION}, not {version}")

    def _declare(self, word: str, name: Name) -> None:
        if word in _KEYWORDS:
            raise self._tokens.error(f"{word} is a keyword, and cannot be a name")
        if earlier := self._laws.names.get(word):
            raise self._tokens.error(f"{word} is already declared on line {earlier.line}")
        self._laws.names[word] = name

    def _lookup(self, kinds: tuple[Kind, ...], wanted: str) -> tuple[str, Name]:
        word, names = self._tokens.word(), self._laws.names
        if word in names and names[word].kind in kinds:
            return word, names[word]
        if word in names:
            kind = names[word].kind.replace("defined", "defined fluent")
            raise self._tokens.error(f"expected {wanted}, not the {kind} {word}")
        if word in _KEYWORDS:
            raise self._tokens.error(f"expected {wanted}, not `{word}`")
        known = [each for each, name in names.items() if name.kind in kinds]
        raise self._tokens.error(
            f"{word} is not declared above; {suggest(word, [*known, *sorted(_KEYWORDS)])}"
        )

    def _sort(self) -> None:
        tokens = self._tokens
        word = tokens.word()
        tokens.expect("=")
        if tokens.at_number:
            first = tokens.number()
            tokens.expect("..")
            objects = tuple(map(str, range(first, tokens.number() + 1)[: MAX_OBJECTS + 1]))
        else:
            objects = tuple(dict.fromkeys(tokens.listed(self._object)))
        if not 1 <= len(objects) <= MAX_OBJECTS:
            raise tokens.error(f"a sort must hold from 1 to {MAX_OBJECTS} objects")
        self._declare(word, Name("sort", self._line, values=objects))

    def _object(self) -> str:
        """It may belong to several sorts."""
        if self._tokens.at_number:
            return str(self._tokens.number())
        word = self._tokens.word()
        if word not in self._laws.names or self._laws.names[word].kind != "object":
            self._declare(word, Name("object", self._tokens.line))
        return word

    def _sort_objects(self) -> tuple[str, ...]:
        return self._lookup(("sort",), "a sort")[1].values

    def _variables(self) -> None:
        words = self._tokens.listed(self._tokens.word)
        self._tokens.expect(":")
        name = Name("variable", self._line, values=self._sort_objects())
        for word in words:
            self._declare(word, name)

    def _constant(self, kind: Kind) -> None:
        tokens, laws = self._tokens, self._laws
        word, arguments = tokens.word(), self._few(tokens.bracketed(self._sort_objects))
        values = self._sort_objects() if kind != "action" and tokens.takes(":") else BOOLEAN
        count = math.prod(map(len, arguments))
        if kind == "action" and len(laws.actions) + count > MAX_ACTIONS:
            raise tokens.error(f"more than the limit of {MAX_ACTIONS} actions")
        self._values += count * len(values) * (kind != "action")
        if self._values > MAX_VALUES:
            raise tokens.error(f"the fluents have more than the limit of {MAX_VALUES:,} values in all")
        self._declare(word, name := Name(kind, tokens.line, arguments, values))
        (laws.actions if kind == "action" else laws.fluents).update(
            dict.fromkeys(instances(word, name), name)
        )

    def _few(self, arguments: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
        if len(arguments) > MAX_ARGUMENTS:
            raise self._tokens.error(f"more than the limit of {MAX_ARGUMENTS} arguments")
        return arguments

    def _fact(self) -> None:
        """The first use of its word declares it."""
        tokens, names = self._tokens, self._laws.names
        word = tokens.word()
        objects = tuple(term.word for term in tokens.bracketed(partial(self._term, ("object",))))
        if word not in names or names[word].kind != "fact":
            self._declare(word, Name("fact", tokens.line, self._few(((),) * len(objects)), BOOLEAN))
        self._check_count(word, len(objects))
        self._laws.facts.append(applied(word, objects))

    # Terms and atoms

    def _term(self, kinds: tuple[Kind, ...] = ("object", "variable")) -> Term:
        tokens = self._tokens
        if tokens.at_number:
            return Term(str(tokens.number()))
        if tokens.next in BOOLEAN:
            return Term(tokens.take())
        word, name = self._lookup(kinds, "a value")
        if name.kind == "variable" and (tokens.takes("+") or tokens.next == "-"):
            self._check_numeric(word, name.values)
            return Term(word, True, tokens.number())
        return Term(word, name.kind == "variable")

    def _values_of(self, term: Term) -> tuple[str, ...]:
        return self._laws.names[term.word].values if term.is_variable else (term.word,)

    def _check_numeric(self, word: str, values: tuple[str, ...]) -> None:
        if not all(map(_is_number, values)):
            raise self._tokens.error(f"{word} is not a number, so it has no sum or order")

    def _check_count(self, word: str, count: int) -> None:
        if count != (wanted := len(self._laws.names[word].arguments)):
            raise self._tokens.error(f"{word} takes {wanted} argument{'s' * (wanted != 1)}, not {count}")

    def _check_fits(self, term: Term, objects: tuple[str, ...], word: str) -> None:
        if term.offset:
            self._check_numeric(word, objects)
        elif not set(self._values_of(term)) <= set(objects):
            raise self._tokens.error(f"{term.word} does not fit {word}; {suggest(term.word, objects)}")

    def _atom(self, kinds: tuple[Kind, ...] = _CONDITIONS, wanted: str = "a condition") -> Atom:
        tokens = self._tokens
        negated = tokens.takes("not", "~", "-")
        word, name = self._lookup(kinds, wanted)
        arguments = tokens.bracketed(self._term)
        self._check_count(word, len(arguments))
        for term, objects in zip(arguments, name.arguments, strict=True):
            if name.kind != "fact":
                self._check_fits(term, objects, word)
        if negated or name.kind in ("fact", "action") or tokens.next not in COMPARISONS:
            if name.values != BOOLEAN:
                raise tokens.error(f"{word} needs a value, as in `{word} = {name.values[0]}`, and no `not`")
            return Atom(name.kind, word, arguments, "=", Term(FALSE if negated else TRUE))
        comparison, value = tokens.take(), self._term()
        if comparison in ("=", "!="):
            self._check_fits(value, name.values, word)
        else:
            self._check_numeric(word, name.values)
            self._check_numeric(value.word, self._values_of(value))
        return Atom(name.kind, word, arguments, comparison, value)

    def _clause(self, keyword: str, kinds: tuple[Kind, ...] = _CONDITIONS) -> tuple[Atom, ...]:
        return self._tokens.listed(partial(self._atom, kinds)) if self._tokens.takes(keyword) else ()

    # Laws

    def _add(self, law: Law) -> None:
        if law.head and law.head.comparison != "=":
            raise self._tokens.error(f"a law must give {law.head.word} one value, with `=`")
        if law.head and law.before and law.head.kind == "defined":
            raise self._tokens.error(f"{law.head.word} is defined, so only static laws can cause it")
        names = self._laws.names
        ranges = sum(len(names[atom.word].values) for atom in law.atoms if atom.comparison != "=")
        self._atoms += (len(law.atoms) + ranges) * math.prod(
            len(names[each].values) for each in law.variables
        )
        if self._atoms > MAX_ATOMS:
            cause = (
                f"with their variables filled in, the laws hold more than the limit of {MAX_ATOMS:,} atoms"
            )
            raise self._laws.error(law.line, cause)
        self._laws.laws.append(law)

    def _causal_law(self) -> None:
        first = self._atom((*_FLUENTS, "action"), "a statement")
        if first.kind != "action":
            now, consistent = self._clause("if"), self._clause("ifcons")
            before = self._clause("after", (*_CONDITIONS, "action"))
            return self._add(Law(self._line, first, now, consistent or self._clause("ifcons"), before))
        self._tokens.expect("causes")
        effects = self._tokens.listed(partial(self._atom, _FLUENTS, "a fluent"))
        before = (first, *self._clause("if"))
        for effect in effects:
            self._add(Law(self._line, effect, before=before))
        return None

    def _default(self) -> None:
        head, now = self._atom(_FLUENTS, "a fluent"), self._clause("if")
        self._add(Law(self._line, head, now, (head,), self._clause("after", (*_CONDITIONS, "action"))))

    def _inertial(self) -> None:
        self._laws.inertial.add(self._lookup(("fluent",), "a fluent")[0])
        self._tokens.bracketed(partial(self._lookup, ("sort", "variable"), "a sort or a variable"))

    def _nonexecutable(self) -> None:
        action = self._atom(("action",), "an action")
        self._add(Law(self._line, None, before=(action, *self._clause("if"))))

    def _impossible(self) -> None:
        self._add(Law(self._line, None, self._tokens.listed(self._atom)))

    def _goal(self) -> None:
        tokens = self._tokens
        name = tokens.word()
        tokens.expect(":")
        wanted = self._condition(tokens.listed(partial(self._atom, _FLUENTS, "a fluent")))
        self._laws.goals.append(
            Goal(name, self._line, wanted, self._condition(self._clause("when", _FLUENTS)))
        )

    def _condition(self, atoms: tuple[Atom, ...]) -> Condition:
        places, parts = list(self._laws.fluents), []
        for atom in atoms:
            if atom.variables:
                raise self._tokens.error("a goal cannot hold a variable; use a defined fluent")
            fluent = applied(atom.word, tuple(term.word for term in atom.arguments))
            compare, read = COMPARISONS[atom.comparison], int if _is_number(atom.value.word) else str
            values = self._laws.fluents[fluent].values
            allowed = frozenset(each for each in values if compare(read(each), read(atom.value.word)))
            parts.append((places.index(fluent), allowed))
        return tuple(parts)

    def _check_each_fluent_has_a_fallback(self) -> None:
        """BC allows a fluent that nothing causes, but then no action could ever be taken."""
        laws = self._laws
        caused = {law.head.word for law in laws.laws if law.head and (law.consistent or not law.atoms[1:])}
        for word, name in laws.names.items():
            if name.kind in _FLUENTS and word not in caused | laws.inertial:
                inertia = f"`inertial {word}.` or " * (name.kind == "fluent")
                raise laws.error(name.line, f"{word} can be left with no value; add {inertia}a default")
