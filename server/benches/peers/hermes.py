"""Prints Hermes Kanban's cycles a second (claim, heartbeat, complete) at its best number of workers.

Usage: hermes.py BACKLOG. It is called in process, and each worker is told its task, which is its fastest way.
"""

import importlib
import multiprocessing
import os
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from types import ModuleType

CYCLES = 400


def kanban() -> ModuleType:
    # It looks for its home as it is imported.
    return importlib.import_module("hermes_cli.kanban_db")


def add_tasks(board: Path, count: int, a_quarter_waits: bool) -> list[str]:
    added: list[str] = []
    with closing(kanban().connect(board)) as connection:
        for number in range(count):
            parents = added[-1:] if a_quarter_waits and number % 4 == 3 else []
            added.append(kanban().create_task(connection, title="Count", body="rows " * 55, assignee="agent", parents=parents))
    return added


def finish_tasks(board: Path, tasks: list[str]) -> int:
    finished = 0
    with closing(kanban().connect(board)) as connection:
        for task in tasks:
            try:
                run = kanban().claim_task(connection, task).current_run_id
                kanban().heartbeat_claim(connection, task)
                finished += bool(kanban().complete_task(connection, task, summary="Counted", expected_run_id=run))
            except sqlite3.DatabaseError as error:
                print(f"Hermes lost a cycle: {error}", file=sys.stderr)
    return finished


def rate(board: Path, workers: int) -> float:
    tasks = add_tasks(board, CYCLES, a_quarter_waits=False)
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        list(pool.map(finish_tasks, [board] * workers, [[]] * workers))
        began = time.monotonic()
        finished = sum(pool.map(finish_tasks, [board] * workers, [tasks[first::workers] for first in range(workers)]))
        return finished / (time.monotonic() - began)


def main(backlog: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["HERMES_HOME"] = home
        rates = []
        for workers in (1, 2, 4, 8):
            board = Path(home, f"{workers}.db")
            add_tasks(board, backlog, a_quarter_waits=True)
            rates.append(rate(board, workers))
        print(round(max(rates)))


if __name__ == "__main__":
    main(int(sys.argv[1]))
