"""Finding elements: by name, class, predicate, class chain and XPath."""

import fnmatch
import re
from collections.abc import Callable

from podium_actors.sandbox.ios.nodes import Node
from podium_actors.sandbox.ios.wda import source
from podium_actors.sandbox.ios.wda.routing import WdaError

Test = Callable[[Node], bool]
TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|\[[cd]+\]|[=!&|]+|\w+|\S""")
LINK = re.compile(r"(\*\*/)?(\w+|\*)((?:\[`[^`]*`\])*)(?:\[(-?\d+)\])?(?:/|$)")
COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "==": str.__eq__,
    "=": str.__eq__,
    "!=": str.__ne__,
    "CONTAINS": str.__contains__,
    "BEGINSWITH": str.startswith,
    "ENDSWITH": str.endswith,
    "LIKE": fnmatch.fnmatchcase,
    "MATCHES": lambda text, pattern: re.fullmatch(pattern, text) is not None,
}
TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def find(root: Node, using: str, value: str) -> list[Node]:
    try:
        match using:
            case "id" | "name" | "accessibility id":
                return [node for node in root.walk() if node.name == value]
            case "class name":
                return [node for node in root.walk() if source.PREFIX + node.type == value]
            case "predicate string":
                return list(filter(_predicate(value), root.walk()))
            case "class chain":
                return _class_chain(root, value)
            case "xpath":
                return _xpath(root, value)
    except (LookupError, SyntaxError, ValueError, re.error):
        raise WdaError("invalid selector", f"Cannot parse the {using} '{value}'") from None
    raise WdaError("invalid selector", f"Invalid locator requested: {using}")


def _predicate(text: str) -> Test:
    tokens = TOKEN.findall(text)[::-1]
    test = _either(tokens)
    if tokens:
        raise ValueError(text)
    return test


def _take(tokens: list[str], *words: str) -> bool:
    return bool(tokens and tokens[-1].upper() in words and tokens.pop())


def _either(tokens: list[str]) -> Test:
    choices = [[_term(tokens)]]
    while tokens and tokens[-1] != ")":
        if _take(tokens, "OR", "||"):
            choices.append([])
        elif not _take(tokens, "AND", "&&"):
            raise ValueError(tokens[-1])
        choices[-1].append(_term(tokens))
    return lambda node: any(all(test(node) for test in tests) for tests in choices)


def _term(tokens: list[str]) -> Test:
    if _take(tokens, "NOT", "!"):
        opposite = _term(tokens)
        return lambda node: not opposite(node)
    if _take(tokens, "("):
        inner = _either(tokens)
        tokens.pop()
        return inner
    key = re.sub(r"^(?:wd|is)([A-Z])", lambda found: found[1].lower(), tokens.pop())
    compare = COMPARISONS[tokens.pop().upper()]
    fold: Callable[[str], str] = str.casefold if _take(tokens, "[C]", "[CD]") else str
    word = tokens.pop()
    quoted = word[0] in "'\""
    wanted = re.sub(r"\\(.)", r"\1", word[1:-1]) if quoted else TRUTHS.get(word.lower(), word)

    def test(node: Node) -> bool:
        actual = source.attributes(node)[key]
        text = str(int(actual)) if isinstance(actual, bool) else actual or ""
        return compare(fold(text), fold(wanted))

    return test


def _class_chain(root: Node, chain: str) -> list[Node]:
    found, position = [root], 0
    while position < len(chain):
        if not (link := LINK.match(chain, position)):
            raise ValueError(chain)
        deep, kind, predicates, index = link.groups()
        tests = [_predicate(text) for text in re.findall(r"`([^`]*)`", predicates)]
        children = [child for node in found for child in node.children]
        reached = [each for child in children for each in child.walk()] if deep else children
        found = [
            node
            for node in dict.fromkeys(reached)
            if kind in {"*", f"{source.PREFIX}Any", source.PREFIX + node.type}
            and all(test(node) for test in tests)
        ]
        if index:
            found = found[int(index) - (int(index) > 0) :][:1]
        position = link.end()
    return found


def _xpath(root: Node, path: str) -> list[Node]:
    from lxml import etree  # noqa: PLC0415 - few clients use XPath

    document = etree.fromstring(source.as_xml(root, depth=1000).encode())
    nodes = dict(zip(document.iter(), root.walk(), strict=True))
    try:
        found = document.xpath(path)
    except etree.XPathError:
        raise ValueError(path) from None
    hits = found if isinstance(found, list) else []
    return [node for element, node in nodes.items() if element in hits]
