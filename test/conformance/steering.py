"""Hooks that lead generated requests to things that exist. Left alone, nearly all end in a 404."""

import itertools
import json
import os
import random

import requests
import schemathesis

LONGEST_WAIT_MS = 20
# The share of values that are steered. The rest stay as they were generated.
STEERED = 0.9
CHANGES_PER_BUS = 10

chance = random.Random()
numbers = itertools.count()
session = requests.Session()
session.trust_env = False
session.headers["Authorization"] = f"Bearer {os.environ['BUSWAY_API_KEY']}"

# Each thing on a bus, in the order of creation, with the least that defines it.
THINGS = {
    "engines/spare": {},
    "engines/unused": {},
    "mediations/unused": {"handlers": []},
    "transports/hook": {"type": "http"},
    "channels/news": {},
    "mediations/stamp": {"handlers": [{"type": "setProperties", "properties": {"n": 1}}]},
    "policies/auto.*": {"autoCreate": True},
    "destinations/failed": {},
    "destinations/orders": {"engines": ["main", "spare"], "exceptionDestination": "failed"},
    "destinations/ordered": {"maintainStrictMessageOrder": True},
    "destinations/mediated": {"mediation": "stamp"},
    "destinations/front": {"type": "alias", "target": "orders"},
    "destinations/events": {"type": "topicSpace", "channel": "news", "import": ["hook"]},
    "destinations/events/subscriptions/all": {"shared": True},
    "bridges/copy": {"source": "events", "target": "failed"},
    "links/far": {"remoteBus": "default"},
}
QUEUES = ["orders", "ordered", "front"]
EVENT = {"specversion": "1.0", "id": "1", "source": "test", "type": "placed", "data": {"n": 1}}
# It has so many required fields that a generated one is seldom valid.
TRANSMITTED = {
    **dict.fromkeys(["priority", "sentAt", "expiresAt", "dueAt", "hops"], 0),
    "sequence": "1",
    "destination": "orders",
    "message": {"id": "0" * 32, "body": "a"},
    "isText": True,
    "reliability": "ASSURED_PERSISTENT",
}


def call(method, path, body=None):
    response = session.request(method, os.environ["BUSWAY_URL"] + path, json=body, timeout=30)
    assert response.ok, f"{method} {path}: {response.text}"
    return response.json()


class World:
    """A new bus and a new user, so that what one operation stops or deletes hides nothing from the next."""

    def __init__(self, operation):
        self.operation = operation
        self.changes = 0
        self.name = f"world{next(numbers)}"
        self.bus = f"/v1/buses/{self.name}"
        call("PUT", self.bus, {"mqTopicSpace": "events"})
        for path, settings in THINGS.items():
            call("PUT", f"{self.bus}/{path}", settings)
        call("PUT", f"/v1/users/{self.name}", {})
        self.key = call("POST", f"/v1/users/{self.name}/keys", {})["id"]
        self.grant = call("POST", f"{self.bus}/grants", {"user": self.name, "role": "sender"})["id"]
        for name in ["orders", "ordered", "events"]:
            messages = [{"body": "a", "properties": {"n": 1}}] * 100
            call("POST", f"{self.bus}/destinations/{name}/messages", {"messages": messages})

    def names(self, template):
        """What each parameter of a path may be."""
        if "{subscription}" in template or template.endswith(("/subscriptions", "/retained")):
            destinations = ["events"]
        elif "/mediation-points/" in template:
            destinations = ["mediated"]
        elif template.endswith(("}", "/messages", "/raw", "/stats", "/points", "/diagnosis")):
            destinations = [*QUEUES, "mediated", "events"]
        else:
            destinations = QUEUES
        kind = template.split("/{name}")[0].rsplit("/", 1)[-1]
        if self.operation == "deleteBus":
            call("PUT", f"{self.bus}-empty", {})
        return {
            "version": ["v1", "v2", "v3"],
            "bus": [self.name, f"{self.name}-empty"] if self.operation == "deleteBus" else [self.name],
            "user": [self.name],
            "destination": destinations,
            "subscription": ["all"],
            "engine": ["main", "spare", "unused"] if "/engines/" in template else ["main"],
            "transport": ["hook"],
            "id": [self.key if "/keys/" in template else self.grant],
            "name": [path.split("/")[1] for path in THINGS if path.startswith(f"{kind}/")],
        }

    def values(self):
        """What a field may be, wherever it appears."""
        return {
            **dict.fromkeys(
                ["destination", "target", "deliverTo", "exceptionDestination", "replyTo"],
                ["orders", "failed", "front"],
            ),
            "source": ["events", "orders"],
            "topicSpace": ["events"],
            "engine": ["main", "spare"],
            "queuePoint": ["orders@main"],
            "mediation": ["stamp"],
            "transport": ["hook"],
            "channel": ["news"],
            "remoteBus": ["default"],
            "user": [self.name],
            "selector": ["n = 1", "n > 1 OR JMSPriority < 5"],
            "bodyBase64": ["", "AAEC/w=="],
        }

    def receipts(self, parameters):
        path = f"{self.bus}/destinations/{parameters['destination']}"
        if "subscription" in parameters:
            path += f"/subscriptions/{parameters['subscription']}"
        url = f"{os.environ['BUSWAY_URL']}{path}/receive"
        answer = session.post(url, json={"consumer": "holder"}, timeout=30).json()
        return [message["receipt"] for message in answer.get("messages", [])]


world = None


def steered():
    return chance.random() < STEERED


def named(value):
    """Puts names that exist in the place of generated ones, at any depth."""
    if isinstance(value, list):
        return [named(item) for item in value]
    if not isinstance(value, dict):
        return value
    known = world.values()
    return {
        field: chance.choice(known[field])
        if field in known and isinstance(item, str) and steered()
        else named(item)
        for field, item in value.items()
    }


def thinned(fields, required=()):
    """One bad field refuses the whole request, so a few at a time get further than all at once."""
    kept = chance.sample(sorted(fields), min(len(fields), chance.randint(0, 3)))
    return {field: value for field, value in fields.items() if field in kept or field in required}


def message_from(fields):
    if not isinstance(fields, dict) or not steered():
        return fields
    message = thinned(fields, ["id"])
    return message if "bodyBase64" in message else {"body": "a", **message}


def transmitted(item):
    return {**item, "message": message_from(item.get("message"))} if isinstance(item, dict) else item


def steer_body(case, operation):
    definition = case.operation.definition.raw["requestBody"]["content"]["application/json"]
    name = definition["schema"]["$ref"].rsplit("/", 1)[-1]
    required = case.operation.schema.raw_schema["components"]["schemas"][name].get("required", [])
    body = named(thinned(case.body, required))
    if case.method == "PUT":
        body = {**THINGS.get(case.formatted_path.split("/", 4)[-1].replace("%2A", "*"), {}), **body}
    if "receipts" in body:
        body["receipts"] = world.receipts(case.path_parameters) or body["receipts"]
    if "message" in body:
        body["message"] = message_from(body["message"])
    if isinstance(body.get("messages"), list):
        steer = transmitted if operation == "transmit" else message_from
        body["messages"] = [steer(message) for message in body["messages"]]
    if operation == "transmit" and chance.random() < 0.5:
        body = {"stream": f"stream{next(numbers)}", "messages": [TRANSMITTED]}
    if operation == "grant":
        body = {"user": world.name, **body}
    if operation == "changeGrants" and chance.random() < 0.5:
        body["add"] = [{"user": world.name, "role": "browser"}]
    case.body = body


def shorten_wait(fields, name):
    try:
        if LONGEST_WAIT_MS < float(fields[name]):
            fields[name] = LONGEST_WAIT_MS
    except (KeyError, OverflowError, TypeError, ValueError):
        pass


def operation_of(case):
    return case.operation.definition.raw["operationId"]


@schemathesis.hook
def before_call(context, case, kwargs):
    global world
    operation = operation_of(case)
    if not world or world.operation != operation:
        chance.seed(f"{os.environ['BUSWAY_SEED']} {operation}")
        world = World(operation)
    elif world.changes >= CHANGES_PER_BUS:
        world = World(operation)

    names = world.names(case.operation.path)
    for parameter in case.path_parameters or {}:
        if names.get(parameter) and (steered() or steered()):
            case.path_parameters[parameter] = chance.choice(names[parameter])

    if steered():
        case.query = named(thinned(dict(case.query or {})))
        for precondition in ["If-Match", "If-None-Match"]:
            case.headers.pop(precondition, None)
        if operation in ["deleteDestination", "deleteSubscription"]:
            case.query["messages"] = chance.choice(["discard", "move"])
        elif operation == "importEvents":
            case.media_type, case.body = "application/json", {**EVENT, "id": str(next(numbers))}
        elif operation in ["mqPost", "mqPublish"]:
            case.media_type, case.body = "text/plain", str(case.body)
        elif operation != "sendRaw" and isinstance(case.body, dict):
            steer_body(case, operation)
        if operation.startswith(("receive", "browse")) and chance.random() < 0.3:
            case.headers["Accept"] = "application/octet-stream"

    if operation == "request" and isinstance(case.body, dict):
        case.body.setdefault("waitMs", LONGEST_WAIT_MS)
    for fields, name in itertools.product([case.query, case.body], ["waitMs", "wait"]):
        shorten_wait(fields, name)


@schemathesis.hook
def after_call(context, case, response):
    if response.status_code < 300 and case.method in ["PUT", "PATCH"]:
        world.changes += 1
    if response.status_code < 300 and operation_of(case).startswith(("delete", "revoke", "purge")):
        world.changes = CHANGES_PER_BUS
    with open("answers.jsonl", "a") as answers:
        answer = {"operation": operation_of(case), "status": response.status_code}
        print(json.dumps(answer), file=answers)
