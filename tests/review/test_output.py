"""The review on a terminal and as a comment."""

import re

from markdown_it import MarkdownIt


def test_the_terminal_folds_a_change_that_a_star_passes_on(diff):
    diff.both(lambda shop: shop.exposure("board", "revenue"))
    diff.after.model("stg", "select id, customer, status, note from @raw.orders")
    assert diff.run().stdout.splitlines() == [
        "1 change, 1 breaking.",
        "",
        "Breaking",
        "  stg.amount: removed",
        "    breaks: revenue",
        "    likewise: wide.amount",
        "    affects: exposure board",
        "",
        "Whom to tell",
        "  Finance: exposure board",
    ]


def test_names_and_sql_cannot_become_markup_or_mentions(diff):
    hostile = "`` <img src=x> [a](b) \N{COMMERCIAL AT}-team **x** |"
    diff.after.model("open_count", f"""select count(*) as n, '{hostile}' as "{hostile}" from @open""")
    page = MarkdownIt().render(diff.run("--format", "markdown").stdout)
    assert "&lt;img" in page
    assert not re.search(r"img|@|<a|strong", re.sub(r"<code>.*?</code>", "", page))


def test_a_huge_review_fits_in_a_comment_and_keeps_what_breaks(diff):
    many = ", ".join(f"id + {number} as {'é' * 50}{number}" for number in range(600))
    diff.after.model("stg", f"select id, customer, status, note, {many} from @raw.orders")
    comment = diff.run("--format", "markdown").stdout
    assert len(comment.encode()) < 65_536
    assert "- `stg.amount`: removed\n  - breaks: `revenue`" in comment
    assert re.search(r"\d+ more changes did not fit", comment)


def test_a_name_in_a_note_stays_text(diff):
    diff.both(lambda shop: shop.model("_odd_", "select 1 as id", raw_code="select {{ var('n') }} as id"))
    diff.after.model("_odd_", "select 2 as id", raw_code="select {{ var('n') }} as id")
    page = MarkdownIt().render(diff.run("--format", "markdown").stdout)
    assert "such as <code>_odd_,</code> compile differently" in page
    assert "<em>" not in page
