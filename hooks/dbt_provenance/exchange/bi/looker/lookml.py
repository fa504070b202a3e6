"""LookML as blocks, and how `extends` and refinements lay one block over another."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from lkml import tokens, tree
from lkml.keys import EXPR_BLOCK_KEYS
from lkml.lexer import Lexer
from lkml.parser import Parser

from dbt_provenance.exchange.ingest.refusals import BadEntryError

_EXPRESSIONS = tuple(f"{key}:" for key in (*EXPR_BLOCK_KEYS, "sql_having", "sql_always_filter"))
_ADDED_TO = ("extends", "filters", "include")


@dataclass
class LookmlBlock:
    values: dict[str, list[str]] = field(default_factory=dict)
    """A plain value is a list of one. Of `[field: "value"]` only the fields are kept."""
    blocks: dict[tuple[str, str], "LookmlBlock"] = field(default_factory=dict)
    """By kind and name. One with no name is numbered."""
    refinements: list[tuple[str, str, "LookmlBlock"]] = field(default_factory=list)

    def get(self, key: str, default: str = "") -> str:
        return self.values[key][-1] if self.values.get(key) else default

    def all(self, key: str) -> list[str]:
        return self.values.get(key, [])

    def named(self, kind: str) -> dict[str, "LookmlBlock"]:
        return {name: block for (each, name), block in self.blocks.items() if each == kind}

    def one(self, kind: str) -> "LookmlBlock":
        return next(iter(self.named(kind).values()), LookmlBlock())

    def filtered(self) -> list[str]:
        """The fields in `filters`, which has an older form as a block."""
        return [*self.all("filters"), *(each.get("field") for each in self.named("filters").values())]


class _Lexer(Lexer):
    """lkml's own never gets past a single semicolon, and does not know all the keys that hold SQL."""

    _last = -1
    _repeats = 0

    @staticmethod
    def check_for_expression_block(string: str) -> bool:
        return string.startswith(_EXPRESSIONS)

    def peek_multiple(self, length: int) -> str:
        self._repeats = self._repeats + 1 if self.index == self._last else 0
        self._last = self.index
        if self._repeats > 5:
            raise SyntaxError
        return super().peek_multiple(length)


def parse(text: str) -> LookmlBlock:
    lexer = _Lexer(text)
    try:
        scanned = lexer.scan()
    except SyntaxError:
        raise BadEntryError(f"line {lexer.line_number}: a single ; is not valid LookML") from None
    except IndexError:
        raise BadEntryError("it ends inside a quoted text, or inside SQL that lacks its ;;") from None
    parser = Parser(scanned)
    try:
        block = _block(parser.parse().container)
        if not parser.check(tokens.StreamEndToken, skip_trivia=True):
            raise SyntaxError
    except (SyntaxError, IndexError, AttributeError, RecursionError):
        line = scanned[min(parser.progress, len(scanned) - 1)].line_number
        raise BadEntryError(f"line {line}: it is not valid LookML") from None
    except KeyError:
        raise BadEntryError(
            f"line {scanned[parser.index - 1].line_number}: a block sets a key twice"
        ) from None
    return block


def _block(container: tree.ContainerNode | None) -> LookmlBlock:
    block = LookmlBlock()
    for item in container.items if container else ():
        key = item.type.value
        if isinstance(item, tree.PairNode):
            block.values.setdefault(key, []).append(item.value.value.strip())
        elif isinstance(item, tree.ListNode):
            names = [
                each.type.value if isinstance(each, tree.PairNode) else each.value for each in item.items
            ]
            block.values.setdefault(key, []).extend(names)
        elif item.name and item.name.value.startswith("+"):
            block.refinements.append((key, item.name.value[1:], _block(item.container)))
        else:
            name = item.name.value if item.name else str(len(block.named(key)))
            block.blocks[key, name] = _block(item.container)
    return block


def overlaid(base: LookmlBlock, top: LookmlBlock, *, is_refinement: bool = False) -> LookmlBlock:
    values, blocks = dict(base.values), dict(base.blocks)
    if "sql_table_name" in top.values or top.named("derived_table"):
        other = "derived_table" if "sql_table_name" in top.values else "sql_table_name"
        values.pop(other, None)
        blocks.pop((other, "0"), None)
    for key, items in top.values.items():
        items = [item.replace("${EXTENDED}", base.get(key)) for item in items]
        values[key] = [*base.all(key), *items] if is_refinement and key in _ADDED_TO else items
    for name, block in top.blocks.items():
        blocks[name] = overlaid(blocks[name], block, is_refinement=is_refinement) if name in blocks else block
    return LookmlBlock(values, blocks)


def extended(name: str, blocks: Mapping[str, LookmlBlock], within: tuple[str, ...] = ()) -> LookmlBlock:
    """The block with all that it extends. Parents that are not there are listed under `missing`."""
    own, base = blocks[name], LookmlBlock()
    missing = [parent for parent in own.all("extends") if parent not in blocks or parent in (*within, name)]
    for parent in own.all("extends"):
        if parent not in missing:
            inherited = extended(parent, blocks, (*within, name))
            missing += inherited.all("missing")
            base = overlaid(base, inherited)
    whole = overlaid(base, own)
    return replace(whole, values={**whole.values, "missing": missing, "extension": own.all("extension")})
