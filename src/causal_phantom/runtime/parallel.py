"""Jobs on every core. Each leaves its result in a file, so that an interrupted run can resume."""

from collections.abc import Callable, Sequence
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from causal_phantom.runtime.progress import with_progress

Job = Callable[[], bytes]


def run_jobs(paths: Sequence[Path], job_for: Callable[[Path], Job], workers: int | None, label: str) -> list[Path]:
    """Writes each of `paths` that does not exist yet, and returns those whose job killed its process.

    `job_for` is called in this process, shortly before the job's turn, so few jobs' data are in memory at once.
    """
    from joblib import Parallel, delayed, parallel_config

    def attempt(missing: list[Path], count: int) -> bool:
        pending = (delayed(_keep)(job_for(path), path) for path in missing)
        try:
            with parallel_config("loky", inner_max_num_threads=1):
                finished = Parallel(count, return_as="generator_unordered", batch_size=1)(pending)
                for _ in with_progress(finished, label, len(missing)):
                    pass
        except BrokenProcessPool:
            return False
        return True

    if attempt([path for path in paths if not path.exists()], workers or -1):
        return []
    # One dead worker takes the whole pool with it. Alone, each job shows whether it was the cause.
    return [path for path in paths if not path.exists() and not attempt([path], 2)]


def _keep(job: Job, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.write_bytes(job())
    unfinished.replace(path)
