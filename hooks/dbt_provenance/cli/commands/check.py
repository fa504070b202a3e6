import sys
from collections.abc import Iterator, Sequence

import click
from rich.console import RenderableType

from dbt_provenance.analysis.check.facts import CheckInput
from dbt_provenance.analysis.check.rules import RuleFinding, run_rules
from dbt_provenance.analysis.check.settings import RULE_NAMES, CheckSettings, Forbidden
from dbt_provenance.cli.graphs import GraphRequest, OpenGraph, graph_options
from dbt_provenance.cli.options import format_option
from dbt_provenance.cli.output import print_json
from dbt_provenance.cli.render import show_answer, table, text
from dbt_provenance.graph.graph import Graph, Place
from dbt_provenance.words import count


def _forbidden(ctx: click.Context, parameter: click.Parameter, values: Sequence[str]) -> list[Forbidden]:
    forbidden = []
    for value in values:
        tag, _, pattern = value.rpartition("=")
        if not tag.strip() or not pattern:
            raise click.BadParameter(f"write TAG=PATTERN, such as pii=public, not '{value}'.")
        forbidden.append(Forbidden.model_validate({"tag": tag, str(parameter.name): pattern}))
    return forbidden


@click.command("check")
@click.option("--rule", "rules", multiple=True, type=click.Choice(RULE_NAMES), help="Run only this rule.")
@click.option("--min-resolved", type=click.FloatRange(0, 1), help="The least share of resolved columns.")
@click.option(
    "--forbid-in-schema",
    "schemas",
    multiple=True,
    metavar="TAG=SCHEMA",
    callback=_forbidden,
    help="Keep a tag out of a schema. * stands for any text.",
)
@click.option(
    "--forbid-in-exposure",
    "exposures",
    multiple=True,
    metavar="TAG=EXPOSURE",
    callback=_forbidden,
    help="Keep a tag away from an exposure. * stands for any text.",
)
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "never"]),
    default="error",
    show_default=True,
    help="The mildest finding that gives exit code 1.",
)
@graph_options
@format_option("input")
def command(
    rules: Sequence[str],
    min_resolved: float | None,
    schemas: list[Forbidden],
    exposures: list[Forbidden],
    fail_on: str,
    request: GraphRequest,
    output_format: str,
) -> None:
    """Test the project against your rules, such as where pii may go. Exits with 1 on an error.

    The rules are set in vars.provenance.check, and the flags add to them. --format input prints
    what they look at, for a tool such as Open Policy Agent.

    For edits to the history use `verify`, and for a faulty installation `doctor`.

    \b
    Example:
      dbt-provenance check --min-resolved 0.95 --forbid-in-schema pii=public
      dbt-provenance check --format input | opa eval -I -d policy.rego data.provenance.deny
    """
    with request.open() as opened:
        settings = opened.session.settings if opened.session else request.location.settings_as_written()
        checks = CheckSettings.parse(settings.check or {}, "vars.provenance.check")
        checks = checks.with_flags(min_resolved, [*schemas, *exposures])
        checks_drift = "schema_drift" in checks.rules(rules)
        facts = _facts(opened, live=checks_drift or output_format == "input")
    if output_format == "input":
        print_json(facts.to_dict())
        return
    findings = run_rules(facts, checks, rules)
    skipped = ["schema_drift"] if checks_drift and facts.live is None else []
    failed = fail_on != "never" and any(one.severity in ("error", fail_on) for one in findings)
    answer = {"passed": not failed, "findings": findings, "skipped": skipped}
    show_answer(output_format, answer, _report(facts.graph, findings, skipped))
    sys.exit(1 if failed else 0)


def _facts(opened: OpenGraph, live: bool) -> CheckInput:
    graph = opened.graph
    if not live or opened.session is None or opened.moment is not None:
        return CheckInput(graph)
    relations = {node.relation for node in graph.nodes.values() if node.relation and node.kind != "external"}
    return CheckInput(graph, opened.session.warehouse.columns(relations))


def _report(
    graph: Graph, findings: Sequence[RuleFinding], skipped: Sequence[str]
) -> Iterator[RenderableType]:
    rows = (
        (
            text(one.severity, "red" if one.severity == "error" else "yellow"),
            one.rule,
            graph.label(Place(one.node, one.column)) if one.node else "",
            one.message,
        )
        for one in findings
    )
    if findings:
        yield table(["Severity", "Rule", "Where", "Finding"], rows)
        yield ""
    errors = sum(one.severity == "error" for one in findings)
    yield f"{count(errors, 'error')}, {count(len(findings) - errors, 'warning')}."
    for rule in skipped:
        yield f"Skipped {rule}, which compares the current graph with the live warehouse."
