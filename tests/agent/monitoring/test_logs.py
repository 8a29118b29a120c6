import json
import subprocess
import sys

from tests.support.processes import environment

PROGRAM = """
import logging, structlog
from agent.monitoring.logs import configure_logs, warn_now_and_then
configure_logs("debug")
logging.getLogger("faust").debug("record: my secret")
for _ in range(50):
    warn_now_and_then("cannot connect", reason="refused")
try:
    raise ValueError("my " + "secret")
except ValueError:
    logging.getLogger("faust").exception("crashed")
    structlog.get_logger().exception("failed")
"""


def test_logs_are_json_without_exception_text_library_chatter_or_floods():
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=environment(), capture_output=True, text=True)

    lines = [json.loads(line) for line in done.stderr.splitlines()]
    assert [(line["event"], line.get("error")) for line in lines] == [
        ("cannot connect", None),
        ("crashed", "ValueError"),
        ("failed", "ValueError"),
    ]
    assert "secret" not in done.stderr and done.stdout == ""
