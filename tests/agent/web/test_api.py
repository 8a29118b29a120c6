"""What the HTTP layer does with each request, on a real history whose engine never runs."""

import codecs
import json
import sqlite3
from urllib.parse import quote

import pytest

from agent.history import inbox
from tests.support import payloads
from tests.support.serving import TOKEN, message

OPEN = {"/healthz", "/readyz", "/hooks/slack", "/hooks/telegram", "/hooks/chatwoot"}


@pytest.mark.parametrize("authorization", ["", "Bearer ", "Bearer wrong", f"Basic {TOKEN}", "Bearer é"])
async def test_every_route_but_the_probes_and_hooks_asks_for_the_token(http, authorization):
    paths = (await http.get("/openapi.json")).json()["paths"]
    statuses = [
        (await http.request(method, path, headers={b"Authorization": authorization.encode()})).status_code
        for path in paths.keys() - OPEN
        for method in paths[path]
    ]
    assert set(statuses) == {401}


async def test_a_platform_without_a_secret_is_off_whatever_it_sends(http):
    for name in ("slack", "telegram"):
        body = getattr(payloads, name)()
        response = await http.post(
            f"/hooks/{name}", content=body, headers=payloads.proof(name, body, secret="")
        )
        assert (response.status_code, response.json()) == (
            404,
            {"detail": f"{name} is off until its secret is set"},
        )


async def test_blank_messages_are_counted_as_skipped(http):
    response = await http.post("/v1/messages", json=[message("c", 1), message("c", 2, " \n")])
    assert (response.status_code, response.json()) == (202, {"accepted": 1, "skipped": 1})
    assert [line["status"] for line in (await http.get("/v1/conversations/c")).json()["messages"]] == [
        "pending"
    ]


async def test_tags_narrow_the_list_from_the_moment_of_sending(http):
    await http.post("/v1/messages", json=[message("a", 1, tags={"team": "billing"}), message("b", 1)])
    found = (await http.get("/v1/conversations?tag=team:billing")).json()
    assert ([it["conversation_id"] for it in found["conversations"]], found["total"]) == (["a"], 1)


async def test_a_message_without_a_time_gets_that_of_its_first_arrival(http, service):
    times = []
    for _ in range(2):
        await http.post("/v1/messages", json=message("c", 1))
        times += [
            json.loads(it.value)["timestamp"] for it in (await service.history.read(inbox.oldest, 9)).values()
        ]
    assert len(times) == 2 and len(set(times)) == 1


async def test_a_file_saved_with_a_byte_order_mark_is_read(http):
    body = codecs.BOM_UTF8 + b"\r\n" + json.dumps([message("c", 1)]).encode()
    assert (await http.post("/v1/messages", content=body)).status_code == 202


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (
            [message("c", 1), {"conversation_id": "c", "speaker": "ana", "text": "a"}],
            422,
            "index 1: Object missing",
        ),
        (message("c", 1, role="customer"), 422, "role"),
        (message("c" * 300, 1), 422, "`conversation_id` must be 1 to 256 bytes"),
        (message("c", 1, "a" * 100_001), 422, "longer than 100,000"),
        ([message("c", number) for number in range(1001)], 413, "at most 1,000"),
        (b" " * 4_000_001, 413, "4,000,000 bytes"),
        (b"[" * 100_000, 422, ""),
        (b'[{"conversation_id": "c", "message_id": 1, "speaker": "a", "text": "\xff"}]', 422, "UTF-8"),
        (b"", 422, "empty"),
        ([message("c", 1), message("c", 2, "cut \ud83d")], 422, "`text` holds half of a surrogate pair"),
        (message("c", 1, speaker="\ud83d"), 422, "`speaker` holds half of a surrogate pair"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_request_is_refused_whole_with_its_cause(http, service, body, status, cause):
    response = await http.post("/v1/messages", content=body if isinstance(body, bytes) else json.dumps(body))
    assert response.status_code == status
    assert cause in response.json()["detail"]
    assert await service.history.read(inbox.backlog) == 0


async def test_a_full_backlog_pushes_back_and_keeps_room_for_platforms(http):
    await http.post("/v1/messages", json=[message("c", number) for number in range(5)])
    response = await http.post("/v1/messages", json=message("late", 1))
    assert (response.status_code, response.headers["Retry-After"]) == (429, "5")
    assert (await http.get("/v1/conversations/late")).status_code == 404
    hooked = await http.post(
        "/hooks/chatwoot", params={"secret": payloads.SECRET}, content=payloads.chatwoot()
    )
    assert hooked.status_code == 200


async def test_a_message_that_cannot_be_written_gets_503_until_there_is_room(http, service):
    def limit_pages(db: sqlite3.Connection, pages):
        db.execute(f"PRAGMA max_page_count = {pages}")

    await service.history.read(limit_pages, 1)  # SQLite's own "disk is full"
    response = await http.post("/v1/messages", json=message("c", 1, "a" * 20_000))
    assert (response.status_code, response.headers["Retry-After"]) == (503, "5")
    assert (await http.get("/readyz")).status_code == 503
    await service.history.read(limit_pages, 10_000)
    assert (await http.get("/readyz")).status_code == 200
    assert (await http.post("/v1/messages", json=message("c", 1, "a" * 20_000))).status_code == 202


@pytest.mark.parametrize("name", ["a/b/", "a b?c#d%2F", "대화", "c\n", "x' OR 1=1 --"])
async def test_any_id_names_its_own_conversation_and_no_other(http, name):
    await http.post("/v1/messages", json=[message(name, 1), message("c", 1)])
    path = f"/v1/conversations/{quote(name, safe='')}"
    assert (await http.get(path)).json()["conversation_id"] == name
    assert (await http.delete(path)).status_code == 204
    assert [
        it["conversation_id"] for it in (await http.get("/v1/conversations")).json()["conversations"]
    ] == ["c"]


@pytest.mark.parametrize(
    ("path", "name"),
    [
        ("events?type=alerts", "type"),
        ("conversations?team=billing", "team"),
        ("alerts?tags=a:b", "tags"),
        ("incidents?tag=billing", "tag"),
    ],
)
async def test_a_bad_or_unknown_parameter_is_named(http, path, name):
    response = await http.get(f"/v1/{path}")
    assert response.status_code == 422
    assert f"`{name}`" in response.json()["detail"]
