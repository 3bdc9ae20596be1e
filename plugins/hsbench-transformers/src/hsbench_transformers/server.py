"""An OpenAI-compatible server, at the address that the user typed and at no other."""

import hashlib
import json
import os
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import openai

import hsbench

KEY = "OPENAI_API_KEY"
_RETRIES, _SECONDS = 6, 300
# What a server says of a post that it will not, or cannot, take.
_DECLINED = ("content_filter", "content_policy", "invalid_prompt", "context_length", "context length", "context size")
# What changes when a server restarts with the same model.
_PASSING = ("created", "permission", "status")


@dataclass(frozen=True)
class Server:
    url: str
    model: str
    max_tokens: int = 16

    def __post_init__(self) -> None:
        parts = urlsplit(self.url)
        if "@" in parts.netloc or parts.query:
            raise hsbench.Error(
                "url= is saved with the run, so it may hold no password or query.", f"Put the key in {KEY}."
            )
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise hsbench.Error(f"url={self.url} is not an address.", "Write it as in http://127.0.0.1:8080/v1.")

    def client(self, retries: int = _RETRIES) -> openai.OpenAI:
        """The library waits and tries again after 429, 5xx and a lost connection."""
        # A redirect would send the posts elsewhere.
        transport = openai.DefaultHttpxClient(follow_redirects=False)
        key = os.environ.get(KEY, "").strip() or "none"
        return openai.OpenAI(
            base_url=self.url, api_key=key, max_retries=retries, timeout=_SECONDS, http_client=transport
        )

    def revision(self) -> str:
        """All that the server says of the model, as a hash. Some serve their one model under any name."""
        with self.client(retries=2) as client:
            try:
                listed = [each.model_dump() for each in client.models.list().data or ()]
            except (openai.APIConnectionError, openai.AuthenticationError) as error:
                # Not bad input, which would stop the whole run: only this model's cells fail.
                raise ConnectionError(self._problem(error)) from None
            except (openai.APIError, AttributeError):
                listed = []
        own = [each for each in listed if each.get("id") == self.model] or listed[: len(listed) == 1]
        if not own:
            return "a version that its server does not name"
        about = json.dumps({key: value for key, value in own[0].items() if key not in _PASSING}, sort_keys=True)
        return f"listing {hashlib.sha256(about.encode()).hexdigest()[:16]}"

    def ask(self, client: openai.OpenAI, messages: Any) -> str:
        """The reply, which is empty if the server declines."""
        try:
            reply = client.chat.completions.create(
                model=self.model, messages=messages, temperature=0, max_tokens=self.max_tokens
            )
        except openai.APIError as error:
            if isinstance(error, openai.BadRequestError) and any(sign in str(error.body).lower() for sign in _DECLINED):
                return ""
            raise self._problem(error) from None
        if not getattr(reply, "choices", None):
            raise hsbench.Error(
                f"The server at {self.url} sent no chat completion.", "Its address usually ends in /v1."
            )
        return reply.choices[0].message.content or ""

    def _problem(self, error: openai.APIError) -> hsbench.Error:
        """A server's own words may quote the key, so only a complaint about the request is passed on."""
        resume = "The answers so far are kept, and the same command goes on from there."
        if not isinstance(error, openai.APIStatusError):
            return hsbench.Error(f"No server answers at {self.url}.", f"Check url=. {resume}")
        cause = f"The server at {self.url} answered with status {error.status_code}."
        if error.status_code in (401, 403):
            return hsbench.Error(cause, f"Put a key that it accepts in {KEY}.")
        if error.status_code < 400:
            return hsbench.Error(cause, "Posts follow no redirect: give url= the final address.")
        if error.status_code == 404:
            return hsbench.Error(cause, "Check model=, and url=, which usually ends in /v1.")
        if error.status_code in (400, 422):
            said = str(error.body.get("message") if isinstance(error.body, dict) else error.body)
            return hsbench.Error(cause, said.replace(os.environ.get(KEY, "").strip() or "\0", "…")[:200])
        return hsbench.Error(cause, "The key's quota is spent. " * ("insufficient_quota" in str(error.body)) + resume)
