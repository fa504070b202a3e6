"""A seeded dbt project of any size, as source files or as the artifacts that dbt would write for it.

Models stand in layers. Each reads one or two datasets of the layer above, through CTEs, joins, unions,
aggregates and windows. Every dataset has the integer columns `id`, `c1`, `c2` and so on.

    python -m benchmarks.generated --models 5000 /tmp/large/target
"""

import argparse
import json
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PROJECT = "generated"
DATABASE = "generated"
SCHEMA = "analytics"
LAYERS = 10
_NEIGHBOURHOOD = 25
"""How far to either side a model looks for parents: teams mostly read their own part of a project."""
_REF = re.compile(r"\{\{ ref\('(\w+)'\) \}\}")

Artifact = dict[str, Any]


@dataclass
class GeneratedProject:
    columns: list[str]
    seeds: list[str]
    models: dict[str, str]
    """Each model's code by name, upstream first. Edit it to make a second version of the project."""

    def write_files(self, folder: Path, profile: str = "provenance_tests") -> None:
        """A project that dbt can build."""
        row = ",".join("1" for _ in self.columns)
        files = {
            "dbt_project.yml": f"name: {PROJECT}\nversion: 1.0.0\nprofile: {profile}\n",
            **{f"seeds/{name}.csv": f"{','.join(self.columns)}\n{row}\n" for name in self.seeds},
            **{f"models/{name}.sql": code for name, code in self.models.items()},
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    def write_artifacts(self, target_dir: Path) -> None:
        """manifest.json and catalog.json as after `dbt docs generate` on DuckDB, with fewer fields."""
        target_dir.mkdir(parents=True, exist_ok=True)
        for name, artifact in (("manifest", self.manifest()), ("catalog", self.catalog())):
            (target_dir / f"{name}.json").write_text(json.dumps(artifact), encoding="utf-8")

    def manifest(self) -> Artifact:
        nodes = {_id(name): self._node(name) for name in (*self.seeds, *self.models)}
        parents = {node_id: node["depends_on"]["nodes"] for node_id, node in nodes.items()}
        children: dict[str, list[str]] = {node_id: [] for node_id in nodes}
        for node_id in nodes:
            for parent in parents[node_id]:
                children[parent].append(node_id)
        maps = {"parent_map": parents, "child_map": children}
        return {"metadata": _metadata("manifest/v12"), "nodes": nodes, "sources": {}, **maps}

    def catalog(self) -> Artifact:
        columns = {
            name: {"name": name, "type": "INTEGER", "index": index} for index, name in enumerate(self.columns)
        }
        nodes = {
            _id(name): {
                "unique_id": _id(name),
                "metadata": {"type": "VIEW", "database": DATABASE, "schema": SCHEMA, "name": name},
                "columns": columns,
            }
            for name in (*self.seeds, *self.models)
        }
        return {"metadata": _metadata("catalog/v1"), "nodes": nodes, "sources": {}}

    def _node(self, name: str) -> Artifact:
        code = self.models.get(name, "")
        path = f"models/{name}.sql" if code else f"seeds/{name}.csv"
        return {
            "unique_id": _id(name),
            "resource_type": "model" if code else "seed",
            "package_name": PROJECT,
            "name": name,
            "alias": name,
            "database": DATABASE,
            "schema": SCHEMA,
            "relation_name": _quoted(name),
            "path": path.partition("/")[2],
            "original_file_path": path,
            "config": {"materialized": "view" if code else "seed"},
            "columns": {},
            "depends_on": {"nodes": [_id(parent) for parent in dict.fromkeys(_REF.findall(code))]},
            "raw_code": code,
            "compiled_code": _REF.sub(lambda ref: _quoted(ref[1]), code) or None,
        }


def generate(models: int, columns: int = 20, seed: int = 0, layers: int = LAYERS) -> GeneratedProject:
    """Seeds are named `raw_0`, `raw_1`, and models `m0`, `m1`. Each dataset has `columns` columns."""
    chance = random.Random(seed)
    width = -(-models // layers)
    values = [f"c{number}" for number in range(1, columns)]
    project = GeneratedProject(["id", *values], [f"raw_{n}" for n in range(max(2, width // 5))], {})
    above = project.seeds
    for first in range(0, models, width):
        layer = [f"m{number}" for number in range(first, min(first + width, models))]
        for position, name in enumerate(layer):
            middle = position * len(above) // len(layer)
            nearby = above[max(0, middle - _NEIGHBOURHOOD) : middle + _NEIGHBOURHOOD]
            left, right = (f"{{{{ ref('{chance.choice(nearby)}') }}}}" for _ in range(2))
            project.models[name] = chance.choice(_SHAPES)(left, right, values, chance)
        above = layer
    return project


def _cleaned(left: str, right: str, values: Sequence[str], chance: random.Random) -> str:
    forms = ("{0}", "{0}", "{0}", "coalesce({0}, 0) as {0}", "case when {1} > 0 then {0} end as {0}")
    listed = _listed([chance.choice(forms).format(name, chance.choice(values)) for name in values])
    return (
        f"with source as (\n    select * from {left}\n),\n"
        f"cleaned as (\n    select{listed}\n    from source\n    where id is not null\n)\n"
        "select * from cleaned\n"
    )


def _joined(left: str, right: str, values: Sequence[str], chance: random.Random) -> str:
    forms = ("a.{0}", "a.{0}", "b.{0}", "greatest(a.{0}, b.{0}) as {0}")
    listed = _listed([chance.choice(forms).format(name) for name in values], key="a.id")
    return (
        f"with a as (select * from {left}),\nb as (select * from {right})\n"
        f"select{listed}\nfrom a\nleft join b on a.id = b.id\n"
    )


def _summed(left: str, right: str, values: Sequence[str], chance: random.Random) -> str:
    listed = _listed([f"{chance.choice(('min', 'max'))}({name}) as {name}" for name in values])
    return (
        f"with both_sides as (\n    select * from {left}\n    union all\n    select * from {right}\n)\n"
        f"select{listed}\nfrom both_sides\ngroup by id\n"
    )


def _latest(left: str, right: str, values: Sequence[str], chance: random.Random) -> str:
    rank = f"row_number() over (partition by id order by {chance.choice(values)} desc)"
    return (
        f"with ranked as (\n    select *, {rank} as place from {left}\n)\n"
        f"select{_listed(values)}\nfrom ranked\nwhere place = 1\n"
    )


_SHAPES: Sequence[Callable[[str, str, Sequence[str], random.Random], str]] = (
    *(_cleaned, _cleaned, _joined, _joined),
    *(_summed, _latest),
)


def _listed(expressions: Sequence[str], key: str = "id") -> str:
    return ",".join(f"\n        {expression}" for expression in (key, *expressions))


def _id(name: str) -> str:
    return f"{'seed' if name.startswith('raw_') else 'model'}.{PROJECT}.{name}"


def _quoted(name: str) -> str:
    return f'"{DATABASE}"."{SCHEMA}"."{name}"'


def _metadata(schema: str) -> Artifact:
    return {
        "dbt_schema_version": f"https://schemas.getdbt.com/dbt/{schema}.json",
        "dbt_version": "1.11.0",
        "invocation_id": "generated",
        "project_name": PROJECT,
        "adapter_type": "duckdb",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the artifacts of a generated dbt project.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, default=500)
    parser.add_argument("--columns", type=int, default=20)
    parser.add_argument("--files", action="store_true", help="write a project for dbt to build instead")
    options = parser.parse_args()
    project = generate(options.models, options.columns)
    (project.write_files if options.files else project.write_artifacts)(options.folder)


if __name__ == "__main__":
    main()
