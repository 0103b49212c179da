"""duckdb_time.py QUERY NAME=FILE...: prints a query's one value, and its seconds on one thread."""

import sys
import time

import duckdb

database = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
database.execute("set enable_progress_bar = false")
for table in sys.argv[2:]:
    name, file = table.split("=")
    database.execute(f"create table {name} as from read_csv(?, header = false, names = ['a', 'b', 'c'])", [file])
began = time.perf_counter()
(value,) = database.execute(sys.argv[1]).fetchone()
print(value, time.perf_counter() - began)
