"""What looks across samples. It gives a verdict, and never changes a result."""

from scorer.verification.scales import shared_mistake
from scorer.verification.sites import covariances, surprise_errors

__all__ = ["covariances", "shared_mistake", "surprise_errors"]
