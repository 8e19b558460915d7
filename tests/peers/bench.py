"""Times Quire and its peers one after another, prints Markdown tables and saves OUT/results.json."""

import json
import re
import sys
from collections.abc import Collection
from dataclasses import replace

import machine
from compare_classifiers import AUTO, LINEAR
from compare_dense import DENSE
from compare_ingest import INGEST
from compare_meaning import ENCODER, FEW, GERMAN, MEANING
from compare_networks import NETWORKS_ON_CPU
from compare_serving import SERVE
from comparison import SLOW_PEER_SECONDS, Bench, Group
from live_table import Choice, show
from measure import CommandFailed
from report import Record, markdown, summarise
from scale import SCALE
from stage_inputs import SIZES
from stages import STAGES
from workspace import workspace_parser

# A new comparison is a function from a `Bench` to its results, listed in one of these groups.
GROUPS = (LINEAR, INGEST, AUTO, MEANING, FEW, GERMAN, ENCODER, SERVE, DENSE, NETWORKS_ON_CPU)
# These print each row as it is measured, and save OUT/NAME.md.
TABLES = (STAGES, SCALE)


def selectors(group: Group, task: str) -> set[str]:
    return {group.name, task, f"{group.name}/{task}"}


def narrowed(group: Group, only: Collection[str]) -> Group:
    kept = {task: each for task, each in group.comparisons.items() if selectors(group, task) & set(only)}
    return replace(group, comparisons=kept)


def run_group(bench: Bench, group: Group, failures: dict[str, str]) -> Record | None:
    """Goes on past a failed comparison, so that it does not cost the rest of a long run."""
    results = {}
    for task, compare in group.comparisons.items():
        name = f"{group.name}/{task}"
        print(f"running {name}", file=sys.stderr)
        try:
            results[task] = compare(bench)
        except (CommandFailed, OSError) as failure:
            failures[name] = str(failure)
    return summarise(group, results) if results else None


def main() -> int:
    parser = workspace_parser(__doc__)
    parser.add_argument("--only", metavar="NAME,...", help="groups, tasks or GROUP/TASK (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="runs to take the best of (default: 3)")
    parser.add_argument(
        "--rows", default="", metavar="PATTERN", help="of stages and scale: a regular expression"
    )
    parser.add_argument(
        "--sizes", default=",".join(SIZES), metavar="SIZE,...", help="of stages (default: %(default)s)"
    )
    args = parser.parse_args()
    try:
        choice = Choice(re.compile(args.rows), args.sizes.split(","))
    except re.error as error:
        parser.error(f"--rows is not a regular expression: {error}")
    if set(choice.sizes) - set(SIZES):
        parser.error(f"--sizes takes {', '.join(SIZES)}")
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    known = {name for group in GROUPS for task in group.comparisons for name in selectors(group, task)}
    known |= {table.name for table in TABLES}
    only = set(args.only.split(",")) if args.only else known
    if unknown := sorted(only - known):
        choices = "; ".join(f"{group.name} ({', '.join(group.comparisons)})" for group in GROUPS)
        tables = "; ".join(table.name for table in TABLES)
        parser.error(f"nothing is named {', '.join(unknown)}; choose from {choices}; {tables}")

    bench = Bench(args.bin, args.data, args.out, args.repeats)
    bench.out.mkdir(parents=True, exist_ok=True)
    setting = machine.describe()
    print(f"{setting['hardware']}.\n{setting['libraries']}.\n")
    if only - {table.name for table in TABLES}:
        print(f"Wall time, best of {bench.repeats}; a peer that takes over {SLOW_PEER_SECONDS} s runs once.")
    print("Quire's times include starting its processes. The peers' leave out start-up and imports.")
    groups: dict[str, Record] = {}
    failures: dict[str, str] = {}
    for group in GROUPS:
        if summary := run_group(bench, narrowed(group, only), failures):
            groups[group.name] = summary
            print(f"\n{markdown(group.name, summary)}", flush=True)
    for table in TABLES:
        if table.name in only:
            groups[table.name] = show(table, bench, choice, failures)

    record = {**setting, "repeats": bench.repeats, "groups": groups, "failures": failures}
    (bench.out / "results.json").write_text(json.dumps(record, indent=2) + "\n")
    for name, failure in failures.items():
        print(f"error: {name}: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
