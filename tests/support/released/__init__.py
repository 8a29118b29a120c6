"""What release 0.1.0 stored, as written by its own code on the tests' tiny bundle. Never rewrite these.

`data/` is a data folder of `serve`. Its states do not expire for a century.

| conversation | what happened to it |
|---|---|
| `upset` | three messages, and two alerts that the destination `webhook` has yet to receive |
| `handled` | an alert, then marked handled |
| `edited` | the text of m1 was deleted on its platform |
| `forgotten` | erased, but the process was stopped while its state still held "my private words" |
| `unpublished` | the process was stopped with m1 in the inbox and its events in the state's outbox |
| `waiting` | one message in the inbox |

`redis-hash.msgpack` holds the fields of `moodwire:conversation:c1`.
"""

from pathlib import Path

RELEASED = Path(__file__).parent
