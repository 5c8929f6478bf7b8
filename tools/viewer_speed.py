"""Measures the viewer's frame rate, and how much watching slows a training run.

Usage: python3 tools/viewer_speed.py DATA [OPTION OF splat train]...

It asks for frames over loopback as the page does, three at a time from a moving camera, but does
not decode them.
"""

import argparse
import contextlib
import http.client
import itertools
import json
import math
import re
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

IN_FLIGHT = 3
WATCHING_RATE = 30


@dataclass
class Frame:
    arrival: float
    delay: float
    engine_seconds: float
    size: int


@dataclass
class Address:
    port: int
    token: str


class Connection(http.client.HTTPConnection):
    def __init__(self, address: Address) -> None:
        super().__init__("127.0.0.1", address.port)
        self.token = address.token


@contextlib.contextmanager
def serving(command: list[str]) -> Iterator[Address]:
    """Runs a command that serves the viewer."""
    with subprocess.Popen(
        [*command, "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        assert process.stdout
        try:
            said = ""
            for line in process.stdout:
                said += line
                if found := re.search(r"http://127\.0\.0\.1:(\d+)/\?token=(\w+)", line):
                    threading.Thread(target=process.stdout.read, daemon=True).start()
                    yield Address(int(found[1]), found[2])
                    return
            raise SystemExit(said)
        finally:
            process.terminate()


def get(connection: Connection, path: str) -> tuple[bytes, Any]:
    """Gives the body, and the server's facts about it."""
    connection.request("GET", f"/{connection.token}{path}")
    reply = connection.getresponse()
    body = reply.read()
    if reply.status != 200:
        raise SystemExit(body.decode())
    return body, json.loads(reply.getheader("Splat-Facts", "{}"))


def get_json(address: Address, path: str) -> dict[str, Any]:
    with contextlib.closing(Connection(address)) as connection:
        return dict(json.loads(get(connection, path)[0]))


def stream(address: Address, size: str, interval: float, done: Callable[[], bool]) -> list[Frame]:
    """Steps through the photos' cameras, with `interval` seconds or more between requests."""
    poses = [photo["pose"] for photo in get_json(address, "/scene")["photos"]]
    width, height = size.split("x")

    def fetch(connection: Connection, number: int) -> Frame:
        pose = poses[number % len(poses)]
        query = {key: str(value).strip("[]").replace(" ", "") for key, value in pose.items()}
        query |= {"width": width, "height": height, "layer": "colour"}
        asked = time.monotonic()
        body, facts = get(connection, f"/frame?{urlencode(query)}")
        now = time.monotonic()
        return Frame(now, now - asked, facts["milliseconds"] / 1000, len(body))

    # The first frame waits for the engine to be ready.
    with contextlib.closing(Connection(address)) as first:
        frames = [fetch(first, 0)]
    numbers = itertools.count(1)

    def work() -> None:
        with contextlib.closing(Connection(address)) as connection:
            while len(frames) < 2 or not done():  # A rate takes two.
                number = next(numbers)
                time.sleep(max(frames[0].arrival + number * interval - time.monotonic(), 0))
                frames.append(fetch(connection, number))

    with ThreadPoolExecutor(IN_FLIGHT) as pool:
        workers = [pool.submit(work) for _ in range(IN_FLIGHT)]
    for worker in workers:
        worker.result()
    return frames


def summary(frames: list[Frame]) -> str:
    seconds = frames[-1].arrival - frames[0].arrival
    rate = (len(frames) - 1) / seconds if seconds else math.nan
    delay = statistics.median(frame.delay for frame in frames)
    engine = statistics.median(frame.engine_seconds for frame in frames)
    size = statistics.median(frame.size for frame in frames)
    return (
        f"{rate:.1f} frames/s over {len(frames)} frames; medians: {1000 * delay:.1f} ms from "
        f"request to reply, {1000 * engine:.2f} ms in the engine, {size / 1000:.0f} kB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("data")
    parser.add_argument("--program", default=str(Path(__file__).parent.parent / "build" / "splat"))
    parser.add_argument("--size", default="1920x1080", help="of the frames")
    parser.add_argument("--view-seconds", type=float, default=3)
    options, for_training = parser.parse_known_args()
    train = [options.program, "train", options.data, *for_training]

    with tempfile.TemporaryDirectory() as folder:
        alone, watched = Path(folder, "alone"), Path(folder, "watched")
        subprocess.run([*train, "-o", alone], check=True, stdout=subprocess.DEVNULL)
        with serving([*train, "-o", str(watched), "--view"]) as address:
            ended = threading.Event()
            with ThreadPoolExecutor(1) as pool:
                streaming = pool.submit(
                    stream, address, options.size, 1 / WATCHING_RATE, ended.is_set
                )
                try:
                    while get_json(address, "/status?from=1000")["latest"]["progress"] < 1:
                        time.sleep(0.15)
                finally:
                    end = time.monotonic()
                    ended.set()
            first, *later = streaming.result()
            frames = [first, *(frame for frame in later if frame.arrival <= end)]
            while get_json(address, "/status?from=1000")["state"] != "finished":
                time.sleep(0.05)
        runs = [json.loads((run / "metrics.json").read_text()) for run in (alone, watched)]
        before, after = (run["train_seconds"] for run in runs)
        print(f"{runs[0]['device_name']}, {runs[0]['splats']} splats, frames of {options.size}")
        print(f"Training alone:   {before:.3f} s")
        print(f"Training watched: {after:.3f} s, {after / before - 1:+.1%}; {summary(frames)}")

        with serving(
            [options.program, "view", str(alone), "--device", runs[0]["device"]]
        ) as address:
            end = time.monotonic() + options.view_seconds
            print(
                "Viewing:",
                summary(stream(address, options.size, 0, lambda: time.monotonic() > end)),
            )


if __name__ == "__main__":
    main()
