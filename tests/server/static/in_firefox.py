"""Use the dashboard in Firefox, over WebDriver BiDi. Playwright can drive only its own build of it."""

import asyncio
import itertools
import json
import re
import subprocess
import sys
import tempfile

import aiohttp

from tests.conftest import ROOT
from tests.server.serving import serve

PATIENCE_SECONDS = 60


class Tab:
    def __init__(self, socket):
        self._socket, self._ids, self.errors = socket, itertools.count(), []

    async def call(self, method, **params):
        await self._socket.send_json({"id": (id := next(self._ids)), "method": method, "params": params})
        while (message := await self._socket.receive_json()).get("id") != id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def open(self, url):
        await self.call("session.new", capabilities={})
        await self.call("session.subscribe", events=["log.entryAdded"])
        self._at = {"context": (await self.call("browsingContext.create", type="tab"))["context"]}
        await self.call("browsingContext.setViewport", viewport={"width": 1440, "height": 900}, **self._at)
        await self.call("browsingContext.navigate", url=url, wait="complete", **self._at)

    async def find(self, selector, text=""):
        """Wait for a visible element that has this text."""
        test = f"each => each.checkVisibility() && each.textContent.includes({json.dumps(text)})"
        script = f"[...document.querySelectorAll({json.dumps(selector)})].find({test})"
        for _ in range(10 * PATIENCE_SECONDS):
            found = await self.call("script.evaluate", expression=script, target=self._at, awaitPromise=False)
            if found["result"]["type"] == "node":
                return {"sharedId": found["result"]["sharedId"]}
            await asyncio.sleep(0.1)
        raise AssertionError(f"no {selector} with {text!r}; errors: {self.errors}")

    async def click(self, selector, text=""):
        origin = {"type": "element", "element": await self.find(selector, text)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._act("pointer", [{"type": "pointerMove", "x": 0, "y": 0, "origin": origin}, *presses])

    async def type(self, text):
        await self._act(
            "key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")]
        )

    async def _act(self, device, actions):
        await self.call(
            "input.performActions", actions=[{"type": device, "id": device, "actions": actions}], **self._at
        )


async def tour(address, server):
    async with aiohttp.ClientSession() as session, session.ws_connect(f"{address}/session") as socket:
        tab = Tab(socket)
        await tab.open(f"http://127.0.0.1:{server.port}/")
        await tab.find("#empty", "Waiting for snippets")
        for name in ("search", "tickets", "news"):
            server.post(f"/api/files?name={name}.jsonl", (ROOT / f"replay_data/{name}.jsonl").read_bytes())
        await tab.find("#read", "472")
        await tab.click(".frame .head")
        await tab.click("#zoom-out")
        await tab.click("#presets button", "6 hours")
        await tab.find("#top", "was ")
        await tab.click("#show-alerts")
        await tab.click("#alert-list button", "erry")
        await tab.find("#label", "erry")
        await tab.click("#search")
        await tab.type("listeria")
        await tab.find("#snippets mark", "listeria")
        return tab.errors


if __name__ == "__main__":
    with serve() as served, tempfile.TemporaryDirectory() as profile:
        command = [sys.argv[1], "--headless", "--profile", profile, "--remote-debugging-port", "0"]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
        ) as firefox:
            try:
                found = (re.search(r"listening on (ws://\S+)", line) for line in firefox.stderr)
                print(json.dumps(asyncio.run(tour(next(filter(None, found))[1], served))))
            finally:
                firefox.terminate()
