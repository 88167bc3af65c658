"""Sends a job to check a link: at once, or with --database through the outbox."""

import argparse
import contextlib
import json
import sqlite3
from typing import Any

from broker import QUEUE, BrokerError, call


def check_link_job(link_id: str, url: str) -> dict[str, Any]:
    """A typed job is the attribute vowq.kind, and its arguments as JSON in the body."""
    return {
        "key": f"check_link:{link_id}",  # with the same key, a retry stores nothing twice
        "attributes": {"vowq.kind": "check_link"},
        "body": json.dumps({"url": url}),
    }


def send(link_id: str, url: str) -> None:
    """When this returns, the job is on the broker's disk."""
    sent = call("POST", "/batch", {"messages": [check_link_job(link_id, url)]})["results"][0]
    print(sent["id"])


def save_and_send(database: str, link_id: str, url: str) -> None:
    """The link and its job are stored together or not at all, even while the broker is down."""
    options = check_link_job(link_id, url)
    body = options.pop("body").encode()
    with contextlib.closing(sqlite3.connect(database)) as db, db:  # the second commits, or rolls back
        db.execute("CREATE TABLE IF NOT EXISTS links (id TEXT PRIMARY KEY, url TEXT NOT NULL)")
        db.execute(
            "INSERT INTO outbox (destination, options, body) VALUES (?, ?, ?)",
            (f"queue/{QUEUE}", json.dumps(options), body),
        )
        db.execute("INSERT INTO links (id, url) VALUES (?, ?)", (link_id, url))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", help="an SQLite file whose outbox `vowq relay` sends")
    parser.add_argument("id")
    parser.add_argument("url")
    options = parser.parse_args()
    try:
        if options.database:
            save_and_send(options.database, options.id, options.url)
        else:
            send(options.id, options.url)
    except (BrokerError, sqlite3.Error) as error:
        raise SystemExit(f"could not send: {error}") from None


if __name__ == "__main__":
    main()
