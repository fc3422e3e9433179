"""The wheel, in a new virtual environment. `tests/bindings` prepares the folder and runs this."""

import asyncio
import dataclasses
import json
import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from datetime import UTC, date, datetime
from pathlib import Path
from unittest import mock

import chattree
from chattree import AsyncHost, Host, providers

PATIENCE = 120
NINE, TEN = datetime(2027, 1, 4, 9, tzinfo=UTC), datetime(2027, 1, 4, 10, tzinfo=UTC)
REMINDERS = ["chattree.reminders.read"]


def steps(*each):
    return f"/probe {json.dumps(each)}"


class Calendar:
    def calendars(self):
        return [providers.CalendarInfo("work", "Work", is_default=True)]

    def events(self, calendar_id, start, end):
        yield providers.CalendarEvent("e1", "Tea with Ada", NINE, TEN)
        yield {
            "id": "e2",
            "title": "Holiday",
            "start": date(2027, 1, 4),
            "end": date(2027, 1, 5),
            "all_day": True,
        }


class Recorder:
    """A provider with every method, which notes its arguments and gives the next of `results`."""

    def __init__(self, name, calls, results):
        self._name, self._calls, self._results = name, calls, results

    def __getattr__(self, method):
        def record(*arguments):
            self._calls.append((f"{self._name}.{method}", [plain(it) for it in arguments]))
            return self._results.pop(0)

        return record


def plain(argument):
    if dataclasses.is_dataclass(argument):
        return [plain(member) for member in vars(argument).values()]
    return argument


def as_python_gets_it(value):
    if isinstance(value, dict):
        return [as_python_gets_it(member) for member in value.values()]
    return {"2027-01-04T09:00:00Z": NINE, "2027-01-04T10:00:00Z": TEN}.get(str(value), value)


def new_home(test):
    folder = Path(test.enterContext(tempfile.TemporaryDirectory()))
    (folder / "cache").symlink_to(Path("home/cache").resolve())
    return folder


class Blocking(unittest.TestCase):
    def open(self, **arguments):
        host = self.enterContext(Host(new_home(self), **arguments))
        host.install("probe", grant_all=True)
        return host

    def test_a_legacy_plugin_runs_for_a_person_and_for_a_model(self):
        host = self.enterContext(Host(new_home(self)))
        self.assertEqual(host.install(Path("examples/hello")).commands, ["hello"])
        self.assertEqual(host.invoke("/hello Wörld").text, "Hello, Wörld")
        [openai], [anthropic] = host.tools(), host.tools("anthropic")
        self.assertEqual((openai["type"], openai["function"]["name"]), ("function", "hello"))
        self.assertEqual(openai["function"]["parameters"], anthropic["input_schema"])
        [key] = anthropic["input_schema"]["properties"]
        self.assertEqual(host.call_tool("hello", json.dumps({key: "Ada"})).model_text, "Hello, Ada")
        self.assertIn(b"chattree_", host.download("/metrics"))
        host.uninstall("hello")
        self.assertEqual(host.plugins(), [])

    def test_a_component_gets_consent_and_a_calendar(self):
        questions = []
        host = self.open(consent=lambda it: questions.append(it) or "always", calendar=Calendar())
        host.install("agenda", grant=REMINDERS)
        output = host.invoke("/agenda 2027-01-04", session="chat-7")
        self.assertRegex(json.dumps(output.card), "Holiday.*Tea with Ada")
        self.assertIn("Tea with Ada", output.model_text)
        [question] = questions
        self.assertEqual(
            (question.kind, question.capabilities, question.session),
            ("consent", ["calendar.read"], "chat-7"),
        )
        self.assertEqual(
            host.revoke("agenda", "calendar.read").capabilities["calendar.read"], "revoked"
        )
        host.grant("agenda", "calendar.read")
        self.assertIn("Tea with Ada", host.call_tool("agenda", {"day": "2027-01-04"}).model_text)

    def test_a_models_call_that_changes_something_needs_approval(self):
        questions = []
        host = self.open(consent=lambda it: questions.append(it) or False)
        host.install("agenda", grant_all=True)
        arguments = {"start": "2027-01-04T09:00", "title": "Tea"}
        self.assertRaises(chattree.NotApproved, host.call_tool, "add-event", arguments)
        self.assertEqual([(it.kind, it.arguments) for it in questions], [("approval", arguments)])

    def test_a_consent_callback_that_fails_is_a_no(self):
        for consent in [lambda _: 1 / 0, lambda _: "sure", lambda _: None]:
            host = self.open(consent=consent)
            host.install("agenda", grant=REMINDERS)
            with (
                self.assertLogs("chattree"),
                self.assertRaises(chattree.PermissionDenied) as raised,
            ):
                host.invoke("/agenda")
            self.assertEqual(raised.exception.missing_capabilities, ["calendar.read"])

    def test_ctrl_c_at_a_prompt_ends_the_prompt_and_its_call(self):
        def consent(question):
            if threading.current_thread() is threading.main_thread():
                raise KeyboardInterrupt
            return True

        host = self.open(consent=consent, calendar=Calendar())
        host.install("agenda", grant=REMINDERS)
        self.assertRaises(KeyboardInterrupt, host.invoke, "/agenda")
        self.assertIsNotNone(host.start("/agenda").result().card)

    def test_a_provider_is_told_whom_it_serves(self):
        class Clipboard:
            async def read(self):
                return " ".join(vars(providers.requester.get()).values())

        output = self.open(clipboard=Clipboard()).invoke(
            steps(["clipboard.read"]), session="chat-7"
        )
        self.assertEqual(output.data, [{"Ok": "org.example.probe chat-7"}])

    def test_a_picked_file_reaches_the_plugin(self):
        host = self.open(pick_file=lambda _: "providers.json")
        [picked] = host.invoke(steps(["files.pick"])).data
        self.assertEqual(picked["Ok"]["size"], Path("providers.json").stat().st_size)

    def test_every_method_of_every_provider(self):
        calls, results = [], []
        host = self.open(
            **{it: Recorder(it, calls, results) for it in providers.Providers.__annotations__}
        )
        for case in json.loads(Path("providers.json").read_text()):
            calls.clear()
            results.extend(result for _, _, result in case["requests"])
            [given] = host.invoke(steps(case["step"])).data
            expected = [
                (
                    re.sub("[A-Z]", lambda it: "_" + it[0].lower(), method),
                    as_python_gets_it(arguments),
                )
                for method, arguments, _ in case["requests"]
            ]
            self.assertEqual(calls, expected)
            if isinstance(case["gives"], dict):
                given["Ok"] = {key: given["Ok"][key] for key in case["gives"]}
            self.assertEqual(given, {"Ok": case["gives"]})

    def test_a_plugin_reads_a_provider_error_and_no_other(self):
        class Faulty:
            def read(self):
                raise KeyError("a secret")

            def open(self, uri):
                raise chattree.ProviderError("not now", "blocked")

            def current(self, accuracy):
                return {"latitude": "north"}

        host = self.open(clipboard=Faulty(), opener=Faulty(), location=Faulty())
        with self.assertLogs("chattree") as logs:
            read, write, opened = host.invoke(
                steps(
                    ["clipboard.read"], ["clipboard.write", ""], ["open.url", "https://example.org"]
                )
            ).data
        self.assertIn("a secret", logs.output[0])
        self.assertNotIn("secret", read["Err"]["Failed"])
        self.assertIn("no write()", write["Err"]["Unsupported"])
        self.assertEqual(opened, {"Err": {"Blocked": "not now"}})
        self.assertIn("latitude", host.invoke(steps(["location.current"])).data[0]["Err"]["Failed"])

    def test_a_call_is_cancelled_while_its_provider_hangs_and_others_go_on(self):
        asked, release = threading.Event(), threading.Event()
        self.addCleanup(release.set)

        class Clipboard:
            def read(self):
                asked.set()
                release.wait()

            def write(self, text):
                pass

        host = self.open(clipboard=Clipboard())
        call = host.start(steps(["clipboard.read"]))
        self.assertTrue(asked.wait(PATIENCE))
        self.assertRaises(TimeoutError, call.result, 0)
        self.assertEqual(host.invoke(steps(["clipboard.write", ""])).data, [{"Ok": None}])
        threading.Timer(0.05, call.cancel).start()
        self.assertRaises(chattree.Cancelled, call.result)

    def test_a_provider_that_hangs_on_every_thread_leaves_the_others_working(self):
        asked, release = threading.Event(), threading.Event()
        self.addCleanup(release.set)
        self.enterContext(mock.patch("chattree._responder.MAX_THREADS", 1))
        clipboard = mock.Mock(read=lambda: (asked.set(), release.wait()))
        host = self.open(clipboard=clipboard, calendar=Calendar())
        _hanging = host.start(steps(["clipboard.read"]))
        self.assertTrue(asked.wait(PATIENCE))
        refused, listed = host.invoke(steps(["clipboard.read"], ["calendar.calendars"])).data
        self.assertIn("too many", refused["Err"]["LimitExceeded"])
        self.assertEqual(listed["Ok"][0]["id"], "work")

    def test_a_task_has_the_providers_from_the_opening_until_it_ends(self):
        home, opened, running = new_home(self), [], threading.Event()
        work = json.dumps([["open.url", f"https://example.org/{n}"] for n in (1, 2)])
        task = {"id": "overdue", "target_action": "probe", "timing": {"At": 1}}
        for arguments in [
            ["install", "./probe", "--grant-all"],
            [
                "run",
                "probe",
                json.dumps([["storage.set", "on-trigger", work], ["scheduler.schedule", task]]),
            ],
        ]:
            command = Path(sys.executable).with_name("chattree")
            subprocess.run([command, "--home", home, *arguments], capture_output=True, check=True)

        class Opener:
            def open(self, uri):
                running.set()
                # Long enough for the host to begin closing.
                time.sleep(0.3)
                opened.append(uri)

        with Host(home, opener=Opener()):
            self.assertTrue(running.wait(PATIENCE))
        self.assertEqual(opened, ["https://example.org/1", "https://example.org/2"])

    def test_a_path_installs_into_no_users_home(self):
        host = self.open()
        host.request("PUT", "/v1/users/ada", {})
        with self.assertRaisesRegex(chattree.UsageError, "https://"):
            host.request("POST", "/v1/users/ada/plugins?source=examples/hello")

    def test_ctrl_c_and_a_timeout_stop_the_plugin(self):
        class Clipboard:
            def read(self):
                # This runs only if the waiting thread has released the GIL.
                os.kill(os.getpid(), signal.SIGINT)

        # A shell starts a background job with SIGINT ignored.
        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        home = new_home(self)
        with Host(home, clipboard=Clipboard()) as host:
            host.install("probe", grant_all=True)
            self.assertRaises(KeyboardInterrupt, host.invoke, steps(["clipboard.read"], ["spin"]))
            self.assertRaises(TimeoutError, host.invoke, steps(["spin"]), timeout=1)
            while len(calls := host.request("GET", "/v1/calls")["items"]) < 2:
                pass
        self.assertEqual([call["outcome"] for call in calls], ["cancelled"] * 2)

    def test_events_come_in_order_and_are_replayed(self):
        host = self.open()
        with host.events() as events:
            self.assertRaises(TimeoutError, events.next, 0)
            host.invoke(steps(["notifications.send", "One"], ["notifications.send", "Two"]))
            first = next(it for it in events if it.type == "notification")
        self.assertEqual((first["title"], list(events)), ("One", []))
        replayed = host.events(after=first.event_id)
        self.assertEqual(replayed.next(PATIENCE)["title"], "Two")
        host.close()
        self.assertEqual(list(replayed), [])

    def test_failures_are_exceptions(self):
        host = self.open()
        for kind, code, action in [
            (chattree.NotFound, "not-found", lambda: host.invoke("/missing")),
            (chattree.PluginError, "trap", lambda: host.invoke(steps(["trap"]))),
            (chattree.UsageError, "usage", lambda: host.call_tool("probe", "{broken")),
            (chattree.UsageError, "usage", lambda: host.request("GET", "/v1/events")),
            (chattree.UsageError, "usage", lambda: host.stream("GET", "/health")),
            (chattree.ChattreeError, "invalid-package", lambda: host.install(b"not a zip")),
            (chattree.ChattreeError, "home", lambda: Host("providers.json")),
            (chattree.Cancelled, "closed", lambda: (host.close(), host.plugins())),
        ]:
            with self.assertRaises(kind) as raised:
                action()
            self.assertEqual(raised.exception.code, code)
        self.assertRaisesRegex(ValueError, "not-found", chattree.ProviderError, "", "not_found")
        self.assertRaisesRegex(TypeError, "calendar", Host, "home", calender=Calendar())

    def test_python_exits_cleanly_with_a_host_that_is_still_busy(self):
        script = f"""
import asyncio, chattree
async def main():
    global host
    host = await chattree.AsyncHost({str(new_home(self))!r}, consent=print, calendar=object())
    await host.install("probe")
    asyncio.ensure_future(host.invoke('/probe [["spin"]]'))
    await asyncio.sleep(0.1)
asyncio.run(main())"""
        ended = subprocess.run(
            [sys.executable, "-c", script], capture_output=True, timeout=PATIENCE, check=False
        )
        self.assertEqual((ended.returncode, ended.stderr), (0, b""))


class Asynchronous(unittest.IsolatedAsyncioTestCase):
    async def test_callbacks_run_on_the_loop(self):
        loops = []

        async def consent(question):
            loops.append(asyncio.get_running_loop())
            return True

        async with AsyncHost(new_home(self), consent=consent, calendar=Calendar()) as host:
            await host.install("agenda", grant=REMINDERS)
            await host.install("tally", grant_all=True)
            self.assertIn(
                "Tea with Ada", json.dumps((await host.invoke("/agenda 2027-01-04")).card)
            )
            self.assertEqual(loops, [asyncio.get_running_loop()])
            await host.install("examples/hello")
            outputs = await asyncio.gather(*(host.invoke(f"/hello {n}") for n in range(300)))
            self.assertEqual([it.text for it in outputs], [f"Hello, {n}" for n in range(300)])

    async def test_cancelling_a_task_cancels_its_call_and_its_provider(self):
        news = queue.SimpleQueue()

        class Clipboard:
            async def read(self):
                news.put("asked")
                try:
                    await asyncio.Event().wait()
                finally:
                    news.put("cancelled")

        async with AsyncHost(new_home(self), clipboard=Clipboard()) as host:
            await host.install("probe", grant_all=True)
            task = asyncio.create_task(host.invoke(steps(["clipboard.read"])))
            self.assertEqual(await asyncio.to_thread(news.get, timeout=PATIENCE), "asked")
            task.cancel()
            self.assertEqual(await asyncio.to_thread(news.get, timeout=PATIENCE), "cancelled")

    async def test_a_wait_for_an_event_that_times_out_loses_none(self):
        async with AsyncHost(new_home(self)) as host:
            await host.install("probe", grant_all=True)
            async with await host.events() as events:
                with self.assertRaises(TimeoutError):
                    await asyncio.wait_for(anext(events), 0.01)
                await host.invoke(steps(["ui.show-alert", {"message": "Tea", "severity": "Info"}]))
                self.assertEqual((await anext(events))["message"], "Tea")


if __name__ == "__main__":
    unittest.main()
