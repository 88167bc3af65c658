"""Runs the jobs of a standard queue, one at a time, until SIGTERM or Ctrl-C."""

import base64
import contextlib
import json
import logging
import signal
import time
import urllib.request
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from broker import BrokerError, call, call_once

Message = dict[str, Any]


def check_link(arguments: dict[str, Any]) -> None:
    """The work. A job can run more than once, so it has to be safe to repeat."""
    url = arguments["url"]
    if not url.startswith(("http://", "https://")):
        raise ValueError(f"not a web address: {url}")
    with urllib.request.urlopen(url, timeout=60):
        print(f"{url} works", flush=True)


HANDLERS: dict[str, Callable[[Any], None]] = {"check_link": check_link}

log = logging.getLogger("worker")
# Whatever takes long runs here, which leaves the main thread free to extend and to stop.
background = ThreadPoolExecutor(max_workers=1)
stopping = False


def stop(*_: object) -> None:
    global stopping
    stopping = True


def has_finished(task: Future[Any]) -> bool:
    return bool(wait([task], timeout=0.1).done)


def receive() -> list[Message]:
    """At a stop it has the broker answer at once. Hanging up could lose messages until their deadline."""
    name = uuid.uuid4().hex
    answer = background.submit(call_once, "POST", "/receive?max=10&wait=10", headers={"Vowq-Receive-Id": name})
    while not has_finished(answer):
        if stopping:
            with contextlib.suppress(BrokerError):  # it can overtake the receive, so it is repeated
                call_once("DELETE", f"/receives/{name}")
    return list(answer.result()["messages"])


def settle(action: str, messages: list[Message], **fields: object) -> None:
    """Deletes or releases. If that fails, the messages come again after their deadline."""
    if not messages:
        return
    try:
        results = call("POST", f"/{action}", {"receipts": [m["receipt"] for m in messages], **fields})["results"]
    except BrokerError as error:
        log.warning("could not %s: %s", action, error)
        return
    for message, result in zip(messages, results, strict=True):
        if result["outcome"] not in ("done", "gone"):
            log.warning("could not %s %s: %s", action, message["id"], result["outcome"])


def extend(messages: list[Message]) -> list[Message]:
    """Restarts the deadlines, and returns the messages that are no longer ours."""
    try:
        results = call_once("POST", "/extend", {"receipts": [m["receipt"] for m in messages]})["results"]
    except BrokerError as error:
        log.warning("could not extend: %s", error)  # the next turn still comes before the deadline
        return []
    return [message for message, result in zip(messages, results, strict=True) if result["outcome"] != "done"]


def run(handler: Callable[[Any], None], message: Message) -> None:
    handler(json.loads(message["body"] if "body" in message else base64.b64decode(message["body_base64"])))


def work(waiting: list[Message]) -> None:
    """Runs the messages of one receive, and keeps hold of those that wait their turn."""
    interval = waiting[0]["expires_in"] / 3
    extended_at = time.monotonic()
    while waiting and not stopping:
        message = waiting.pop(0)
        handler = HANDLERS.get(str(message.get("attributes", {}).get("vowq.kind")))
        if handler is None:  # another worker may know the kind, as during a deploy
            settle("release", [message], snooze=True, delay=10)
            continue
        job = background.submit(run, handler, message)
        while True:
            if stopping:  # other workers need not wait for the job that is running
                settle("release", waiting, snooze=True)
                waiting = []
            if time.monotonic() - extended_at > interval:
                extended_at = time.monotonic()
                lost = extend([message, *waiting])
                waiting = [m for m in waiting if m not in lost]
            if has_finished(job):
                break
        if error := job.exception():
            log.warning("%s failed: %r", message["id"], error)
            settle("release", [message], error=f"{type(error).__name__}: {error}")  # it comes again, after a backoff
        else:
            settle("delete", [message])
    settle("release", waiting, snooze=True)  # a snooze costs no attempt


def main() -> None:
    logging.basicConfig()
    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    while not stopping:
        try:
            if messages := receive():
                work(messages)
        except BrokerError as error:
            if not error.retryable:
                raise SystemExit(f"could not receive: {error}") from None
            log.warning("could not receive: %s", error)
            time.sleep(1)


if __name__ == "__main__":
    main()
