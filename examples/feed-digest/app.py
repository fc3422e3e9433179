"""Follows RSS and Atom feeds, and sums up what is new each morning."""

import logging
from dataclasses import dataclass
from typing import Annotated

import feeds
import requests
from chattree_sdk import Button, Card, NotFound, Plugin, database, scheduler, settings

plugin = Plugin()
log = logging.getLogger(__name__)

DIGEST_LENGTH = 20


@dataclass
class Article:
    id: int
    feed: str
    title: str
    summary: str
    link: str


@plugin.on_install
def create_tables() -> None:
    database.execute("""
        CREATE TABLE feeds (url TEXT PRIMARY KEY, title TEXT NOT NULL);
        CREATE TABLE articles (
            id INTEGER PRIMARY KEY, feed TEXT NOT NULL, key TEXT NOT NULL, title TEXT NOT NULL,
            summary TEXT NOT NULL, link TEXT NOT NULL, is_read INTEGER NOT NULL DEFAULT 0,
            UNIQUE (feed, key)
        );
    """)


@plugin.tool
def digest() -> Card | str:
    """Shows the articles that are new in the followed feeds, and marks them as read."""
    articles, failures = collect()
    if not articles and not failures:
        return "Nothing new."
    mark_read(articles)
    return card(articles, failures)


@plugin.tool
def follow(url: str) -> str:
    """Follows a feed.

    Args:
        url: The address of an RSS or Atom feed.
    """
    feed = feeds.fetch(url)
    database.execute("INSERT OR REPLACE INTO feeds VALUES (?, ?)", [url, feed.title])
    return f"Following {feed.title}, with {store(url, feed)} new."


@plugin.tool
def unfollow(url: str) -> str:
    """Stops following a feed, and forgets its articles."""
    if not database.query("SELECT 1 FROM feeds WHERE url = ?", [url]):
        known = ", ".join(database.query("SELECT url FROM feeds", row=str)) or "none"
        raise NotFound(f"That feed is not followed. These are: {known}.")
    with database.transaction() as execute:
        execute("DELETE FROM articles WHERE feed = ?", [url])
        execute("DELETE FROM feeds WHERE url = ?", [url])
    return "Unfollowed."


@plugin.tool
def find_articles(words: str) -> list[Article]:
    """Finds the latest articles that have these words in their title or summary."""
    return select("instr(lower(a.title || ' ' || summary), lower(?)) ORDER BY id DESC", words)


@plugin.tool
def digest_at(hour: Annotated[int, "On the user's clock", {"minimum": 0, "maximum": 23}]) -> str:
    """Sends the digest every day at this hour."""
    scheduler.schedule(morning, cron=f"0 {hour} * * *", id="morning")
    return f"The digest will come daily at {hour}:00."


@plugin.task
def morning() -> Card | None:
    articles, failures = collect()
    if articles and (webhook := settings.get("webhook")):
        text = "\n".join(f"{article.title} {article.link}" for article in articles)
        requests.post(webhook, json={"text": text}, timeout=10).raise_for_status()
    # Only now, so that they are in the next attempt if the webhook fails.
    mark_read(articles)
    return card(articles, failures) if articles else None


def collect() -> tuple[list[Article], list[str]]:
    """The unread articles, and the titles of the feeds that could not be read."""
    failures = []
    for row in database.query("SELECT url, title FROM feeds"):
        try:
            store(row["url"], feeds.fetch(row["url"]))
        except feeds.Unreadable as error:
            log.warning(error)
            failures.append(row["title"])
    return select("is_read = ? ORDER BY id", False), failures


def store(url: str, feed: feeds.Feed) -> int:
    return database.executemany(
        "INSERT OR IGNORE INTO articles(feed, key, title, summary, link) VALUES (?, ?, ?, ?, ?)",
        [(url, entry.key, entry.title, entry.summary, entry.link) for entry in feed.entries],
    )


def select(condition: str, value: object) -> list[Article]:
    sql = f"""SELECT id, f.title AS feed, a.title, summary, link
              FROM articles a JOIN feeds f ON f.url = a.feed WHERE {condition} LIMIT ?"""
    return database.query(sql, [value, DIGEST_LENGTH], row=Article)


def mark_read(articles: list[Article]) -> None:
    ids = [[article.id] for article in articles]
    database.executemany("UPDATE articles SET is_read = 1 WHERE id = ?", ids)


def card(articles: list[Article], failures: list[str]) -> Card:
    result = Card("Digest", status=f"{len(articles)} new", status_style="info")
    result.items((article.title, f"{article.feed}: {article.summary}") for article in articles)
    if failures:
        result.text(f"Could not read: {', '.join(failures)}")
    if len(articles) == DIGEST_LENGTH:
        result.buttons(Button("More", command="/digest"))
    return result
