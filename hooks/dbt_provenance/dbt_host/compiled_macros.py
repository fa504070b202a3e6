"""Keeps our macros compiled between runs. Jinja takes longer to compile them than they take to run.

The cache is code, so it lives in the user's own cache folder and never in a target folder, which
may come from anyone. It is safe to delete.
"""

import marshal
import os
import tempfile
import zlib
from contextlib import suppress
from hashlib import sha256
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType
from typing import Any


def use_compiled_macros(manifest: Any) -> None:
    """Only for speed: if dbt keeps its templates elsewhere, or the user has no home, we do without."""
    with suppress(ImportError, AttributeError, RuntimeError):
        from dbt_common.clients import jinja

        ours = (macro.macro_sql for macro in manifest.macros.values() if macro.package_name == "provenance")
        jinja.template_cache.file_cache = _Templates(jinja, frozenset(ours))


class _Templates(dict[str, Any]):
    """dbt's templates by source. Ours count as present, and are loaded when they are asked for."""

    def __init__(self, jinja: Any, ours: frozenset[str]) -> None:
        super().__init__(jinja.template_cache.file_cache)
        self._ours = ours
        self._environment = jinja.get_environment()
        self._folder = Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dbt-provenance", "macros"
        )
        compiler = (MAGIC_NUMBER, jinja.jinja2.__version__.encode(), Path(jinja.__file__).read_bytes())
        self._compiler_digest = sha256(b"".join(compiler)).digest()

    def __contains__(self, source: object) -> bool:
        return source in self._ours or super().__contains__(source)

    def __missing__(self, source: str) -> Any:
        environment = self._environment
        file = self._folder / sha256(self._compiler_digest + source.encode()).hexdigest()
        code = _read(file)
        if code is None:
            code = environment.compile(source)
            _write(file, code)
        self[source] = environment.template_class.from_code(environment, code, environment.make_globals(None))
        return self[source]


def _read(file: Path) -> CodeType | None:
    # zlib's checksum notices a damaged file, which marshal might not.
    with suppress(OSError, zlib.error), file.open("rb") as opened:
        if not hasattr(os, "geteuid") or os.fstat(opened.fileno()).st_uid == os.geteuid():
            code: CodeType = marshal.loads(zlib.decompress(opened.read()))
            return code
    return None


def _write(file: Path, code: CodeType) -> None:
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as unfinished:
            unfinished.write(zlib.compress(marshal.dumps(code)))
        Path(unfinished.name).replace(file)
