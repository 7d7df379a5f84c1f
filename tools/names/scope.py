"""Spells types and values so that a change which users cannot notice leaves them the same."""

import re
from dataclasses import dataclass, field, replace

from clang.cindex import Cursor, CursorKind, Type, TypeKind

from . import tokens
from .libclang import number_in, written
from .tokens import Tokens

# Stands for any name that users cannot spell.
HIDDEN = "detail"
SHORTER = {
    "std::basic_string<char>": "std::string",
    "std::basic_string_view<char>": "std::string_view",
    "std::chrono::duration<long, std::ratio<1, 1000>>": "std::chrono::milliseconds",
    "std::chrono::duration<long, std::ratio<1, 1000000000>>": "std::chrono::nanoseconds",
    "std::chrono::time_point<std::chrono::steady_clock, std::chrono::nanoseconds>": (
        "std::chrono::steady_clock::time_point"
    ),
}


@dataclass(frozen=True)
class Scope:
    """A namespace, a class or a function, and the spelling of what is declared in it."""

    prefix: str = ""
    # Types that go by another name, in the whole library.
    aliases: dict[str, str] = field(default_factory=dict)
    # Parameters go by their position, and private members are hidden.
    renamed: dict[str, str] = field(default_factory=dict)
    template_names: frozenset[str] = frozenset()

    def inside(self, name: str) -> "Scope":
        return replace(self, prefix=f"{self.prefix}{name}::")

    def renaming(self, names: dict[str, str]) -> "Scope":
        return replace(self, renamed=self.renamed | names)

    def with_template_names(self, names: dict[str, str]) -> "Scope":
        return replace(self.renaming(names), template_names=self.template_names.union(names))

    def text(self, source: Tokens) -> str:
        spelled: Tokens = []
        while source:
            token = source[0]
            if spelled[-1:] not in (["::"], ["."], ["->"]):
                token = self.renamed.get(token, token)
            if source[:2] == ["kwire", "::"]:
                source = source[2:]
            elif token == HIDDEN:
                spelled.append(HIDDEN)
                source = tokens.after_name(source)
            else:
                spelled += [] if token == "typename" else tokens.split(token)
                source = source[1:]
        return tokens.join(spelled)

    def type(self, type_: Type, drops_const: bool = False) -> str:
        """With aliases resolved. One that depends on a template's parameter stays as written."""
        spelling = type_.get_canonical().spelling
        words = tokens.split(f"{spelling} {type_.spelling}")
        if "type-parameter-" in spelling or self.template_names.intersection(words):
            spelling = type_.spelling
        for long, short in (SHORTER | self.aliases).items():
            spelling = re.sub(rf"(?<![\w:]){re.escape(long)}(?!\w)", short, spelling)
        source = tokens.split(spelling)
        if drops_const and type_.is_const_qualified():
            del source[-1 if type_.kind == TypeKind.POINTER else source.index("const")]
        return self.text(source)

    def value(self, declaration: Cursor) -> str:
        """The default or the initialiser, if there is one: as a number, or else as written."""
        if number := number_in(declaration):
            return number
        source = written(declaration.extent.start, declaration.extent.end)
        source = source[tokens.find(source, "=", "{") :]
        constants = {
            each.spelling: self.value(each.referenced)
            for each in declaration.walk_preorder()
            if each.kind == CursorKind.DECL_REF_EXPR and is_own_constant(each.referenced)
        }
        # A constant goes by its value, wherever it is declared.
        pattern = r"(?:\w+::)*(\w+)"
        text = tokens.join(source[1:] if source[:1] == ["="] else source)
        text = re.sub(pattern, lambda name: constants.get(name[1]) or name[0], text)
        return self.text(tokens.split(text))


def is_own_constant(cursor: Cursor | None) -> bool:
    return bool(cursor and cursor.kind == CursorKind.VAR_DECL and "@N@kwire@" in cursor.get_usr())
