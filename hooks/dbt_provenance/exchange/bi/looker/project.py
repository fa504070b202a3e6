"""A project's files, and the views and explores that each model sees through its includes."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

from dbt_provenance.exchange.bi.documents import noting, text_of
from dbt_provenance.exchange.bi.looker.lookml import LookmlBlock, extended, overlaid, parse

NO_MODEL = "no model"
_MODEL = ".model.lkml"
_CONSTANT = re.compile(r"@\{\s*(\w+)\s*\}")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*"}


@dataclass(frozen=True)
class LookerModel:
    name: str
    views: dict[str, LookmlBlock]
    explores: dict[str, LookmlBlock]
    doubt: str | None


class LookerProject:
    """Files go by their paths in the project. Those of an imported project start with `/its name/`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.problems: list[str] = []
        self.files: dict[str, LookmlBlock] = {}
        manifest = self._load(folder, "", {})
        self.name = manifest.get("project_name") or folder.resolve().name
        self._constants = _constants_in(manifest, "constant")
        self._own = list(self.files)
        imports = {each.get("project"): each for each in manifest.named("local_dependency").values()}
        for written, dependency in (imports | manifest.named("remote_dependency")).items():
            name = self.with_constants(written)
            places = (folder / "imported_projects" / name, folder.resolve().parent / name)
            if re.fullmatch(r"\w[\w.-]*", name) and (place := next(filter(Path.is_dir, places), None)):
                self._load(place, f"/{name}/", _constants_in(dependency, "override_constant"))

    def _load(self, folder: Path, prefix: str, overrides: dict[str, str]) -> LookmlBlock:
        """Gives the manifest."""
        files = {}
        for name in names_in(folder, "*.lkml"):
            files[name] = LookmlBlock({"unread": [name]})
            with noting(self.problems, prefix + name):
                files[name] = parse(text_of(folder / name))
        manifest = files.pop("manifest.lkml", LookmlBlock())
        for name, block in files.items():
            _fill(block, _constants_in(manifest, "constant") | overrides)
            self.files[prefix + name] = block
        return manifest

    def with_constants(self, text: str) -> str:
        return _filled(text, self._constants)

    def models(self) -> list[LookerModel]:
        """Files that no model includes may serve another project, so they make one more model."""
        seen = {name: self._included([name]) for name in self._own if name.endswith(_MODEL)}
        models = [self._model(_model_name(name), seen[name]) for name in seen]
        included = {name for names in seen.values() for name in names}
        if left := [name for name in self._own if name not in included]:
            models.append(self._model(NO_MODEL, self._included([*left, *sorted(included)])))
        return models

    def _included(self, names: list[str]) -> list[str]:
        """In the order in which refinements apply: a file comes after what it includes."""
        order: list[str] = []
        seen: set[str] = set()
        stack = [(name, False) for name in reversed(names)]
        while stack:
            name, is_done = stack.pop()
            if is_done:
                order.append(name)
            elif name not in seen:
                seen.add(name)
                found = [
                    each for glob in self.files[name].all("include") for each in self._matches(glob, name)
                ]
                stack += [(name, True), *((each, False) for each in reversed(found))]
        return order

    def _matches(self, glob: str, including: str) -> list[str]:
        return list(filter(_pattern(glob, including).fullmatch, self.files))

    def models_with(self, dashboard_file: str) -> list[str]:
        return [
            _model_name(name)
            for name, block in self.files.items()
            if name.endswith(_MODEL)
            and any(_pattern(glob, name).fullmatch(dashboard_file) for glob in block.all("include"))
        ]

    def _model(self, name: str, files: list[str]) -> LookerModel:
        def of_kind(kind: str) -> dict[str, LookmlBlock]:
            blocks = {key: block for file in files for key, block in self.files[file].named(kind).items()}
            for file in files:
                for each, key, refinement in self.files[file].refinements:
                    if each == kind:
                        base = blocks.get(key) or LookmlBlock({"extends": [key]})
                        blocks[key] = overlaid(base, refinement, is_refinement=True)
            whole = {key: extended(key, blocks) for key in blocks}
            return {key: block for key, block in whole.items() if block.get("extension") != "required"}

        # It may have held a refinement of anything.
        doubts = (f"{file} could not be read" for file in files if self.files[file].get("unread"))
        return LookerModel(name, of_kind("view"), of_kind("explore"), next(doubts, None))


def names_in(folder: Path, pattern: str) -> list[str]:
    found = (file.relative_to(folder) for file in folder.rglob(pattern) if file.is_file())
    own = (file for file in found if file.parts[0] != "imported_projects")
    return sorted(file.as_posix() for file in own if not any(part[0] == "." for part in file.parts))


def _constants_in(block: LookmlBlock, kind: str) -> dict[str, str]:
    return {name: re.sub(r"\\(.)", r"\1", each.get("value")) for name, each in block.named(kind).items()}


def _filled(text: str, constants: dict[str, str]) -> str:
    """A constant that is not declared becomes Liquid's output, which is just as unknown."""
    return _CONSTANT.sub(lambda found: constants.get(found[1], "{{ constant }}"), text)


def _fill(block: LookmlBlock, constants: dict[str, str]) -> None:
    for items in block.values.values():
        items[:] = [_filled(_filled(item, constants), constants) for item in items]
    for inner in (*block.blocks.values(), *(each for _, _, each in block.refinements)):
        _fill(inner, constants)


def _model_name(file: str) -> str:
    return posixpath.basename(file).removesuffix(_MODEL)


def _pattern(glob: str, including: str) -> re.Pattern[str]:
    """An include is relative to its file, and may leave out the end of a name."""
    project = "".join(re.findall(r"^/[^/]+/", including))
    folder = posixpath.dirname(including.removeprefix(project))
    path = posixpath.normpath(posixpath.join("/", folder, glob))[1:]
    path = path if glob.startswith("//") else project + path
    pieces = (_WILDCARDS.get(piece) or re.escape(piece) for piece in re.split(r"(\*\*/|\*\*|\*)", path))
    return re.compile("".join(pieces) + r"(?:\.view|\.explore|\.dashboard)?(?:\.lkml|\.lookml)?")
