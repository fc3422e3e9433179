"""Reads a feed with ordinary libraries."""

from dataclasses import dataclass
from typing import Any

import feedparser  # type: ignore[import-untyped]
import requests
from bs4 import BeautifulSoup
from chattree_sdk import Error


class Unreadable(Error):
    """The SDK's errors reach the user as their message alone."""


@dataclass
class Entry:
    key: str
    title: str
    summary: str
    link: str


@dataclass
class Feed:
    title: str
    entries: list[Entry]


def fetch(url: str) -> Feed:
    try:
        response = requests.get(url, timeout=10)
        response.raise_for_status()
    except requests.RequestException as error:
        raise Unreadable(f"{url} cannot be read: {error}") from error
    parsed = feedparser.parse(response.content)
    if not parsed.get("version"):
        raise Unreadable(f"{url} is no feed; give the address of an RSS or Atom file.")
    return Feed(parsed.feed.get("title", url), [entry(item) for item in parsed.entries])


def entry(item: Any) -> Entry:
    title, link = item.get("title", "Untitled"), item.get("link", "")
    summary = BeautifulSoup(item.get("summary", ""), "html.parser").get_text(" ", strip=True)
    return Entry(item.get("id") or link or title, title, summary[:300], link)
