"""What both programs need of the machine: threads, files written whole, and safe text."""

from scorer.runtime.files import require_folder, require_no_input, saving
from scorer.runtime.parallel import in_parallel
from scorer.runtime.text import printable

__all__ = ["in_parallel", "printable", "require_folder", "require_no_input", "saving"]
