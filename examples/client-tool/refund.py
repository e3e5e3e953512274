"""A client tool in Python, with nothing but the standard library. See docs/client-tools.md.

    python3 refund.py                                makes one call itself, so it needs no model
    python3 refund.py "Refund order A-17 in full"    lets a model decide

It finds the service by HOLDFAST_URL and HOLDFAST_TOKEN.
"""

import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
import uuid

REFUND = {
    "name": "Refund",
    "description": "Refunds an order, in whole or in part.",
    "inputSchema": {
        "type": "object",
        "properties": {"order": {"type": "string"}, "cents": {"type": "integer", "minimum": 1}},
        "required": ["order", "cents"],
        "additionalProperties": False,
    },
}


def refund(order, cents, idempotency_key):
    """Your own code goes here. Give the key to your payment provider."""
    print(f"refunding {cents} cents of {order}, key {idempotency_key}", file=sys.stderr)
    return f"Refunded {cents} cents of order {order}."


class Refused(Exception):
    def __init__(self, status, text):
        super().__init__(f"Holdfast answered {status}: {text}")
        self.status = status


def api(path, body=None):
    """Every request in this file is safe to repeat, so it is sent until the service answers."""
    request = urllib.request.Request(
        os.environ["HOLDFAST_URL"].rstrip("/") + path,
        data=None if body is None else json.dumps(body).encode(),
        headers={"Authorization": f"Bearer {os.environ['HOLDFAST_TOKEN']}", "Content-Type": "application/json"},
    )
    while True:
        try:
            with urllib.request.urlopen(request, timeout=60) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.code not in (429, 502, 503, 504):
                raise Refused(error.code, error.read().decode()) from None
            print(f"waiting for Holdfast: {error}", file=sys.stderr)
        except (OSError, http.client.HTTPException) as error:
            print(f"waiting for Holdfast: {error}", file=sys.stderr)
        time.sleep(1)


def serve(turn):
    while True:
        # A new key for each claim. If the answer is lost, api() sends the same key, and gets the same call.
        claim = api("/v1/client-calls/claim?wait=25000", {"key": str(uuid.uuid4()), "turn": turn})
        if claim.get("turnEnded"):
            return
        call = claim.get("call")
        if not call:
            continue
        try:
            result = {"content": refund(**call["input"], idempotency_key=call["idempotencyKey"])}
        except Exception as error:
            result = {"content": f"Refund failed: {error}", "isError": True}
        try:
            api(f"/v1/client-calls/{call['id']}/result", result)
        except Refused as refusal:
            if refusal.status != 409:
                raise
            print(refusal, file=sys.stderr)  # It came too late. The service has kept it.


def main():
    example = {"calls": [{"name": "Refund", "input": {"order": "A-17", "cents": 1250}}]}
    work = {"prompt": sys.argv[1]} if len(sys.argv) > 1 else example
    # Without `allow`, each call would first wait for a person. With `tools`, the model has no others.
    request = {"cwd": os.getcwd(), "clientTools": [REFUND], "allow": ["Refund"], "tools": []}
    turn = api("/v1/turns", {**work, **request, "key": str(uuid.uuid4())})["turn"]
    serve(turn)
    ended = api(f"/v1/turns/{turn}")
    print(ended.get("error") or ended.get("text") or "\n".join(result["content"] for result in ended["results"]))
    return 0 if ended["status"] == "completed" else 1


if __name__ == "__main__":
    sys.exit(main())
