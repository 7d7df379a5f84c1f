"""Finds, in Doxygen's XML, the public calls, types and constants that have no comment."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, parse

# These members mean what they do in the standard library, so a comment would only repeat that.
CONVENTIONAL = {
    *("begin", "end", "data", "size", "empty", "capacity", "clear", "swap"),
    *(f"operator{sign}" for sign in ("=", "==", "<=>", "++", "*", "->")),
}
CLASSES = ("class", "struct", "union")


@dataclass(frozen=True, order=True)
class Gap:
    header: str  # Below include/kwire.
    line: int
    name: str


def text_of(element: Element, path: str) -> str:
    return "".join(text for found in element.findall(path) for text in found.itertext()).strip()


def has_comment(element: Element) -> bool:
    return bool(text_of(element, "briefdescription") or text_of(element, "detaileddescription"))


def is_special(function: Element, owner: str) -> bool:
    """A destructor, or a constructor that takes nothing, copies or moves."""
    name = text_of(function, "name")
    parameters = [text_of(each, "type") for each in function.findall("param")]
    takes_its_own = [each.removeprefix("const ").rstrip(" &") for each in parameters] == [owner]
    return name == f"~{owner}" or (name == owner and (not parameters or takes_its_own))


def needs_comment(member: Element, compound: Element) -> bool:
    name, kind = text_of(member, "name"), member.get("kind")
    if member.get("prot") != "public" or text_of(member, "argsstring").endswith("=delete"):
        return False
    if compound.get("kind") == "namespace":
        # The template that a message's alias names has the comment, and so has the namespace that
        # a family of constants stands in.
        is_message = kind == "typedef" and text_of(member, "type").startswith("basic_")
        is_in_family = kind == "variable" and text_of(compound, "compoundname") != "kwire"
        return not (is_message or is_in_family or name == "operator==")
    is_call = kind == "function" or (kind == "friend" and bool(text_of(member, "argsstring")))
    owner = text_of(compound, "compoundname").partition("<")[0].rpartition("::")[2]
    is_plain = name.replace(" ", "") in CONVENTIONAL or is_special(member, owner)
    return kind == "enum" or (is_call and not is_plain)


def gap_at(element: Element, name: str) -> Gap:
    location = element.find("location")
    assert location is not None
    return Gap(location.attrib["file"].removeprefix("kwire/"), int(location.attrib["line"]), name)


def gaps_in(compound: Element) -> Iterator[Gap]:
    scope = text_of(compound, "compoundname")
    if compound.get("kind") not in (*CLASSES, "concept", "namespace"):
        return
    if compound.get("prot", "public") != "public":
        return
    if not has_comment(compound):
        yield gap_at(compound, scope)
    for member in compound.iter("memberdef"):
        if needs_comment(member, compound) and not has_comment(member):
            yield gap_at(member, f"{scope}::{text_of(member, 'name')}")


def undocumented(xml_folder: Path) -> list[Gap]:
    pages = (parse(page) for page in xml_folder.glob("*.xml"))
    compounds = (compound for page in pages for compound in page.iter("compounddef"))
    return sorted({gap for compound in compounds for gap in gaps_in(compound)})
