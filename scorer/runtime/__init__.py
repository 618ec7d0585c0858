"""What both programs need of the machine: threads, progress, files written whole, and safe text."""

from typing import TYPE_CHECKING

from scorer.runtime.exports import on_demand

if TYPE_CHECKING:
    from scorer.runtime.files import require_folder, require_no_input, saving
    from scorer.runtime.parallel import in_parallel
    from scorer.runtime.progress import report_progress
    from scorer.runtime.text import printable
else:
    __getattr__ = on_demand(__name__, "progress", "text", "files", "parallel")

__all__ = [
    "in_parallel", "on_demand", "printable", "report_progress", "require_folder",
    "require_no_input", "saving",
]  # fmt: skip
