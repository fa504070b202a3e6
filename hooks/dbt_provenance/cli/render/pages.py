"""HTML files, from the templates in `templates/`. They have no script and make no request."""

from collections.abc import Iterator

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dbt_provenance.cli.render import text
from dbt_provenance.words import count, listed


def html_pieces(template: str, **context: object) -> Iterator[str]:
    environment = Environment(
        loader=PackageLoader("dbt_provenance.cli.render"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_inert,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(count=count, listed=listed)
    return environment.get_template(template).generate(context)


def _inert(value: object) -> str:
    """Codes that reverse the direction of text could make printed code read as other code."""
    return value if isinstance(value, Markup) else text(value).plain
