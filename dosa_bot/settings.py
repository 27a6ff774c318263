"""Settings and secrets from the environment or `.env`."""

from pathlib import Path
from typing import Literal

from dotenv import load_dotenv
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from dosa_bot.errors import ConfigError


class Settings(BaseSettings):
    """Each field is the environment variable of the same name, in capitals."""

    model_config = SettingsConfigDict(env_ignore_empty=True, frozen=True)

    dosa_config: Path = Path("dosa.yaml")
    dosa_log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    dosa_mcp_token: SecretStr | None = None
    dosa_mcp_write_token: SecretStr | None = None

    dosa_model: str = "claude-sonnet-5-6"
    dosa_model_provider: Literal["anthropic", "bedrock"] = "anthropic"
    dosa_model_effort: Literal["low", "medium", "high", "none"] = "low"
    dosa_max_steps: PositiveInt = 8
    dosa_max_seconds: PositiveFloat = 90
    dosa_max_cost_usd: PositiveFloat = 0.5
    dosa_prompts: Path | None = None
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: str | None = None

    slack_bot_token: SecretStr | None = None
    slack_app_token: SecretStr | None = None
    slack_signing_secret: SecretStr | None = None
    slack_api_url: str = "https://slack.com/api/"

    redis_url: SecretStr | None = None
    dosa_thread_hours: PositiveFloat = 24
    dosa_workers: int = Field(default=32, ge=1, le=1000)

    dosa_webhook_secret: SecretStr | None = None
    dosa_alert_usd_per_hour: float = Field(default=5, ge=0, le=1e6)

    dosa_console_token: SecretStr | None = None
    dosa_console_url: str | None = None
    dosa_console_user_header: str | None = None
    dosa_console_proxies: str | None = None

    dd_api_key: SecretStr | None = None
    dd_app_key: SecretStr | None = None
    dd_site: str = "datadoghq.com"
    dd_host: str | None = None


def load_settings() -> Settings:
    """Read `.env` into the environment, where the vendors' SDKs and `${NAME}` in dosa.yaml see it too."""
    try:
        # A `$` in a password is a `$`.
        load_dotenv(".env", encoding="utf-8-sig", interpolate=False)
        return Settings()
    except UnicodeDecodeError:
        raise ConfigError(where=".env", problem="the file is not UTF-8. Save it as UTF-8.") from None
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        where = f"{str(first['loc'][0]).upper()} (environment or .env)"
        raise ConfigError(where=where, problem=f"{first['msg']}.") from None
