"""C++ text as a list of tokens, for the parts of a declaration that libclang does not expose."""

import re
from collections.abc import Iterator

Tokens = list[str]

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\[\[.*?\]\]|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'|\d[\w'.]*|\w+"""
    r"|::|\.\.\.|&&|\|\||->|[=!]=|\S)",
    re.DOTALL,
)
OPENING, CLOSING = ("(", "[", "{", "<"), (")", "]", "}", ">")


def split(text: str) -> Tokens:
    """Without comments, attributes and the separators of digits."""
    found = filter(None, TOKEN.findall(text))
    return [token.replace("'", "") if token[0].isdigit() else token for token in found]


def join(tokens: Tokens) -> str:
    text = ""
    for before, token in zip(["("] + tokens, tokens, strict=False):
        ends_part = before[-1].isalnum() or before in (">", ")", "...", "&", "*")
        is_apart = before in (",", "=", "&&", "||") or token in ("=", "||")
        is_apart |= token == "&&" or (ends_part and token[0].isalnum())
        text += " " + token if is_apart and token not in (",", ")", ">") else token
    return text.strip()


def outermost(tokens: Tokens) -> Iterator[int]:
    """The positions outside all brackets. Those of the outermost brackets count."""
    waiting: Tokens = []
    for position, token in enumerate(tokens):
        if token in CLOSING and token != ">":
            while waiting[-1:] == [">"]:  # That `<` was a comparison.
                waiting.pop()
        if waiting[-1:] == [token]:
            waiting.pop()
        if not waiting:
            yield position
        if token in OPENING:
            waiting.append(CLOSING[OPENING.index(token)])


def find(tokens: Tokens, *wanted: str) -> int:
    """The first of these outside all brackets, or the end."""
    return next((at for at in outermost(tokens) if tokens[at] in wanted), len(tokens))


def bracketed(tokens: Tokens) -> tuple[Tokens, Tokens]:
    """What the first token's bracket holds, and what follows it."""
    end = next((at for at in outermost(tokens) if at > 0), len(tokens))
    return tokens[1:end], tokens[end + 1 :]


def items(tokens: Tokens) -> Iterator[Tokens]:
    """The parts between commas."""
    while tokens:
        comma = find(tokens, ",")
        yield tokens[:comma]
        tokens = tokens[comma + 1 :]


def after_name(tokens: Tokens) -> Tokens:
    """What follows a name such as `a::b<c>::template d<e>`."""
    tokens = tokens[1:]
    while tokens[:1] in (["::"], ["<"]):
        if tokens[0] == "<":
            tokens = bracketed(tokens)[1]
        else:
            tokens = tokens[3:] if tokens[1] == "template" else tokens[2:]
    return tokens
