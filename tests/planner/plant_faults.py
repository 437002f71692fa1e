"""Shows that the simulation catches faults in the planner: `python tests/planner/plant_faults.py`.

A copy of the crate under target/ gets every fault, each behind a switch, so that one build serves them all.
"""

# ruff: noqa: E501
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
COPY = ROOT / "target" / "planted"
SEEDS = "0..20000"

# The fault, its file in src, an expression there, and what replaces it.
FAULTS = [
    ("the start of a key is a bound unverified", "plan/ranges", "*range != KeyRange::default()", "false"),
    ("only one side of a bound is verified", "plan/ranges", "!sides.is_empty()", "false"),
    ("equal keys are taken to be unique", "plan/ranges", "self.terrain.columns.unique", "true"),
    ("a page ends inside a run of equal keys", "plan/ranges", "keys.key(row) != key", "true"),
    ("a page keeps one row too few", "plan/ranges", "last + 1", "last"),
    ("an unsorted reply is taken as sorted", "plan/ranges", "!self.terrain.sorted || !self.can_cut(id)", "!self.can_cut(id)"),
    ("NULL keys are cut", "plan/ranges", "self.terrain.uncut.binary_search(&self.ranges[id].piece.part).is_err()", "true"),
    ("a guess is its own proof", "plan/ranges", "self.try_cut(step.id, key, Cause::Hop)", "self.settle(step.id, guess.clone(), Cause::Hop)"),
    ("one partition does not work from the left", "plan/ranges", "self.terrain.leftmost", "false"),
    ("scouts skip where SAP refuses it", "plan/ranges", "self.terrain.refuses_skips", "false"),
    ("key ranges ignore the budget", "plan/ranges", "pace.room", "usize::MAX"),
    ("a guess may be no valid literal", "plan/guess", "columns.is_writable(&values)", "true"),
    ("ROWSKIPS is no multiple of ROWCOUNT", "plan/offsets", "skip.is_multiple_of(count)", "true"),
    ("a short window ends the table at its start", "plan/offsets", "span.skip + keys.rows()", "span.skip + 1"),
    ("offsets ignore the budget", "plan/offsets", "pace.room", "usize::MAX"),
    ("a census merges pieces across a gap", "plan/split", "last.range.high == piece.range.low", "true"),
    ("one call too many is in flight", "plan/schedule", "self.limit()", "self.limit() + 1"),
    ("the first call does not go alone", "plan/retry", "!self.has_begun()", "false"),
    ("a full later group is taken to be whole", "plan/schedule", "reply.key(count - 1) == *last", "true"),
    ("replies of a restarted page are kept", "plan/schedule", "flight.step.id == id", "false"),
    ("the read ends with calls still queued", "plan/schedule", "self.queued.is_empty()", "true"),
    ("a page may pass max_rows", "plan/schedule", "most - self.delivered", "most"),
    ("no pause follows a fault", "plan/schedule", "now + pause", "now"),
    ("no page is admitted over the budget", "plan/schedule", "held == 0", "false"),
    ("a smaller call wipes out a failure", "plan/retry", "step.query.rows_walked() >= attempts.get().rows", "true"),
    ("overload costs an attempt", "plan/retry", "calls > 1", "false"),
    ("a changed row is not read again", "plan/page", "replies[&group][number].digest(there) != held", "false"),
    ("a NULL key is asked for by its value", "plan/page", "!reread.can_name_keys", "false"),
    ("an unwritable key is asked for by its value", "plan/page", "columns.is_writable(key)", "true"),
    ("an impossible date is a literal", "filter/key", "is_date(value)", "true"),
    ("the screen's words are literals", "filter/literal", "self.finds_a_word(token)", "false"),
    ("a range's upper end is always inclusive", "filter/key", 'beyond(&high, ["<", "<="], bound.after)', 'beyond(&high, ["<", "<="], true)'),
]  # fmt: skip

SWITCH = """
fn planted(fault: &str) -> bool {
    static CHOSEN: std::sync::OnceLock<String> = std::sync::OnceLock::new();
    CHOSEN.get_or_init(|| std::env::var("PLANTED").unwrap_or_default()) == fault
}
"""


def build() -> str:
    shutil.rmtree(COPY, ignore_errors=True)
    for folder in ("src", "tests/planner", "benchmarks"):
        shutil.copytree(ROOT / folder, COPY / folder)
    shutil.copy(ROOT / "Cargo.lock", COPY)
    # Without the shared library, the copy's build leaves the real one's files alone.
    manifest = (ROOT / "Cargo.toml").read_text().replace('"cdylib", ', "")
    (COPY / "Cargo.toml").write_text(manifest.replace('members = ["fuzz"]', ""))
    (COPY / "src/lib.rs").write_text("#![allow(unused)]\n" + (ROOT / "src/lib.rs").read_text() + SWITCH)
    for fault, module, right, wrong in FAULTS:
        path = COPY / "src" / f"{module}.rs"
        pattern = r"\s+".join(map(re.escape, right.split()))
        switched = f'(if crate::planted("{fault}") {{ {wrong} }} else {{ \\g<0> }})'
        text, found = re.subn(pattern, switched, path.read_text(), count=1)
        if not found:
            sys.exit(f"src/{module}.rs no longer holds `{right}`. Update the fault: {fault}.")
        path.write_text(text)
    command = ["cargo", "test", "--release", "--test", "planner", "--no-run"]
    command += [
        "--message-format=json-render-diagnostics",
        "--config=profile.release.package.erpl.opt-level=1",
    ]
    environment = {**os.environ, "CARGO_TARGET_DIR": str(ROOT / "target")}
    output = subprocess.check_output(command, cwd=COPY, env=environment, text=True)
    return next(path for line in output.splitlines() if (path := json.loads(line).get("executable")))


def simulate(program: str, fault: str, seeds: str) -> str | None:
    """The first failure and its seed."""
    environment = {"PLANTED": fault, "PLANNER_SEEDS": seeds}
    output = subprocess.run([program, "simulation::"], env=environment, capture_output=True, text=True).stdout
    found = re.search(r"panicked at .*\n(.*)[\s\S]*PLANNER_SEEDS=(\d+)", output)
    return found and f"seed {found[2]}: {found[1][:90]}"


def main() -> None:
    program = build()
    if failure := simulate(program, "", "0..2000"):
        sys.exit(f"The simulation fails with no fault planted, at {failure}")
    missed = 0
    for fault, *_ in FAULTS:
        failure = simulate(program, fault, SEEDS)
        missed += failure is None
        print(f"{fault:46}{failure or 'MISSED'}", flush=True)
    print(f"{len(FAULTS) - missed} of {len(FAULTS)} faults caught")
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
