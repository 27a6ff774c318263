import json
import unicodedata
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.servers.knowledge.formats.files import Source
from dosa_bot.servers.knowledge.formats.pageindex import write_pageindex
from dosa_bot.servers.knowledge.refusals import BadFile
from tests.servers.knowledge.pdfs import make_pdf

NOTE = """# 정산

## 야간 배치

- **시간대**: 매일 00:30-02:00
- 예상: CPU 90%
- 검토일: 2027. 6. 30.

전날 주문을 `settlement_job`이 집계한다.

~~~sh
# not a heading, daily 05:00-06:00
~~~

### 2026-06-12 work_mem

두 배로 올렸다.
"""


def tree_of(content, file="note.md", **more):
    if not isinstance(content, bytes):
        content = (content if isinstance(content, str) else json.dumps(content)).encode()
    return Source(file, content, **more).tree()


def shape(tree):
    return [(each.depth, each.title, each.pages) for each in tree.sections]


def meaning(tree):
    return shape(tree), [
        (each.summary, each.text, each.stated.windows, each.stated.review) for each in tree.sections
    ]


def test_a_note_states_its_window_expectation_and_dates():
    tree = tree_of(NOTE)
    assert shape(tree) == [(0, "정산", "1-3"), (1, "야간 배치", "2-3"), (2, "2026-06-12 work_mem", "3")]
    _, batch, change = tree.sections
    assert batch.summary == "전날 주문을 settlement_job이 집계한다."
    assert [each.written for each in batch.stated.windows] == ["매일 00:30-02:00"]
    assert (batch.stated.expected, batch.line) == ("CPU 90%", 3)
    assert (change.stated.date, change.stated.review) == (date(2026, 6, 12), date(2027, 6, 30))


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + NOTE,
        NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        NOTE.replace("\n", "  \n"),
        unicodedata.normalize("NFD", NOTE),
        NOTE.replace("### ", "###### ").replace("\n## ", "\n### "),
        NOTE.replace("# 정산", "#정산").replace("## 야간", "##\u00a0야간"),
        NOTE.replace("# 정산", "정산\n===").replace("## 야간 배치", "**야간** 배치\n---"),
        "---\ntitle: x\n---\n" + NOTE,
        "\n\n" + NOTE.rstrip(),
        NOTE.replace("## 야간 배치", "\x1b[32m## 야간 배치\x1b[0m"),
    ],
    ids=range(11),
)
def test_a_note_as_people_save_it_gives_the_same_tree(saved):
    assert meaning(tree_of(saved)) == meaning(tree_of(NOTE))


def test_text_without_a_heading_is_a_section_named_after_the_file():
    assert meaning(tree_of("매일 1~2시 백업", "백업.txt")) == meaning(tree_of("# 백업\n매일 1~2시 백업"))
    assert shape(tree_of("Ask in\n#dba-alerts\n\n## One\nx")) == [(0, "note", "1"), (0, "One", "2")]


def test_a_rule_under_a_statement_is_no_heading():
    [section] = tree_of("# Batch\n\nWindow: daily 01:00-02:00\n---\n").sections
    assert section.stated.windows


def test_a_statement_that_is_not_understood_is_reported():
    tree = tree_of(
        "# Batch\nWindow: 격주 일요일 2~5시\nReview: 06/07/27\n# Old\nWindow: none\nIt ran daily 1-2am."
    )
    window, review = (each.en for each in tree.warnings)
    assert "격주 일요일 2~5시" in window and "06/07/27" in review
    assert not any(section.stated.windows for section in tree.sections)


def test_a_long_section_takes_several_pages():
    text = "\n".join(f"line {number}" for number in range(2000))
    tree = tree_of(text)
    assert shape(tree) == [(0, "note", "1-5")] and "\n".join(tree.pages.values()) == text


@given(
    st.lists(st.sampled_from(["# a", "###b", "글", "```", "---", "", "> # q", "Window: 1", "<!--", "==="]))
)
def test_every_note_has_a_sound_tree_that_survives_export(lines):
    tree = tree_of("\n".join(lines))
    depths = [section.depth for section in tree.sections]
    assert all(after <= before + 1 for before, after in zip([-1, *depths], depths, strict=False))
    assert "".join(tree.pages.values()).count("글") == lines.count("글")
    if tree.sections:
        assert shape(tree_of(write_pageindex(tree, "a/b"), "b.json")) == shape(tree)


def test_an_export_is_the_workspace_shape_and_reads_back():
    data = write_pageindex(tree_of(NOTE), "order-prd/정산")
    exported = json.loads(data)
    assert "야간 배치".encode() in data
    assert {"id", "type", "path", "doc_name", "doc_description", "page_count", "structure", "pages"} < set(
        exported
    )
    leaf = exported["structure"][0]["nodes"][0]["nodes"][0]
    assert (leaf["node_id"], leaf["start_index"], leaf["end_index"], "nodes" in leaf) == ("0002", 3, 3, False)
    assert meaning(tree_of(data, "x.json")) == meaning(tree_of(NOTE))


def node(title, start, end, **more):
    return {"title": title, "start_index": start, "end_index": end, **more}


CLASSIC = [node("A", 1, 1, summary="About A", nodes=[node("B", 2, 3)]), node("C", 4, 4)]
TEXTS = ["A one", "B two", "three", "C four"]
VARIANTS = {
    "first release": [node("A", 1, 1, summary="About A", child_nodes=[node("B", 2, 3)]), node("C", 4, 3)],
    "classic": {"doc_name": "x.pdf", "doc_description": None, "structure": CLASSIC},
    "flash": {
        "doc_title": "T",
        "toc_source": "detected",
        "structure": [
            node("A", 1, 3, summary="About A", key_items=["k"], nodes=[node("B", 2, 3)]),
            node("C", "4", "4"),
        ],
    },
    "workspace": {"type": "pdf", "structure": CLASSIC, "pages": [{"page": 1, "content": "A one"}]},
    "cloud": {
        "status": "completed",
        "result": [
            {
                "title": "A",
                "page_index": 1,
                "prefix_summary": "About A",
                "nodes": [{"title": "B", "page_index": 2, "end_index": 3}],
            },
            {"title": "C", "page_index": 4, "nodes": None},
        ],
    },
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_paged_variant_gives_subtree_ranges(variant):
    tree = tree_of(VARIANTS[variant], "x.json")
    assert shape(tree) == [(0, "A", "1-3"), (1, "B", "2-3"), (0, "C", "4")]
    assert tree.sections[0].summary == "About A"


def test_the_markdown_variant_has_a_page_for_each_section():
    child = {"title": "B", "line_num": 4, "text": "## B\nWindow: daily 01:00-02:00"}
    tree = tree_of(
        {"doc_name": "x", "structure": [{"title": "A", "line_num": 1, "text": "# A\nHi", "nodes": [child]}]},
        "x.json",
    )
    assert shape(tree) == [(0, "A", "1-2"), (1, "B", "2")]
    assert tree.pages[2] == child["text"] and tree.sections[1].stated.windows


def test_a_tree_takes_its_text_from_its_pdf():
    tree = tree_of(CLASSIC, "x.json", pdf=Source("x.pdf", make_pdf(TEXTS)))
    assert list(tree.pages.values()) == TEXTS and tree.sections[2].summary == "four"
    with pytest.raises(BadFile, match="has 2 pages, but the tree points to page 4"):
        tree_of(CLASSIC, "x.json", pdf=Source("x.pdf", make_pdf(TEXTS[:2])))


def test_bookmarks_make_a_pdfs_tree():
    pages = ["Cover", "Alpha\none", "more", f"{'still alpha ' * 5}\nBeta\ntwo", "Gamma\nthree"]
    tree = tree_of(
        make_pdf(pages, [("Alpha", 2, [("Beta", 4, [])]), ("Gamma", 5, [("한글", 5, [])])]), "x.pdf"
    )
    assert shape(tree) == [
        (0, "Preface", "1"),
        (0, "Alpha", "2-4"),
        (1, "Beta", "4"),
        (0, "Gamma", "5"),
        (1, "한글", "5"),
    ]
    assert tree.sections[2].summary == "two"


def test_a_pdf_without_bookmarks_has_a_section_a_page():
    tree = tree_of(make_pdf(["ACME\nBackups", "ACME\nFailover", "ACME\n3"]), "x.pdf")
    assert shape(tree) == [(0, "Backups", "1"), (0, "Failover", "2"), (0, "Page 3", "3")]


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("x.md", "# ok\n정산".encode("cp949"), r"not UTF-8 text \(line 2\)"),
        ("x.txt", "hello".encode("utf-16"), "not UTF-8"),
        ("x.txt", "hello".encode("utf-16-le"), "not UTF-8"),
        ("x.md", b"x" * (2**20 + 1), "past the limit of 1 MB"),
        ("x.docx", b"PK", "not a kind"),
        ("x.pdf", make_pdf([None, "2"]), "scanned"),
        ("x.pdf", make_pdf(["secret"], locked=True), "locked with a password"),
        ("x.pdf", make_pdf(["x"] * 2001), "2000 pages"),
        ("x.pdf", b"<html>", "damaged"),
        ("x.json", b'{"structure": [', "not valid JSON"),
        ("x.json", b"[" * 100_000, "not valid JSON"),
        ("x.json", b'{"name": "a package"}', "not a PageIndex tree"),
        ("x.json", b'[{"title": "a", "start_index": "one"}]', "start_index"),
    ],
    ids=range(13),
)
def test_a_bad_file_is_refused_with_its_cause(file, content, cause):
    with pytest.raises(BadFile, match=cause):
        tree_of(content, file)


KEYS = st.sampled_from(["title", "nodes", "structure", "start_index", "end_index", "text", "pages", "result"])
VALUES = st.none() | st.integers(-1, 9) | st.text(max_size=3)


@given(
    st.recursive(
        VALUES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=12
    )
)
def test_any_json_is_a_tree_or_is_refused(value):
    try:
        tree = tree_of(json.dumps(value), "x.json")
    except BadFile:
        return
    assert all(1 <= section.first_page <= section.last_page for section in tree.sections)
