"""What looks across samples. It gives a verdict, and never changes a result."""

from scorer.verification.scales import shared_mistake

__all__ = ["shared_mistake"]
