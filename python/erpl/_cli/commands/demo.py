"""Read 2.87 million rows from the built-in simulator, and show how partitions speed up a read."""

import argparse
import time

import erpl

_PROFILE, _TIME_SCALE, _MODELLED_ROWS = "published", 0.25, 1_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--max-rows", type=int, metavar="N", help="read only so many rows")


def run(args: argparse.Namespace) -> int:
    print("No SAP system takes part: a simulator on this machine answers over the RFC protocol.\n")
    _main_job(args.max_rows)
    _partitions(_MODELLED_ROWS if args.max_rows is None else min(args.max_rows, _MODELLED_ROWS))
    print('\nFor your own system: erpl.connect("sap://USER:password@host?sysnr=00&client=100")')
    return 0


def _main_job(max_rows: int | None) -> None:
    limit = "" if max_rows is None else f", max_rows={max_rows}"
    print(f'>>> erpl.read_table("REPOSRC", partitions=8{limit})', flush=True)
    with erpl.connect("demo://") as sap:
        started = time.perf_counter()
        table = sap.read_table("REPOSRC", partitions=8, max_rows=max_rows)
        seconds = time.perf_counter() - started
    shape = f"{table.num_rows:,} rows and {table.num_columns} columns"
    print(f"{shape}, {table.nbytes / 1e6:,.0f} MB of Arrow, in {seconds:.1f} s\n")
    for index in sorted({table.num_rows * step // 4 for step in range(4)}) if table.num_rows else ():
        row = table.slice(index, 1).to_pylist()[0]
        print(
            f"  {row['PROGNAME']:40}  {row['UNAM']:12}  {row['UDAT']}  {len(row['DATA']):>7,} bytes of DATA"
        )


def _partitions(rows: int) -> None:
    print(
        f"\nHow partitions speed up a read of {rows:,} rows of one column. The times are modelled, not from SAP:"
    )
    print(
        f'the simulator sleeps for {_TIME_SCALE:g} times the costs of its profile "{_PROFILE}".\n', flush=True
    )
    times = []
    with erpl.connect(f"demo://?profile={_PROFILE}&time_scale={_TIME_SCALE}") as sap:
        for partitions in (1, 2, 4, 8):
            started = time.perf_counter()
            sap.read_table(
                "REPOSRC", columns=["PROGNAME"], max_rows=rows, partitions=partitions, progress=False
            )
            times.append(time.perf_counter() - started)
            print(
                f"  partitions={partitions}  {times[-1]:5.2f} s  {times[0] / times[-1]:.1f} times as fast",
                flush=True,
            )
