import pytest

from regdiag import words
from regdiag.filenames import safe


@pytest.mark.parametrize(
    ("value", "text"), [(0.72692, "0.727"), (41493.4, "41,500"), (-9.996, "−10.0"), (1.2e-9, "1.20e−9"), (0, "0")]
)
def test_numbers_have_three_digits(value, text):
    assert words.number(value) == text


def test_nothing_short_of_perfect_reads_as_perfect():
    assert (words.r_squared(0.99996), words.percent(0.9999)) == ("0.99996", "99.9%")


def test_versions_sort_naturally():
    ordered = ["1.9", "1.10", "2.0rc1", "2.0", "2.0-hotfix", "2.0.1"]
    assert sorted(set(ordered), key=words.natural_order) == ordered


def test_names_stay_inside_their_folder_and_apart():
    names = [
        "a/b",
        "a%2Fb",
        "a_b",
        "a\\b",
        "..",
        ".",
        "a.",
        "a",
        "a ",
        "CON",
        "x" * 300,
        "x" * 301,
        "需求",
        "a\nb",
        "\udc80",
    ]
    files = [safe(name) for name in names]
    assert len(set(files)) == len(names)
    assert not any(set(name) & set("/\\\n") or name[0] == "." or len(name.encode()) > 100 for name in files)
    assert (safe("需求"), safe("CON")) == ("需求", "%43ON")
