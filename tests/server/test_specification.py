"""`Served.ask` holds each reply to openapi.json. These tests reach what the others do not ask for."""

import pytest
from jsonschema import Draft202012Validator, ValidationError

from tests.server.serving import serve
from tests.server.specification import SPEC, check, resolved


def test_every_read_and_an_undone_edit_answer_as_described(recordings):
    with serve() as server:
        server.post("/api/snippets", recordings["news"])
        best = server.get("/api/clusters")["clusters"][0]
        for path, operations in SPEC["paths"].items():
            if "get" in operations and path != "/api/events":
                required = {
                    resolved(p)["name"] for p in operations["get"].get("parameters", ()) if p.get("required")
                }
                query = f"?q={best['label'].split()[0]}" if "q" in required else ""
                assert server.get(path.replace("{id}", str(best["id"])) + query)
        for action in ("mute", "unmute"):
            server.post(f"/api/clusters/{best['id']}/{action}")
        assert server.get("/api/edits")["undoable"] and server.post("/api/undo")["undone"] == "unmute"


def test_bare_strings_and_nulls_are_allowed_as_they_are_taken():
    with serve() as server:
        for body in ("Ferry", ["Ferry", {"title": "Ferry", "text": None, "id": None, "url": None}]):
            assert server.post("/api/snippets", body)["rejected"] == []


def test_the_schemas_are_well_formed():
    for schema in SPEC["components"]["schemas"].values():
        Draft202012Validator.check_schema(schema)


@pytest.mark.parametrize("answer", [{"status": "fine"}, {"status": "ok", "uptime": 3}])
def test_a_reply_that_departs_from_the_document_is_noticed(answer):
    with pytest.raises((ValidationError, AssertionError)):
        check("GET", "/healthz", None, 200, "application/json", answer)
