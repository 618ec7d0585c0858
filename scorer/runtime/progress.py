"""How far long work has come. It goes to a logger, so nothing shows unless a program asks."""

import logging

progress_log = logging.getLogger("scorer.progress")


def report_progress(task: str, done: int, total: int) -> None:
    progress_log.debug("%s: %d of %d", task, done, total)
