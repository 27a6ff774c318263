import json

import pytest

from dosa_bot.commands import knowledge_export, knowledge_import
from dosa_bot.errors import DosaError
from dosa_bot.settings import Settings
from tests.servers.knowledge.folders import SERVERS, git, put
from tests.servers.knowledge.pdfs import make_pdf
from tests.standins.anthropic import AnthropicStandIn, Turn

LONG = "The batch sorts on disk. " * 10
NOTE = f"# Short\nx\n# Long\n{LONG}\n# Written\nSummary: Mine.\n\n{LONG}\n"


@pytest.fixture
def settings(tmp_path, folder, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    config = put(tmp_path, "dosa.yaml", json.dumps({"servers": SERVERS, "knowledge": {"path": str(folder)}}))
    return Settings(dosa_config=config)


@pytest.fixture
async def claude():
    async with AnthropicStandIn() as claude:
        yield claude
    assert claude.refusals == []


async def summarise(settings, claude, file, **options):
    with_model = Settings(dosa_config=settings.dosa_config, **claude.settings)
    return await knowledge_import.run(with_model, file, "order-prd", summarize=True, **options)


async def test_a_pdf_is_imported_with_progress_and_exported(settings, tmp_path, folder, capsys):
    file = put(tmp_path, "run book.pdf", make_pdf(["Backups", None, "Failover", "End"]))
    assert await knowledge_import.run(settings, file, "주문", author="Kim") == 0
    said = capsys.readouterr()
    assert said.out == "order-prd/run book: sections 4, pages 4\n"
    assert "Reading the PDF: 2/4" in said.err and "Pages with no text: 1." in said.err
    assert git(folder, "log", "--format=%an %s") == "Kim Import order-prd/run book"
    await knowledge_export.run(settings, "order-prd/run book")
    assert json.loads(capsys.readouterr().out)["pages"][2] == {"page": 3, "content": "Failover"}


async def test_a_tree_takes_the_pdf_beside_it(settings, tmp_path, capsys):
    file = put(tmp_path, "x_structure.json", '[{"title": "A", "start_index": 1, "end_index": 1}]')
    await knowledge_import.run(settings, file, "_shared")
    assert "holds no text" in capsys.readouterr().err
    put(tmp_path, "x.pdf", make_pdf(["Found"]))
    await knowledge_import.run(settings, file, "_shared", replace=True)
    await knowledge_export.run(settings, "_shared/x_structure", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["pages"][0]["content"] == "Found"


@pytest.mark.parametrize(
    ("name", "content", "options", "cause"),
    [
        ("x.md", "정산".encode("cp949"), {}, "not UTF-8"),
        ("x.md", " \n", {}, "empty"),
        ("x.md", None, {}, "No such file"),
        ("x.pdf", make_pdf([None]), {}, "scanned"),
        ("x.md", "fine", {"server": "order-prod"}, "Did you mean: order-prd"),
        ("x.md", NOTE, {"summarize": True}, "needs a model"),
    ],
    ids=range(6),
)
async def test_a_refused_import_writes_nothing(settings, tmp_path, folder, name, content, options, cause):
    file = put(tmp_path, name, content) if content else tmp_path / name
    with pytest.raises(DosaError, match=cause):
        await knowledge_import.run(settings, file, **{"server": "order-prd"} | options)
    assert not folder.exists()


async def test_summaries_are_written_only_after_the_cost_is_agreed(
    settings, claude, tmp_path, folder, capsys
):
    file = put(tmp_path, "batch.md", NOTE)
    with pytest.raises(DosaError, match="--yes"):
        await summarise(settings, claude, file)
    assert "for about $0.002" in capsys.readouterr().err and claude.requests == []
    claude.script("Why the batch\n# spills.")
    await summarise(settings, claude, file, yes=True)
    stored = (folder / "order-prd/batch.md").read_text()
    assert stored == NOTE.replace("# Long\n", "# Long\n\nSummary: Why the batch # spills.\n\n")
    with pytest.raises(DosaError, match="already exists"):
        await summarise(settings, claude, file, yes=True)
    assert len(claude.requests) == 1


async def test_a_pdf_is_summarised_whole_or_not_stored(settings, claude, tmp_path, folder):
    file = put(tmp_path, "x.pdf", make_pdf([f"Title {name}\n" + LONG.replace(". ", ".\n") for name in "AB"]))
    claude.default = Turn(status=401)
    with pytest.raises(DosaError, match="credentials"):
        await summarise(settings, claude, file, yes=True)
    assert not folder.exists()
    claude.default = "On sorting."
    await summarise(settings, claude, file, yes=True)
    stored = json.loads((folder / "order-prd/x.json").read_text())
    assert [node["summary"] for node in stored["structure"]] == ["On sorting."] * 2
