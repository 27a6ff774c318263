import unicodedata

import pytest

from dosa_bot.assistant.prompts import Prompts
from dosa_bot.errors import ConfigError
from tests.assistant.bench import PROMPTS

KAFKA = "---\nneeds: [replication]\nkeywords:\n  ko: {카프카: 3}\n  en: {cdc: 2, on: 1}\n---\nMind the CDC slot.\n"


@pytest.mark.parametrize(
    ("words", "categories"),
    [
        ("안녕하세요 연락처 알려줘", []),
        ("왜 느려요", ["aws_base", "rds", "db_perf"]),
        ("락 때문에 커넥션이 찼나", ["aws_base", "rds", "db_perf", "connections", "locks"]),
        ("connections full from locks?", ["aws_base", "rds", "db_perf", "connections", "locks"]),
        ("ddl_lock_queue", ["aws_base", "schema_change", "rds", "db_perf", "locks"]),
        ("컬럼", []),
        ("알람 좀 꺼줘", ["datadog"]),
        ("mute it for 2h", ["datadog"]),
        ("기억해둬", ["knowledge"]),
        ("컬럼 추가", ["schema_change"]),
    ],
)
def test_weights_choose_categories_which_bring_what_they_need_in_one_order(words, categories):
    assert PROMPTS.categories_for(words) == categories


def test_an_override_without_a_header_keeps_the_keywords(tmp_path):
    (tmp_path / "locks.md").write_text("Page the batch team first.")
    base, added = Prompts.load(tmp_path).system_prompt("락")
    assert base.startswith("You are DB Dosa")
    assert added.endswith("Page the batch team first.") and "Blame the root" not in added


@pytest.mark.parametrize(
    "saved",
    [
        KAFKA,
        "\ufeff" + KAFKA.replace("\n", "\r\n"),
        "\n" + KAFKA.replace("\n", " \n"),
        unicodedata.normalize("NFD", KAFKA),
    ],
)
def test_a_new_category_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "kafka.md").write_bytes(saved.encode())
    (tmp_path / "._kafka.md").write_bytes(b"\xff")
    prompts = Prompts.load(tmp_path)
    for words in ("카프카가 밀려요", "is CDC on?"):
        assert prompts.categories_for(words)[-2:] == ["replication", "kafka"]
        assert prompts.system_prompt(words)[1].endswith("on the writer.\n\nMind the CDC slot.")


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("kafka.md", KAFKA.replace("replication", "replicaton").encode(), "it needs 'replicaton'"),
        ("kafka.md", KAFKA.replace("2", "two").encode(), "keywords.en.cdc"),
        ("kafka.md", KAFKA.replace("}", "").encode(), "not YAML"),
        ("kafka.md", KAFKA.encode("cp949"), "not UTF-8"),
        ("kafka.md", b"Never chosen.", "no whole header"),
        ("aws_base.md", b"---\nneeds: [rds]\n---\n", "circle"),
    ],
)
def test_a_wrong_file_is_named_with_its_fault(tmp_path, name, content, problem):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ConfigError, match=problem) as raised:
        Prompts.load(tmp_path)
    assert name in str(raised.value)


def test_a_missing_folder_is_an_error(tmp_path):
    with pytest.raises(ConfigError, match="DOSA_PROMPTS"):
        Prompts.load(tmp_path / "absent")
