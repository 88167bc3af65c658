"""A Celery application: `tasks.py send COUNT` queues tasks, and `tasks.py work` runs them."""

import os
import sys
from urllib.parse import urlsplit

from celery import Celery

app = Celery("tasks", broker=f"sqs://{urlsplit(os.environ['AWS_ENDPOINT_URL']).netloc}")
app.conf.task_acks_late = True
app.conf.broker_transport_options = {
    "is_secure": False,
    "region": os.environ["AWS_REGION"],
    "visibility_timeout": 5,
    "wait_time_seconds": 1,
    "polling_interval": 0.1,
}


@app.task(name="step")
def step(number: int) -> None:
    """Say that the task has begun, and wait for leave to finish it."""
    os.write(1, f"begun {number}\n".encode())
    os.read(0, 1)


if sys.argv[1] == "send":
    for n in range(int(sys.argv[2])):
        step.delay(n)
else:
    app.worker_main(["--quiet", "worker", "--pool=solo", "--loglevel=warning"])
