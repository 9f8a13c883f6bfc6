"""Jobs on every core. Each leaves its result in a file, so that an interrupted run can resume."""

from collections.abc import Callable, Mapping
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from causal_phantom.runtime.progress import with_progress

Job = Callable[[], bytes]


def run_jobs(jobs: Mapping[Path, Callable[[], Job]], workers: int | None, label: str) -> list[Path]:
    """A job is made only if its file does not exist yet. Returns the files of those that killed their process."""
    from joblib import Parallel, delayed, parallel_config

    def attempt(paths: list[Path], count: int) -> bool:
        pending = (delayed(_keep)(jobs[path](), path) for path in paths)
        try:
            with parallel_config("loky", inner_max_num_threads=1):
                finished = Parallel(count, return_as="generator_unordered", batch_size=1)(pending)
                for _ in with_progress(finished, label, len(paths)):
                    pass
        except BrokenProcessPool:
            return False
        return True

    if attempt([path for path in jobs if not path.exists()], workers or -1):
        return []
    # One dead worker takes the whole pool with it. Alone, each job shows whether it was the cause.
    return [path for path in jobs if not path.exists() and not attempt([path], 2)]


def _keep(job: Job, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f"{path.name}.part")
    unfinished.write_bytes(job())
    unfinished.replace(path)
