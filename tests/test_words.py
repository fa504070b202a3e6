import pytest

from dbt_provenance.words import did_you_mean, first_of, listed, one_line, printable


@pytest.mark.parametrize(
    ("names", "in_a_sentence", "in_a_cell"),
    [
        ("", "", ""),
        ("a", "a", "a"),
        ("abc", "a, b and c", "a, b, c"),
        ("abcde", "a, b, c and 2 more", "a, b, c and 2 more"),
    ],
)
def test_a_list_names_the_first_few(names, in_a_sentence, in_a_cell):
    assert (listed(list(names), 3), first_of(list(names), 3)) == (in_a_sentence, in_a_cell)


def test_one_line_never_passes_its_limit():
    assert (one_line(" a\n\tb ", 3), one_line("a b c", 3)) == ("a b", "a …")


def test_printable_text_keeps_its_lines_and_loses_its_codes():
    assert printable("名\r\n\t\x1b[2J\u202e\udc80") == "名\n\t\ufffd[2J\ufffd\ufffd"


def test_a_suggestion_ignores_case_and_keeps_the_spelling():
    assert did_you_mean("TEEM", ["Team", "ops"]) == "Did you mean 'Team'?"
    assert (did_you_mean("x", ["team"]), did_you_mean("x", [], cutoff=0)) == ("", "")
