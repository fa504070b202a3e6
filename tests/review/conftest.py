import json

import pytest

from tests.extraction.targets import Target, run


def short(node_id):
    return node_id.split(".", 2)[2]


class Diff:
    """Runs `diff` on two versions of a small shop. Edit `before` and `after`, then ask."""

    def __init__(self, folder):
        self.folder = folder
        self.before, self.after = self.shop(), self.shop(day="2024-06-01")
        self.catalogs = ("current", "current")

    @staticmethod
    def shop(**options):
        return (
            Target(**options)
            .source("orders", id="INTEGER", customer="INTEGER", amount="INTEGER", status="TEXT", note="TEXT")
            .source("people", id="INTEGER", email="TEXT", docs={"email": {"tags": ["pii"]}})
            .model("stg", "select id, customer, amount, status, note from @raw.orders")
            .model("wide", "select * from @stg")
            .model(
                "revenue",
                "with o as (select * from @wide) select customer, sum(amount) as total from o group by 1",
            )
            .model("open", "select id from @stg where status = 'open'")
            .model("open_count", "select count(*) as n from @open")
        )

    def both(self, edit):
        edit(self.before)
        edit(self.after)

    def run(self, *options, code=0):
        state = self.before.write(self.folder / "state", self.catalogs[0])
        target = self.after.write(self.folder / "target", self.catalogs[1])
        return run("diff", "--state", state, "--target-path", target, *options, code=code)

    def answer(self):
        return json.loads(self.run("--format", "json").stdout)

    def changes(self):
        """Each change by `model.column kind`, with node ids cut down to names."""
        found = {}
        for change in self.answer()["changes"]:
            name = ".".join(filter(None, [short(change["node"]), change["column"]]))
            lists = {key: list(map(short, change[key])) for key in ("impact", "breaks", "may_break")}
            assert f"{name} {change['kind']}" not in found
            found[f"{name} {change['kind']}"] = {**change, **lists}
        return found


@pytest.fixture
def diff(tmp_path):
    return Diff(tmp_path)
