"""The store's longer queries, a file each."""

from importlib.resources import files


def filled(name: str, /, **parts: object) -> str:
    """The query in `<name>.sql`. Each of `parts` is SQL already: a value must have passed `literal`."""
    return files(__package__).joinpath(f"{name}.sql").read_text("utf-8").format(**parts)
