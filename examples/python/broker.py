"""Calls to one queue of vowq's HTTP API."""

import http.client
import json
import os
import random
import time
import urllib.error
import urllib.request
from typing import Any

URL = os.environ.get("VOWQ_URL", "http://127.0.0.1:9324").rstrip("/")
KEY = os.environ.get("VOWQ_KEY")  # ID:SECRET, if the broker has access keys
QUEUE = "links"


class BrokerError(Exception):
    """A call failed. If it is retryable, it may still have taken effect."""

    def __init__(self, message: str, retryable: bool) -> None:
        super().__init__(message)
        self.retryable = retryable


def call_once(method: str, path: str, body: object = None, headers: dict[str, str] | None = None) -> Any:
    """Returns the JSON of the answer. The path is below the queue's."""
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(f"{URL}/v1/queues/{QUEUE}{path}", data, headers or {}, method=method)
    if KEY:
        request.add_header("Authorization", f"Bearer {KEY}")
    try:
        try:
            with urllib.request.urlopen(request, timeout=15) as response:
                return json.loads(response.read() or "null")
        except urllib.error.HTTPError as refusal:
            text = refusal.read().decode(errors="replace").strip()
            raise BrokerError(f"{refusal.code} {text}", refusal.code in (408, 429) or refusal.code >= 500) from None
    except (OSError, http.client.HTTPException) as error:
        raise BrokerError(f"no answer from {URL}: {error}", retryable=True) from None


def call(method: str, path: str, body: object) -> Any:
    """Retries for 30 seconds, which outlasts a restart or an election."""
    give_up_at = time.monotonic() + 30
    while True:
        try:
            return call_once(method, path, body)
        except BrokerError as error:
            if not error.retryable or time.monotonic() > give_up_at:
                raise
        time.sleep(random.uniform(0.2, 1))
