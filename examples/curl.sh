#!/bin/sh
# Sends, receives and acknowledges one message. Needs BUSWAY_URL and BUSWAY_API_KEY.
set -eu
queue="$BUSWAY_URL/v1/buses/default/destinations/example.curl"

# The key goes in through standard input, where other users of the machine cannot see it.
call() {
  echo "Authorization: Bearer $BUSWAY_API_KEY" | curl --silent --show-error --fail-with-body --header @- --header 'Content-Type: application/json' "$@"
}

call --request PUT "$queue" --data '{"type": "queue"}' >/dev/null
call "$queue/messages" --data '{"messages": [{"body": "order 4711"}]}' >/dev/null
answer=$(call "$queue/receive" --data '{"waitMs": 5000}')
echo "$answer" | jq --raw-output '.messages[].body'
call "$queue/ack" --data "$(echo "$answer" | jq '{receipts: [.messages[].receipt]}')" >/dev/null
