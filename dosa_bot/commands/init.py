"""`dosa init`: a first dosa.yaml, .env and Slack app manifest. It overwrites nothing."""

import os
from importlib.resources import files
from pathlib import Path

from dosa_bot.errors import ConfigError
from dosa_bot.language import Words
from dosa_bot.settings import Settings
from dosa_bot.terminal.locale import system_language

_CONFIG = """\
# The servers that Dosa knows. Secrets stay in .env, and ${NAME} brings them in.
timezone: UTC                # or a name such as Asia/Seoul
servers:
  my-db:
    url: postgresql://dosa:${MY_DB_PASSWORD}@localhost:5432/postgres    # or mysql://
    # aliases: [orders, 주문]   # what people call it
    # readers: {my-db-ro: "postgresql://dosa:${MY_DB_PASSWORD}@reader.example.com:5432/postgres"}
    # channels: [C0123ABCD]    # the only Slack channels that may ask about it
    # read_rows: true          # lets SQL read application tables; in Slack, only from `channels`
"""
_ENV = """\
# Secrets: keep this file out of git. Put single quotes around a value that holds a space or '#'.
MY_DB_PASSWORD=

# For explanations. Findings and commands work without it.
ANTHROPIC_API_KEY=

# For `dosa serve`: the bot token (xoxb-) and an app-level token with connections:write (xapp-).
SLACK_BOT_TOKEN=
SLACK_APP_TOKEN=

# Keeps threads and queued questions across restarts, and shares them between replicas.
# REDIS_URL=redis://localhost:6379/0
"""
_WROTE = Words(ko="{path} 파일을 만들었습니다.", en="Wrote {path}")
_KEPT = Words(ko="{path} 파일은 이미 있어 그대로 두었습니다.", en="Kept {path}, which already exists")
_NEXT = Words(
    ko="""
다음 단계:
  1. {config}에 데이터베이스 주소를, .env에 비밀번호(MY_DB_PASSWORD)를 적습니다. .env는 git에 올리지 마세요.
  2. `dosa grants my-db`가 출력하는 SQL로 계정 권한을 주고, `dosa doctor`로 확인합니다.
  3. `dosa ask status`를 실행합니다. 설명까지 받으려면 .env에 ANTHROPIC_API_KEY를 적습니다.
  4. Slack: https://api.slack.com/apps 에서 slack-manifest.yaml로 앱을 만들고,
     토큰 두 개를 .env에 적은 뒤 `dosa serve`를 실행합니다.""",
    en="""
Next:
  1. Put your database's address in {config}, and its password in .env as MY_DB_PASSWORD.
     Keep .env out of git.
  2. Run the SQL that `dosa grants my-db` prints, then check with `dosa doctor`.
  3. Run `dosa ask status`. For explanations too, put ANTHROPIC_API_KEY in .env.
  4. For Slack, create an app from slack-manifest.yaml at https://api.slack.com/apps,
     put its two tokens in .env, and run `dosa serve`.""",
)


async def run(settings: Settings) -> int:
    language = system_language()
    manifest = files("dosa_bot").joinpath("slack/manifest.yaml").read_text(encoding="utf-8")
    for path, text, mode in [
        (settings.dosa_config, _CONFIG, 0o644),
        (Path(".env"), _ENV, 0o600),
        (Path("slack-manifest.yaml"), manifest, 0o644),
    ]:
        print((_WROTE if _create(path, text, mode) else _KEPT).say(language, path=path))
    print(_NEXT.say(language, config=settings.dosa_config))
    return 0


def _create(path: Path, text: str, mode: int) -> bool:
    try:
        with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(text)
    except FileExistsError:
        return False
    except OSError as error:
        raise ConfigError(where=path, problem=f"cannot be written: {error.strerror}.") from None
    return True
