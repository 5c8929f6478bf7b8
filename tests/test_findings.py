"""`splat findings`: merging folders, and the site."""

import json
import re
import tomllib
from html.parser import HTMLParser

from manual import examples

MARKUP = '速度 <script>alert("x")</script> & \'</style>'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, name):
        return [attributes for tag, attributes in self.elements if tag == name]


def documented_finding():
    (text,) = examples("docs/benchmarking.md", "toml")
    return text


def folder_with(path, text):
    path.mkdir()
    (path / "finding.toml").write_text(text, encoding="utf-8")
    return path


def test_every_text_stays_text_and_the_site_is_self_contained(splat, tmp_path):
    text = documented_finding()
    own = set(re.findall(r'"[^"]*"', text)) - {'"wider-tiles"', '"keep"'}
    text = re.sub(r'"[^"]*"', lambda m: json.dumps(MARKUP) if m[0] in own else m[0], text)
    site = tmp_path / "site"
    splat("findings", folder_with(tmp_path / "findings", text), "-o", site)

    assert {path.name for path in site.glob("*.html")} == {"index.html", "finding-wider-tiles.html"}
    for path in site.glob("*.html"):
        page = Page(path)
        assert MARKUP in page.text and not page.all("script")
        assert "<script" not in path.read_text(encoding="utf-8")
        for link in page.all("a") + page.all("link"):
            assert (site / link["href"]).is_file()


def test_a_chart_draws_the_value_and_its_error_bar(splat, tmp_path):
    splat("findings", folder_with(tmp_path / "f", documented_finding()), "-o", tmp_path)
    page = Page(tmp_path / "finding-wider-tiles.html")
    assert "1.50 ± 0.10 ms" in page.text
    assert page.all("rect")[0]["width"] == "75.00%"  # On a scale from 0 to 2.
    bar = next(line for line in page.all("line") if line["class"] == "error")
    assert (bar["x1"], bar["x2"]) == ("70.00%", "80.00%")


def test_merging_adds_runs_once(splat, tmp_path):
    first = folder_with(tmp_path / "first", documented_finding())
    second = folder_with(tmp_path / "second", documented_finding().replace("first try", "again"))
    for _ in range(2):
        splat("findings", tmp_path / "all", "--merge", first, "--merge", second)
    merged = tomllib.loads((tmp_path / "all" / "wider-tiles.toml").read_text())
    assert [run["name"] for run in merged["runs"]] == ["first try", "again"]
    assert len(merged["figures"]) == 2 and len(merged["configurations"]) == 1
    assert merged["notes"] == "Anything else."


def test_an_upper_case_ending_is_a_finding_too(splat, tmp_path):
    (tmp_path / "A.TOML").write_text(documented_finding())
    assert splat.json("findings", tmp_path, "-o", tmp_path)["verdicts"] == {"wider-tiles": "keep"}


def test_a_bad_folder_is_refused_and_nothing_is_written(splat, tmp_path):
    newer = folder_with(tmp_path / "newer", "version = 2\n")
    good = folder_with(tmp_path / "good", documented_finding())
    out = tmp_path / "out"
    assert "version 2 is newer" in splat.error("findings", newer, "-o", out, status=1)
    assert "newer" in splat.error("findings", out, "--merge", good, "--merge", newer, status=1)
    assert "no findings" in splat.error("findings", tmp_path, "-o", out, status=1)
    assert "absent" in splat.error("findings", tmp_path / "absent", "-o", out, status=1)
    assert "-o SITE" in splat.error("findings", good)
    assert not out.exists()
