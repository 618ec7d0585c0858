"""What looks across samples. It gives a verdict, and never changes a result."""

from scorer.verification.scales import shared_mistake
from scorer.verification.sites import surprise_errors

__all__ = ["shared_mistake", "surprise_errors"]
