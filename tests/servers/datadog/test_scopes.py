import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.servers.datadog.scopes import Scope, union
from tests.standins.datadog_rules import check_scope, matches, parse_queries

KEYS, VALUES = st.sampled_from(["env", "host"]), st.sampled_from(["a", "b", "a-1", "a*"])
SCOPES = st.dictionaries(KEYS, st.frozensets(VALUES, min_size=1), min_size=1).map(Scope)
GROUPS = [[f"env:{env}", f"host:{host}"] for env in ("a", "b", "a-1", "c") for host in ("a", "b", "a-1", "c")]


@pytest.mark.parametrize(
    "text", ["env:prod,host:a", " Env:Prod , host:a ", "env:prod AND host:a", "env:prod host:(a)"]
)
def test_scope_is_read_however_it_is_typed(text):
    assert Scope.parse(text).for_downtime() == "env:prod AND host:a"


@pytest.mark.parametrize(
    "text",
    ["", "*", "prod", "-env:prod", "!env:prod", "a:b OR c:d", "host:a,host:b", "a:b} by {c", "NOT a:b"],
)
def test_anything_else_is_no_scope(text):
    assert Scope.parse(text) is None


@given(st.lists(SCOPES, min_size=1, max_size=3))
def test_union_mutes_exactly_what_its_parts_would(scopes):
    if merged := union(scopes):
        sent = check_scope(merged.for_downtime())
        [term] = parse_queries(f"avg:a.b{{{merged.for_query()}}}")
        assert Scope.parse(sent) == merged
        for tags in GROUPS:
            meant = any(each.reaches(Scope.of_group(tags)) for each in scopes)
            assert matches(sent, tags) == matches(term.filter, tags) == meant
