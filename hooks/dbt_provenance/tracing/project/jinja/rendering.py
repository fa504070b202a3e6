"""One node's Jinja context, on a first run or on a later one."""

import json
import re
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import Any, NoReturn

from dbt_provenance.bundle import PACKAGE
from dbt_provenance.graph.placeholders import is_secret_name, texts_to_hide
from dbt_provenance.graph.project import Node, Project, Schema
from dbt_provenance.tracing.project.jinja import objects, sandbox
from dbt_provenance.tracing.project.jinja.holes import NeedsDbt, PartialObject, Unknown
from dbt_provenance.tracing.project.jinja.macros import ASKS_FOR_THE_RUN, ProjectMacros
from dbt_provenance.tracing.project.jinja.rendered import Rendered
from dbt_provenance.warehouses import engine_for

_REGEX_FUNCTIONS = ("sub", "split", "findall", "search", "match", "fullmatch", "escape")
_NO_DEFAULT = object()


class _Return(Exception):
    pass


class _Call:
    """A function whose text is the same in every rendering, since holes are named after such values."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name = name
        self._function = function

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._function(*arguments, **named)

    def __repr__(self) -> str:
        return self._name


class _Names(dict[str, Any]):
    """Finds each name on first use. One that we know nothing of is unknown, not undefined."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> Any:
        self[name] = self._find(name)
        return self[name]


class _Package(PartialObject):
    def __init__(self, name: str, find: Callable[[str], Any]) -> None:
        super().__init__(name)
        self._find = find

    def __getitem__(self, name: str) -> Any:
        return self._find(name)


class Renderer:
    """`parents` has how the SQL names each one. `columns_of` gives a dataset's columns, if all are known.

    Anything else that it reads must be part of the key in `Renderings`.
    """

    def __init__(
        self,
        node: Node,
        parents: Sequence[tuple[Node, str]],
        project: Project,
        macros: ProjectMacros,
        columns_of: Callable[[Node], Schema],
        *,
        is_incremental: bool = False,
    ) -> None:
        self._node = node
        self._parents = parents
        self._project = project
        self._macros = macros
        self._columns_of = columns_of
        self._is_incremental = is_incremental
        self._names = _Names(self._find)
        self._code = ""
        self._sent: list[str] = []
        self._skipped: list[str] = []
        self._schemas: dict[str, Schema] = {}

    @property
    def may_be_cached(self) -> bool:
        """A setting may hold text from the environment."""
        return "model" not in self._names.keys() and not self._builtins["config"].is_read  # noqa: SIM118

    def render(self, code: str) -> Rendered:
        for in_parts in (False, True):
            self._code, self._sent, self._skipped = code, [], []
            text = self._attempt(code, partial(self._text, code, in_parts=in_parts), code)
            if not isinstance(text, Unknown):
                break
        return Rendered(str(text), self._sent, self._skipped, self._schemas)

    def _text(self, code: str, *, in_parts: bool = False) -> str:
        if "{" not in code:
            return code
        return str(sandbox.template_of(code, in_parts=in_parts).make_module(self._names, shared=True))

    def _attempt(self, code: str, work: Callable[[], Any], *origin: object) -> Any:
        try:
            return work()
        except Exception:  # The template is the user's program, and may raise anything.
            self._skipped.append(code)
            return Unknown(*origin, self._is_incremental and self._macros.mention(ASKS_FOR_THE_RUN, code))

    def _part(self, fingerprint: str, names: list[str], values: list[Any], caller: Callable[[], str]) -> str:
        calls = "{{ " + " ".join(f"{name}()" for name in names) + " }}"
        before = len(self._skipped)
        text = self._attempt(calls, caller, fingerprint, values)
        if isinstance(text, Unknown):
            self._skipped[before:] = [self._code]
        return str(text)

    def _find(self, name: str) -> Any:
        macro_id = self._macros.named(name, self._node.package)
        if macro_id and not (name in self._builtins and self._macros.is_builtin(macro_id)):
            return self._macro(macro_id)
        if name in self._builtins:
            found = self._builtins[name]
            return _Call(name, found) if callable(found) and not isinstance(found, PartialObject) else found
        # Our own macros need the running dbt, and write the same lineage on every kind of run.
        if name != PACKAGE and (name == "dbt" or self._macros.is_package(name)):
            return _Package(name, partial(self._member, name))
        return Unknown(name)

    def _member(self, package: str, name: str) -> Any:
        if package == "dbt" and name in self._builtins:
            return self._builtins[name]
        return self._macro(self._macros.within(package, name))

    def _macro(self, macro_id: str | None) -> Any:
        if macro_id is None:
            raise NeedsDbt
        code = self._macros.code(macro_id)

        def call(*arguments: Any, **named: Any) -> Any:
            def run() -> Any:
                module: Any = sandbox.macro_of(code).make_module(self._names, shared=True)
                try:
                    return module.body(*arguments, **named)
                except _Return as returned:
                    return returned.args[0]

            return self._attempt(code, run, macro_id, arguments, named)

        return _Call(macro_id, call)

    @cached_property
    def _builtins(self) -> dict[str, Any]:
        node, is_incremental = self._node, self._is_incremental
        # Templates may change what they are given, and the original is dbt's own.
        config = deepcopy(dict(node.config))
        command = self._project.definitions.command
        names = {"name": node.name, "unique_id": node.id, "package_name": node.package}
        return {
            **sandbox.JINJA.globals,
            sandbox.ATTEMPT: self._part,
            "execute": True,
            "is_incremental": lambda: is_incremental,
            "should_full_refresh": lambda: not is_incremental,
            "flags": PartialObject(
                "flags", FULL_REFRESH=not is_incremental, **({"WHICH": command} if command else {})
            ),
            "this": objects.RelationFacts(node, node.quoted) if node.quoted else Unknown("this"),
            "ref": self._ref,
            "source": lambda source, table: self._parent(f"{source}.{table}"),
            "function": self._function,
            "config": objects.ConfigFacts(config),
            "model": PartialObject("model", **names, config=config),
            "project_name": self._project.name,
            "target": PartialObject(
                "target", **{**self._project.definitions.target, "type": self._project.adapter}
            ),
            "var": self._var,
            "return": _return,
            "run_query": self._send,
            "statement": self._statement,
            "load_relation": self._existing,
            "adapter": self._adapter,
            "log": _nothing,
            "print": _nothing,
            "exceptions": PartialObject("exceptions", warn=_nothing),
            "modules": PartialObject(
                "modules", re=PartialObject("re", **{one: getattr(re, one) for one in _REGEX_FUNCTIONS})
            ),
            "tojson": json.dumps,
            "fromjson": json.loads,
            "set": set,
            "zip": zip,
        }

    @property
    def _adapter(self) -> PartialObject:
        def dispatch(macro_name: str, macro_namespace: str | None = None) -> Any:
            return self._macro(self._macros.dispatched(macro_name, macro_namespace, self._node.package))

        def get_relation(database: str | None, schema: str, identifier: str) -> Any:
            is_own = (database, schema, identifier) == self._node.relation
            return self._existing(self._names["this"]) if is_own else Unknown(database, schema, identifier)

        return PartialObject(
            "adapter",
            dispatch=dispatch,
            get_relation=get_relation,
            get_columns_in_relation=self._columns,
            quote=self._quote,
            execute=self._send,
            type=lambda: self._project.adapter,
        )

    def _ref(self, *names: str, v: object = None, version: object = None) -> PartialObject:
        if (v or version) is not None:
            return self._parent(f"{names[-1]}_v{v or version}")
        latest = (f"{names[-1]}_v{one.details.get('latest_version')}" for one, _ in self._parents)
        return self._parent(names[-1], *latest)

    def _parent(self, *names: str) -> PartialObject:
        [parent] = [(one, sql) for one, sql in self._parents if one.name in names and one.kind != "function"]
        return objects.RelationFacts(*parent)

    def _function(self, *names: str) -> str:
        [name] = [sql for one, sql in self._parents if (one.kind, one.name) == ("function", names[-1])]
        return name

    def _var(self, name: str, default: Any = _NO_DEFAULT) -> Any:
        variables = self._project.definitions.variables(self._node.package)
        if variables is None or (name not in variables and default is _NO_DEFAULT):
            return Unknown("var", name)
        is_outside = name in self._project.definitions.command_line or is_secret_name(name)
        if is_outside and texts_to_hide({f"var:{name}": variables.get(name)}, self._node.code):
            return Unknown("var", name)
        value = deepcopy(variables[name]) if name in variables else default
        return self._text(value) if isinstance(value, str) and name in variables else value

    def _send(self, sql: object, *_: object, **__: object) -> Unknown:
        self._sent.append(str(sql))
        return Unknown("result", sql)

    def _statement(self, *_: object, caller: Callable[[], str], **__: object) -> str:
        self._send(caller())
        return ""

    def _existing(self, relation: object) -> Any:
        if objects.node_of(relation) is not self._node:
            return Unknown("relation", relation)
        return relation if self._is_incremental else None

    def _columns(self, relation: object) -> Any:
        node = objects.node_of(relation)
        schema = self._schemas.setdefault(node.id, self._columns_of(node)) if node and node.relation else None
        if not schema:
            return Unknown("columns", relation)
        return [objects.column_facts(name, kind, self._quote(name)) for name, kind in schema.items()]

    def _quote(self, name: str) -> str:
        return engine_for(self._project.adapter).quote(name)


def _return(value: Any) -> NoReturn:
    raise _Return(value)


def _nothing(*_: object, **__: object) -> str:
    return ""
