"""PostgreSQL beside SQLite, and the database's work for each turn. It starts a PostgreSQL of its own.

    python benchmarks/stores.py DIR/laravel-docs [waits] [work] [newcomer] [collections]

waits: the first token with documents, and how soon Stop reaches another replica.
work: statements, processor time and bytes, for turns of 300 tokens at 30 a second.
newcomer: the start of a replica with an empty data folder, on 100,000 passages.
collections: a replica's start, memory and idle load with 1,000 small collections.
"""

import argparse
import secrets
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
import psycopg
import scale
from harness import command, free_port, running, script, seconds_to_run, wait_until_indexed

from agent_smith.access import AccessKeys
from agent_smith.config import Config
from agent_smith.knowledge.chunking import split
from agent_smith.knowledge.documents import IMPORT, NewDocument
from agent_smith.knowledge.library import Library
from agent_smith.store import open_database

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from real_postgres import Postgres

QUESTIONS = [turn["ask"] for dialogue in scale.DIALOGUES for turn in dialogue]


class Bench:
    def __init__(self, docs, work, postgres, ollama):
        self.docs, self.work, self.postgres = docs, work, postgres
        self.config = {"providers": {"ollama": {"base_url": ollama.url}}, "knowledge": {"shipped": False}}

    def sql(self, statement, url=None):
        with psycopg.connect(url or self.postgres.url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.description and cursor.fetchone()

    def new_database(self):
        self.sql(f"CREATE DATABASE {(name := f'bench_{secrets.token_hex(4)}')}")
        return f"{self.postgres.url.rpartition('/')[0]}/{name}"

    def with_manual(self):
        """A SQLite data folder, a PostgreSQL database with the same contents, and a member's key to both."""
        folder, url, backup = self.work / "sqlite", self.new_database(), self.work / "backup.zip"
        if not backup.exists():
            seconds_to_run(command(folder, self.config, "docs", "add", self.docs, "--share"))
            with closing(open_database(folder)) as database:
                self.key = AccessKeys(database).create("member", "member")
            seconds_to_run(command(folder, self.config, "backup", backup))
        seconds_to_run(command(self.work / "mover", self.config | {"database_url": url}, "restore", backup))
        return folder, url, self.key

    @contextmanager
    def serving(self, url, key="", folder=None):
        port, folder = free_port(), folder or self.work / secrets.token_hex(4)
        arguments = command(folder, self.config | {"database_url": url}, "--serve", "--addr", f":{port}")
        with running(arguments, port, "/readyz") as server:
            server.http.headers["authorization"] = f"Bearer {key or 'none'}"
            yield server

    def processor_seconds(self):
        main = psutil.Process(self.postgres.pid)
        seconds = sum(main.cpu_times()[:4])
        for child in main.children():
            with suppress(psutil.NoSuchProcess):
                seconds += sum(child.cpu_times()[:2])
        return seconds


def until_first_token(server, method, path, **options):
    with server.http.stream(method, path, **options) as response:
        return [time.perf_counter() for piece in response.iter_bytes() if b"tok " in piece][0]  # noqa: RUF015


def api_turn(server, question):
    body = {"stream": True, "messages": [{"role": "user", "content": question}]}
    start = time.perf_counter()
    return until_first_token(server, "POST", "/v1/chat/completions", json=body) - start


def new_chat(server):
    return f"/api/conversations/{server.http.post('/api/conversations', json={}).json()['id']}"


def send(server, chat, question, parent=None):
    body = {"parent_id": parent, "parts": [{"type": "text", "text": question}]}
    return server.http.post(f"{chat}/messages", json=body).raise_for_status().json()["answer"]["id"]


def page_turn(server, follower, question, chat=None, parent=None):
    chat, start = chat or new_chat(server), time.perf_counter()
    answer = send(server, chat, question, parent)
    return until_first_token(follower, "GET", f"{chat}/messages/{answer}/events") - start


def waits(bench):
    folder, url, key = bench.with_manual()
    with ExitStack() as stack:
        sqlite = stack.enter_context(bench.serving(None, key, folder))
        one, other = (stack.enter_context(bench.serving(url, key)) for _ in range(2))
        wait_until_indexed(sqlite)
        fronts = {
            "/v1/chat/completions": (api_turn, lambda server: (server,)),
            "the page": (page_turn, lambda server: (server, server)),
            "the page, through another replica": (page_turn, lambda s: (s, other if s is one else s)),
        }
        print(f"{'first token, median ms':36}{'SQLite':>8}{'PostgreSQL':>12}{'later by':>10}")
        for place, (name, (turn, servers)) in enumerate(fronts.items(), 1):
            pairs = []
            for number, question in enumerate(QUESTIONS):
                asked = f"{question}{'?' * place} tokens=3 gap=0.02"  # new to both servers' caches
                order = (sqlite, one) if number % 2 else (one, sqlite)
                taken = {server.url: 1e3 * turn(*servers(server), asked) for server in order}
                pairs.append((taken[sqlite.url], taken[one.url]))
            first, second = (median(column) for column in zip(*pairs, strict=True))
            print(f"{name:36}{first:8.1f}{second:12.1f}{median(b - a for a, b in pairs):10.1f}")
        stops = []
        for _ in range(20):
            answer = send(one, chat := new_chat(one), "Hello tokens=999 gap=0.03")
            time.sleep(0.3)
            start = time.perf_counter()
            assert other.http.post(f"{chat}/messages/{answer}/stop").json()["status"] == "stopped"
            stops.append(1e3 * (time.perf_counter() - start))
        print(f"Stop through another replica: median {median(stops):.0f} ms, at worst {max(stops):.0f} ms")


def work(bench, at_once=20, each=4):
    _, url, key = bench.with_manual()
    bench.sql("CREATE EXTENSION pg_stat_statements", url)
    totals = """SELECT (SELECT sum(calls) FROM pg_stat_statements)::float8,
        (pg_current_wal_insert_lsn() - '0/0')::float8,
        (SELECT sum(pg_total_relation_size(oid)) FROM pg_class
            WHERE relkind = 'r' AND relpersistence = 'p')::float8"""

    def measured(name, count, run):
        def now():
            replicas = sum(sum(psutil.Process(server.pid).cpu_times()[:2]) for server in (one, other))
            return (*bench.sql(totals, url), bench.processor_seconds(), replicas)

        before, _, after = now(), run(), now()
        calls, log, stored, database, replicas = ((b - a) / count for a, b in zip(before, after, strict=True))
        print(
            f"{name:30}{calls:10.1f}{1e3 * database:13.1f}{log / 1e3:8.1f}{stored / 1e3:11.1f}"
            f"{1e3 * replicas:12.1f}"
        )

    def side_by_side(converse):
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(converse, range(at_once)))

    def asked(user, turn):
        time.sleep(0 if turn else user / 2)
        return f"{QUESTIONS[(user * each + turn) % len(QUESTIONS)]} tokens=300 gap=0.033"

    def in_page(user):
        servers = (one, other) if user % 2 else (other, one)
        chat = new_chat(one)
        for turn in range(each):
            page_turn(*servers, asked(user, turn), chat, 2 * turn or None)
            one.http.get("/api/conversations").raise_for_status()

    def by_api(user):
        for turn in range(each):
            api_turn((one, other)[user % 2], asked(user, turn))

    with bench.serving(url, key) as one, bench.serving(url, key) as other:
        print(f"{'':30}statements  database ms  log kB  stored kB  replica ms")
        measured("a turn in the page", at_once * each, lambda: side_by_side(in_page))
        measured("a turn by API", at_once * each, lambda: side_by_side(by_api))
        measured("a second of an idle replica", 2 * 30, lambda: time.sleep(30))


def newcomer(bench, passages=100_000):
    url = bench.new_database()
    scale.build(bench.work / "builder", bench.docs, passages, url)
    (size,) = bench.sql("SELECT pg_database_size(current_database())", url)
    with bench.serving(url, folder=bench.work / "newcomer") as server:
        (large,) = server.http.get("/api/collections").json()["collections"]
        assert large["embedded"] == passages
        indexes = sum(path.stat().st_size for path in (bench.work / "newcomer").rglob("*"))
        print(f"{passages:,} passages: a new replica is ready in {server.start_seconds:.1f} s")
        print(f"  MB: database {size / 1e6:.0f}, indexes {indexes / 1e6:.0f}, memory {server.megabytes:.0f}")
    with bench.serving(url, folder=bench.work / "newcomer") as server:
        print(f"  with its indexes kept: {server.start_seconds:.1f} s")


def collections(bench, count=1000):
    url, folder = bench.new_database(), bench.work / "maker"
    passages = split(next(iter(sorted(bench.docs.glob("*.md")))).read_text("utf-8"))[:20]
    with closing(open_database(folder, url)) as database:
        library = Library(database, folder, Config(**scale.CONFIG))
        for number in range(count):
            library.editor.add_imported(
                "notes", [NewDocument(IMPORT, "a.md", passages=passages)], f"user{number}"
            )
        library.close()
    with bench.serving(url) as server:
        time.sleep(40)
        process = psutil.Process(server.pid)
        before = sum(process.cpu_times()[:2]), bench.processor_seconds()
        time.sleep(20)
        replica, database = sum(process.cpu_times()[:2]) - before[0], bench.processor_seconds() - before[1]
        print(f"{count:,} collections: ready in {server.start_seconds:.1f} s, {server.megabytes:.0f} MB")
        print(f"  idle: replica {replica / 20:.1%} of a core, database {database / 20:.1%}")
        print(f"  {process.num_fds()} open files, {process.num_threads()} threads")


def main():
    parts = {part.__name__: part for part in (waits, work, newcomer, collections)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("docs", type=Path, help="the Laravel manual")
    parser.add_argument("parts", nargs="*", default=[*parts])
    args, port = parser.parse_args(), free_port()
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres("shared_preload_libraries = 'pg_stat_statements'") as postgres,
        running(script("paced_ollama", port), port, "/api/version") as ollama,
    ):
        bench = Bench(args.docs, Path(folder), postgres, ollama)
        for name in args.parts:
            parts[name](bench)


if __name__ == "__main__":
    main()
