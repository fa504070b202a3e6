"""The demo's project, with a few more models, and the runs that the suite reads."""

import os
import shutil
from datetime import datetime, timezone
from unittest.mock import patch

import yaml

from dbt_provenance.warehouses import engine_for
from integration_tests.harness.hosts import REPOSITORY
from integration_tests.harness.project import DbtProject
from integration_tests.harness.requests import requests_of

# Each of these ends a text, or is replaced inside one, on some engine.
AWKWARD = "it's \"quoted\", C:\\new; 100% ${env:HOME} $$ :name ? ~b -- ü 茶 \\' \\"
EMAIL = "ada@example.com"
RAW = {
    "customers": f"id,full_name,email,country,tier\n1,Ada,{EMAIL},DE,standard\n2,Bo,bo@example.com,FR,gold",
    "products": "id,name,category,price_cents\n1,Assam,black tea,900\n2,Sencha,green tea,1100",
    "order_items": "id,order_id,product_id,quantity\n1,1,1,1\n2,2,2,2\n3,3,1,1",
    "payments": "id,order_id,method,amount_cents\n1,1,card,900\n2,2,card,2200\n3,3,voucher,950\n4,4,card,500",
    "orders": """
        id,customer_id,status,ordered_at,loaded_at
        1,1,shipped,2025-01-01 08:00:00,2025-01-03 01:00:00
        2,1,shipped,2025-01-02 09:00:00,2025-01-03 01:00:00
        3,2,shipped,2025-01-02 10:00:00,2025-01-03 01:00:00
    """,
}
NEW_ORDER = "4, 2, 'shipped', timestamp '2025-01-03 11:00:00', timestamp '2025-01-04 01:00:00'"
MORE = {
    "seeds/countries.csv": "code,name\nDE,Germany\nFR,France\n",
    "models/more/order_log.sql": """
        {{ config(materialized='incremental', meta={'provenance': {'audit': true}}) }}
        select order_id, status from {{ ref('stg_orders') }}
        {% if is_incremental() %} where order_id > (select max(order_id) from {{ this }}) {% endif %}
    """,
    "models/more/guarded.sql": """
        {{ config(materialized='table', meta={
            'provenance': {'keep': 3, 'fingerprint': true, 'measure': 'columns'},
            'lineage_policy': {'threshold': 'row_count < 2', 'action': 'block'},
        }) }}
        select order_id, order_date from {{ ref('stg_orders') }} where order_id > {{ var('above', 0) }}
    """,
    "models/more/after_guarded.sql": """
        {{ config(materialized='table') }}
        select count(order_id) as order_count from {{ ref('guarded') }}
    """,
    "models/more/awkward.sql": f"""
        {{# {AWKWARD} #}}
        {{{{ config(materialized='table', meta={{'provenance': {{'measure': 'columns'}}}}) }}}}
        select code as {{{{ adapter.quote('select') }}}}, name as {{{{ adapter.quote('Mixed_Case') }}}}
        from {{{{ ref('countries') }}}}
    """,
    "models/more/broken.sql": """
        {{ config(materialized='table') }}
        select {{ 'no_such_column' if var('above', 0) else 'code' }} from {{ ref('countries') }}
    """,
}


def now():
    return datetime.now(timezone.utc).replace(tzinfo=None)


class Run:
    """A finished dbt command."""

    def __init__(self, project, *arguments):
        self.began = now()
        with requests_of(project) as self.requests:
            result = project.dbt(*arguments, code=None)
        self.code, self.output = result.code, result.output
        self.ended = now()
        self.id = project.last_run_id


class Shop:
    def __init__(self, folder, warehouse, installed_wheel, collector, host=None):
        self.folder, self.warehouse, self.host = folder, warehouse, host
        self.installed_wheel = installed_wheel
        self.events = collector.events
        self.rows = warehouse.rows
        # What the project's dbt runs and commands have sent, in order.
        self.requests = []
        self.project = self.new_project("shop")
        self.project.env |= {"OPENLINEAGE_URL": collector.url, "DBT_PROVENANCE_KEY": "for the test"}

    def new_project(self, name, **env):
        """An empty project on this warehouse. Its commands use the wheel, and it has not run `init` yet."""
        (self.folder / name).mkdir()
        project = DbtProject(self.folder / name, self.warehouse, host=self.host)
        project.env |= {"PYTHONPATH": f"{self.installed_wheel}{os.pathsep}{REPOSITORY}", **env}
        shutil.rmtree(project.folder / "dbt_packages")
        project.write({"packages.yml": None})
        return project

    def project_apart(self, name, **settings):
        """An empty project with the package, which builds in the schema `name` and has its own store."""
        (self.folder / name).mkdir()
        project = DbtProject(self.folder / name, self.warehouse, host=self.host)
        project.env["PROVENANCE_SCHEMA"] = name
        project.settings(schema=f"{name}_lineage", **settings)
        return project

    def load(self):
        loader = self.new_project("loader", PROVENANCE_SCHEMA="raw")
        loader.write({f"seeds/{name}.csv": rows for name, rows in RAW.items()})
        loader.dbt("seed")

    def install(self):
        project, demo = self.project, self.installed_wheel / "dbt_provenance" / "onboarding" / "tea_shop"
        for name in {"models", "macros", "snapshots"} - self.warehouse.lacks:
            shutil.copytree(demo / name, project.folder / name)
        project.write(MORE)
        config = yaml.safe_load((demo / "dbt_project.yml").read_text())
        project.configure(**config | {"profile": project.config["profile"]})
        # The demo measures every column. Here two models do, and the rest have the defaults.
        project.settings(reporting_views=True)
        project.provenance("init")
        project.dbt("deps")

    def live(self):
        """Three builds, of which the second has only the macros, and then a run that a gate stops."""
        project = self.project
        self.load()
        self.install()
        self.first = self.dbt("build")
        self.rows(f"insert into raw.orders values ({NEW_ORDER})")
        with patch.object(project, "macros_only", True):
            self.second = self.dbt("build")
        self.recording = self.run("record", code=None)
        self.third = self.dbt("build")
        shutil.copytree(project.folder / "target", self.folder / "earlier")
        self.blocked = self.dbt("run", "-s", "guarded+", "broken", "--vars", "{above: 3}")
        self.builds = [self.first, self.second, self.third]
        self.engine = engine_for(project.artifact("manifest.json")["metadata"]["adapter_type"])

    def dbt(self, *arguments):
        run = Run(self.project, *arguments)
        self.requests += run.requests
        return run

    def run(self, *arguments, code=0):
        with requests_of(self.project) as requests:
            result = self.project.provenance(*arguments, code=code)
        self.requests += requests
        return result

    def ask(self, *arguments, code=0):
        return self.run(*arguments, "--format", "json", code=code).json

    def logged(self, run, columns):
        """Some columns of a run's rows in the log, by table."""
        rows = self.rows(
            f"select table_name, {columns} from lineage.provenance_log where run_id = '{run.id}'"
        )
        return {name: tuple(rest) for name, *rest in rows}


def naive(moment):
    """BigQuery's and ClickHouse's drivers give a time with its zone."""
    return moment.astimezone(timezone.utc).replace(tzinfo=None) if moment.tzinfo else moment
