import pytest
from hypothesis import given, strategies
from starlette.requests import Request

from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings
from dosa_bot.web.console.access import SESSION_COOKIE, SESSION_SECONDS, Door, check_console_settings
from dosa_bot.web.console.refusals import NoName
from dosa_bot.web.console.routes import console_routes
from tests.servers.knowledge.folders import git
from tests.web.consoles import TOKEN, running_console, save, signed_in

PROXY = {
    "dosa_console_url": "https://dosa.example.com",
    "dosa_console_user_header": "X-Forwarded-Email",
    "dosa_console_proxies": "10.0.8.0/24, 127.0.0.1",
}


def carrying(cookie):
    return Request({"type": "http", "headers": [(b"cookie", f"{SESSION_COOKIE}={cookie}".encode())]})


async def test_nobody_gets_in_by_default(folder):
    routes = console_routes(Door(Settings(), is_on_loopback=True), None, None, None)
    guarded = [each for each in routes if not each.path.startswith(("/sign-", "/static"))]
    assert len(guarded) > 10
    async with running_console(folder, dosa_console_token=None) as console, console.client() as client:
        for route in guarded:
            path, is_post = route.path.format(server="order-prd", stem="cpu"), "POST" in route.methods
            reply = await client.request("POST" if is_post else "GET", path)
            wanted = (401, None) if is_post else (303, f"/sign-in?next={path}")
            assert (reply.status_code, reply.headers.get("location")) == wanted
        assert "order-prd" not in (await client.get("/sign-in")).text
        for wrong in ("", TOKEN, "틀린 토큰"):
            assert (await client.post("/sign-in", json={"name": "Kim", "token": wrong})).status_code == 403
        await client.post("/sign-in", json={"name": "Kim", "token": f" {console.made_token}\n"})
        assert "order-prd" in (await client.get("/")).text
        await client.post("/sign-out")
        assert (await client.get("/")).status_code == 303


async def test_the_link_holds_no_token_and_works_once(console):
    assert TOKEN not in console.sign_in_url
    ticket = console.sign_in_url.partition("#ticket=")[2]
    async with console.client() as client:
        replies = [await client.post("/sign-in", json={"name": name, "ticket": ticket}) for name in " KL"]
    assert [reply.status_code for reply in replies] == [400, 200, 403]


async def test_a_session_holds_on_replicas_that_share_the_token(folder, kim):
    for token, status in ((f"{TOKEN}\n", 200), (f"another-{TOKEN}", 303)):
        async with running_console(folder, dosa_console_token=token) as replica:
            assert (await kim.get(replica.address)).status_code == status


@given(strategies.text(), strategies.text("0123456789abcdef.한"))
def test_a_session_names_its_holder_until_it_ends_and_cannot_be_altered(name, noise):
    now = 1000
    door = Door(Settings(dosa_console_token=TOKEN), is_on_loopback=True, clock=lambda: now)
    assert door.who(carrying(noise)) is None
    try:
        cookie = door.sign_in(name, TOKEN, "")
    except NoName:
        cookie = door.sign_in("Kim", TOKEN, "")
    assert len(door.who(carrying(cookie)).splitlines()) == 1
    assert door.who(carrying(f"9{cookie}")) is None
    now += SESSION_SECONDS
    assert door.who(carrying(cookie)) is None


async def test_the_cookie_is_hidden_from_scripts_and_from_plain_http_once_tls_is_used(console):
    async with console.client(Origin="https://dosa.example.com") as client:
        reply = await client.post("/sign-in", json={"name": "Kim", "token": TOKEN})
    assert {"HttpOnly", "Secure", "SameSite=lax"} <= set(reply.headers["set-cookie"].split("; "))


async def test_another_sites_page_can_change_nothing(folder, kim):
    kim.headers["Sec-Fetch-Site"] = "same-site"
    assert (await save(kim, "pay-prd/x", "x")).status_code == 403
    del kim.headers["Sec-Fetch-Site"], kim.headers["X-Dosa-Console"]
    assert (await save(kim, "pay-prd/x", "x")).status_code == 403
    assert "access-control-allow-origin" not in (await kim.options("/save")).headers
    assert not (folder / "pay-prd").exists()


async def test_on_loopback_another_host_name_is_refused_but_not_for_the_health_check(kim):
    reply = await kim.get("/", headers={"Host": "rebound.example.com"})
    assert (reply.status_code, "DOSA_CONSOLE_URL" in reply.text, "order-prd" in reply.text) == (
        421,
        True,
        False,
    )
    assert (await kim.get("/healthz", headers={"Host": "pod.example.com"})).status_code == 200


@pytest.mark.parametrize(
    "onward", ["//example.com", "/\\example.com", "https://example.com", "/\t/example.com"]
)
async def test_signing_in_never_leads_to_another_site(kim, onward):
    assert (await kim.get("/sign-in", params={"next": onward})).headers["location"] == "/#"


async def test_a_trusted_proxy_names_the_author(folder):
    async with (
        running_console(folder, dosa_console_token=None, **PROXY) as console,
        # As a real proxy sends it: the visitor's address is not the proxy's.
        console.client(Host="dosa.example.com", X_Forwarded_For="203.0.113.7") as client,
    ):
        assert console.made_token is None
        assert (await client.post("/sign-in", json={"name": "Kim", "token": ""})).status_code == 403
        assert (await client.get("/")).status_code == 303
        assert (
            await client.get("/", headers=[("X-Forwarded-Email", "a@example.com")] * 2)
        ).status_code == 303
        client.headers["X-Forwarded-Email"] = "lee@example.com"
        assert (await client.get("/", headers={"Host": "localhost"})).status_code == 303
        assert (await save(client, "pay-prd/x", "x")).status_code == 200
    assert git(folder, "log", "-1", "--format=%ae") == "lee@example.com"


async def test_the_header_counts_for_nothing_from_another_address(folder):
    headers = {
        "Host": "dosa.example.com",
        "X-Forwarded-Email": "lee@example.com",
        "X-Forwarded-For": "10.0.8.1",
    }
    async with running_console(folder, **PROXY | {"dosa_console_proxies": "10.0.8.0/24"}) as console:
        async with console.client(**headers) as client:
            assert (await client.get("/")).status_code == 303
        async with signed_in(console, "Kim") as client:
            assert (await client.get("/")).status_code == 200


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("dosa_console_token", "short"),
        ("dosa_console_proxies", None),
        ("dosa_console_proxies", "0.0.0.0/0"),
        ("dosa_console_proxies", "proxy.internal"),
        ("dosa_console_user_header", None),
        ("dosa_console_user_header", "X-Email: me"),
        ("dosa_console_url", None),
        ("dosa_console_url", "dosa.example.com"),
        ("dosa_console_url", "https://example.com/dosa"),
    ],
)
def test_a_setting_that_is_unsafe_or_half_made_is_named(setting, value):
    with pytest.raises(ConfigError, match=f"^{setting.upper()}: "):
        check_console_settings(Settings(**PROXY | {setting: value}))
