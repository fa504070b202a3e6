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

from dbt_provenance.bundle import PACKAGE


def use_compiled_macros(manifest: Any) -> None:
    """Only for speed: if dbt keeps its templates elsewhere, or the user has no home, we do without."""
    with suppress(ImportError, AttributeError, RuntimeError):
        from dbt_common.clients import jinja

        compiler, templates = _Compiler(jinja), jinja.template_cache.file_cache
        for macro in manifest.macros.values():
            if macro.package_name == PACKAGE:
                templates.setdefault(macro.macro_sql, _Template(macro.macro_sql, compiler))


class _Compiler:
    def __init__(self, jinja: Any) -> None:
        self._environment = jinja.get_environment()
        self._folder = Path(
            os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dbt-provenance", "macros"
        )
        versions = (MAGIC_NUMBER, jinja.jinja2.__version__.encode(), Path(jinja.__file__).read_bytes())
        self._digest = sha256(b"".join(versions)).digest()

    def template(self, source: str) -> Any:
        environment = self._environment
        file = self._folder / sha256(self._digest + source.encode()).hexdigest()
        code = _read(file)
        if code is None:
            code = environment.compile(source)
            _write(file, code)
        return environment.template_class.from_code(environment, code, environment.make_globals(None))


class _Template:
    """Stands in dbt's cache for the template of one of our macros, which is loaded when it is first used."""

    def __init__(self, source: str, compiler: _Compiler) -> None:
        self._source = source
        self._compiler = compiler
        self._loaded: Any = None

    def __getattr__(self, name: str) -> Any:
        self._loaded = self._loaded or self._compiler.template(self._source)
        return getattr(self._loaded, name)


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
