"""One streamed turn of the Messages API, on Anthropic, Bedrock or a compatible server."""

import logging
from collections.abc import Callable
from typing import Any

import anthropic
import httpx2
import tenacity
from anthropic.types import Message
from botocore.exceptions import BotoCoreError, ClientError

from dosa_bot.assistant.model import Conversation, ModelFailed, ModelTurn, Spending
from dosa_bot.language import Words
from dosa_bot.settings import Settings

log = logging.getLogger(__name__)

STREAM_ATTEMPTS = 3
RETRY_SECONDS = 0.3
_MAX_TOKENS = 8192  # Thinking counts against it too.
_CACHED = {"type": "ephemeral"}

_UNREACHABLE = Words(ko="모델에 연결하지 못했습니다.", en="The model could not be reached.")
_BROKEN = Words(ko="모델의 응답이 계속 중간에 끊겼습니다.", en="The model's answer kept breaking off.")
_BUSY = Words(
    ko="모델이 과부하이거나 장애 중입니다 (HTTP {status}).",
    en="The model is overloaded or down (HTTP {status}).",
)
_REJECTED = Words(
    ko="모델이 요청을 거부했습니다 (HTTP {status}). 크레딧, DOSA_MODEL, DOSA_MODEL_EFFORT를 확인해 주세요.",
    en="The model rejected the request (HTTP {status}). Check the credit, DOSA_MODEL and DOSA_MODEL_EFFORT.",
)
_BAD_KEY = Words(
    ko="모델 인증에 실패했습니다. {credentials} 설정을 확인해 주세요.",
    en="The model did not accept Dosa's credentials. Check {credentials}.",
)
_BY_STATUS = {
    401: _BAD_KEY,
    403: _BAD_KEY,
    404: Words(
        ko="{model} 모델을 찾지 못했습니다. DOSA_MODEL을 확인해 주세요.",
        en="The model {model} was not found. Check DOSA_MODEL.",
    ),
    429: Words(ko="모델의 사용량 한도에 걸렸습니다.", en="The model's rate limit was reached."),
}
_BAD_SET_UP = Words(
    ko="모델 설정이 올바르지 않습니다. {credentials}, 주소, 리전을 확인해 주세요.",
    en="The model's settings cannot be used. Check {credentials}, the address and the region.",
)


class _StreamBroke(Exception):
    """The SDK retries a request, but never a stream that has begun."""


class Claude:
    def __init__(self, settings: Settings) -> None:
        self._model = settings.dosa_model
        self._effort = settings.dosa_model_effort
        self._is_bedrock = settings.dosa_model_provider == "bedrock"
        self._credentials = "AWS_*" if self._is_bedrock else "ANTHROPIC_API_KEY"
        self._client: anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock
        timeout = httpx2.Timeout(45, connect=3)
        try:
            if self._is_bedrock:
                self._client = anthropic.AsyncAnthropicBedrock(timeout=timeout)
                if self._model.startswith("claude-"):
                    self._model = f"global.anthropic.{self._model}"
            else:
                key = settings.anthropic_api_key
                self._client = anthropic.AsyncAnthropic(
                    # A local server may want no key, but the SDK does.
                    api_key=key.get_secret_value().strip() if key else "none",
                    base_url=settings.anthropic_base_url or "https://api.anthropic.com",
                    timeout=timeout,
                )
        except (anthropic.AnthropicError, BotoCoreError, httpx2.InvalidURL, ValueError) as error:
            raise ModelFailed(why=_BAD_SET_UP.fill(credentials=self._credentials)) from error
        # The first use of this property imports much more. Here that is still off the event loop.
        self._messages = self._client.messages

    async def aclose(self) -> None:
        await self._client.close()

    async def respond(
        self,
        conversation: Conversation,
        spending: Spending,
        *,
        may_call_tools: bool,
        write: Callable[[str], None],
        unwrite: Callable[[], None],
    ) -> ModelTurn:
        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(_StreamBroke),
            stop=tenacity.stop_after_attempt(STREAM_ATTEMPTS),
            wait=tenacity.wait_random_exponential(RETRY_SECONDS),
            before_sleep=lambda _: unwrite(),
            reraise=True,
        )
        try:
            return await retrying(self._stream, self._request(conversation, may_call_tools), spending, write)
        except _StreamBroke as error:
            raise ModelFailed(why=_BROKEN) from error
        except anthropic.APIStatusError as error:
            status = error.status_code
            log.warning("The model answered HTTP %s (%s), request %s", status, error.type, error.request_id)
            why = _BY_STATUS.get(status, _BUSY if status >= 500 else _REJECTED)
            values = {"status": status, "model": self._model, "credentials": self._credentials}
            raise ModelFailed(why=why.fill(**values)) from error
        except anthropic.APIConnectionError as error:
            raise ModelFailed(why=_UNREACHABLE) from error
        except (anthropic.AnthropicError, BotoCoreError, ClientError, RuntimeError) as error:
            # With no AWS credentials, the SDK raises a bare RuntimeError.
            raise ModelFailed(why=_BAD_SET_UP.fill(credentials=self._credentials)) from error

    def _request(self, conversation: Conversation, may_call_tools: bool) -> dict[str, Any]:
        request: dict[str, Any] = {
            "model": self._model,
            "max_tokens": _MAX_TOKENS,
            "system": [
                {"type": "text", "text": part, "cache_control": _CACHED} for part in conversation.system
            ],
            "messages": conversation.messages,
        }
        if conversation.tools:
            request["tools"] = conversation.tools
            if not may_call_tools:
                request["tool_choice"] = {"type": "none"}
        if self._effort != "none":
            request["output_config"] = {"effort": self._effort}
        # Writing to the cache costs extra, and most questions end with their first call.
        if len(conversation.messages) > 1 and may_call_tools and not self._is_bedrock:
            request["cache_control"] = _CACHED
        return request

    async def _stream(
        self, request: dict[str, Any], spending: Spending, write: Callable[[str], None]
    ) -> ModelTurn:
        message: Message | None = None
        async with self._messages.stream(**request) as stream:
            try:
                async for event in stream:
                    if event.type == "message_start":
                        message = stream.current_message_snapshot  # The SDK goes on filling it in.
                    elif event.type == "text":
                        write(event.text)
            except (anthropic.APIError, httpx2.HTTPError, ValueError) as error:
                log.warning("The model's stream broke: %s", type(error).__name__)
                raise _StreamBroke from error
            finally:
                if message:
                    self._count(message, spending)
        if message is None or message.stop_reason is None:
            raise _StreamBroke  # It was closed early, with no error.
        blocks: list[dict[str, Any]] = [block.to_dict() for block in message.content]
        # The API writes blank text blocks, and refuses them when they come back.
        kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
        return ModelTurn(kept, message.stop_reason)

    def _count(self, message: Message, spending: Spending) -> None:
        usage = message.usage
        spending.add(
            self._model,
            fresh=usage.input_tokens or 0,
            written=usage.cache_creation_input_tokens or 0,
            cached=usage.cache_read_input_tokens or 0,
            output=usage.output_tokens or 0,
        )
