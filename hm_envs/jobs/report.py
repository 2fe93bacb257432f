"""What the reports of `balance` and `sweep` say of their jobs."""

from typing import TypedDict

from hm_envs.reporting.blocks import Note, Section

FORMAT = 1


class SkippedRow(TypedDict):
    name: str
    reason: str


class FailureRow(TypedDict):
    job: str
    message: str


class JobCounts(TypedDict):
    done: int
    reused: int
    failed: int


class JobsData(TypedDict):
    """The keys of every such report."""

    format: int
    game: str
    skipped: list[SkippedRow]
    failures: list[FailureRow]
    jobs: JobCounts


def problems(data: JobsData) -> list[Section]:
    skipped = [Note(f"{row['name']}: {row['reason']}") for row in data["skipped"]]
    failed = [Note(f"{row['job']}: {' '.join(row['message'].split())}") for row in data["failures"]]
    again = "The other results are saved. The same command tries only these again."
    return [
        Section("Skipped as impossible", skipped, alarming=True),
        Section("Failed", failed, again, alarming=True),
    ]
