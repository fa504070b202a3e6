import webbrowser
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import click

from dbt_provenance.cli.options import FILE, location_options
from dbt_provenance.cli.render import show
from dbt_provenance.dbt_host.location import Location
from dbt_provenance.errors import MissingExtraError


@click.command("serve")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8581, show_default=True, help="0 picks a free one."
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any but loopback needs --tokens.")
@click.option(
    "--tokens",
    "tokens_file",
    type=FILE,
    envvar="DBT_PROVENANCE_TOKENS",
    help="A YAML file of tokens and their roles. Every question then needs one.",
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name that the Host header may have.")
@click.option("--open", "opens_browser", is_flag=True, help="Open the page in a browser.")
@location_options
def command(
    location: Location,
    port: int,
    host: str,
    tokens_file: Path | None,
    allow_host: tuple[str, ...],
    opens_browser: bool,
) -> None:
    """Serve the lineage explorer, with a REST and a GraphQL API. It shows each new run within seconds.

    It never opens a database file, so dbt can run meanwhile. It prints a line of JSON for each question.

    \b
    Example:
      dbt-provenance serve --open
      curl 'localhost:8581/lineage/table/orders?depth=2'
    """
    if not all(map(find_spec, ("fastapi", "strawberry", "uvicorn"))):
        raise MissingExtraError("The server", "server")

    from dbt_provenance.dbt_host.inbox import home_of
    from dbt_provenance.dbt_host.links import open_link, watch_target
    from dbt_provenance.web.feed import Feed
    from dbt_provenance.web.guard import AccessRules
    from dbt_provenance.web.server import create_app, listen, run

    rules = AccessRules.for_host(host, allow_host, tokens_file)
    home = home_of(location)
    feed = Feed(partial(open_link, location), watch_target(location))
    with listen(host, port) as listener:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        app = create_app(feed, rules, home)
        show(f"Serving {feed.environment} at {address} (the API is at /docs). Ctrl-C stops it.")
        if opens_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            run(app, listener)
