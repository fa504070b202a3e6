import json

import pytest

from dbt_provenance.exchange.bi.content import Table
from dbt_provenance.exchange.bi.power_bi.power_query import PowerQuery
from dbt_provenance.exchange.ingest.refusals import BadEntryError
from tests.bi.files import EVERY_ORDER_COLUMN, columns, contents_of, shows_the_email, write
from tests.bi.shop import reached, reads, shown_in

MODEL = """
model Model
    culture: en-US

ref table Sales

expression Db = "db" meta [IsParameterQuery=true]
expression Mart =
        (name as text) as table =>
            PostgreSQL.Database("secret", Db){[Schema="s", Item=name]}[Data]
    lineageTag: 1

/// What was sold
table Sales
    measure Revenue = SUM(sales[Net]) // Sales[note]
        formatString: 0
    measure 'Paid ''n'' sent' =
            VAR paid = FILTER(Sales, [status] = "[note]")

            RETURN CALCULATE([Revenue], paid)
        displayFolder: x
    measure People = ```
COUNTROWS('The Customers')
        ```
    measure 'By note' = CALCULATE([Revenue], USERELATIONSHIP(Sales[note], 'The Customers'[email]))
    column Net
        sourceColumn: Net Amount
    column status
        sourceColumn: status
    column note
    column day
        sortByColumn: id
    column id
    column customer_id
    column Where = RELATED('The Customers'[country])
    hierarchy Steps
        level First
            column: status
    partition Sales = m
        mode: import
        source =
            let
                Source = Mart("orders"),
                #"Renamed it" = Table.RenameColumns(Source, {{"amount", "Net Amount"}})
            in
                #"Renamed it"

table 'The Customers'
    column id
    column email
    column country
    partition p = m
        source = Mart("customers")

table Choice
    column Choice
        sourceColumn: [Value1]
    partition p = calculated
        source = {("Revenue", NAMEOF([Revenue]), 0)}

table Totals
    column status
        sourceColumn: Sales[status]
    column Sum
        sourceColumn: [Sum]
    partition p = calculated
        source = SUMMARIZE(Sales, Sales[status], "Sum", SUM(Sales[Net]))

relationship a
    fromColumn: Sales.customer_id
    toColumn: 'The Customers'.id

relationship b
    isActive: false
    fromColumn: Sales.note
    toColumn: 'The Customers'.email
"""
KEYS = "o.customer_id c.id"


def field(name):
    table, _, column = name.replace("C.", "The Customers.").partition(".")
    source = {"SourceRef": {"Entity": table}}
    if "/" in column:
        hierarchy, level = column.split("/")
        return {
            "HierarchyLevel": {
                "Expression": {"Hierarchy": {"Expression": source, "Hierarchy": hierarchy}},
                "Level": level,
            }
        }
    return {"Column": {"Expression": source, "Property": column}}


def titled(title):
    return {"title": [{"properties": {"text": {"expr": {"Literal": {"Value": f"'{title}'"}}}}}]}


def visual(name, *fields, kind="barChart"):
    query = {"queryState": {"Y": {"projections": [{"field": field(one)} for one in fields]}}}
    stale = {"labels": [{"selector": {"data": [{"scopeId": [field("Sales.note"), "secret"]}]}}]}
    body = {"visualType": kind, "query": query, "objects": stale, "visualContainerObjects": titled(name)}
    return {"name": name, "visual": body}


def project(folder, *visuals, model=MODEL, page=None, **more):
    documents = {
        "Shop.pbip": {"artifacts": [{"report": {"path": "Shop.Report"}}]},
        "Shop.Report/definition.pbir": {"datasetReference": {"byPath": {"path": "../Shop.SemanticModel"}}},
        "Shop.Report/definition/report.json": {},
        "Shop.Report/definition/pages/p/page.json": {"name": "p", **(page or {})},
        **{f"Shop.Report/definition/pages/p/visuals/{one['name']}/visual.json": one for one in visuals},
    }
    files = {name: json.dumps(document) for name, document in documents.items()}
    [content] = contents_of(
        write(folder, {**files, "Shop.SemanticModel/definition/model.tmdl": model, **more})
    )
    assert "secret" not in repr(content)
    return content


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (["Sales.Revenue"], "o.amount"),
        (["Sales.Paid 'n' sent"], "o.amount o.status"),
        (["Sales.People"], ""),
        (["Sales.People", "Sales.status"], "o.status"),
        (["Sales.Revenue", "C.country"], f"o.amount c.country {KEYS}"),
        (["Sales.By note"], f"o.amount o.note c.email {KEYS}"),
        (["Sales.Where"], f"c.country {KEYS}"),
        (["Sales.day"], "o.day o.id"),
        (["Sales.Steps/First"], "o.status"),
        (["Choice.Choice", "C.email"], f"o.amount c.email {KEYS}"),
        (["Totals.Sum"], "o.amount o.status"),
    ],
)
def test_a_visual_reads_its_fields_and_the_relationships_that_filter_them(tmp_path, fields, expected):
    content = project(tmp_path, visual("T", *fields), model=MODEL.replace("    ", "\t"))
    assert not content.problems
    assert reads(shown_in(content), "T") == columns(expected)


def test_slicers_page_filters_and_roles_reach_the_visuals_that_they_filter(tmp_path):
    visuals = [visual("T", "Sales.Revenue"), visual("U", "C.id"), visual("V", "Sales.Revenue")]
    page = {
        "filterConfig": {"filters": [{"field": field("Sales.status")}, {"field": field("Gone.status")}]},
        "visualInteractions": [{"source": "S", "target": "V", "type": "NoFilter"}],
    }
    role = "role r\n    tablePermission Sales = [note] = USERNAME()\n"
    slicer = visual("S", "C.country", kind="slicer")
    content = project(tmp_path, *visuals, slicer, page=page, model=MODEL + role)
    graph = shown_in(content)
    assert reads(graph, "T") == columns(f"o.amount o.status o.note c.country {KEYS}")
    assert all("Gone" not in repr(chart) for chart in content.charts)
    assert reads(graph, "U") == columns("c.id c.country")
    assert reads(graph, "V") == columns("o.amount o.status o.note")


def test_model_bim_and_the_older_report_with_its_own_measure(tmp_path):
    source = {
        "type": "m",
        "expression": ['let S = Odbc.Query("pwd=secret",', '"select * from s.orders") in S'],
    }
    table = {
        "name": "Sales",
        "columns": [{"name": "amount"}, {"name": "day"}],
        "partitions": [{"source": source}],
    }
    aliased = {"Measure": {"Expression": {"SourceRef": {"Source": "s"}}, "Property": "Mine"}}
    query = {"From": [{"Name": "s", "Entity": "Sales"}], "Select": [aliased]}
    config = {"name": "v", "singleVisual": {"prototypeQuery": query, "vcObjects": titled("T")}}
    container = {"config": json.dumps(config), "filters": json.dumps([{"expression": field("Sales.day")}])}
    own = {
        "entities": [{"name": "Sales", "measures": [{"name": "Mine", "expression": "SUM(Sales[amount])"}]}]
    }
    connection = {"byConnection": {"connectionString": "Initial Catalog=Shop;Password=secret"}}
    documents = {
        "Shop.Dataset/model.bim": {"model": {"tables": [table]}},
        "R.Report/definition.pbir": {"datasetReference": connection},
        "R.Report/report.json": {
            "config": json.dumps({"modelExtensions": [own]}),
            "sections": [{"visualContainers": [container]}],
        },
    }
    write(tmp_path, {name: json.dumps(document) for name, document in documents.items()})
    [content] = contents_of(tmp_path)
    assert "secret" not in repr(content)
    assert {"orders.amount", "orders.day"} == {one for one in reads(shown_in(content), "T") if one[-1] != "~"}
    assert contents_of(tmp_path / "R.Report") == [content]


ORDERS, CUSTOMERS = 'Mart("orders")', 'Mart("customers")'


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            f'Table.AddColumn({ORDERS}, "x", each if [status] = "a" then [amount] else null)',
            "o.status o.amount",
        ),
        (
            f'Table.SelectRows(Table.DuplicateColumn({ORDERS}, "id", "x"), (row) => row[day] > 1)',
            "o.id o.day",
        ),
        (f'Table.RenameColumns({ORDERS}, {{"note", "x"}})', "o.note"),
        (
            f'Table.Group({ORDERS}, {{"day"}}, {{{{"x", each List.Sum([amount]), type number}}}})',
            "o.day o.amount",
        ),
        (
            f'Table.ExpandTableColumn(Table.NestedJoin({ORDERS}, {{"customer_id"}}, {CUSTOMERS}, {{"id"}},'
            ' "c", JoinKind.LeftOuter), "c", {"email"}, {"x"})',
            f"c.email {KEYS}",
        ),
        (f'Table.RenameColumns(Table.Combine({{{ORDERS}, {CUSTOMERS}}}), {{{{"id", "x"}}}})', "o.id c.id"),
        (f'Table.SplitColumn({ORDERS}, "note", Splitter.SplitTextByDelimiter(" "), {{"x", "y"}})', "o.note"),
        (
            f'let ids = {CUSTOMERS}[id], a = Table.RenameColumns({ORDERS}, {{{{"day", "x"}}}})'
            " in Table.SelectRows(a, each List.Contains(ids, [customer_id]))",
            f"o.day {KEYS}",
        ),
        (
            'Value.NativeQuery(PostgreSQL.Database("h", Db), "select amount as x#(lf)from s.orders'
            ' where day > \'" & Date.ToText(Start) & "\'", null, [EnableFolding=true])',
            "o.amount o.day",
        ),
        (f'Table.Pivot({ORDERS}, {{"x"}}, "status", "amount")', EVERY_ORDER_COLUMN),
        (
            f'Table.Distinct(Table.RenameColumns(Table.SelectColumns({ORDERS}, {{"day", "id"}}),'
            ' {"id", "x"}))',
            "o.id o.day",
        ),
        (f"Table.TransformColumnNames({ORDERS}, Text.Upper)", EVERY_ORDER_COLUMN),
        (f"if Db = 1 then {ORDERS} else null", EVERY_ORDER_COLUMN),
        ('Table.PromoteHeaders(Csv.Document(File.Contents("secret.csv")))', ""),
    ],
)
def test_power_query_steps(tmp_path, query, expected):
    model = f"{MODEL}\ntable X\n    column x\n    partition p = m\n        source = {query}\n"
    assert reads(shown_in(project(tmp_path, visual("T", "X.x"), model=model)), "T") == columns(expected)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("FILTER('The Customers', [country] = 1)", "c.email c.country"),
        ("UNION({1}, 'The Customers')", "c.id c.email c.country"),
        ('SELECTCOLUMNS(Sales, "email", Sales[note])', "o.note"),
    ],
)
def test_calculated_tables(tmp_path, formula, expected):
    table = f"table X\n    column email\n    partition p = calculated\n        source = {formula}\n"
    graph = shown_in(project(tmp_path, visual("T", "X.email"), model=MODEL + table))
    assert reads(graph, "T") == columns(expected)


def test_a_column_that_only_a_step_names_is_still_needed(tmp_path):
    query = f'Table.RemoveColumns({CUSTOMERS}, {{"email"}})'
    model = f"{MODEL}\ntable X\n    column id\n    partition p = m\n        source = {query}\n"
    assert "X.(Power Query steps)" in reached(
        shown_in(project(tmp_path, model=model)), "customers.email", ["field"]
    )


@pytest.mark.parametrize(
    "query",
    [
        'Sql.Database("h", "d"){[Schema="s",Item="t"]}[Data]',
        'Sql.Databases("h"){[Name="d"]}[Data]{[Schema="s",Item="t"]}[Data]',
        'Snowflake.Databases("h", "w"){[Name="d",Kind="Database"]}[Data]{[Name="s",Kind="Schema"]}[Data]'
        '{[Name="t",Kind="View"]}[Data]',
        'GoogleBigQuery.Database([BillingProject="b"]){[Name="d"]}[Data]{[Name="s",Kind="Schema"]}[Data]'
        '{[Name="t",Kind="Table"]}[Data]',
        'AmazonRedshift.Database("h", "d"){[Name="s"]}[Data]{[Name="t"]}[Data]',
        'Databricks.Catalogs("h", "p", []){[Item="t",Schema="s",Catalog="d"]}[Data]',
    ],
)
def test_each_connector_leads_to_its_table(query):
    queries = PowerQuery({})
    assert queries.table(query).doubt is None
    assert [one.source for one in queries.sources.values()] == [Table("t", "s", "d")]


@pytest.mark.parametrize(
    "query", ["let a = (", "let a = b, b = a in a", 'PowerPlatform.Dataflows(null){[id="x"]}[Data]']
)
def test_a_query_that_cannot_be_followed_is_a_doubt(query):
    assert PowerQuery({}).table(query).doubt


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("Shop.SemanticModel/definition/x.tmdl", "table X\n\t<<<<<<< secret", "line 2: it is not valid TMDL"),
        ("Shop.SemanticModel/definition/x.tmdl", "table X\n\tmeasure m = ```\n1", "lacks its closing"),
        ("Shop.Report/definition/pages/p/visuals/x/visual.json", "{secret", "not valid JSON"),
        ("Shop.Report/definition/pages/p/visuals/x/visual.json", "[]", "must hold a JSON object"),
    ],
)
def test_a_bad_file_is_named_and_the_rest_is_read(tmp_path, name, text, said):
    content = project(tmp_path, visual("T", "Sales.Revenue"), **{name: text})
    [problem] = content.problems
    assert name.rpartition("/")[2] in problem and said in problem
    assert {"orders.amount", "orders.day?"} < reads(shown_in(content), "T")


def test_a_report_without_its_model_is_a_doubt_and_a_pbix_is_refused(tmp_path):
    project(tmp_path, visual("T", "Sales.Revenue"))
    (tmp_path / "Shop.SemanticModel/definition/model.tmdl").unlink()
    [content] = contents_of(tmp_path)
    assert [one.name for one in content.charts] == ["T"]
    assert content.datasets[0].doubt == "its semantic model is not in the project"
    with pytest.raises(BadEntryError, match="save it as a project"):
        contents_of(write(tmp_path, {"Other.pbix": ""}) / "Other.pbix")


@pytest.mark.parametrize(
    ("connection", "database"),
    [('Sql.Database("h", "d")', "d"), ('AzureStorage.DataLake("https://onelake.example/w/i")', None)],
)
def test_a_direct_lake_table_is_found_under_its_connection(tmp_path, connection, database):
    source = "source\n\t\t\tentityName: t\n\t\t\tschemaName: s\n\t\t\texpressionSource: 'The lake'"
    model = f"expression 'The lake' = {connection}\ntable X\n\tpartition p = entity\n\t\t{source}\n"
    assert project(tmp_path, model=model).datasets[-1].source == Table("t", "s", database)


@pytest.mark.parametrize(
    ("formula", "aggregation", "is_shown"),
    [
        ("MAX('The Customers'[email])", None, True),
        ("DISTINCTCOUNT('The Customers'[email])", None, False),
        ("1", 2, False),
        ("1", 4, True),
    ],
)
def test_a_tag_reaches_only_what_shows_its_values(tmp_path, formula, aggregation, is_shown):
    chart = visual("T", "Sales.m")
    if aggregation:
        counted = {"Aggregation": {"Expression": field("C.email"), "Function": aggregation}}
        chart["visual"]["query"]["queryState"]["X"] = {"projections": [{"field": counted}]}
    model = f"{MODEL}table Sales\n    measure m = {formula}\n"
    assert shows_the_email(project(tmp_path, chart, model=model)) == is_shown
