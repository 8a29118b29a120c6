import socket

import pytest

from agent.errors import UserError
from agent.monitoring.outage import EngineBroken, Unavailable
from agent.stream import health as health_module
from agent.stream.health import Health, serve_health
from agent.stream.kafka import ClientBroken
from tests.support.processes import HOST


@pytest.mark.parametrize(
    ("outage", "stalls"),
    [(Unavailable("no Redis"), False), (EngineBroken("no GPU"), True), (ClientBroken("silent"), True)],
)
def test_a_long_outage_fails_liveness_only_if_a_restart_could_mend_it(outage, stalls):
    now = 0
    health = Health(120, clock=lambda: now)
    health.report("lane", outage)
    assert (health.stall(), health.obstacle()) == (None, str(outage))

    now = 500
    health.report("lane", outage)
    assert bool(health.stall()) == stalls

    health.report("lane", None)
    health.progressed()
    assert (health.stall(), health.obstacle()) == (None, None)


async def test_a_taken_port_is_an_error_only_if_it_was_asked_for(monkeypatch):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        monkeypatch.setattr(health_module, "DEFAULT_PORT", port)
        pages = await serve_health(Health(120), HOST, None)
        assert pages.addresses[0][1] != port
        await pages.cleanup()
        with pytest.raises(UserError, match=f"{HOST}:{port}"):
            await serve_health(Health(120), HOST, port)
