"""Checks that the DuckDB client on the path gives beastdb's answer to every query.

Usage: check.py FOLDER, where `go test ./queries -export FOLDER` wrote CASE.duckdb and CASE/QUERY.parquet.
"""

import faulthandler
import math
import sys
from collections.abc import Iterator
from pathlib import Path

import duckdb

QUERIES = Path(__file__).parent.parent
Rows = list[tuple[object, ...]]
# Of the macros that take other than numbers.
ARGUMENTS = {
    "smallest_effect_in": "'share'",
    "word_forms": "'word'",
    "words_of": "'a word'",
}


def same(got: object, want: object) -> bool:
    if isinstance(got, float) and isinstance(want, float):
        return math.isclose(got, want, rel_tol=1e-6, abs_tol=1e-7)
    if isinstance(got, (list, tuple)) and isinstance(want, (list, tuple)):
        return len(got) == len(want) and all(map(same, got, want))
    return got == want


def difference(
    connection: duckdb.DuckDBPyConnection, sql: str, want: Rows
) -> str | None:
    # A query that never ends fails the check, rather than stall it.
    faulthandler.dump_traceback_later(300, exit=True)
    try:
        got = connection.execute(sql).fetchall()
    except duckdb.Error as error:
        return str(error)
    if len(got) != len(want):
        return f"{len(got)} rows, not {len(want)}"
    return next((f"{a}, not {b}" for a, b in zip(got, want) if not same(a, b)), None)


def attach(database: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect()
    quoted = str(database).replace("'", "''")
    connection.execute(f"ATTACH '{quoted}' AS paper (READ_ONLY)")
    return connection


def check_queries(database: Path, answered: set[str]) -> Iterator[str]:
    for answer in sorted(database.with_suffix("").glob("*.parquet")):
        want = duckdb.read_parquet(str(answer)).fetchall()
        if want:
            answered.add(answer.stem)
        # The view holds the same SQL, so the file itself is run on a query's first case only.
        if database.stem == "everything" or database.stem.endswith("-0"):
            with duckdb.connect(database, read_only=True) as direct:
                text = (QUERIES / f"{answer.stem}.sql").read_text(encoding="utf-8")
                if fault := difference(direct, text, want):
                    yield f"{answer.stem}.sql on {database.name}: {fault}"
        with attach(database) as attached:
            if fault := difference(attached, f"FROM paper.{answer.stem}", want):
                yield f"view {answer.stem} of attached {database.name}: {fault}"


def check_definitions(database: Path) -> Iterator[str]:
    with attach(database) as attached:
        views = attached.execute(
            "SELECT name FROM paper.beastdb_definitions WHERE kind IN ('view', 'step')"
        ).fetchall()
        # Table macros serve the views, and are checked through them.
        macros = attached.execute(
            "SELECT function_name, len(parameters) FROM duckdb_functions() WHERE database_name = 'paper' AND function_type = 'macro'"
        ).fetchall()
        uses = {name: f"FROM paper.{name} LIMIT 10" for (name,) in views}
        for name, count in macros:
            arguments = ARGUMENTS.get(name, ", ".join("x" * count))
            uses[name] = f"SELECT paper.{name}({arguments}) FROM range(1, 4) AS t(x)"
        for name, sql in uses.items():
            try:
                attached.execute(sql).fetchall()
            except duckdb.Error as error:
                yield f"{name} of attached {database.name}: {error}"


def main(folder: Path) -> int:
    answered: set[str] = set()
    databases = sorted(folder.glob("*.duckdb"))
    faults = [
        fault for database in databases for fault in check_queries(database, answered)
    ]
    faults += check_definitions(folder / "everything.duckdb")
    faults += [
        f"{path.name} gave no rows on any database"
        for path in QUERIES.glob("*.sql")
        if path.stem not in answered
    ]
    for fault in faults:
        print(fault[:600], file=sys.stderr)
    print(
        f"DuckDB {duckdb.__version__}: {len(answered)} queries on {len(databases)} databases, {len(faults)} faults"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
