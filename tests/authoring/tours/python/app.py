"""Uses each part of the SDK, and the libraries that authors bring. `tours/` has its scenarios."""

import asyncio
import functools
import importlib
import json
import logging
import random
import socket
import sys
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal, NotRequired, TypedDict

import feedparser
import httpx
import requests
from bs4 import BeautifulSoup
from chattree_sdk import (
    Button,
    Call,
    Card,
    Event,
    NotFound,
    Output,
    PermissionDenied,
    Plugin,
    bus,
    clipboard,
    database,
    files,
    network,
    notes,
    scheduler,
    settings,
    storage,
)

plugin = Plugin()


# The tools from here to `fetch` are the same in TypeScript.


@plugin.on_install
def set_up():
    database.execute("CREATE TABLE items (name, count, bought, photo)")


@plugin.tool
def add_item(count: int, name: str) -> str:
    """Adds an item.

    Args:
        count: How many,
            in whole pieces.
        name (str): What to buy.
    """
    database.execute("INSERT INTO items VALUES (?, ?, ?, ?)", [name, count, False, b"\x00\xff"])
    return (
        f"{count} {settings['unit']} of {name}, call {storage.change('calls', lambda n: n + 1, 0)}"
    )


@dataclass
class Item:
    name: str
    count: int
    bought: bool
    photo: bytes


@plugin.tool
def show_list() -> Card:
    items = database.query("SELECT * FROM items", row=Item)
    return (
        Card("Shopping", status="Open", status_style="info")
        .items((item.name, f"{item.count}, {item.bought}, {len(item.photo)}") for item in items)
        .key_values({"Keys": ",".join(storage)})
        .buttons(Button("More", command="/add-item 1 tea", style="primary"))
    )


@plugin.tool
def add_twice():
    with database.transaction() as execute:
        execute("INSERT INTO items(name) VALUES (?)", ["lost"])
        execute("INSERT INTO nowhere VALUES (?)", [1])


@plugin.tool
def copy_file() -> Output:
    picked = files.pick(extensions=["toml"])
    return Output("Copied", [files.write("copy.txt", picked.read_text()[:5])])


@plugin.task
def ring(word: str, call: Call):
    bus.publish("rang", {"word": word, "zone": str(call.time_zone)})


@plugin.tool
def ring_later(word: str) -> str:
    return scheduler.schedule(
        ring, every=timedelta(hours=1), id="bell", arguments={"word": word}
    ).id


@plugin.on_event("door")
def on_door(event: Event) -> str:
    return f"{event.topic}: {event.data['who']} at {event.time.hour}"


@plugin.tool
def note(id: str) -> str:
    try:
        return notes.get(id).title
    except NotFound:
        return notes.create("New", "text").title


@plugin.tool
def dice() -> float:
    return random.random()


@plugin.tool
def fail(text: str):
    from helpers.loud import shout

    logging.getLogger(__name__).info("about to shout")
    shout(text)


@plugin.tool
async def fetch(url: str, client: str = "requests") -> str:
    try:
        return await post_async(url) if client == "async" else post(client, url)
    except (OSError, httpx.TransportError) as error:
        return f"{client} raised {type(error).__name__}"
    except Exception as error:
        raise RuntimeError("wrapped") from error


BODY, HEADERS = "é".encode(), {"X-Key": "k"}


async def post_async(url):
    async with httpx.AsyncClient() as session:
        answer = await session.post(url, content=BODY, headers=HEADERS)
    return f"{answer.status_code} {answer.content.decode()}"


def post(client, url):
    if client == "urllib":
        with urllib.request.urlopen(urllib.request.Request(url, BODY, HEADERS)) as answer:
            return f"{answer.status} {answer.read().decode()}"
    answer = {
        "chunks": lambda: requests.post(url, data=iter([BODY[:1], BODY[1:]]), headers=HEADERS),
        "httpx": lambda: httpx.post(url, content=BODY, headers=HEADERS),
        "requests": lambda: requests.post(url, data=BODY, headers=HEADERS),
        "sdk": lambda: network.post(url, data=BODY, headers=HEADERS),
    }[client]()
    return f"{answer.status_code} {answer.content.decode()}"


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


@dataclass
class Box:
    size: Size
    due: date
    inside: list["Box"] = field(default_factory=list)


class Packed(TypedDict):
    types: str
    remark: "NotRequired[str]"
    box: Box


@plugin.tool
def pack(
    box: Box,
    weights: dict[int, float] | None = None,
    corner: tuple[int, int] = (0, 0),
    speed: Annotated[Literal["slow", "fast"], "How urgent it is"] = "slow",
) -> Packed:
    return {"types": repr((box.inside[0].size, box.due, weights, corner, speed)), "box": box}


@functools.cache
def depth(n):
    return n and depth(n - 1) + 1


@plugin.tool(name="standard_library", description="Uses modules that are imported late.")
def use_library() -> dict:
    # By name, so that the build cannot see what is wanted.
    xml, zones, mail = map(importlib.import_module, ["xml.dom.minidom", "zoneinfo", "email"])
    noon = datetime.strptime("5 July 2027 12:00 +0000", "%d %B %Y %H:%M %z")
    return {
        "madrid": noon.astimezone(zones.ZoneInfo("Europe/Madrid")).isoformat(),
        "has_zones": "Asia/Tokyo" in zones.available_timezones(),
        "codecs": ["日本".encode("shift_jis").hex(), b"\xf0".decode("koi8-r")],
        "xml": xml.parseString("<a>b</a>").firstChild.firstChild.data,
        "mail": mail.message_from_string("Subject: hi\n\n")["subject"],
        "data": json.loads((Path(__file__).parent / "data/words.json").read_text())["greeting"],
        "depth": depth(900),
        "listing": [str(path) for path in Path("data").glob("*.json")],
    }


@plugin.tool
def read_feed(url: str) -> str:
    entry = feedparser.parse(url).entries[0]
    return f"{entry.title}: {BeautifulSoup(entry.summary, 'html.parser').select_one('b').text}"


@plugin.tool
async def gather() -> list:
    async def later(value, seconds):
        await asyncio.sleep(seconds)
        return value

    return await asyncio.gather(later(1, 0.02), later(2, 0.01), asyncio.to_thread(len, "abc"))


@plugin.tool
def fall_back():
    try:
        clipboard.read()
    except PermissionDenied:
        return 1 / 0


@plugin.tool
def misuse(how: str):
    return {
        "socket": lambda: socket.socket(),
        "connect": lambda: socket.create_connection(("127.0.0.1", 9)),
        "exit": lambda: sys.exit(3),
        "type": lambda: notes.get(7),
        "card": lambda: Card("Title", icon=7),
        "surrogate": lambda: "\ud800",
        "object": lambda: object(),
        "recursion": lambda: misuse("recursion"),
    }[how]()
