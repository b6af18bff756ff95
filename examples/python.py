"""Sends, receives and acknowledges one message. Needs BUSWAY_URL and BUSWAY_API_KEY."""

import json
import os
import uuid
from urllib.request import Request, urlopen

QUEUE = os.environ["BUSWAY_URL"] + "/v1/buses/default/destinations/example.python"
HEADERS = {
    "Authorization": "Bearer " + os.environ["BUSWAY_API_KEY"],
    "Content-Type": "application/json",
}


def call(method, path, body, headers=None):
    request = Request(QUEUE + path, json.dumps(body).encode(), HEADERS | (headers or {}), method=method)
    with urlopen(request, timeout=35) as response:
        return json.load(response)


call("PUT", "", {"type": "queue"})
# Repeated with the same key, as after a timeout, this sends nothing more.
call("POST", "/messages", {"messages": [{"body": "order 4711"}]}, {"Idempotency-Key": str(uuid.uuid4())})
for message in call("POST", "/receive", {"waitMs": 5000})["messages"]:
    print(message["body"])
    call("POST", "/ack", {"receipts": [message["receipt"]]})
